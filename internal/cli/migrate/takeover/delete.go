package takeover

import (
	"cmp"
	"context"
	"slices"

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
	outputs, err := t.takeOutputs(ctx, s)
	actions := append(t.release(s.toRelease), outputs...)
	if err != nil || len(s.unneeded) == 0 {
		return actions, err
	}

	var objects []*object
	checkDependents := t.newDependentsCheck(s)
	for _, o := range dependentsFirst(s.unneeded) {
		objects = append(objects, o.object)
		do := func(ctx context.Context) error {
			if err := checkDependents(ctx, o.GetNamespace()); err != nil {
				return err
			}
			return t.deleteDetached(ctx, o, s.propagation())
		}
		actions = append(actions, migrate.Action{What: "delete " + migrate.Label(o), Do: do})
	}
	remaining := t.awaitEach(objects, func(obj *object) string { return migrate.Label(obj) })
	wait := t.Await("they are gone",
		"ASO's finalizer is off them, and the garbage collector removes the one called orphan; see which is left",
		remaining)
	return append(actions, wait), nil
}

// canOrphan reports whether a deletion can leave the dependents of an ASO object in place. The garbage collector needs
// ASO's conversion webhook for that.
func (s *asoState) canOrphan() bool {
	return s.usersOwnASO || s.operator != nil && s.operator.Status.AvailableReplicas > 0
}

// propagation orphans the dependents of a deleted object while ASO runs. Someone may create one at any moment, and if
// the garbage collector took that along, ASO would delete its resource in Azure. Without ASO nothing makes an object a
// dependent.
func (s *asoState) propagation() metav1.DeletionPropagation {
	if s.canOrphan() {
		return metav1.DeletePropagationOrphan
	}
	return metav1.DeletePropagationBackground
}

// deleteDetached deletes an object only at the resource version at which it was seen to be detached. It then removes
// ASO's finalizer, because ASO may be gone. That is all that ASO would do under the policy skip.
func (t *takeover) deleteDetached(ctx context.Context, o asoObject, propagation metav1.DeletionPropagation) error {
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
				client.PropagationPolicy(propagation))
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

// dependentsFirst orders objects by namespace, and within one before their owners. An interruption then leaves no
// object without its owner, which ASO needs to read the resource.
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

// newDependentsCheck returns a check to run before each deletion, which looks at each namespace once. It stops if an
// ASO object has come to depend on an unneeded one since the state was read, which with many clusters may be minutes
// ago. That object then keeps its owner, without which ASO would not keep it up.
func (t *takeover) newDependentsCheck(s *state) func(ctx context.Context, namespace string) error {
	ofCAPZ := sets.New[types.UID]()
	for _, o := range s.ofCAPZ {
		ofCAPZ.Insert(o.GetUID())
	}
	usable := s.ofUseToDependents(s.unneeded)
	checked := sets.New[string]()
	return func(ctx context.Context, namespace string) error {
		if checked.Has(namespace) {
			return nil
		}
		checked.Insert(namespace)
		for _, crd := range s.asoCRDs {
			objects, err := t.listStored(ctx, crd, client.InNamespace(namespace))
			if err != nil {
				return err
			}
			for _, obj := range objects {
				if !ofCAPZ.Has(obj.GetUID()) && len(installation.NeededBy([]asoObject{{object: obj}}, usable)) > 0 {
					return stop("run the command again, which leaves what it needs",
						"%s has just come to depend on an ASO object of CAPZ's", migrate.Label(obj))
				}
			}
		}
		return nil
	}
}
