package nodes

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// Mark is the value of replicas-managed-by with which an API says that AKS scales a pool.
type Mark string

// The marks are CAPZ's.
const (
	ManagedMark Mark = "true"
	ASOMark     Mark = "aks"
)

// ManagedByOthers reports whether someone other than AKS has claimed the MachinePool's replicas.
func (m Mark) ManagedByOthers(pool *capi.MachinePool) bool {
	return pool.ReplicasManagedExternally() && !m.isOn(pool)
}

func (m Mark) isOn(pool *capi.MachinePool) bool {
	found := Mark(pool.Annotations[capi.ReplicasManagedByAnnotation])
	return found == m || found == ASOMark
}

// Follow keeps a MachinePool in step with its agent pool, which need not exist yet. While the spec has
// autoscaling on, the MachinePool is marked; while someone in Azure decides, it gets their count.
// Another manager's mark is never changed.
func (m Mark) Follow(
	ctx context.Context, c client.Writer, pool *capi.MachinePool, autoscaled bool, live aks.Pool,
) error {
	var err error
	switch {
	case autoscaled && !pool.ReplicasManagedExternally():
		err = pool.SetAnnotation(ctx, c, capi.ReplicasManagedByAnnotation, string(m))
	case !autoscaled && m.isOn(pool):
		err = pool.SetAnnotation(ctx, c, capi.ReplicasManagedByAnnotation, "")
	}
	if err != nil || !live.Exists() || !pool.ReplicasManagedExternally() {
		return err
	}
	return pool.SetReplicas(ctx, c, live.Count)
}
