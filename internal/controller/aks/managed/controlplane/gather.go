package controlplane

import (
	"context"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// firstPools are those to create the cluster with: each whose own record already lists it, so that
// no pool comes to exist that an object does not answer for.
func (s steps) firstPools(ctx context.Context, v *visit, plane plan.ControlPlane) ([]plan.AgentPool, error) {
	var list infrav1.AzureManagedMachinePoolList
	if err := s.Gate.List(ctx, &list, client.InNamespace(v.Object.Namespace), client.MatchingFields{kinds.ByCluster: v.Cluster.Name}); err != nil {
		return nil, err
	}
	var pools []plan.AgentPool
	named := map[string]bool{}
	for i := range list.Items {
		obj := &list.Items[i]
		owner, err := s.MachinePoolOf(ctx, obj)
		if err != nil {
			return nil, err
		}
		if aks.Going(obj) || aks.Going(owner) || capi.Paused(obj, nil) {
			continue
		}
		r, _ := record.Read(obj) // one that cannot be read lists nothing
		if pool := lifecycle.AgentPoolFacts(obj, owner, plane, r); r.Has(pool.ID()) && !named[pool.Name()] {
			pools, named[pool.Name()] = append(pools, pool), true
		}
	}
	return pools, nil
}

// hasOwnNodes reports whether the cluster has a MachinePool whose nodes AKS does not make.
func (s steps) hasOwnNodes(ctx context.Context, cluster *capi.Cluster) (found bool) {
	s.Each(ctx, kinds.MachinePool, func(obj client.Object) {
		pool, ok := obj.(*capi.MachinePool)
		found = found || ok && pool.Spec.ClusterName == cluster.Name && selfManaged(pool)
	}, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy)
	return found
}

func selfManaged(pool *capi.MachinePool) bool {
	return pool.Spec.Template.Spec.InfrastructureRef.Kind != infrav1.AzureManagedMachinePoolKind
}

func poolDiffers(a, b *infrav1.AzureManagedMachinePool) bool {
	return a.Generation != b.Generation || !maps.Equal(a.Annotations, b.Annotations)
}

// concernedWithPool maps an agent pool to its control plane only while that is being created, since
// each visit costs a round of reads in Azure.
func (s steps) concernedWithPool(ctx context.Context, obj client.Object) []reconcile.Request {
	cluster, always := capi.ClusterName(obj), false
	if pool, ok := obj.(*capi.MachinePool); ok {
		cluster, always = pool.Spec.ClusterName, selfManaged(pool)
	}
	var requests []reconcile.Request
	s.Each(ctx, kinds.AzureManagedControlPlane, func(obj client.Object) {
		if plane, ok := obj.(*infrav1.AzureManagedControlPlane); ok && (always || !plane.Status.Initialized) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(plane)})
		}
	}, client.InNamespace(obj.GetNamespace()), client.MatchingFields{kinds.ByCluster: cluster})
	return requests
}
