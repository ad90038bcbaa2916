package controlplane

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// hasOwnNodes reports whether the cluster has a MachinePool whose nodes AKS does not create.
func hasOwnNodes(ctx context.Context, cache client.Reader, cluster *capi.Cluster) bool {
	pools := kinds.ListBestEffort(ctx, cache, kinds.MachinePool, client.InNamespace(cluster.Namespace))
	return slices.ContainsFunc(pools, func(pool client.Object) bool {
		return kinds.ClusterNameOf(pool) == cluster.Name && isSelfManaged(pool)
	})
}

func isSelfManaged(obj client.Object) bool {
	pool, ok := obj.(*capi.MachinePool)
	return ok && pool.Spec.Template.Spec.InfrastructureRef.Kind != infrav1.AzureManagedMachinePoolKind
}

func poolDiffers(a, b *infrav1.AzureManagedMachinePool) bool {
	return a.Generation != b.Generation || !maps.Equal(a.Annotations, b.Annotations)
}

// controlPlaneOfPool maps an agent pool to its control plane only while that is being created, because each reconcile
// costs a round of reads in Azure. A self-managed pool is always mapped, because its nodes need the cluster-info.
func controlPlaneOfPool(watch watches.Builder) handler.MapFunc {
	return func(ctx context.Context, pool client.Object) []ctrl.Request {
		concerned := func(obj client.Object) bool {
			plane, ok := obj.(*controlPlane)
			return ok && (isSelfManaged(pool) || !plane.Status.Initialized)
		}
		return watch.SiblingsThat(concerned)(ctx, pool)
	}
}
