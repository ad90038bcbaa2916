package machinepool

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// pass is one visit to a pool.
type pass struct {
	steps
	*visit
	owner *capi.MachinePool
	infra *lifecycle.Infrastructure
	azure *converge.Pass

	// bootstrap is nil for the reason in noBootstrap.
	bootstrap   []byte
	noBootstrap error

	// set has no instances unless it is ours.
	set     *plan.ScaleSet
	ours    bool
	members []*member
	// wanted is nil if the spec cannot be planned.
	wanted *plan.Pool
	// rewritten is set if the scale set has changed since it was read.
	rewritten bool
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	p := &pass{steps: s, visit: v}
	if err := p.gather(ctx); err != nil {
		return cmp.Or(p.retireOnly(ctx), err)
	}
	if err := p.read(ctx); err != nil {
		return p.reportGone(ctx, err)
	}
	result := p.apply(ctx)
	if !p.ours {
		return result.Err
	}

	// A bad spec or a refused write holds up neither the instances' objects nor their number.
	if err := p.mirror(ctx); err != nil {
		return err
	}
	p.reportScaleSet()
	if err := p.heedRemovedCRDs(ctx); err != nil {
		return err
	}
	retiring := p.retire(ctx)
	return p.conclude(result.Err, retiring, p.steer(ctx, result.Err))
}

// gather reads the objects that the pool is built from, and signs in.
func (p *pass) gather(ctx context.Context) (err error) {
	if p.owner, err = p.MachinePoolOf(ctx, p.Object); p.owner == nil {
		return cmp.Or(err, lifecycle.NoOwner("MachinePool"))
	}
	p.Object.Status.InfrastructureMachineKind = infrav1.AzureMachinePoolMachineKind
	if p.infra, err = p.PoolInfrastructureOf(ctx, p.Cluster); err != nil {
		return err
	}
	p.bootstrap, p.noBootstrap = p.BootstrapData(ctx, p.infra, "MachinePool "+p.owner.Name,
		"spec.template.spec.bootstrap.dataSecretName", p.owner.Spec.Template.Spec.Bootstrap.DataSecretName)
	if p.noBootstrap != nil && !p.Record.Pinned() && p.Object.Spec.ProviderID == "" {
		return p.noBootstrap // a new pool waits without asking Azure anything
	}
	if p.azure, err = p.Open(ctx, p.infra.Place, p.infra.Identity); err != nil {
		return err
	}
	// A scale set that has given its provider ID has been there, though no record may say so.
	if p.Object.Spec.ProviderID != "" {
		p.Record.MarkProvisioned()
	}
	return nil
}

// read gets the scale set and then its instances, in that order: a write that finds the scale set
// unchanged then knows every instance that was built from the model it replaces.
func (p *pass) read(ctx context.Context) error {
	if err := p.azure.Follow(ctx); err != nil {
		return err
	}
	id := plan.ScaleSetID(p.Record.Place(), p.Object)
	live, err := p.azure.Observe(ctx, id)
	if err != nil {
		return err
	}
	p.ours = p.azure.Owns(id)
	if p.set, err = plan.ReadScaleSet(live, p.Record.Defaults()); err != nil || !p.ours {
		return err
	}
	parent, t, query := p.set.Listing()
	listed, err := p.azure.Azure.List(ctx, parent, t, query)
	if arm.Is(err, arm.NotFound) {
		return outcome.Wait(infrav1.AzureBusyReason, p.Pace.Soon(), "%s is there, and the list of its instances is not; looking again", id.Label())
	} else if err != nil {
		return fmt.Errorf("listing the instances of %s: %w", id.Label(), err)
	}

	// Without the objects there is only less to remember; mirror reports what is wrong with them.
	objects, _ := p.objects(ctx)
	var expected []string
	for _, obj := range objects {
		expected = append(expected, obj.Spec.InstanceID)
	}
	return p.set.SetInstances(listed, expected)
}

// apply makes the scale set's model, tags and role match the spec.
func (p *pass) apply(ctx context.Context) converge.Result {
	var result converge.Result
	if p.wanted, result.Err = p.plan(ctx); result.Err != nil {
		return result
	}
	id := plan.ScaleSetID(p.Record.Place(), p.Object)
	result = p.azure.Apply(ctx, func(seen converge.Observed) (converge.Graph, error) {
		if p.set.Exists() && !seen.Get(id).Exists() {
			return converge.Graph{}, outcome.Wait(infrav1.AzureBusyReason, p.Pace.Soon(), "%s was there a moment ago; looking again", id.Label())
		}
		return p.wanted.Graph(seen)
	})
	if len(p.set.Instances) > 0 && converge.Rehearsed(result.Err) && !p.set.Has(p.wanted.Revision) && p.replaces() {
		dryrun.Note(ctx, "the scale set gets a new model, so its instances would then be replaced as spec.strategy says")
	}
	now := result.Observed.Get(id)
	p.rewritten = now.ETag != p.set.ETag || now.State != p.set.State
	p.Report(result, conditionTypes)
	p.Object.Status.Image = &p.wanted.Image
	if result.Err == nil && !p.set.Exists() {
		result.Err = outcome.Wait(infrav1.CreatingReason, p.Pace.Soon(), "waiting for Azure: creating %s", id.Label()) // its instances are yet to be listed
	}
	return result
}

func (p *pass) plan(ctx context.Context) (*plan.Pool, error) {
	if !p.set.Exists() && p.noBootstrap != nil {
		return nil, p.noBootstrap
	}
	place := p.Record.Place()
	catalog, err := p.azure.Azure.Catalog(ctx, place.Subscription, place.Location)
	if err != nil {
		return nil, fmt.Errorf("listing the VM sizes of %s: %w", place.Location, err)
	}
	p.reportCapacity(catalog)
	var key record.Key
	if plan.HasProtectedSettings(p.Object) {
		if key, err = p.ClusterKey(ctx); err != nil {
			return nil, err
		}
	}
	return plan.NewPool(plan.PoolFacts{
		Object: p.Object, Cluster: p.infra.Plan, Defaults: p.Record.Defaults(), ScaleSet: p.set, Key: key,
		EldestOnSubscription: p.EldestOnSubscription(ctx),
		Version:              p.owner.Spec.Template.Spec.Version, FailureDomains: p.owner.Spec.FailureDomains, Replicas: int(p.owner.Spec.Replicas),
		// Windows demands a password with three sorts of character. Nobody is meant to know it.
		Launch: plan.Launch{BootstrapData: p.bootstrap, Catalog: catalog, Password: rand.Text() + "-a0" + rand.Text()},
	})
}

// act sends an action once the scale set is at rest and as it was read, so that no capacity is ever
// stale and no write of ours cuts another short.
func (p *pass) act(ctx context.Context, action converge.Action) error {
	if halt := p.azure.Acting(); halt != nil {
		return halt
	}
	if p.rewritten || p.set.Busy() {
		return outcome.Wait(action.Reason, p.Pace.Soon(), "%s once Azure's present operation on it has ended", action)
	}
	return p.azure.Act(ctx, action)
}

func (p *pass) some(matches func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return !matches(m) })
}
