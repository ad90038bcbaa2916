package gather

import (
	"context"
	"crypto/rand"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// MachineFacts are the inputs of an AzureMachine's plan, less those that only the creation of its VM needs.
func (g *Gatherer) MachineFacts(
	ctx context.Context, obj *infrav1.AzureMachine, owner *capi.Machine, infra *Infrastructure, r *record.Record,
) machineplan.Facts {
	return machineplan.Facts{
		Object:               obj,
		Network:              infra.Network,
		Defaults:             r.Defaults(),
		ControlPlane:         owner.ControlPlane(),
		Version:              owner.Spec.Version,
		FailureDomain:        owner.Spec.FailureDomain,
		Deployment:           owner.Labels[capi.DeploymentNameLabel],
		Set:                  owner.Labels[capi.SetNameLabel],
		OldestOnSubscription: g.oldestOnSubscription(ctx, obj, r),
	}
}

// ScaleSetFacts are the inputs of an AzureMachinePool's plan, less those that come from Azure or from Secrets.
func (g *Gatherer) ScaleSetFacts(
	ctx context.Context,
	obj *infrav1.AzureMachinePool,
	owner *capi.MachinePool,
	infra *Infrastructure,
	r *record.Record,
) scaleset.Facts {
	return scaleset.Facts{
		Object:               obj,
		Network:              infra.Network,
		Defaults:             r.Defaults(),
		Version:              owner.Spec.Template.Spec.Version,
		FailureDomains:       owner.Spec.FailureDomains,
		Replicas:             int(owner.Spec.Replicas),
		OldestOnSubscription: g.oldestOnSubscription(ctx, obj, r),
	}
}

// Launch gathers what only the creation of VMs needs.
func Launch(ctx context.Context, azure *arm.Client, place record.Place, bootstrapData []byte) (*vmplan.Launch, error) {
	catalog, err := azure.Catalog(ctx, place.Subscription, place.Location)
	if err != nil {
		return nil, fmt.Errorf("listing the VM sizes of %s: %w", place.Location, err)
	}
	// Windows demands a password with three sorts of character. Nobody is meant to know it.
	password := rand.Text() + "-a0" + rand.Text()
	return &vmplan.Launch{BootstrapData: bootstrapData, Catalog: catalog, Password: password}, nil
}
