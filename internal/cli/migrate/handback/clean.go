package handback

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

var (
	ourAnnotations = []string{infrav1.RecordAnnotation, infrav1.HeldSecretAnnotation, infrav1.RenewAtAnnotation}
	// CAPZ would never update these conditions, and counts a false one against Ready.
	ourConditions = []string{
		infrav1.PausedCondition,
		infrav1.SpecAppliedCondition,
		infrav1.AvailableCondition,
		infrav1.RollingOutCondition,
		infrav1.ClusterInfoPublishedCondition,
	}
	ourFinalizers = []string{
		infrav1.MachinesIdentityFinalizer,
		infrav1.MachinePoolsIdentityFinalizer,
		infrav1.InlineSecretFinalizer,
	}
	ourPolicy = regexp.MustCompile(`^capz-(azure[a-z]+template-immutable|namespace-has-[a-z]+)$`)
)

// isOurFinalizer reports whether a finalizer is one that CAPZ would never remove.
func isOurFinalizer(name string) bool {
	return slices.Contains(ourFinalizers, name) || strings.HasPrefix(name, infrav1.IdentitySecretFinalizer+"/")
}

// release removes from an object's metadata all that only capaz knows, and gives it the short record unless
// that is nil.
func release(obj metav1.Object, short *record.Record) error {
	for _, name := range ourAnnotations {
		migrate.Annotate(obj, name, "")
	}
	labels := obj.GetLabels()
	delete(labels, infrav1.InlineSecretLabel)
	obj.SetLabels(labels)
	obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), isOurFinalizer))
	if short == nil {
		return nil
	}
	return record.Write(obj, short)
}

// needsRelease reports whether release would change an object, or fail.
func needsRelease(obj client.Object, short *record.Record) bool {
	released := obj.DeepCopyObject().(client.Object)
	return release(released, short) != nil ||
		!maps.Equal(released.GetAnnotations(), obj.GetAnnotations()) ||
		!maps.Equal(released.GetLabels(), obj.GetLabels()) ||
		!slices.Equal(released.GetFinalizers(), obj.GetFinalizers())
}

func (h *handback) release(obj *migrate.Object, short *record.Record) migrate.Action {
	return h.Edit("release "+migrate.Label(obj), obj, func(obj *migrate.Object) error { return release(obj, short) })
}

// dropClusterOwner is for a machine or a pool's instance. With the Cluster as an owner, a foreground deletion would
// remove its reference to its Machine or pool, which is the only way in which CAPZ finds those.
func (h *handback) dropClusterOwner(obj *migrate.Object) migrate.Action {
	return h.Edit("remove the Cluster from the owners of "+migrate.Label(obj), obj, func(obj *migrate.Object) error {
		isCluster := func(ref metav1.OwnerReference) bool { return ref.Kind == kinds.Cluster.Name }
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), isCluster))
		return nil
	})
}

// cleanObjects removes from the objects and from Secrets everything that only capaz understands.
func (h *handback) cleanObjects(ctx context.Context) ([]migrate.Action, error) {
	var actions []migrate.Action
	deleted := sets.New[string]()
	for _, p := range h.state.plans {
		deletions, err := h.deleteOutputs(ctx, p, deleted)
		if err != nil {
			return nil, err
		}
		actions = append(actions, deletions...)
		if cleanStatus(p.stored.DeepCopy()) {
			actions = append(actions, h.editStatus(p.stored))
		}
	}
	cleanSecret := func(secret *metav1.PartialObjectMetadata) {
		if needsRelease(secret, nil) {
			actions = append(actions, h.release(migrate.Reference(installation.SecretKind, secret), nil))
		}
	}
	if err := installation.EachMetadata(ctx, h.Client, installation.SecretKind, cleanSecret); err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	for _, p := range h.state.plans {
		if short := p.shortRecord(); needsRelease(p.stored, short) {
			actions = append(actions, h.release(p.stored, short))
		}
		kind := p.stored.GetKind()
		isNode := kind == infrav1.AzureMachineKind || kind == infrav1.AzureMachinePoolMachineKind
		if isNode && capi.OwnerName(p.stored, kinds.Cluster.Name) != "" {
			actions = append(actions, h.dropClusterOwner(p.stored))
		}
	}
	return actions, nil
}

// deleteOutputs deletes the Secrets and ConfigMaps that capaz wrote for an object in ASO's place. It skips those whose
// labels are in deleted, and adds the labels of the others.
func (h *handback) deleteOutputs(
	ctx context.Context, p *objectPlan, deleted sets.Set[string],
) ([]migrate.Action, error) {
	isTheObject := func(ref metav1.OwnerReference) bool { return ref.UID == p.stored.GetUID() }
	var actions []migrate.Action
	for _, store := range p.asoOutputs() {
		name := &metav1.ObjectMeta{Namespace: p.stored.GetNamespace(), Name: store.Name}
		output := migrate.Reference(corev1.SchemeGroupVersion.WithKind(store.Kind), name)
		if store.Name == "" || deleted.Has(migrate.Label(output)) {
			continue
		}
		if err := h.Refresh(ctx, output); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", store, err)
		}
		if slices.ContainsFunc(output.GetOwnerReferences(), isTheObject) {
			deletion := h.Delete(output)
			deletion.What += ", for ASO to write anew"
			actions = append(actions, deletion)
			deleted.Insert(migrate.Label(output))
		}
	}
	return actions, nil
}

// cleanStatus gives a status the form that CAPZ reads, and reports whether that changed it. Fields that CAPZ's schema
// lacks can stay, because the API server prunes them.
func cleanStatus(obj *migrate.Object) (changed bool) {
	status := jsondoc.Map(obj.Object, "status")
	isOurs := func(condition any) bool {
		return obj.GetKind() == infrav1.AzureClusterIdentityKind ||
			slices.Contains(ourConditions, jsondoc.String(condition, "type"))
	}
	if conditions := jsondoc.List(status, "conditions"); slices.ContainsFunc(conditions, isOurs) {
		status["conditions"] = slices.DeleteFunc(conditions, isOurs)
		changed = true
	}
	if _, isList := status["failureDomains"].([]any); isList {
		byName := jsondoc.Object{}
		for _, domain := range jsondoc.Objects(status, "failureDomains[]") {
			byName[fmt.Sprint(domain["name"])] = domain
			delete(domain, "name")
		}
		status["failureDomains"] = byName
		changed = true
	}
	return changed
}

func (h *handback) editStatus(obj *migrate.Object) migrate.Action {
	return migrate.Action{What: "tidy the status of " + migrate.Label(obj), Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := h.Refresh(ctx, obj); err != nil {
				return err
			}
			if !cleanStatus(obj) {
				return nil
			}
			return h.Client.Status().Update(ctx, obj)
		}))
	}}
}

// cleanInstall removes what installing CAPZ over capaz would leave in place. Under the v1beta2 label,
// Cluster API would look for status fields that CAPZ does not write.
func (h *handback) cleanInstall(ctx context.Context) (actions []migrate.Action, _ error) {
	for _, kind := range []string{"ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"} {
		found, err := h.List(ctx, admissionv1.SchemeGroupVersion.WithKind(kind))
		if err != nil {
			return nil, err
		}
		for _, obj := range found {
			if ourPolicy.MatchString(obj.GetName()) {
				actions = append(actions, h.Delete(obj))
			}
		}
	}
	err := installation.EachMetadata(ctx, h.Client, installation.CRDKind, func(crd *metav1.PartialObjectMetadata) {
		plural, group, _ := strings.Cut(crd.Name, ".")
		_, labelled := crd.Labels[capi.ContractV1beta2Label]
		if labelled && group == infrav1.GroupVersion.Group && kinds.IsOurs(plural) {
			what := "put CRD " + crd.Name + " under the v1beta1 contract"
			actions = append(actions, h.Edit(what, migrate.Reference(installation.CRDKind, crd), useV1beta1Contract))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	return actions, nil
}

func useV1beta1Contract(crd *migrate.Object) error {
	unstructured.RemoveNestedField(crd.Object, "metadata", "labels", capi.ContractV1beta2Label)
	const contractLabel = capi.Group + "/v1beta1"
	return unstructured.SetNestedField(crd.Object, infrav1.GroupVersion.Version, "metadata", "labels", contractLabel)
}
