package cloudconfig

import (
	"context"
	"maps"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

func capacityJob(template *infrav1.AzureMachineTemplate) job {
	return job{failure: "cannot fill in status.capacity", run: func(ctx context.Context, s *syncer) error {
		status, err := s.capacityOf(ctx, vmplan.SpecOfMachine(template.Spec.Template.Spec))
		if err != nil {
			return err
		}
		// Others may state what Azure does not, such as GPUs.
		capacity := maps.Collect(maps.All(template.Status.Capacity))
		maps.Copy(capacity, status.Capacity)
		template.Status = status
		template.Status.Capacity = capacity
		if err := s.request.PatchStatus(ctx); !reconcile.LostRace(err) {
			return err
		}
		return nil // the template has gone
	}}
}

func (s *syncer) capacityOf(ctx context.Context, spec vmplan.Spec) (none infrav1.AzureMachineTemplateStatus, _ error) {
	infra, login, err := s.signIn(ctx)
	if err != nil {
		return none, err
	}
	place := infra.Target.Place
	if err := fair.TakeTurn(ctx, fair.TurnRequest{Login: login, Subscription: place.Subscription}); err != nil {
		return none, err
	}
	catalog, err := login.Azure.Catalog(ctx, place.Subscription, place.Location)
	if err != nil {
		return none, err
	}
	size, offered := catalog.Size(spec.VMSize)
	if !offered {
		return none, outcome.Block(infrav1.SKUNotFoundReason,
			"spec.template.spec.vmSize is %.80q, which %s does not offer; use a template with another size",
			spec.VMSize, place.Location)
	}
	return vmplan.Capacity(size, spec)
}
