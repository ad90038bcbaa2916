package faults_test

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

type controlPlane struct {
	infrav1.AzureManagedControlPlane
	pools []*agentPool
	going bool
}

func newControlPlane(spec string) *controlPlane {
	c := &controlPlane{}
	c.ObjectMeta = named(clusterName)
	set(&c.Spec, "{version: v1.33.2, location: westus2, subscriptionID: "+subscription+"}")
	set(&c.Spec, spec)
	return c
}

func (c *controlPlane) object() metav1.Object { return c }
func (c *controlPlane) dropStatus()           { c.Status = infrav1.AzureManagedControlPlaneStatus{} }

func (c *controlPlane) facts() plan.ControlPlane {
	return plan.ControlPlane{Object: &c.AzureManagedControlPlane, ClusterName: clusterName, Defaults: must(record.Read(c)).Defaults()}
}

func (c *controlPlane) pin(r *record.Record) {
	r.Pin(clusterName, must(c.facts().Place()))
}

func (c *controlPlane) apply(ctx context.Context, pass *converge.Pass) (converge.Result, error) {
	c.pin(pass.Record)
	facts := c.facts()
	for _, p := range c.pools {
		if pool := p.facts(); !p.going && must(record.Read(p)).Has(pool.ID()) {
			facts.Pools = append(facts.Pools, pool)
		}
	}
	result := pass.Apply(ctx, facts.Graph)
	c.Status.Initialized = c.Status.Initialized || result.Observed.Get(facts.ID()).Succeeded()
	return result, result.Err
}

func (c *controlPlane) remove(ctx context.Context, pass *converge.Pass) error {
	c.pin(pass.Record)
	c.going = true
	return pass.Delete(ctx, converge.Removal{Sweep: true, WholeCluster: true}).Err
}

type agentPool struct {
	infrav1.AzureManagedMachinePool
	plane    *controlPlane
	replicas int32
	version  string
	going    bool
}

func (c *controlPlane) newPool(name, spec string) *agentPool {
	p := &agentPool{plane: c, replicas: 1, version: c.Spec.Version}
	p.ObjectMeta = named(name)
	set(&p.Spec, "{mode: User, sku: Standard_D2s_v3}")
	set(&p.Spec, spec)
	c.pools = append(c.pools, p)
	return p
}

func (p *agentPool) object() metav1.Object { return p }
func (p *agentPool) dropStatus()           { p.Status = infrav1.AzureManagedMachinePoolStatus{} }

func (p *agentPool) facts() plan.AgentPool {
	return plan.AgentPool{
		Object: &p.AzureManagedMachinePool, ControlPlane: p.plane.facts(), Defaults: must(record.Read(p)).Defaults(),
		Replicas: p.replicas, Version: p.version,
	}
}

func (p *agentPool) apply(ctx context.Context, pass *converge.Pass) (converge.Result, error) {
	p.plane.pin(pass.Record)
	facts := p.facts()
	cluster, err := pass.Observe(ctx, facts.ControlPlane.ID())
	if err == nil && !cluster.Exists() {
		err = pass.Expect(ctx, facts.Expected())
	}
	if err != nil {
		return converge.Result{}, err
	}
	if !cluster.Exists() || !p.plane.Status.Initialized {
		return converge.Result{}, outcome.Block(infrav1.WaitingForControlPlaneReason, "waiting for the cluster")
	}
	var held *outcome.Halt
	result := pass.Apply(ctx, facts.Graph(func(halt *outcome.Halt) { held = halt }))
	if result.Err == nil && held != nil {
		return result, held
	}
	return result, result.Err
}

func (p *agentPool) remove(ctx context.Context, pass *converge.Pass) error {
	if p.going = true; p.plane.going {
		return nil
	}
	live, err := pass.Observe(ctx, p.plane.facts().ID())
	if err != nil {
		return err
	}
	if !live.Exists() && must(record.Read(p.plane)).Entry(p.plane.facts().ID()).Pending {
		return outcome.Wait(infrav1.DeletingReason, 0, "the cluster may be being created with this pool")
	}
	if err := must(aks.ReadCluster(live)).CanSpare(p.Name); err != nil {
		return err
	}
	return pass.Delete(ctx, converge.Removal{}).Err
}

var _ = register(scenario{
	name:   "an AKS cluster of the typed API in a group of its own",
	theirs: []azuresim.Resource{{"id": azuresim.Fleets.ID(group("hub"), "fleet")}},
	objects: func() ([]subject, []func(*world)) {
		c := newControlPlane(`
additionalTags: {stage: test}
apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24]}
fleetsMember: {managerName: fleet, managerResourceGroup: hub}
extensions: [{name: flux, extensionType: microsoft.flux}, {name: dapr, extensionType: microsoft.dapr}]`)
		system := c.newPool("system", "mode: System")
		user := c.newPool("user", "{nodeLabels: {a: b}, taints: [{key: a, value: b, effect: NoSchedule}]}")
		extra := c.newPool("extra", "scaling: {minSize: 1, maxSize: 3}")
		return []subject{c, system, user, extra}, []func(*world){
			func(*world) { c.Spec.AdditionalTags = infrav1.Tags{"team": "blue"} },
			func(*world) { c.Spec.APIServerAccessProfile.AuthorizedIPRanges = []string{"198.51.100.0/24"} },
			func(*world) { c.Spec.Extensions = slices.Delete(c.Spec.Extensions, 1, 2) },
			func(*world) { c.Spec.Version, system.version, user.version = "v1.34.1", "v1.34.1", "v1.34.1" },
			func(*world) { user.Spec.NodeLabels, user.Spec.Taints = nil, nil },
			func(w *world) { w.delete(extra) },
		}
	},
})

var _ = register(scenario{
	name:   "an AKS cluster of the typed API in someone else's network",
	theirs: []azuresim.Resource{network("network", "theirs", "10.5", "other")},
	objects: func() ([]subject, []func(*world)) {
		c := newControlPlane(`
virtualNetwork:
  name: theirs
  resourceGroup: network
  subnet:
    name: nodes
    cidrBlock: 10.5.8.0/22
    privateEndpoints:
    - name: vault
      privateLinkServiceConnections:
      - {name: vault, groupIDs: [vault], privateLinkServiceID: ` + group("network") + `/providers/Microsoft.KeyVault/vaults/keys}`)
		system := c.newPool("system", "mode: System")
		return []subject{c, system}, []func(*world){
			func(*world) { c.Spec.VirtualNetwork.Subnet.PrivateEndpoints = nil },
			func(*world) { system.replicas = 2 },
		}
	},
})

var _ = It("removes a label that left a pool's spec while its cluster was being created", func() {
	w, c := newWorld(azuresim.Options{OperationDuration: time.Minute}), newControlPlane("")
	pool := c.newPool("system", "{mode: System, nodeLabels: {a: b}}")
	w.add(c, pool)
	for len(w.azure.List("", azuresim.ManagedClusters)) == 0 {
		w.runFor(time.Second)
	}

	pool.Spec.NodeLabels = nil
	w.wake()
	w.settle()

	Expect(w.azure.Writes("").Matching(azuresim.Match{Type: azuresim.ManagedClusters})[0].Body.At("properties.agentPoolProfiles.0.nodeLabels")).To(HaveKey("a"))
	Expect(w.azure.List("", azuresim.AgentPools)[0].At("properties.nodeLabels.a")).To(BeNil())
})
