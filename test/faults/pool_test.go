package faults_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// scaleSetPool is an AzureMachinePool whose nodes join as soon as their instances have succeeded,
// and are drained at once. The names of such pools begin with "pool-".
type scaleSetPool struct {
	infrav1.AzureMachinePool
	cluster         *cluster
	replicas, token int
	// drained are the instances whose Machines have been deleted.
	drained []arm.ID
	// next, if set, is the user's edit once the pool is first ready, so that a crash can meet an update too.
	next func()
}

func (c *cluster) newPool(name string, replicas int, spec string) *scaleSetPool {
	p := &scaleSetPool{cluster: c, replicas: replicas}
	p.ObjectMeta = named("pool-" + name)
	set(&p.Spec, "{template: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux, diskSizeGB: 30}}}")
	set(&p.Spec, spec)
	return p
}

func (p *scaleSetPool) object() metav1.Object { return p }
func (p *scaleSetPool) dropStatus()           { p.Status = infrav1.AzureMachinePoolStatus{} }

func (p *scaleSetPool) bootstrapData() []byte { return fmt.Append(nil, stack.BootstrapData, p.token) }

func (p *scaleSetPool) read(ctx context.Context, pass *converge.Pass) (*plan.ScaleSet, error) {
	if err := pass.Follow(ctx); err != nil {
		return nil, err
	}
	live, err := pass.Observe(ctx, plan.ScaleSetID(pass.Record.Place(), &p.AzureMachinePool))
	if err != nil {
		return nil, err
	}
	set := must(plan.ReadScaleSet(live, pass.Record.Defaults()))
	if !set.Exists() {
		return set, nil
	}
	parent, t, query := set.Listing()
	listed, err := pass.Azure.List(ctx, parent, t, query)
	return set, cmp.Or(err, set.SetInstances(listed, nil))
}

func (p *scaleSetPool) apply(ctx context.Context, pass *converge.Pass) (result converge.Result, err error) {
	if !p.cluster.Status.Ready {
		return result, outcome.Block(infrav1.WaitingForClusterInfrastructureReason, "waiting for the cluster")
	}
	p.cluster.pin(pass.Record)
	pass.Owner.Member = p.Name
	set, err := p.read(ctx, pass)
	if err != nil {
		return result, err
	}
	catalog, err := pass.Azure.Catalog(ctx, subscription, p.cluster.Spec.Location)
	if err != nil {
		return result, err
	}
	wanted := must(plan.NewPool(plan.PoolFacts{
		Object: &p.AzureMachinePool, Cluster: must(plan.NewCluster(p.cluster.facts())), Defaults: pass.Record.Defaults(), ScaleSet: set,
		Version: "v1.34.1", Replicas: p.replicas, Launch: plan.Launch{BootstrapData: p.bootstrapData(), Catalog: catalog, Password: stack.Planted + "Password-1"},
	}))
	result = pass.Apply(ctx, wanted.Graph)
	if now := result.Observed.Get(plan.ScaleSetID(pass.Record.Place(), &p.AzureMachinePool)); !set.Exists() || set.Busy() || now.ETag != set.ETag || now.Busy() || !set.Has(wanted.Revision) {
		return result, cmp.Or(result.Err, p.busy())
	}
	if err := cmp.Or(p.roll(ctx, pass, set), result.Err); err != nil {
		return result, err
	}

	Expect(set.Instances).To(HaveLen(p.replicas))
	for _, instance := range set.Instances {
		vm := must(arm.Decode[azuresim.Resource](instance.Live))
		Expect([]any{vm.At("properties.hardwareProfile.vmSize"), vm.At("properties.storageProfile.osDisk.diskSizeGB")}).
			To(HaveExactElements(p.Spec.Template.VMSize, BeEquivalentTo(*p.Spec.Template.OSDisk.DiskSizeGB)), "an instance is wrongly taken to be up to date")
	}
	if edit := p.next; edit != nil {
		p.next = nil
		edit()
		return result, p.busy()
	}
	return result, nil
}

func (p *scaleSetPool) busy() error {
	return outcome.Wait(infrav1.UpdatingReason, pace.Soon(), "waiting for %s", p.Name)
}

// roll returns nil when there is nothing more to do.
func (p *scaleSetPool) roll(ctx context.Context, pass *converge.Pass, set *plan.ScaleSet) error {
	if halt := pass.Acting(); halt != nil {
		return halt
	}
	var instances []rollout.Instance
	var doomed []*plan.Instance
	for _, i := range set.Instances {
		instance := rollout.Instance{
			Name: i.ID.String(), Created: i.Created, Health: rollout.Unhealthy, Outdated: set.Replaceable(i), Broken: i.Failed(),
			Leaving: slices.Contains(p.drained, i.ID),
		}
		if i.Succeeded() {
			instance.Health = rollout.Healthy
		}
		if instances = append(instances, instance); i.Deleting() {
			return p.busy()
		} else if instance.Leaving {
			doomed = append(doomed, i)
		}
	}
	step := rollout.Next(instances, p.replicas, must(rollout.StrategyOf(p.Spec.Strategy)))
	for _, removal := range step.Remove {
		p.drained = append(p.drained, arm.ID(removal.Name))
	}
	switch {
	case len(doomed) > 0:
		return pass.Act(ctx, set.Remove(doomed))
	case step.Add > 0:
		return pass.Act(ctx, set.ScaleOut(step.Add, p.bootstrapData(), pass.Record))
	case len(step.Remove) > 0, slices.ContainsFunc(instances, func(i rollout.Instance) bool { return i.Outdated || i.Health != rollout.Healthy }):
		return p.busy()
	}
	return nil
}

func (p *scaleSetPool) remove(ctx context.Context, pass *converge.Pass) error {
	var remains converge.Plan
	if !pass.Record.Pinned() {
		p.cluster.pin(pass.Record)
		remains = plan.PoolRemains(pass.Record.Place(), &p.AzureMachinePool, nil)
	}
	pass.Owner.Member = p.Name
	return pass.Delete(ctx, converge.Removal{Remains: remains}).Err
}

var _ = register(scenario{
	name:   "a cluster with pools that roll",
	theirs: []azuresim.Resource{network("neighbour", "net", "10.9", "nodes")},
	objects: func() ([]subject, []func(*world)) {
		c := newCluster("")
		uniform := c.newPool("uniform", 2, "identity: SystemAssigned")
		flexible := c.newPool("flexible", 1, "{orchestrationMode: Flexible, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}")
		uniform.next = func() { uniform.Spec.Template.VMSize = "Standard_D4s_v3" }
		flexible.next = func() { flexible.Spec.Template.VMSize = "Standard_D4s_v3" }
		return []subject{c, uniform, flexible}, []func(*world){
			func(*world) { uniform.replicas, uniform.token = 4, 1 },
			func(*world) {
				set(&uniform.Spec, "template: {osDisk: {diskSizeGB: 64}, dataDisks: [{nameSuffix: data, diskSizeGB: 8}]}")
			},
			func(*world) { uniform.Spec.AdditionalTags = infrav1.Tags{"team": "blue"} },
			func(*world) { flexible.replicas = 3 },
			func(*world) { set(&flexible.Spec, "template: {osDisk: {diskSizeGB: 128}}") },
		}
	},
})
