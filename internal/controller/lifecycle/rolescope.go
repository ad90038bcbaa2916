package lifecycle

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// EldestOnSubscription reports whether the cluster's oldest machine or pool with a default role has that role on
// the subscription. It looks only for an object that has yet to choose the scope of its own.
func (v *Visit[T]) EldestOnSubscription(ctx context.Context) bool {
	if !plan.ChoosesRoleScope(machineSpecOf(v.Object), v.Record.Defaults()) {
		return false
	}
	var eldest client.Object
	consider := func(obj client.Object) {
		older := eldest == nil || obj.GetCreationTimestamp().Time.Before(eldest.GetCreationTimestamp().Time)
		if older && obj.GetUID() != v.Object.GetUID() && plan.HasDefaultRole(machineSpecOf(obj)) {
			eldest = obj
		}
	}
	for _, kind := range []*gate.Kind{kinds.AzureMachine, kinds.AzureMachinePool} {
		if v.env.serves(kind) {
			v.env.Each(ctx, kind, consider, append(OfSameCluster(v.Object), client.UnsafeDisableDeepCopy)...)
		}
	}
	if eldest == nil {
		return false
	}
	theirs, _ := record.Read(eldest) // one that cannot be read is empty
	return plan.HasRoleOnSubscription(machineSpecOf(eldest), theirs.Defaults())
}

func machineSpecOf(obj client.Object) infrav1.AzureMachineSpec {
	switch obj := obj.(type) {
	case *infrav1.AzureMachine:
		return obj.Spec
	case *infrav1.AzureMachinePool:
		return plan.MachineOfPool(obj)
	}
	return infrav1.AzureMachineSpec{}
}
