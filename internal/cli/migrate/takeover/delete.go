package takeover

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// deleteASOObjects deletes CAPZ's ASO objects, except those that the user's own depend on.
func (t *takeover) deleteASOObjects(ctx context.Context, s *state) ([]migrate.Action, error) {
	if len(s.needed) > 0 {
		t.note("these objects of CAPZ's stay, under the policy skip, because other ASO objects depend on them: %s",
			listOf(s.needed))
	}
	if t.Apply && len(s.attached) > 0 {
		return nil, stop(interferenceRemedy, "these have lost the policy skip, so deleting any could reach Azure: %s",
			listOf(s.attached))
	}
	// Releasing belongs in this step, because what is released and what is deleted must come from the same reading.
	actions := t.release(s.toRelease)
	if len(s.unneeded) == 0 {
		return actions, nil
	}
	transfers, err := t.transferOutputs(ctx, s.unneeded)
	actions = append(actions, transfers...)

	var objects []*object
	checkDependents := t.newDependentsCheck(s)
	for _, o := range dependentsFirst(s.unneeded) {
		objects = append(objects, o.object)
		do := func(ctx context.Context) error {
			if err := checkDependents(ctx, o.GetNamespace()); err != nil {
				return err
			}
			return t.deleteDetached(ctx, o)
		}
		actions = append(actions, migrate.Action{What: "delete " + migrate.Label(o), Do: do})
	}
	remaining := t.awaitEach(objects, func(obj *object) string { return migrate.Label(obj) })
	wait := t.Await("they are gone", "ASO's own finalizer is off them; see whose is not", remaining)
	return append(actions, wait), err
}

// deleteDetached deletes an object only at the resource version at which it was seen to be detached. It then removes
// ASO's finalizer, because ASO may be gone. That is all that ASO would do under the policy skip.
func (t *takeover) deleteDetached(ctx context.Context, o asoObject) error {
	fresh := migrate.Reference(o.GroupVersionKind(), o)
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := t.Refresh(ctx, fresh); err != nil {
			return err
		}
		if !installation.Detached(fresh) {
			return stop(interferenceRemedy, "%s has lost the policy skip", migrate.Label(o))
		}
		if !beingDeleted(fresh) {
			err := t.Client.Delete(ctx, fresh, client.Preconditions{ResourceVersion: new(fresh.GetResourceVersion())},
				client.PropagationPolicy(metav1.DeletePropagationBackground))
			if err != nil {
				return err
			}
		}
		return t.Edit("", fresh, func(obj *object) error {
			controllerutil.RemoveFinalizer(obj, installation.ASOFinalizer)
			return nil
		}).Do(ctx)
	}))
}

// dependentsFirst orders objects by namespace, and within one before their owners. The garbage collector then deletes
// none of them, so each is checked before it is deleted.
func dependentsFirst(objects []asoObject) []asoObject {
	unvisited := map[types.UID]asoObject{}
	for _, o := range objects {
		unvisited[o.GetUID()] = o
	}
	depths := map[types.UID]int{}
	var depth func(types.UID) int
	depth = func(uid types.UID) int {
		if o, ok := unvisited[uid]; ok {
			delete(unvisited, uid)
			for _, owner := range o.GetOwnerReferences() {
				depths[uid] = max(depths[uid], depth(owner.UID)+1)
			}
		}
		return depths[uid]
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b asoObject) int {
		return cmp.Or(
			cmp.Compare(a.GetNamespace(), b.GetNamespace()),
			cmp.Compare(depth(b.GetUID()), depth(a.GetUID())),
		)
	})
}

// newDependentsCheck returns a check to run before each deletion. It stops if an ASO object of the namespace has come
// to depend on an unneeded one since the state was read, which with many clusters may be minutes ago.
func (t *takeover) newDependentsCheck(s *state) func(ctx context.Context, namespace string) error {
	const validFor = time.Second
	ofCAPZ := sets.New[types.UID]()
	for _, o := range s.ofCAPZ {
		ofCAPZ.Insert(o.GetUID())
	}
	checkedAt := map[string]time.Time{}
	return func(ctx context.Context, namespace string) error {
		if time.Since(checkedAt[namespace]) < validFor {
			return nil
		}
		for _, crd := range s.asoCRDs {
			objects, err := t.listStored(ctx, crd, client.InNamespace(namespace))
			if err != nil {
				return err
			}
			for _, obj := range objects {
				if !ofCAPZ.Has(obj.GetUID()) && len(installation.NeededBy([]asoObject{{object: obj}}, s.unneeded)) > 0 {
					return stop("run the command again, which leaves what it needs",
						"%s has just come to depend on an ASO object of CAPZ's", migrate.Label(obj))
				}
			}
		}
		checkedAt[namespace] = time.Now()
		return nil
	}
}
