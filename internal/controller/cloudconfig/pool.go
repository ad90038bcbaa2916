package cloudconfig

import (
	"maps"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// PoolController gives each AzureMachinePool its Secret.
func PoolController(env *lifecycle.Env) gate.Controller {
	c := controller(env, "azurejsonmachinepool", kinds.AzureMachinePool, func(obj client.Object) []job {
		pool, ok := obj.(*infrav1.AzureMachinePool)
		if !ok {
			return nil
		}
		return []job{writeSecret(plan.MachineOfPool(pool))}
	})
	c.Predicates = lifecycle.Changed(poolDiffers)
	c.Watches = append(c.Watches, env.WatchManagedControlPlanes(kinds.AzureMachinePool))
	return c
}

// poolDiffers overlooks a pool's status, record and list of instances.
func poolDiffers(a, b *infrav1.AzureMachinePool) bool {
	return a.UID != b.UID || !a.DeletionTimestamp.Equal(b.DeletionTimestamp) || capi.Paused(a, nil) != capi.Paused(b, nil) ||
		!maps.Equal(a.Labels, b.Labels) || !reflect.DeepEqual(plan.MachineOfPool(a), plan.MachineOfPool(b))
}
