package machinepool

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

// scale takes the next step toward the right number of up-to-date instances. ApplyErr is how the write of the model
// ended.
func (p *pool) scale(ctx context.Context, applyErr error) (err error) {
	switch {
	case p.ownerIsDeleted():
		return nil
	case p.owner.ReplicasManagedExternally():
		err = p.followAutoscaler(ctx)
	case p.modelIsBeingWritten(applyErr):
		return nil // the new model decides which instances are worth having
	default:
		err = p.roll(ctx)
	}
	if scaleset.AtModelLimit(err) || scaleset.AtModelLimit(applyErr) {
		return p.freeModel(ctx)
	}
	return err
}

func (p *pool) modelIsBeingWritten(applyErr error) bool {
	waiting := applyErr != nil && outcome.Of(applyErr).State == outcome.Waiting
	return waiting && p.wanted != nil && !p.set.Has(p.wanted.Revision)
}

// followAutoscaler leaves the count to an autoscaler. That can add an instance at any time, so the bootstrap data is
// kept fresh. No watch tells when it has, so the pool is polled.
func (p *pool) followAutoscaler(ctx context.Context) error {
	p.request.Kube.RequeueWithin(p.env.Kube.Pace.Lag())
	err := p.owner.SetReplicas(ctx, p.env.Kube.Client, int32(p.set.Capacity()))
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if p.noBootstrap != nil || p.set.Boots(p.bootstrap) {
		return p.noBootstrap
	}
	return p.runWithBootstrapData(ctx, p.set.Refresh(p.bootstrap, p.request.Record.Defaults()))
}

// roll removes and adds instances as spec.strategy allows.
func (p *pool) roll(ctx context.Context) error {
	step, err := p.takeStep(ctx, rollout.Next, p.shouldReplace)
	switch {
	case err != nil:
		return err
	case step.Add == 0:
		return nil
	case p.noBootstrap != nil:
		return p.noBootstrap
	case slices.ContainsFunc(p.set.Instances, func(i *scaleset.Instance) bool { return i.Deleting() }):
		// Azure lowers the capacity at some point of a deletion. Until that ends, nothing tells whether it has.
		return outcome.Wait(infrav1.ScaleSetScalingUpReason, p.env.Kube.Pace.Soon(),
			"scaling out %s once Azure has finished deleting instances", p.set.ID.Label())
	}
	if err := p.checkMayReplace(ctx); err != nil {
		return err
	}
	return p.runWithBootstrapData(ctx, p.set.ScaleOut(step.Add, p.bootstrap, p.request.Record.Defaults()))
}

// decision is a function of package rollout.
type decision func(instances []rollout.Instance, replicas int, strategy rollout.Strategy) rollout.Step

// takeStep removes the instances that a decision names, and returns its step.
func (p *pool) takeStep(ctx context.Context, decide decision, outdated func(*member) bool) (rollout.Step, error) {
	strategy, err := rollout.StrategyOf(p.object.Spec.Strategy)
	if err != nil {
		return rollout.Step{}, err
	}
	replicas := int(p.owner.Spec.Replicas)
	step := decide(p.rolloutInstances(outdated), replicas, strategy)
	if len(step.Remove) > 0 {
		// If the cache has missed our last deletions, more instances would be removed than the strategy allows.
		if err := p.listMembers(ctx, p.env.Kube.Cache.Live()); err != nil {
			return rollout.Step{}, err
		}
		step = decide(p.rolloutInstances(outdated), replicas, strategy)
	}
	for _, cause := range rollout.Causes {
		chosen := p.members.where(func(m *member) bool {
			return slices.Contains(step.Remove, rollout.Removal{Name: m.name, Cause: cause})
		})
		if err := p.remove(ctx, string(cause), chosen); err != nil {
			return rollout.Step{}, err
		}
	}
	return step, nil
}

func (p *pool) rolloutInstances(outdated func(*member) bool) []rollout.Instance {
	var instances []rollout.Instance
	for _, m := range p.members.where((*member).hasInstance) {
		node := p.stateOf(m).Node
		evicted := p.set.Spot() && strings.HasPrefix(m.instance.Power, "dealloc")
		instance := rollout.Instance{
			Name:     m.name,
			Created:  m.instance.Created,
			Leaving:  m.leaving(),
			Marked:   m.annotated(capi.DeleteMachineAnnotation),
			Outdated: outdated(m),
			Origin:   m.instance.Origin(),
			Failed:   m.instance.Failed(),
			Broken:   evicted || m.instance.Failed() && node == capi.NodeAwaited,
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
	return instances
}

// replacesOutdated reports whether instances are replaced when the spec changes.
func (p *pool) replacesOutdated() bool {
	return !p.env.Features.SkipMachinePoolModelReconciliation && !p.owner.ReplicasManagedExternally()
}

// shouldReplace is false for an outdated instance whose replacement would be no newer.
func (p *pool) shouldReplace(m *member) bool {
	return p.replacesOutdated() && p.set.Replaceable(m.instance) && !p.stateOf(m).UpToDate
}
