package handback

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

var (
	ourAnnotations = []string{infrav1.RecordAnnotation, infrav1.HeldSecretAnnotation, infrav1.RenewAtAnnotation}
	// CAPZ would never update these conditions, and counts a false one against Ready.
	ourConditions = []string{infrav1.PausedCondition, infrav1.SpecAppliedCondition, infrav1.AvailableCondition, infrav1.ClusterInfoPublishedCondition}
	ourPolicies   = []string{"capz-azureclustertemplate-immutable", "capz-azuremachinetemplate-immutable"}
)

// isOurFinalizer is true of those that CAPZ would never remove.
func isOurFinalizer(name string) bool {
	return slices.Contains([]string{infrav1.MachinesIdentityFinalizer, infrav1.MachinePoolsIdentityFinalizer, infrav1.InlineSecretFinalizer}, name) ||
		strings.HasPrefix(name, infrav1.IdentitySecretFinalizer+"/")
}

// marked reports whether an object's metadata has something that only capaz knows.
func marked(obj metav1.Object) bool {
	return slices.ContainsFunc(obj.GetFinalizers(), isOurFinalizer) || obj.GetLabels()[infrav1.InlineSecretLabel] != "" ||
		slices.ContainsFunc(ourAnnotations, func(name string) bool { return capi.Annotated(obj, name) })
}

func (h *handback) unmark(obj *migrate.Object) migrate.Action {
	return h.Edit("release "+migrate.Label(obj), obj, func(obj *migrate.Object) error {
		for _, name := range ourAnnotations {
			unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", name)
		}
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", infrav1.InlineSecretLabel)
		obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), isOurFinalizer))
		return nil
	})
}

// dropClusterOwner is for a machine or a pool's instance. With the Cluster as an owner, it would lose the reference
// to its Machine or pool in a foreground deletion, and CAPZ finds those by that alone.
func (h *handback) dropClusterOwner(obj *migrate.Object) migrate.Action {
	return h.Edit("remove the Cluster from the owners of "+migrate.Label(obj), obj, func(obj *migrate.Object) error {
		isCluster := func(ref metav1.OwnerReference) bool { return ref.Kind == kinds.Cluster.Name }
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), isCluster))
		return nil
	})
}

func (h *handback) cleanObjects(ctx context.Context) (actions []migrate.Action, _ error) {
	doomed := map[string]bool{}
	for _, i := range h.fleet.items {
		for _, store := range i.asoOutputs() {
			found := migrate.Reference(corev1.SchemeGroupVersion.WithKind(store.Kind), &metav1.ObjectMeta{Namespace: i.stored.GetNamespace(), Name: store.Name})
			if store.Name == "" || doomed[migrate.Label(found)] {
				continue
			}
			if err := h.Client.Get(ctx, client.ObjectKeyFromObject(found), found); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading %s: %w", store, err)
			}
			if slices.ContainsFunc(found.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.UID == i.stored.GetUID() }) {
				remove := h.Delete(found)
				remove.What += ", for ASO to write anew"
				actions, doomed[migrate.Label(found)] = append(actions, remove), true
			}
		}
		if cleanStatus(i.stored.DeepCopy()) {
			actions = append(actions, h.editStatus(i.stored))
		}
	}
	err := installation.EachHead(ctx, h.Client, installation.SecretKind, func(head *metav1.PartialObjectMetadata) {
		if marked(head) {
			actions = append(actions, h.unmark(migrate.Reference(installation.SecretKind, head)))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	for _, i := range h.fleet.items {
		if marked(i.stored) {
			actions = append(actions, h.unmark(i.stored))
		}
		kind := i.stored.GetKind()
		isNode := kind == infrav1.AzureMachineKind || kind == infrav1.AzureMachinePoolMachineKind
		if isNode && capi.OwnerName(i.stored, kinds.Cluster.Name) != "" {
			actions = append(actions, h.dropClusterOwner(i.stored))
		}
	}
	return actions, nil
}

// cleanStatus reports whether it changed anything. Fields that CAPZ's schema lacks can stay: they are pruned.
func cleanStatus(obj *migrate.Object) (changed bool) {
	status, _ := obj.Object["status"].(map[string]any)
	if conditions, _ := status["conditions"].([]any); len(conditions) > 0 {
		status["conditions"] = slices.DeleteFunc(conditions, func(value any) bool {
			condition, _ := value.(map[string]any)
			name, _ := condition["type"].(string)
			ours := slices.Contains(ourConditions, name) || obj.GetKind() == infrav1.AzureClusterIdentityKind
			changed = changed || ours
			return ours
		})
	}
	if list, isList := status["failureDomains"].([]any); isList {
		byName := map[string]any{}
		visit(list, "name", func(domain map[string]any, key string) {
			byName[fmt.Sprint(domain[key])] = domain
			delete(domain, key)
		})
		status["failureDomains"], changed = byName, true
	}
	return changed
}

func (h *handback) editStatus(obj *migrate.Object) migrate.Action {
	return migrate.Action{What: "tidy the status of " + migrate.Label(obj), Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := h.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil || !cleanStatus(obj) {
				return err
			}
			return h.Client.Status().Update(ctx, obj)
		}))
	}}
}

// cleanInstall removes what installing CAPZ over capaz would leave in place. Under the v1beta2 label,
// Cluster API would look for status fields that CAPZ does not write.
func (h *handback) cleanInstall(ctx context.Context) (actions []migrate.Action, _ error) {
	for _, kind := range []string{"ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"} {
		found, err := h.List(ctx, schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: kind})
		if err != nil {
			return nil, err
		}
		for _, obj := range found {
			if slices.Contains(ourPolicies, obj.GetName()) {
				actions = append(actions, h.Delete(obj))
			}
		}
	}
	err := installation.EachHead(ctx, h.Client, installation.CRDKind, func(head *metav1.PartialObjectMetadata) {
		plural, group, _ := strings.Cut(head.Name, ".")
		if _, labelled := head.Labels[capi.ContractV1beta2Label]; !labelled || group != infrav1.GroupVersion.Group || !kinds.IsOurs(plural) {
			return
		}
		crd := migrate.Reference(installation.CRDKind, head)
		actions = append(actions, h.Edit("put CRD "+head.Name+" under the v1beta1 contract", crd, func(crd *migrate.Object) error {
			unstructured.RemoveNestedField(crd.Object, "metadata", "labels", capi.ContractV1beta2Label)
			return unstructured.SetNestedField(crd.Object, infrav1.GroupVersion.Version, "metadata", "labels", capi.Group+"/v1beta1")
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	return actions, nil
}
