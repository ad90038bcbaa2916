// Package poolmachine looks after the AzureMachinePoolMachines, which stand for a pool's instances.
//
// It never talks to Azure. The pool's controller lists all instances at once, reports on each with this package, and
// deletes them in batches. The controller here looks after the objects that no pool does: copies, and those whose pool
// has gone.
package poolmachine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/owners"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

type reconciler struct{ kube *reconcile.Kube }

// Controller declares the controller of AzureMachinePoolMachines.
func Controller(kube *reconcile.Kube, workers int) gate.Controller {
	watch := watches.For(kube.Cache, kinds.AzureMachinePoolMachine)
	notUpdate := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	ofPool := func(ctx context.Context, pool client.Object) []ctrl.Request {
		return watch.Select(ctx, watches.Any, OfPool(pool)...)
	}
	return reconcile.Controller(kube, reconcile.Config[*infrav1.AzureMachinePoolMachine, struct{}]{
		Name:       "azuremachinepoolmachine",
		Kind:       kinds.AzureMachinePoolMachine,
		Workers:    workers,
		Predicates: []predicate.Predicate{predicate.NewPredicateFuncs(mayLackPool)},
		Watches: []gate.Watch{
			watch.Clusters(),
			{Kind: kinds.Machine},
			watches.Mapped(kinds.AzureMachinePool, []predicate.Predicate{notUpdate}, ofPool),
		},
		Reconcile: reconciler{kube}.reconcile,
	})
}

// mayLackPool reports whether an object could be one that its pool does not look after.
func mayLackPool(o client.Object) bool {
	obj, ok := o.(*infrav1.AzureMachinePoolMachine)
	return ok && (!obj.DeletionTimestamp.IsZero() || owners.OnlyCluster(obj) || !namedAfterInstance(obj))
}

func (c reconciler) reconcile(
	ctx context.Context, r *reconcile.Request, obj *infrav1.AzureMachinePoolMachine, _ *struct{},
) error {
	r.Forget() // the deletion of most objects never reaches this controller, so their memories would pile up
	switch {
	case !mayLackPool(obj):
		return nil
	case obj.DeletionTimestamp.IsZero():
		return c.sync(ctx, r, obj)
	}
	return c.finalize(ctx, r, obj)
}

// sync removes an object that has lost both its pool and its Machine, and reports on a copy.
func (c reconciler) sync(ctx context.Context, r *reconcile.Request, obj *infrav1.AzureMachinePoolMachine) error {
	cluster, err := gather.Cluster(ctx, c.kube.Cache, obj)
	if err != nil || capi.Paused(obj, cluster) {
		return ignoreUnavailable(err)
	}
	if owners.OnlyCluster(obj) && PoolName(obj) != "" {
		why, err := c.whyNoPool(ctx, obj)
		if err != nil {
			return ignoreUnavailable(err)
		}
		if why != "" {
			// The finalizer goes first, so that a pool which comes back cannot take the deletion for an order.
			if err := r.RemoveFinalizer(ctx, infrav1.MachinePoolMachineFinalizer); err != nil {
				return err
			}
			c.warnOfInstance(obj, why)
			return Delete(ctx, c.kube.Client, obj)
		}
	}
	original, err := c.originalOf(ctx, obj)
	if original == "" {
		return err
	}
	return reportCopy(ctx, r, obj, original)
}

// ignoreUnavailable drops the error of a kind that cannot be read. The gate requeues every object when it is back.
func ignoreUnavailable(err error) error {
	if gate.IsUnavailable(err) {
		return nil
	}
	return err
}

// finalize releases an object whose instance no pool is going to delete.
func (c reconciler) finalize(ctx context.Context, r *reconcile.Request, obj *infrav1.AzureMachinePoolMachine) error {
	if !controllerutil.ContainsFinalizer(obj, infrav1.MachinePoolMachineFinalizer) {
		return nil
	}
	original, err := c.originalOf(ctx, obj)
	if err != nil {
		return err
	}
	if original == "" && !capi.Annotated(obj, capi.DeleteForMoveAnnotation) {
		why, err := c.whyAbandoned(ctx, obj)
		if why == "" {
			return err
		}
		c.warnOfInstance(obj, why)
	}
	return r.RemoveFinalizer(ctx, infrav1.MachinePoolMachineFinalizer)
}

func (c reconciler) warnOfInstance(obj *infrav1.AzureMachinePoolMachine, why string) {
	c.kube.Events.Eventf(obj, corev1.EventTypeWarning, lifecycle.LeftInAzureEvent,
		"%s, so instance %s is not deleted in Azure", why, obj.Spec.InstanceID)
}

// whyAbandoned says why no pool is going to delete the instance. It is empty if one is.
func (c reconciler) whyAbandoned(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) (string, error) {
	removed, err := RemovedKind(ctx, c.kube.Cache, obj)
	switch {
	case removed != nil:
		return "CRD " + removed.CRD() + " was deleted", nil
	case err != nil:
		return "", err
	}
	return c.whyNoPool(ctx, obj)
}

// whyNoPool is empty if the object has a pool.
func (c reconciler) whyNoPool(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) (string, error) {
	key := client.ObjectKey{Namespace: obj.Namespace, Name: PoolName(obj)}
	if key.Name == "" {
		return "the object belongs to no AzureMachinePool", nil
	}
	// A release cannot be undone, so the API server must confirm what the cache says.
	for _, from := range []client.Reader{c.kube.Cache, c.kube.Cache.Live()} {
		if pool, err := kinds.Get(ctx, from, kinds.AzureMachinePool, key); pool != nil || err != nil {
			return "", err
		}
	}
	return "AzureMachinePool " + key.Name + " is gone", nil
}

// RemovedKind finds the CRD whose deletion marked an object or its Machine, if one did. That is no order to delete the
// instance.
func RemovedKind(ctx context.Context, cache kinds.Cache, deleted client.Object) (*gate.Kind, error) {
	marked := deleted.GetDeletionTimestamp().Time
	return kinds.FirstRemoved(ctx, cache, marked, kinds.AzureMachinePoolMachine, kinds.Machine)
}
