package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// This file deals with outputs: the Secrets and ConfigMaps that ASO writes for an object, such as a kubeconfig.

// takenFromAnnotation marks an output that a takeover took from an ASO object, and names that.
const takenFromAnnotation = "infrastructure.cluster.x-k8s.io/capaz-taken-from"

// takeOutputs gives the outputs of CAPZ's ASO objects to the objects of CAPZ. They then last as long as their cluster,
// whether the ASO objects are deleted or stay.
func (t *takeover) takeOutputs(ctx context.Context, s *state) ([]migrate.Action, error) {
	var actions []migrate.Action
	writers := map[types.UID]asoObject{}
	namespaces := sets.New[string]()
	for _, o := range s.ofCAPZ {
		writers[o.GetUID()] = o
		namespaces.Insert(o.GetNamespace())
		if o.writesOutputs() { // ASO would fail on an output that it no longer owns.
			what := "have ASO write no more Secrets and ConfigMaps for " + migrate.Label(o)
			actions = append(actions, t.Edit(what, o.DeepCopy(), func(obj *object) error {
				unstructured.RemoveNestedField(obj.Object, "spec", "operatorSpec")
				return nil
			}))
		}
	}
	isWriter := func(ref metav1.OwnerReference) bool { return writers[ref.UID].object != nil }

	err := t.eachOutput(ctx, namespaces, func(output *metav1.PartialObjectMetadata) {
		i := slices.IndexFunc(output.OwnerReferences, isWriter)
		if i < 0 {
			return
		}
		writer := writers[output.OwnerReferences[i].UID]
		hasOtherOwners := len(slices.DeleteFunc(slices.Clone(output.OwnerReferences), isWriter)) > 0
		if isObsolete(output, writer) {
			if !hasOtherOwners {
				actions = append(actions, t.Delete(output))
			}
			return
		}
		what := fmt.Sprintf("give %s to %s", migrate.Label(output), migrate.Label(writer.owner))
		target := migrate.Reference(output.GroupVersionKind(), output)
		actions = append(actions, t.Edit(what, target, func(obj *object) error {
			replaceOwners(obj, isWriter, writer.owner)
			migrate.Annotate(obj, takenFromAnnotation, writer.GetKind()+"/"+writer.GetName())
			return nil
		}))
	})
	return actions, err
}

// isObsolete reports whether an output's cluster has gone, or it is the kubeconfig of which CAPZ has made its own copy.
func isObsolete(output metav1.Object, writer asoObject) bool {
	return writer.owner == nil || !isASOManaged(writer.owner) && strings.HasSuffix(output.GetName(), "-aso-kubeconfig")
}

// eachOutput calls do for the Secrets and ConfigMaps of some namespaces.
func (t *takeover) eachOutput(
	ctx context.Context, namespaces sets.Set[string], do func(*metav1.PartialObjectMetadata),
) error {
	for _, namespace := range sets.List(namespaces) {
		for _, kind := range []string{aso.SecretKind, aso.ConfigMapKind} {
			gvk := corev1.SchemeGroupVersion.WithKind(kind)
			if err := installation.EachMetadata(ctx, t.Client, gvk, do, client.InNamespace(namespace)); err != nil {
				return fmt.Errorf("listing the %ss of namespace %s: %w", kind, namespace, err)
			}
		}
	}
	return nil
}

// replaceOwners makes the new owner the controller, unless another one remains.
func replaceOwners(obj *object, isOld func(metav1.OwnerReference) bool, owner *object) {
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return isOld(ref) || ref.UID == owner.GetUID()
	}))
	obj.SetOwnerReferences(append(obj.GetOwnerReferences(), metav1.OwnerReference{
		APIVersion: owner.GetAPIVersion(),
		Kind:       owner.GetKind(),
		Name:       owner.GetName(),
		UID:        owner.GetUID(),
		Controller: new(metav1.GetControllerOf(obj) == nil),
	}))
	setLabel(obj, capi.ClusterNameLabel, capi.ClusterName(owner))
}
