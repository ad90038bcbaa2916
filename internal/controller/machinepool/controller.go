// Package machinepool reconciles AzureMachinePools: a scale set, an AzureMachinePoolMachine for
// each of its instances, and their replacement through Cluster API's Machines.
package machinepool

import (
	"context"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

type visit = lifecycle.Visit[*infrav1.AzureMachinePool]

type steps struct{ *lifecycle.Env }

// Controller declares the controller of AzureMachinePools.
func Controller(env *lifecycle.Env) gate.Controller {
	s, kind := steps{env}, kinds.AzureMachinePool
	clusters := env.WatchClusters(kind)
	clusters.Predicates = lifecycle.Changed(func(a, b *capi.Cluster) bool { return a.Differs(b) || a.Unreachable() != b.Unreachable() })
	c := lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureMachinePool]{
		Name: "azuremachinepool", Kind: kind, Finalizer: infrav1.MachinePoolFinalizer,
		Owners: []*gate.Kind{kinds.MachinePool, kinds.Cluster}, Workers: env.PoolWorkers, Steps: s,
		Watches: []gate.Watch{
			clusters, env.WatchMachinePools(kind), env.WatchAzureClusters(kind), env.WatchManagedControlPlanes(kind), env.WatchIdentities(kind),
			{Kind: kinds.Machine, Predicates: lifecycle.Changed(machineDiffers), Map: s.poolOfMachine},
			{Kind: kinds.AzureMachinePoolMachine, Predicates: append(lifecycle.Changed(objectDiffers), notCreation), Map: poolOf},
		},
	})
	c.Reconciler = paced(c.Reconciler, env)
	return c
}

// The pool itself creates its instances' objects and writes their status.
var notCreation = predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}

func objectDiffers(a, b *infrav1.AzureMachinePoolMachine) bool {
	return a.UID != b.UID || !a.DeletionTimestamp.Equal(b.DeletionTimestamp) || !maps.Equal(a.Annotations, b.Annotations)
}

func machineDiffers(a, b *capi.Machine) bool {
	return a.Node() != b.Node() || a.Status.NodeRef != b.Status.NodeRef || a.Status.NodeInfo != b.Status.NodeInfo ||
		!a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		capi.Annotated(a, capi.DeleteMachineAnnotation) != capi.Annotated(b, capi.DeleteMachineAnnotation)
}

func poolOf(_ context.Context, obj client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: poolmachine.PoolName(obj)}}}
}

// poolOfMachine goes by way of the MachinePool, which is there even if the instance's object is not.
func (s steps) poolOfMachine(ctx context.Context, obj client.Object) []reconcile.Request {
	if machine, ok := obj.(*capi.Machine); !ok || !ofAnInstance(machine) {
		return nil
	}
	owner, _ := s.MachinePoolOf(ctx, obj) // the gate wakes every pool when the kind is back
	if owner == nil {
		return nil
	}
	return s.WatchMachinePools(kinds.AzureMachinePool).Map(ctx, owner)
}

func ofAnInstance(m *capi.Machine) bool {
	return m.Spec.InfrastructureRef.Is(kinds.AzureMachinePoolMachine.Group, kinds.AzureMachinePoolMachine.Name)
}
