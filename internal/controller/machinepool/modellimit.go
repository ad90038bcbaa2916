package machinepool

import (
	"context"
	"errors"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

// This file keeps a pool clear of Azure's limit of ten models in use, and gets it going again at the limit.

// prepareRollout frees models before the scale set gets a new revision. It returns what the revision has to wait for.
// A refusal that time will not end holds nothing up, because most roll-outs go through without the room.
func (p *pool) prepareRollout(ctx context.Context) error {
	if !p.set.ShouldConsolidateFor(p.wanted.Revision) {
		return nil
	}
	if halt := p.engine.ActionInProgress(); halt != nil {
		return halt
	}
	action, _ := p.set.Consolidate(p.request.Record.Defaults())
	err := p.run(ctx, action)
	if errors.Is(err, converge.ErrDryRun) || outcome.Of(err).State == outcome.Blocked {
		return nil
	}
	return err
}

// runWithBootstrapData first makes room for another model if need be, because new bootstrap data is a new model.
func (p *pool) runWithBootstrapData(ctx context.Context, action graph.Action) error {
	if !p.set.Boots(p.bootstrap) && p.set.NearModelLimit() {
		action, _ = p.set.Consolidate(p.request.Record.Defaults())
	}
	return p.run(ctx, action)
}

// freeModel follows Azure's refusal of one model too many. It moves instances to the latest model, or else removes one.
func (p *pool) freeModel(ctx context.Context) error {
	if halt := p.engine.ActionInProgress(); halt != nil {
		return halt
	}
	if action, possible := p.set.Consolidate(p.request.Record.Defaults()); possible {
		return p.run(ctx, action)
	}
	// An instance on the latest model is spared, because its replacement would take up that model again.
	outdated := func(m *member) bool {
		return p.replacesOutdated() && m.instance.HasOlderModel() && !p.stateOf(m).UpToDate
	}
	if _, err := p.takeStep(ctx, rollout.FreeModel, outdated); err != nil {
		return err
	}
	if slices.ContainsFunc(p.members, (*member).leaving) {
		return outcome.Wait(infrav1.ScaleSetModelOutOfDateReason, 0,
			"%s has the ten models in use that Azure allows, and is removing instances%s",
			p.set.ID.Label(), p.waitingFor())
	}
	return outcome.Block(infrav1.ScaleSetModelOutOfDateReason,
		"%s takes no new spec or bootstrap data while it has the ten models in use that Azure allows; "+
			"if that lasts, delete the Machines of its oldest instances until a model is free", p.set.ID.Label())
}
