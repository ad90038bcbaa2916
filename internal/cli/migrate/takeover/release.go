package takeover

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// adoptionLabel names a Cluster. CAPZ makes itself the controller again of an ASO object that has it, and
// otherwise takes one that it does not control for the user's. Inline manifests are applied in either case.
const adoptionLabel = "sigs.k8s.io_cluster-api-provider-azure_owned"

// tiedObject is an ASO object that stays, with the owners through which it would be collected along with a cluster.
type tiedObject struct {
	asoObject
	owners []metav1.OwnerReference
}

func (o tiedObject) isTiedBy(ref metav1.OwnerReference) bool {
	return slices.ContainsFunc(o.owners, func(owner metav1.OwnerReference) bool { return owner.UID == ref.UID })
}

func (t *takeover) findTied(ctx context.Context, w *world) (tied []tiedObject, _ error) {
	owners := installation.NewOwners(t.Client, slices.Concat(w.made, w.foreign))
	for _, o := range slices.Concat(w.needed, w.foreign) {
		refs, err := owners.InClusterAPI(ctx, o)
		if err != nil {
			return nil, err
		}
		if len(refs) > 0 {
			tied = append(tied, tiedObject{o, refs})
		}
	}
	return tied, nil
}

// release takes those owners off each object. What a later takeover and CAPZ need to know of them goes
// into the same write, so an interruption cannot lose it.
func (t *takeover) release(tied []tiedObject) (actions []migrate.Action) {
	for _, o := range tied {
		what := fmt.Sprintf("release %s from %s", migrate.Label(o), installation.OwnerNames(o.owners))
		actions = append(actions, t.Edit(what, o.DeepCopy(), func(obj *object) error {
			obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), o.isTiedBy))
			if o.owner == nil {
				return nil
			}
			migrate.Annotate(obj, installation.MadeForAnnotation, installation.MadeFor(o.owner))
			if !isInline(o.owner) {
				label(obj, adoptionLabel, o.cluster())
			}
			return nil
		}))
	}
	return actions
}
