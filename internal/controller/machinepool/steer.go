package machinepool

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

// steer takes the next step toward the right number of up-to-date instances. Applied is how the
// write of the model ended.
func (p *pass) steer(ctx context.Context, applied error) (err error) {
	switch {
	case p.ending():
		return nil
	case p.owner.ReplicasManagedExternally():
		err = p.follow(ctx)
	case p.wanted != nil && !p.set.Has(p.wanted.Revision) && applied != nil && outcome.Of(applied).State == outcome.Waiting:
		return nil // the model is being written, and decides which instances are worth having
	default:
		err = p.roll(ctx)
	}
	if action, possible := p.set.Consolidate(p.Record); possible && (plan.AtModelLimit(err) || plan.AtModelLimit(applied)) {
		return p.act(ctx, action)
	}
	return err
}

// actWithBootstrapData makes room first, since new bootstrap data is a new model.
func (p *pass) actWithBootstrapData(ctx context.Context, action converge.Action) error {
	if !p.set.Boots(p.bootstrap) && p.set.NearModelLimit() {
		action, _ = p.set.Consolidate(p.Record)
	}
	return p.act(ctx, action)
}

// follow leaves the count to an autoscaler. It can add an instance at any time, so the bootstrap
// data is kept fresh, and nothing tells us when it has.
func (p *pass) follow(ctx context.Context) error {
	p.LookAgainWithin(p.Pace.Lag())
	if err := p.owner.SetReplicas(ctx, p.Client, int32(p.set.Capacity())); client.IgnoreNotFound(err) != nil {
		return err
	}
	if p.noBootstrap != nil || p.set.Boots(p.bootstrap) {
		return p.noBootstrap
	}
	return p.actWithBootstrapData(ctx, p.set.Refresh(p.bootstrap, p.Record))
}

func (p *pass) roll(ctx context.Context) error {
	strategy, err := rollout.StrategyOf(p.Object.Spec.Strategy)
	if err != nil {
		return err
	}
	step := p.next(strategy)
	if len(step.Remove) > 0 {
		// A cache that missed our last deletions would have us take more than the budget.
		if err := p.muster(ctx, p.Gate.Live()); err != nil {
			return err
		}
		step = p.next(strategy)
	}
	for _, cause := range []rollout.Cause{rollout.Marked, rollout.Broken, rollout.Surplus, rollout.Outdated} {
		chosen := p.some(func(m *member) bool { return slices.Contains(step.Remove, rollout.Removal{Name: m.name, Cause: cause}) })
		if err := p.remove(ctx, string(cause), chosen...); err != nil {
			return err
		}
	}

	switch {
	case step.Add == 0:
		return nil
	case p.noBootstrap != nil:
		return p.noBootstrap
	case slices.ContainsFunc(p.set.Instances, func(i *plan.Instance) bool { return i.Deleting() }):
		// Azure lowers the capacity at some point of a deletion, and until it ends there is no telling whether it has.
		return outcome.Wait(infrav1.ScaleSetScalingUpReason, p.Pace.Soon(), "scaling out %s once Azure has finished deleting instances", p.set.ID.Label())
	}
	if err := p.mayReplaceInstances(ctx); err != nil {
		return err
	}
	return p.actWithBootstrapData(ctx, p.set.ScaleOut(step.Add, p.bootstrap, p.Record))
}

func (p *pass) next(strategy rollout.Strategy) rollout.Step {
	var instances []rollout.Instance
	for _, m := range p.some(func(m *member) bool { return m.instance != nil }) {
		node, evicted := p.sighting(m).Node, p.set.Spot() && strings.HasPrefix(m.instance.Power, "dealloc")
		instance := rollout.Instance{
			Name: m.name, Created: m.instance.Created, Leaving: m.leaving(), Marked: m.annotated(capi.DeleteMachineAnnotation),
			Outdated: p.due(m), Failed: m.instance.Failed(), Broken: evicted || m.instance.Failed() && node == capi.NodeAwaited,
		}
		switch node {
		case capi.NodeReady:
			instance.Health = rollout.Healthy
		case capi.NodeAwaited, capi.NodeUnready:
			instance.Health = rollout.Unhealthy
		case capi.NodeUnknown:
		}
		instances = append(instances, instance)
	}
	return rollout.Next(instances, int(p.owner.Spec.Replicas), strategy)
}

// replaces reports whether instances are replaced when the spec changes.
func (p *pass) replaces() bool {
	return !p.Features.SkipMachinePoolModelReconciliation && !p.owner.ReplicasManagedExternally()
}

// due reports whether an instance is to be replaced. That is pointless while its replacement would be no better.
func (p *pass) due(m *member) bool {
	return p.replaces() && p.set.Replaceable(m.instance) && !p.sighting(m).UpToDate
}
