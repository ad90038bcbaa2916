// Package poolmachine looks after the objects that stand for a pool's instances.
//
// It never talks to Azure. The pool's controller lists all instances at once, reports on each with
// this package, and deletes them in batches. The controller here looks after the objects that no pool
// does: copies, and those whose pool has gone.
package poolmachine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

type reconciler struct{ *lifecycle.Env }

// Controller declares the controller of AzureMachinePoolMachines.
func Controller(env *lifecycle.Env) gate.Controller {
	never := func(event.UpdateEvent) bool { return false }
	return gate.Controller{
		Name: "azuremachinepoolmachine", For: kinds.AzureMachinePoolMachine, Workers: env.PoolWorkers, Reconciler: reconciler{env},
		Predicates: []predicate.Predicate{predicate.NewPredicateFuncs(unusual)},
		Watches: []gate.Watch{
			env.WatchClusters(kinds.AzureMachinePoolMachine),
			{Kind: kinds.Machine},
			{
				Kind: kinds.AzureMachinePool, Predicates: []predicate.Predicate{predicate.Funcs{UpdateFunc: never}},
				Map: func(ctx context.Context, pool client.Object) []reconcile.Request {
					return env.Select(ctx, kinds.AzureMachinePoolMachine, OfPool(pool)...)
				},
			},
		},
	}
}

// unusual reports whether an object could be one that its pool does not look after.
func unusual(o client.Object) bool {
	obj, ok := o.(*infrav1.AzureMachinePoolMachine)
	return ok && (!obj.DeletionTimestamp.IsZero() || lifecycle.OwnedOnlyByCluster(obj) || !namedAfterInstance(obj))
}

func (r reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj := &infrav1.AzureMachinePoolMachine{}
	err := r.Gate.Get(ctx, req.NamespacedName, obj)
	if err != nil || !r.Handles(obj) || !unusual(obj) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if obj.DeletionTimestamp.IsZero() {
		err = r.sync(ctx, obj)
	} else {
		err = r.finalize(ctx, obj)
	}
	if apierrors.IsConflict(err) {
		err = nil // the change that won is on its way as an event
	}
	return reconcile.Result{}, err
}

// sync removes an object that has lost both its pool and its Machine, and reports on a copy.
func (r reconciler) sync(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) error {
	cluster, err := r.ClusterOf(ctx, obj)
	if err != nil || capi.Paused(obj, cluster) {
		return ignoreUnavailable(err)
	}
	if lifecycle.OwnedOnlyByCluster(obj) && PoolName(obj) != "" {
		if why, err := r.poolGone(ctx, obj); err != nil {
			return ignoreUnavailable(err)
		} else if why != "" {
			// The finalizer goes first, so that a pool which comes back cannot take this for an order.
			if err := Release(ctx, r.Client, obj); err != nil {
				return err
			}
			r.warnOfInstance(obj, why)
			return Delete(ctx, r.Client, obj)
		}
	}
	original, err := r.originalOf(ctx, obj)
	if original == "" {
		return err
	}
	return r.reportCopy(ctx, obj, original)
}

// ignoreUnavailable drops the error of a kind that cannot be read. The gate wakes every object when it is back.
func ignoreUnavailable(err error) error {
	if _, ok := errors.AsType[*gate.UnavailableError](err); ok {
		return nil
	}
	return err
}

// finalize lets go of an object whose instance no pool is going to delete.
func (r reconciler) finalize(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) error {
	if !controllerutil.ContainsFinalizer(obj, infrav1.MachinePoolMachineFinalizer) {
		return nil
	}
	original, err := r.originalOf(ctx, obj)
	if err != nil {
		return err
	}
	if original == "" && !capi.Annotated(obj, capi.DeleteForMoveAnnotation) {
		why, err := r.abandoned(ctx, obj)
		if why == "" {
			return err
		}
		r.warnOfInstance(obj, why)
	}
	return Release(ctx, r.Client, obj)
}

func (r reconciler) warnOfInstance(obj *infrav1.AzureMachinePoolMachine, why string) {
	r.Events.Eventf(obj, corev1.EventTypeWarning, lifecycle.LeftInAzureEvent,
		"%s, so instance %s is not deleted in Azure", why, obj.Spec.InstanceID)
}

// abandoned says why no pool is going to delete the instance, if that is so.
func (r reconciler) abandoned(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) (why string, err error) {
	if removed, err := RemovedKind(ctx, r.Gate, obj); removed != nil {
		return "CRD " + removed.CRD() + " was deleted", nil
	} else if err != nil {
		return "", err
	}
	return r.poolGone(ctx, obj)
}

// poolGone says that the object has no pool, if that is so.
func (r reconciler) poolGone(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) (why string, err error) {
	key := client.ObjectKey{Namespace: obj.Namespace, Name: PoolName(obj)}
	if key.Name == "" {
		return "the object belongs to no AzureMachinePool", nil
	}
	// Letting go cannot be undone, so the cache does not have the last word.
	for _, reader := range []client.Reader{r.Gate, r.Gate.Live()} {
		err := reader.Get(ctx, key, &infrav1.AzureMachinePool{})
		if unavailable, ok := errors.AsType[*gate.UnavailableError](err); !apierrors.IsNotFound(err) && (!ok || unavailable.State != gate.Absent) {
			return "", err
		}
	}
	return "AzureMachinePool " + key.Name + " is gone", nil
}

// RemovedKind finds the CRD whose deletion marked an object or its Machine, if one did. That is no
// order to delete the instance.
func RemovedKind(ctx context.Context, g kinds.Cache, marked client.Object) (*gate.Kind, error) {
	var unknown error
	for _, kind := range []*gate.Kind{kinds.AzureMachinePoolMachine, kinds.Machine} {
		removing, err := g.Removing(ctx, kind, marked.GetDeletionTimestamp().Time)
		if removing {
			return kind, nil
		}
		unknown = cmp.Or(unknown, err)
	}
	return nil, unknown
}

// Release lets an object go.
func Release(ctx context.Context, c client.Writer, obj *infrav1.AzureMachinePoolMachine) error {
	released := obj.DeepCopy()
	if !controllerutil.RemoveFinalizer(released, infrav1.MachinePoolMachineFinalizer) {
		return nil
	}
	if err := c.Patch(ctx, released, client.MergeFromWithOptions(obj, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("releasing AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	return nil
}

// Delete deletes an object. One that is gone already is no error.
func Delete(ctx context.Context, c client.Writer, obj *infrav1.AzureMachinePoolMachine) error {
	if err := c.Delete(ctx, obj, client.Preconditions{UID: &obj.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	return nil
}
