// Package machine reconciles AzureMachines: a VM with its interfaces and disks.
package machine

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

type visit = lifecycle.Visit[*infrav1.AzureMachine]

type steps struct{ *lifecycle.Env }

// Controller declares the controller of AzureMachines.
func Controller(env *lifecycle.Env) gate.Controller {
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureMachine]{
		Name: "azuremachine", Kind: kinds.AzureMachine, Finalizer: infrav1.MachineFinalizer,
		Owners: []*gate.Kind{kinds.Machine, kinds.Cluster}, Workers: env.MachineWorkers, Steps: steps{env},
		Watches: []gate.Watch{
			{Kind: kinds.Machine, Predicates: lifecycle.Changed(machineDiffers), Map: infrastructureOf},
			env.WatchClusters(kinds.AzureMachine),
			env.WatchAzureClusters(kinds.AzureMachine),
			env.WatchIdentities(kinds.AzureMachine),
		},
	})
}

func infrastructureOf(_ context.Context, obj client.Object) []reconcile.Request {
	machine, ok := obj.(*capi.Machine)
	if !ok || !machine.Spec.InfrastructureRef.Is(kinds.AzureMachine.Group, kinds.AzureMachine.Name) {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.InfrastructureRef.Name}}}
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	in, err := s.gather(ctx, v)
	if err != nil {
		return err
	}
	azure, err := v.Open(ctx, in.infra.Place, in.infra.Identity)
	if err != nil {
		return err
	}
	if hasRun(v.Object) {
		v.Record.MarkProvisioned()
	}

	id := plan.VMID(v.Record.Place(), v.Object)
	vm, err := azure.Observe(ctx, id)
	if err != nil {
		return s.reportGone(v, err)
	}
	facts := in.facts(v)
	facts.EldestOnSubscription = v.EldestOnSubscription(ctx)
	if vm.Exists() {
		v.ForgetBootstrapData() // a running machine does not depend on its bootstrap data
	} else if facts.Launch, err = in.launch(ctx, v, azure.Azure); err != nil {
		return err
	}
	machine, err := plan.NewMachine(facts)
	if err != nil {
		return err
	}
	return s.report(v, id, azure.Apply(ctx, s.guarded(machine, id, facts.Launch != nil)))
}

// hasRun reports whether spec or status, either of which can outlast the record, tells of a VM.
func hasRun(m *infrav1.AzureMachine) bool {
	return m.Spec.ProviderID != "" || m.Status.Ready || m.Status.VMState == infrav1.ProvisioningStateDeleted
}

// guarded keeps a VM that vanishes during the pass from being planned without its bootstrap data.
func (s steps) guarded(machine *plan.Machine, vm arm.ID, canLaunch bool) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		if !canLaunch && !seen.Get(vm).Exists() {
			return converge.Graph{}, outcome.Wait(infrav1.AzureBusyReason, s.Pace.Soon(), "%s was there a moment ago; looking again", vm.Label())
		}
		return machine.Graph(seen)
	}
}
