// Package machinepool reconciles AzureMachinePools: a scale set, an AzureMachinePoolMachine for each of its instances,
// and their replacement through Cluster API's Machines.
package machinepool

import (
	"context"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

type steps struct{ env *lifecycle.Env }

// Controller declares the controller of AzureMachinePools.
func Controller(env *lifecycle.Env, workers int) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureMachinePool)
	clusters := watch.Clusters()
	clusters.Predicates = watches.Changed(clusterDiffers)
	c := lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureMachinePool]{
		Name:    "azuremachinepool",
		Kind:    kinds.AzureMachinePool,
		Workers: workers,
		Watches: []gate.Watch{
			clusters,
			watch.MachinePools(),
			watch.AzureClusters(),
			watch.ManagedControlPlanes(),
			watch.Identities(),
			watches.Mapped(kinds.Machine, watches.Changed(machineDiffers), poolOfMachine(env.Kube.Cache)),
			watches.Mapped(kinds.AzureMachinePoolMachine, append(watches.Changed(objectDiffers), notCreation),
				poolOfObject),
		},
		Steps: steps{env: env},
	})
	// A dry run has a slower pace of its own, and would report a reconcile that was skipped as finding nothing to do.
	if !env.Kube.DryRun() {
		c.Reconciler = rateLimited(c.Reconciler, env.Kube.Clock, env.Kube.Pace.Soon())
	}
	return c
}

// notCreation drops the events of the instances' objects being created, because the pool itself does that.
var notCreation = predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}

func clusterDiffers(a, b *capi.Cluster) bool {
	return a.Differs(b) || a.Unreachable() != b.Unreachable()
}

// objectDiffers overlooks the status, which the pool itself writes.
func objectDiffers(a, b *infrav1.AzureMachinePoolMachine) bool {
	return a.UID != b.UID || !a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		!maps.Equal(a.Annotations, b.Annotations)
}

func machineDiffers(a, b *capi.Machine) bool {
	return a.Node() != b.Node() ||
		a.Status.NodeRef != b.Status.NodeRef ||
		a.Status.NodeInfo != b.Status.NodeInfo ||
		!a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		capi.Annotated(a, capi.DeleteMachineAnnotation) != capi.Annotated(b, capi.DeleteMachineAnnotation)
}

func poolOfObject(_ context.Context, obj client.Object) []ctrl.Request {
	return watches.Named(obj.GetNamespace(), poolmachine.PoolName(obj))
}

// poolOfMachine goes by way of the MachinePool, which is there even if the instance's object is not.
func poolOfMachine(cache client.Reader) handler.MapFunc {
	return func(ctx context.Context, obj client.Object) []ctrl.Request {
		if machine, ok := obj.(*capi.Machine); !ok || !isOfInstance(machine) {
			return nil
		}
		owner, _ := gather.MachinePool(ctx, cache, obj) // the gate requeues every pool when the kind is back
		if owner == nil {
			return nil
		}
		return watches.For(cache, kinds.AzureMachinePool).ReferredTo(ctx, owner)
	}
}

func isOfInstance(m *capi.Machine) bool {
	return m.Spec.InfrastructureRef.Is(kinds.AzureMachinePoolMachine.Group, kinds.AzureMachinePoolMachine.Name)
}
