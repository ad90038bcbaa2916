package faults_test

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// inlineObject is an object of any inline kind. Those of a cluster are built in order and deleted in reverse,
// except that pools go with the control plane.
type inlineObject struct {
	metav1.ObjectMeta
	manifests []string
	// all are the cluster's objects: the infrastructure, the control plane, and then the pools.
	all *[]*inlineObject

	ready, going, gone bool
}

func (o *inlineObject) object() metav1.Object { return o }
func (o *inlineObject) dropStatus()           { o.ready = false }
func (o *inlineObject) rank() int             { return min(slices.Index(*o.all, o), 2) }

func (o *inlineObject) parse() []*aso.Manifest {
	var list []runtime.RawExtension
	for _, text := range o.manifests {
		list = append(list, runtime.RawExtension{Raw: must(yaml.YAMLToJSON([]byte(text)))})
	}
	return must(aso.ParseAll(list))
}

func (o *inlineObject) translate() (resources []*aso.Resource) {
	namespace := aso.Namespace{
		Name: o.Namespace,
		Find: func(name aso.Name) (*aso.Manifest, error) {
			for _, other := range *o.all {
				for _, m := range other.parse() {
					if m.Name == name {
						return m, nil
					}
				}
			}
			return nil, nil
		},
		Subscription: func(*aso.Manifest) (string, error) { return subscription, nil },
		Inputs: func(aso.Store) (map[string]string, error) {
			return map[string]string{"token": stack.Planted + "token"}, nil
		},
	}
	for _, m := range o.parse() {
		resources = append(resources, must(namespace.Translate(m)))
	}
	return resources
}

func (o *inlineObject) apply(ctx context.Context, pass *converge.Pass) (converge.Result, error) {
	if rank := o.rank(); rank > 0 && !(*o.all)[rank-1].ready {
		return converge.Result{}, outcome.Block(infrav1.WaitingForClusterInfrastructureReason, "waiting for the object below")
	}
	pass.Literal = true
	pass.Record.Pin(clusterName, pass.Record.Place())
	resources := o.translate()
	result := pass.Apply(ctx, func(observed converge.Observed) (graph converge.Graph, _ error) {
		if main := resources[0]; main.Kind == aso.PoolKind {
			observed.Get(main.ID.Parent()) // so that the engine sees when the cluster is busy
		} else if main.Kind == aso.ClusterKind {
			live := must(aks.ReadCluster(observed.Get(main.ID)))
			main.Body.Set("properties.kubernetesVersion", live.VersionToSend("1.34.1"))
			main.Body.Set("properties.agentPoolProfiles", []any{(*o.all)[2].translate()[0].Profile()})
		}
		for _, r := range resources {
			graph.Resources = append(graph.Resources, r.Node())
		}
		return graph, nil
	})
	o.ready = o.ready || result.Err == nil
	return result, result.Err
}

func (o *inlineObject) remove(ctx context.Context, pass *converge.Pass) error {
	switch plane := (*o.all)[1]; {
	case o.rank() == 0 && !plane.gone:
		return outcome.Block(infrav1.WaitingForControlPlaneReason, "waiting for the control plane to go")
	case o.rank() == 2 && plane.going:
		return nil
	}
	o.going, pass.Literal = true, true
	err := pass.Delete(ctx, converge.Removal{WholeCluster: o.rank() == 0}).Err
	o.gone = err == nil
	return err
}

var _ = register(scenario{
	name:   "an AKS cluster of the inline API",
	theirs: []azuresim.Resource{network("neighbour", "net", "10.9", "nodes")},
	objects: func() ([]subject, []func(*world)) {
		s := &fixture.Scene{Name: clusterName}
		subnet := "count: 1, orchestratorVersion: 1.34.1, vnetSubnetReference: " + fixture.Link("VirtualNetworksSubnet", "nodes")
		var all []*inlineObject
		add := func(name string, manifests ...string) *inlineObject {
			all = append(all, &inlineObject{ObjectMeta: named(name), manifests: manifests, all: &all})
			return all[len(all)-1]
		}
		infra := add("infra", s.GroupManifest(""),
			fixture.Manifest("VirtualNetwork", "net", "owner: {name: demo}, location: westus2, addressSpace: {addressPrefixes: [10.8.0.0/16]}"),
			fixture.Manifest("VirtualNetworksSubnet", "nodes", "owner: {name: net}, addressPrefix: 10.8.0.0/24"),
			fixture.Manifest("UserAssignedIdentity", "app", "owner: {name: demo}, location: westus2"))
		plane := add("plane", s.AKSManifest("tags: {stage: test}"),
			fixture.Manifest("Extension", "flux", "owner: "+fixture.Link("ManagedCluster", "demo")+", extensionType: microsoft.flux, configurationProtectedSettings: {name: flux}"),
			fixture.Manifest("MaintenanceConfiguration", "default", "owner: {name: demo}, timeInWeek: [{day: Sunday, hourSlots: [1]}]"))
		system := add("system", s.PoolManifest("system", "System", subnet))
		user := add("user", s.PoolManifest("user", "User", "nodeLabels: {a: b}, "+subnet))
		extra := add("extra", s.PoolManifest("extra", "User", subnet))
		return []subject{infra, plane, system, user, extra}, []func(*world){
			func(*world) { infra.manifests = infra.manifests[:3] },
			func(*world) { plane.manifests[0] = s.AKSManifest("tags: {team: blue}") },
			func(*world) { plane.manifests = plane.manifests[:2] },
			func(*world) { user.manifests[0] = s.PoolManifest("user", "User", "nodeLabels: {c: d}, "+subnet) },
			func(w *world) { w.delete(extra) },
		}
	},
})
