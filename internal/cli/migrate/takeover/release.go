package takeover

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// This file changes the owners of the ASO objects that stay, so that no cluster takes them along.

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
