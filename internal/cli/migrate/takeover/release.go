package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// This file changes the owners of what must outlive the step that deletes ASO's objects.

// ownedObject is an ASO object that stays, with the owners through which it would be deleted along with a cluster.
type ownedObject struct {
	asoObject
	owners []metav1.OwnerReference
}

func (o ownedObject) hasOwner(ref metav1.OwnerReference) bool {
	return slices.ContainsFunc(o.owners, func(owner metav1.OwnerReference) bool { return owner.UID == ref.UID })
}

func (t *takeover) findToRelease(ctx context.Context, s *state) ([]ownedObject, error) {
	owners := installation.NewOwners(t.Client, s.allASOObjects())
	var found []ownedObject
	for _, o := range slices.Concat(s.needed, s.ofUser) {
		refs, err := owners.InClusterAPI(ctx, o)
		if err != nil {
			return nil, err
		}
		if len(refs) > 0 {
			found = append(found, ownedObject{o, refs})
		}
	}
	return found, nil
}

// release takes those owners off each object. What a later takeover and CAPZ need to know of the owners goes into the
// same write, so that an interruption cannot lose it.
func (t *takeover) release(objects []ownedObject) []migrate.Action {
	var actions []migrate.Action
	for _, o := range objects {
		what := fmt.Sprintf("release %s from %s", migrate.Label(o), installation.OwnerNames(o.owners))
		actions = append(actions, t.Edit(what, o.DeepCopy(), func(obj *object) error {
			obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), o.hasOwner))
			if o.owner == nil {
				return nil
			}
			migrate.Annotate(obj, installation.MadeForAnnotation, installation.MadeFor(o.owner))
			if !isASOManaged(o.owner) {
				setLabel(obj, adoptionLabel, o.cluster())
			}
			return nil
		}))
	}
	return actions
}

// transferOutputs gives the Secrets and ConfigMaps that ASO wrote to the objects of CAPZ. The garbage collector would
// otherwise delete them along with the ASO objects.
func (t *takeover) transferOutputs(ctx context.Context, unneeded []asoObject) ([]migrate.Action, error) {
	newOwners := map[types.UID]*object{}
	namespaces := sets.New[string]()
	for _, o := range unneeded {
		if o.owner != nil {
			newOwners[o.GetUID()] = o.owner
			namespaces.Insert(o.GetNamespace())
		}
	}
	isOldOwner := func(ref metav1.OwnerReference) bool { return newOwners[ref.UID] != nil }

	var actions []migrate.Action
	transfer := func(output *metav1.PartialObjectMetadata) {
		i := slices.IndexFunc(output.OwnerReferences, isOldOwner)
		if i < 0 {
			return
		}
		owner := newOwners[output.OwnerReferences[i].UID]
		if !isASOManaged(owner) && strings.HasSuffix(output.Name, "-aso-kubeconfig") {
			return // CAPZ has its own copy, and nothing would renew this one.
		}
		what := fmt.Sprintf("give %s to %s", migrate.Label(output), migrate.Label(owner))
		target := migrate.Reference(output.GroupVersionKind(), output)
		actions = append(actions, t.Edit(what, target, func(obj *object) error {
			replaceOwners(obj, isOldOwner, owner)
			return nil
		}))
	}
	for _, namespace := range sets.List(namespaces) {
		for _, kind := range []string{aso.SecretKind, aso.ConfigMapKind} {
			gvk := corev1.SchemeGroupVersion.WithKind(kind)
			err := installation.EachMetadata(ctx, t.Client, gvk, transfer, client.InNamespace(namespace))
			if err != nil {
				return nil, fmt.Errorf("listing the %ss of namespace %s: %w", kind, namespace, err)
			}
		}
	}
	return actions, nil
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
