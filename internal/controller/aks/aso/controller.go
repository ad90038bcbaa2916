// Package aso reconciles the AKS kinds whose specs embed manifests of Azure Service Operator:
// AzureASOManagedCluster, AzureASOManagedControlPlane and AzureASOManagedMachinePool.
//
// All three carry out their manifests in the same way, which is a pass. What is left for each kind is
// what Cluster API decides of its main manifest, and what it is told in return.
package aso

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

type (
	cluster      = infrav1.AzureASOManagedCluster
	controlPlane = infrav1.AzureASOManagedControlPlane
	pool         = infrav1.AzureASOManagedMachinePool
)

// object is of any of the three kinds.
type object interface {
	lifecycle.Object
	kinds.InlineObject
}

// shared is what the three controllers have in common.
type shared struct {
	*lifecycle.Env
	holds *holds
}

// Controllers declares the three controllers. The function releases credentials, and must be called regularly.
func Controllers(env *lifecycle.Env) ([]gate.Controller, func(context.Context)) {
	s := shared{env, newHolds(env)}
	owners := []*gate.Kind{kinds.Cluster}
	return []gate.Controller{
		lifecycle.Controller(env, lifecycle.Config[*cluster]{
			Name: "azureasomanagedcluster", Kind: kinds.InlineCluster, Finalizer: infrav1.InlineFinalizer,
			Owners: owners, Workers: env.ClusterWorkers, Steps: clusterSteps{s}, Watches: s.watches(kinds.InlineCluster),
			Ignores: func(c *cluster) bool { return capi.Annotated(c, capi.ManagedByAnnotation) },
			Built:   func(c *cluster) bool { return c.Status.Ready },
		}),
		lifecycle.Controller(env, lifecycle.Config[*controlPlane]{
			Name: "azureasomanagedcontrolplane", Kind: kinds.InlineControlPlane, Finalizer: infrav1.InlineControlPlaneFinalizer,
			Owners: owners, Workers: env.ClusterWorkers, Steps: controlPlaneSteps{s, &output.Kubeconfigs{Clock: env.Clock}},
			Watches: append(s.watches(kinds.InlineControlPlane), gate.Watch{
				Kind: kinds.MachinePool, Predicates: lifecycle.Changed((*capi.MachinePool).Differs), Map: s.waiting(kinds.InlineControlPlane),
			}),
		}),
		lifecycle.Controller(env, lifecycle.Config[*pool]{
			Name: "azureasomanagedmachinepool", Kind: kinds.InlinePool, Finalizer: infrav1.InlineFinalizer,
			Owners: append(owners, kinds.MachinePool, kinds.InlineControlPlane), Workers: env.PoolWorkers, Steps: poolSteps{s},
			Watches: append(s.watches(kinds.InlinePool), env.WatchMachinePools(kinds.InlinePool)),
		}),
	}, s.holds.release
}

func (s shared) watches(kind *gate.Kind) []gate.Watch {
	// Identities are only read, to see whether a credential is reserved.
	watches := []gate.Watch{s.WatchClusters(kind), {Kind: kinds.AzureClusterIdentity}}
	for _, sibling := range kinds.Inline {
		watches = append(watches, gate.Watch{Kind: sibling, Predicates: lifecycle.Changed(differs), Map: s.waiting(kind)},
			gate.Watch{Kind: sibling, Predicates: policyChanged, Map: s.Siblings(kind)})
	}
	return watches
}

// policyChanged wakes the objects that follow the policy, so that they note it.
var policyChanged = []predicate.Predicate{predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return claims.KeepsAll(e.Object) },
	UpdateFunc: func(e event.UpdateEvent) bool { return claims.KeepsAll(e.ObjectOld) != claims.KeepsAll(e.ObjectNew) },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
}}

// waiting maps an object to those of its cluster that are not done. Waking the rest would only cost reads in Azure.
func (s shared) waiting(kind *gate.Kind) func(context.Context, client.Object) []reconcile.Request {
	return func(ctx context.Context, changed client.Object) []reconcile.Request {
		var requests []reconcile.Request
		s.Each(ctx, kind, func(item client.Object) {
			obj, ok := item.(object)
			if ok && obj.GetUID() != changed.GetUID() && !done(obj) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
		}, append(lifecycle.OfSameCluster(changed), client.UnsafeDisableDeepCopy)...)
		return requests
	}
}

func done(obj object) bool {
	ready := lifecycle.ConditionOf(obj, infrav1.ReadyCondition)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == obj.GetGeneration()
}

// differs reports whether anything has changed that one object reads of another.
func differs(a, b object) bool {
	_, was := a.Inline()
	_, is := b.Inline()
	if a, ok := a.(*controlPlane); ok {
		if b, ok := b.(*controlPlane); ok && (a.Status.Version != b.Status.Version || a.Status.ControlPlaneEndpoint != b.Status.ControlPlaneEndpoint) {
			return true
		}
	}
	return a.GetGeneration() != b.GetGeneration() || !slices.Equal(was.Resources, is.Resources) ||
		a.GetAnnotations()[infrav1.RecordAnnotation] != b.GetAnnotations()[infrav1.RecordAnnotation]
}
