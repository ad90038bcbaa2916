package lifecycle

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// MachinePoolOf finds the MachinePool that owns obj. It returns nil if there is none.
func (e *Env) MachinePoolOf(ctx context.Context, obj metav1.Object) (*capi.MachinePool, error) {
	return find[capi.MachinePool](ctx, e.Gate, obj.GetNamespace(), capi.OwnerName(obj, "MachinePool"))
}

// WatchMachinePools wakes an object of kind when the MachinePool that names it changes.
func (*Env) WatchMachinePools(kind *gate.Kind) gate.Watch {
	return gate.Watch{
		Kind: kinds.MachinePool, Predicates: Changed((*capi.MachinePool).Differs),
		Map: func(_ context.Context, obj client.Object) []reconcile.Request {
			pool, ok := obj.(*capi.MachinePool)
			if !ok || !pool.Spec.Template.Spec.InfrastructureRef.Is(kind.Group, kind.Name) {
				return nil
			}
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Template.Spec.InfrastructureRef.Name}}}
		},
	}
}

// PoolInfrastructureOf is InfrastructureOf for a self-managed pool, which can also join an AKS cluster.
// It then has no Object.
func (e *Env) PoolInfrastructureOf(ctx context.Context, cluster *capi.Cluster) (*Infrastructure, error) {
	switch ref := cluster.Spec.InfrastructureRef; {
	case ref.Is(infrav1.GroupVersion.Group, infrav1.AzureASOManagedClusterKind):
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"Cluster %s has an %s, which takes no AzureMachinePool; use an %s", cluster.Name, ref.Kind, infrav1.AzureASOManagedMachinePoolKind)
	case !ref.Is(infrav1.GroupVersion.Group, infrav1.AzureManagedClusterKind):
		return e.InfrastructureOf(ctx, cluster)
	}
	obj, err := e.ManagedControlPlaneOf(ctx, cluster)
	if obj == nil {
		return nil, cmp.Or(err, NoManagedControlPlane(cluster))
	}
	home, err := e.ManagedHomeOf(obj, cluster)
	if err != nil {
		return nil, err
	}
	infra := &Infrastructure{Identity: home.Identity}
	infra.Plan, infra.Place = home.ForScaleSets(e.Features)
	if !obj.Status.Initialized {
		infra.Unready = "AzureManagedControlPlane " + obj.Name
	}
	return infra, nil
}
