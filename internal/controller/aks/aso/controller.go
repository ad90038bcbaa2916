// Package aso reconciles the AKS kinds whose specs embed manifests of Azure Service Operator: AzureASOManagedCluster,
// AzureASOManagedControlPlane and AzureASOManagedMachinePool.
//
// All three apply their manifests in the same way. What is left for each kind is what Cluster API decides about its
// main manifest, and what Cluster API is told in return.
package aso

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/kubeconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

type (
	cluster      = infrav1.AzureASOManagedCluster
	controlPlane = infrav1.AzureASOManagedControlPlane
	pool         = infrav1.AzureASOManagedMachinePool
)

// Options are the manager's settings for these controllers.
type Options struct{ ClusterWorkers, PoolWorkers int }

// Controllers declares the three controllers. Their credentials stay held until Holds.Release is called.
func Controllers(env *lifecycle.Env, holds *Holds, o Options) []gate.Controller {
	cache := env.Kube.Cache
	return []gate.Controller{
		lifecycle.Controller(env, lifecycle.Config[*cluster]{
			Name:    "azureasomanagedcluster",
			Kind:    kinds.ASOCluster,
			Workers: o.ClusterWorkers,
			Watches: watchesOf(cache, kinds.ASOCluster),
			Steps:   clusterSteps{env: env, holds: holds},
		}),
		lifecycle.Controller(env, lifecycle.Config[*controlPlane]{
			Name:    "azureasomanagedcontrolplane",
			Kind:    kinds.ASOControlPlane,
			Workers: o.ClusterWorkers,
			Watches: append(watchesOf(cache, kinds.ASOControlPlane), watches.Mapped(
				kinds.MachinePool,
				watches.Changed((*capi.MachinePool).Differs),
				watches.For(cache, kinds.ASOControlPlane).SiblingsThat(isNotDone),
			)),
			Steps: controlPlaneSteps{env: env, holds: holds, kubeconfigs: kubeconfig.NewKeeper(env.Kube)},
		}),
		lifecycle.Controller(env, lifecycle.Config[*pool]{
			Name:    "azureasomanagedmachinepool",
			Kind:    kinds.ASOPool,
			Workers: o.PoolWorkers,
			Watches: append(watchesOf(cache, kinds.ASOPool), watches.For(cache, kinds.ASOPool).MachinePools()),
			Steps:   poolSteps{env: env, holds: holds},
		}),
	}
}

func watchesOf(cache client.Reader, kind *gate.Kind) []gate.Watch {
	watch := watches.For(cache, kind)
	// Identities are only read, to see whether a credential is reserved.
	all := []gate.Watch{watch.Clusters(), {Kind: kinds.AzureClusterIdentity}}
	for _, sibling := range kinds.ASO {
		all = append(all,
			// To requeue the objects that are done would only cost reads in Azure.
			watches.Mapped(sibling, watches.Changed(differs), watch.SiblingsThat(isNotDone)),
			watches.Mapped(sibling, policyChanged, watch.Siblings),
		)
	}
	return all
}

// policyChanged requeues the objects that follow the deletion policy, so that they record it.
var policyChanged = []predicate.Predicate{predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return claims.KeepsAll(e.Object) },
	UpdateFunc: func(e event.UpdateEvent) bool { return claims.KeepsAll(e.ObjectOld) != claims.KeepsAll(e.ObjectNew) },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
}}

func isNotDone(o client.Object) bool {
	obj, ok := o.(conditions.Object)
	if !ok {
		return false
	}
	ready := conditions.Get(obj, infrav1.ReadyCondition)
	return ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != obj.GetGeneration()
}

// differs reports whether anything has changed that one object reads of another.
func differs(a, b kinds.ASOObject) bool {
	_, was := a.Inline()
	_, is := b.Inline()
	return a.GetGeneration() != b.GetGeneration() ||
		!slices.Equal(was.Resources, is.Resources) ||
		a.GetAnnotations()[infrav1.RecordAnnotation] != b.GetAnnotations()[infrav1.RecordAnnotation] ||
		controlPlaneDiffers(a, b)
}

func controlPlaneDiffers(a, b kinds.ASOObject) bool {
	was, ok := a.(*controlPlane)
	is, _ := b.(*controlPlane)
	return ok &&
		(was.Status.Version != is.Status.Version || was.Status.ControlPlaneEndpoint != is.Status.ControlPlaneEndpoint)
}
