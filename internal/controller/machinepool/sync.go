package machinepool

import (
	"context"
	"errors"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// pool is an AzureMachinePool, and what one reconcile has learned about it.
type pool struct {
	env     *lifecycle.Env
	request *lifecycle.Request
	object  *infrav1.AzureMachinePool

	owner  *capi.MachinePool
	infra  *gather.Infrastructure
	engine *converge.Engine
	// bootstrap is nil for the reason in noBootstrap.
	bootstrap   []byte
	noBootstrap error

	// set has no instances unless it is ours.
	set     *scaleset.ScaleSet
	ours    bool
	members members
	// wanted is nil if the spec cannot be planned.
	wanted *scaleset.Plan
	// rewritten is set if the scale set has changed since it was read.
	rewritten bool
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, obj *infrav1.AzureMachinePool) error {
	p := &pool{env: s.env, request: r, object: obj}
	if prepareErr := p.prepare(ctx); prepareErr != nil {
		if err := p.deleteDrainedByRecord(ctx); err != nil {
			return err
		}
		return prepareErr
	}
	if err := p.read(ctx); err != nil {
		return p.handleIfGone(ctx, err)
	}
	applyErr := p.apply(ctx)
	if !p.ours {
		return applyErr
	}

	// A bad spec or a refused write holds up neither the instances' objects nor their number.
	if err := p.syncObjects(ctx); err != nil {
		return err
	}
	p.reportScaleSet()
	if err := p.checkCRDs(ctx); err != nil {
		return err
	}
	deleteErr := p.deleteDrained(ctx)
	scaleErr := p.scale(ctx, applyErr)
	if scaleset.AtModelLimit(applyErr) && scaleErr != nil {
		applyErr = scaleErr // this says what is done about the refusal, for which the spec is not to blame
	}
	return p.conclude(applyErr, deleteErr, scaleErr)
}

// prepare reads the objects that the pool is built from, and signs in.
func (p *pool) prepare(ctx context.Context) (err error) {
	r := p.request
	if p.owner, err = gather.MachinePool(ctx, p.env.Kube.Cache, p.object); err != nil {
		return err
	}
	if p.owner == nil {
		return gather.NoOwner(p.object)
	}
	p.object.Status.InfrastructureMachineKind = infrav1.AzureMachinePoolMachineKind
	if p.infra, err = p.env.Gather.PoolInfrastructure(ctx, r.Cluster); err != nil {
		return err
	}
	bootstrap := gather.BootstrapOfPool(p.owner)
	p.bootstrap, p.noBootstrap = bootstrap.Read(ctx, r.Kube.Secrets, r.Kube.Key(), r.Cluster, p.infra)
	if p.noBootstrap != nil && !r.Record.HasPlace() && p.object.Spec.ProviderID == "" {
		return p.noBootstrap // a new pool waits without asking Azure anything
	}
	if p.engine, err = r.Open(ctx, p.infra.Target); err != nil {
		return err
	}
	// A scale set that has given its provider ID has existed in Azure, though no record may say so.
	if p.object.Spec.ProviderID != "" {
		r.Record.MarkProvisioned()
	}
	return nil
}

func (p *pool) id() arm.ID { return scaleset.ID(p.request.Record.Place(), p.object) }

// read gets the scale set and then its instances. In that order, a write that finds the scale set unchanged knows every
// instance that was built from the model which it replaces.
func (p *pool) read(ctx context.Context) error {
	if err := p.engine.PollAction(ctx); err != nil {
		return err
	}
	id := p.id()
	live, err := p.engine.Observe(ctx, id)
	if err != nil {
		return err
	}
	p.ours = p.engine.Owns(id)
	p.set, err = scaleset.Read(live, p.request.Record.Defaults())
	if err != nil || !p.ours {
		return err
	}
	parent, instanceType, query := p.set.Listing()
	listed, err := p.request.Login().Azure.List(ctx, parent, instanceType, query)
	if arm.Is(err, arm.NotFound) {
		return outcome.Wait(infrav1.AzureBusyReason, p.env.Kube.Pace.Soon(),
			"%s is there, and the list of its instances is not; looking again", id.Label())
	}
	if err != nil {
		return fmt.Errorf("listing the instances of %s: %w", id.Label(), err)
	}

	objects, _ := p.objects(ctx) // syncObjects reports the error
	var expected []string
	for _, obj := range objects {
		expected = append(expected, obj.Spec.InstanceID)
	}
	return p.set.SetInstances(listed, expected)
}

// apply makes the scale set's model, tags and role match the spec.
func (p *pool) apply(ctx context.Context) (err error) {
	if p.wanted, err = p.plan(ctx); err != nil {
		return err
	}
	if err := p.prepareRollout(ctx); err != nil {
		return err
	}
	result := p.engine.Apply(ctx, p.request.UnlessVanished(p.set.Live, p.wanted.Graph))
	newModel := errors.Is(result.Err, converge.ErrDryRun) && !p.set.Has(p.wanted.Revision)
	if newModel && len(p.set.Instances) > 0 && p.replacesOutdated() {
		p.request.Kube.Note(
			"the scale set gets a new model, so its instances would then be replaced as spec.strategy says")
	}
	now := result.Observed.Get(p.id())
	p.rewritten = now.ETag != p.set.ETag || now.State != p.set.State
	p.request.Report(result, conditionTypes)
	p.object.Status.Image = &p.wanted.Image
	if result.Err == nil && !p.set.Exists() {
		// It has just been created, and its instances are yet to be listed.
		return outcome.Wait(infrav1.CreatingReason, p.env.Kube.Pace.Soon(), "waiting for Azure: creating %s",
			p.id().Label())
	}
	return result.Err
}

func (p *pool) plan(ctx context.Context) (*scaleset.Plan, error) {
	if !p.set.Exists() && p.noBootstrap != nil {
		return nil, p.noBootstrap
	}
	r := p.request
	launch, err := gather.Launch(ctx, r.Login().Azure, r.Record.Place(), p.bootstrap)
	if err != nil {
		return nil, err
	}
	p.reportCapacity(launch.Catalog)

	facts := p.env.Gather.ScaleSetFacts(ctx, p.object, p.owner, p.infra, r.Record)
	facts.ScaleSet = p.set
	facts.Launch = *launch
	if scaleset.HasProtectedSettings(p.object) {
		if facts.Key, err = r.ClusterKey(ctx); err != nil {
			return nil, err
		}
	}
	return scaleset.New(facts)
}

// run sends an action once the scale set is idle and as it was read, so that no capacity is ever stale and no write of
// ours cuts another short.
func (p *pool) run(ctx context.Context, action graph.Action) error {
	if halt := p.engine.ActionInProgress(); halt != nil {
		return halt
	}
	if p.rewritten || p.set.Busy() {
		return outcome.Wait(action.Reason, p.env.Kube.Pace.Soon(),
			"%s once Azure's present operation on it has ended", action)
	}
	return p.engine.RunAction(ctx, action)
}
