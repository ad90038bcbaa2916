package takeover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// dependentsFirst orders objects, a namespace at a time, so that no deletion takes another of them along unchecked.
func dependentsFirst(objects []asoObject) []asoObject {
	byUID, depths := map[types.UID]asoObject{}, map[types.UID]int{}
	for _, o := range objects {
		byUID[o.GetUID()] = o
	}
	var depth func(types.UID) int
	depth = func(uid types.UID) int {
		if o, unvisited := byUID[uid]; unvisited {
			delete(byUID, uid)
			for _, owner := range o.GetOwnerReferences() {
				depths[uid] = max(depths[uid], depth(owner.UID)+1)
			}
		}
		return depths[uid]
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b asoObject) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(depth(b.GetUID()), depth(a.GetUID())))
	})
}

// lookout gives a check, to precede each deletion, that no ASO object in the namespace has come to
// depend on a doomed one since the survey. In a large fleet that was minutes ago.
func (t *takeover) lookout(w *world) func(ctx context.Context, namespace string) error {
	const holdsFor = time.Second
	surveyed, looked := map[types.UID]bool{}, map[string]time.Time{}
	for _, o := range w.made {
		surveyed[o.GetUID()] = true
	}
	return func(ctx context.Context, namespace string) error {
		if time.Since(looked[namespace]) < holdsFor {
			return nil
		}
		for _, crd := range w.asoCRDs {
			objects, err := t.listStored(ctx, crd, client.InNamespace(namespace))
			if err != nil {
				return err
			}
			for _, obj := range objects {
				if other := []asoObject{{object: obj}}; !surveyed[obj.GetUID()] && len(installation.NeededBy(other, w.doomed)) > 0 {
					return stop("run the command again, which leaves what it needs", "%s has just come to depend on an ASO object of CAPZ's", names(other))
				}
			}
		}
		looked[namespace] = time.Now()
		return nil
	}
}
