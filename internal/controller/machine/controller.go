// Package machine reconciles AzureMachines: a VM with its interfaces and disks.
package machine

import (
	"context"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
)

type steps struct{ env *lifecycle.Env }

// Controller declares the controller of AzureMachines.
func Controller(env *lifecycle.Env, workers int) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureMachine)
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureMachine]{
		Name:    "azuremachine",
		Kind:    kinds.AzureMachine,
		Workers: workers,
		Watches: []gate.Watch{
			watches.Mapped(kinds.Machine, watches.Changed(machineDiffers), watch.ReferredTo),
			watch.Clusters(),
			watch.AzureClusters(),
			watch.Identities(),
		},
		Steps: steps{env: env},
	})
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, m *infrav1.AzureMachine) error {
	owner, err := s.owner(ctx, r, m)
	if err != nil {
		return err
	}
	infra, err := s.env.Gather.Infrastructure(ctx, r.Cluster)
	if err != nil {
		return err
	}
	bootstrapData := func() ([]byte, error) {
		return gather.BootstrapOfMachine(owner).Read(ctx, r.Kube.Secrets, r.Kube.Key(), r.Cluster, infra)
	}
	// A new machine waits for its bootstrap data without asking Azure anything.
	if !r.Record.HasPlace() && !hasRun(m) {
		if _, err := bootstrapData(); err != nil {
			return err
		}
	}

	engine, err := r.Open(ctx, infra.Target)
	if err != nil {
		return err
	}
	if hasRun(m) {
		r.Record.MarkProvisioned()
	}
	id := machineplan.VMID(r.Record.Place(), m)
	vm, err := engine.Observe(ctx, id)
	if err != nil {
		return reportIfGone(r, m, err)
	}

	facts := s.env.Gather.MachineFacts(ctx, m, owner, infra, r.Record)
	if vm.Exists() {
		gather.ForgetBootstrap(r.Kube.Secrets, r.Kube.Key()) // a running machine does not depend on it
	} else {
		data, err := bootstrapData()
		if err != nil {
			return err
		}
		if facts.Launch, err = gather.Launch(ctx, r.Login().Azure, infra.Target.Place, data); err != nil {
			return err
		}
	}
	planned, err := machineplan.New(facts)
	if err != nil {
		return err
	}
	return report(r, m, id, engine.Apply(ctx, r.UnlessVanished(vm, planned.Graph)))
}

// hasRun reports whether spec or status, either of which can outlast the record, tells of a VM.
func hasRun(m *infrav1.AzureMachine) bool {
	return m.Spec.ProviderID != "" || m.Status.Ready || m.Status.VMState == infrav1.ProvisioningStateDeleted
}
