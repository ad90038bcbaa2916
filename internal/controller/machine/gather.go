package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// inputs are the objects that a machine is built from.
type inputs struct {
	machine *capi.Machine
	infra   *lifecycle.Infrastructure
}

func (s steps) gather(ctx context.Context, v *visit) (in inputs, err error) {
	if in.machine, err = s.MachineOf(ctx, v.Object); err != nil {
		return in, err
	}
	if in.machine == nil {
		return in, s.withoutMachine(ctx, v)
	}
	ownForDrain(v, in.machine)
	if err := cmp.Or(lifecycle.UnlessGoing("Cluster", v.Cluster), lifecycle.UnlessGoing("Machine", in.machine)); err != nil {
		return in, err
	}
	if in.infra, err = s.InfrastructureOf(ctx, v.Cluster); err != nil {
		return in, err
	}
	if !v.Record.Pinned() && !hasRun(v.Object) {
		_, err = in.bootstrapData(ctx, v) // a new machine waits without asking Azure anything
	}
	return in, err
}

func (in inputs) facts(v *visit) plan.MachineFacts {
	m := in.machine
	return plan.MachineFacts{
		Object: v.Object, Cluster: in.infra.Plan, Defaults: v.Record.Defaults(),
		ControlPlane: m.ControlPlane(), Version: m.Spec.Version, FailureDomain: m.Spec.FailureDomain,
		Deployment: m.Labels[capi.DeploymentNameLabel], Set: m.Labels[capi.SetNameLabel],
	}
}

// launch gathers what only the creation of the VM needs.
func (in inputs) launch(ctx context.Context, v *visit, azure *arm.Client) (*plan.Launch, error) {
	data, err := in.bootstrapData(ctx, v)
	if err != nil {
		return nil, err
	}
	catalog, err := azure.Catalog(ctx, in.infra.Place.Subscription, in.infra.Place.Location)
	if err != nil {
		return nil, fmt.Errorf("listing the VM sizes of %s: %w", in.infra.Place.Location, err)
	}
	// Windows demands a password with three sorts of character. Nobody is meant to know it.
	return &plan.Launch{BootstrapData: data, Catalog: catalog, Password: rand.Text() + "-a0" + rand.Text()}, nil
}

func (in inputs) bootstrapData(ctx context.Context, v *visit) ([]byte, error) {
	return v.BootstrapData(ctx, in.infra, "Machine "+in.machine.Name, "spec.bootstrap.dataSecretName", in.machine.Spec.Bootstrap.DataSecretName)
}
