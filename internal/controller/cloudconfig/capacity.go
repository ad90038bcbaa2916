package cloudconfig

import (
	"context"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func reportCapacity(template *infrav1.AzureMachineTemplate) job {
	return job{failure: "cannot fill in status.capacity", run: func(ctx context.Context, p *pass) error {
		status, err := p.capacityOf(ctx, template.Spec.Template.Spec)
		if err != nil {
			return err
		}
		filled := template.DeepCopy()
		filled.Status = status
		// Others may state what Azure does not, such as GPUs.
		filled.Status.Capacity = maps.Collect(maps.All(template.Status.Capacity))
		maps.Copy(filled.Status.Capacity, status.Capacity)
		_, err = p.env.PatchStatus(ctx, p.kind, template, filled)
		return client.IgnoreNotFound(err)
	}}
}

func (p *pass) capacityOf(ctx context.Context, spec infrav1.AzureMachineSpec) (none infrav1.AzureMachineTemplateStatus, err error) {
	infra, login, err := p.open(ctx)
	if err != nil {
		return none, err
	}
	if err := fair.TakeTurn(ctx, fair.Claim{Login: login, Subscription: infra.Place.Subscription}); err != nil {
		return none, err
	}
	catalog, err := login.Azure.Catalog(ctx, infra.Place.Subscription, infra.Place.Location)
	if err != nil {
		return none, err
	}
	size, offered := catalog.Size(spec.VMSize)
	if !offered {
		return none, outcome.Block(infrav1.SKUNotFoundReason,
			"spec.template.spec.vmSize is %.80q, which %s does not offer; use a template with another size", spec.VMSize, infra.Place.Location)
	}
	return plan.Capacity(size, spec)
}
