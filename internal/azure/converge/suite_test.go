package converge_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocks "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// These specs run the engine by itself, on the simulator and a fake clock. test/faults runs it inside the controllers.
func TestConverge(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Engine")
}

var (
	ctx = context.Background()

	group   = arm.GroupID(azuresim.SubscriptionID, "demo")
	network = group.Child(arm.Networks, "net")
	subnet  = network.Child(arm.Subnets, "nodes")
	routes  = group.Child(arm.RouteTables, "routes")
)

// resource returns a resource of a graph. Its fields are the inside of a YAML flow mapping.
func resource(id arm.ID, fields string, after ...arm.ID) graph.Resource {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	Expect(err).NotTo(HaveOccurred())
	return graph.Resource{ID: id, Want: json.RawMessage(body), After: after}
}

func groupWith(tags string) graph.Resource {
	return resource(group, "location: westus2, tags: {"+tags+"}")
}

func routeTable() graph.Resource { return resource(routes, "location: westus2") }

func virtualNetwork() graph.Resource {
	return resource(network, "location: westus2, properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}")
}

// smallCluster returns a group with a network, whose subnet uses a route table.
func smallCluster() []graph.Resource {
	return []graph.Resource{
		groupWith(""),
		virtualNetwork(),
		routeTable(),
		resource(subnet, "properties: {addressPrefix: 10.1.0.0/16, routeTable: {id: "+routes.String()+"}}", routes),
	}
}

// fixture is one object with its Azure. It plays the part of Kubernetes, as the engine's Store and Claims.
type fixture struct {
	clock   *clocks.FakeClock
	azure   *azuresim.Simulator
	options converge.Options

	// saved are the resources that the record listed when it was last saved.
	saved   []arm.ID
	saveErr error
	claims  []record.Claim
}

func newFixture() *fixture {
	f := &fixture{clock: clocks.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))}
	f.azure = azuresim.New(azuresim.Options{Clock: f.clock, OperationDuration: 3 * time.Second})
	connector := arm.NewConnector(arm.Options{Transport: f.azure, Clock: f.clock})
	f.options = converge.Options{
		Owner:  ownership.Owner{Namespace: "team", Cluster: "demo", Kind: "AzureCluster"},
		Azure:  connector.Client(arm.Public, f.azure.Credential(azuresim.ClientID)),
		Writer: converge.Sender{},
		Store:  f,
		Claims: f,
		Clock:  f.clock,
		Pace:   backoff.DefaultPace,
	}
	f.loseRecord()
	return f
}

func (f *fixture) loseRecord() {
	f.options.Memory = &converge.Memory{}
	f.options.Record = &record.Record{}
	f.options.Record.SetPlace("demo",
		record.Place{Subscription: azuresim.SubscriptionID, Group: "demo", NetworkGroup: "demo"})
}

func (f *fixture) SaveRecord(context.Context) error {
	if f.saveErr == nil {
		f.saved = f.options.Record.IDs()
	}
	return f.saveErr
}

func (f *fixture) ClusterKey(context.Context) (record.Key, error) { return record.Key("key"), nil }

func (f *fixture) On(_ context.Context, id arm.ID) ([]record.Claim, error) {
	return slices.DeleteFunc(slices.Clone(f.claims), func(c record.Claim) bool { return !c.ID.Is(id) }), nil
}

func (f *fixture) Within(_ context.Context, id arm.ID) ([]record.Claim, error) {
	outside := func(c record.Claim) bool { return !c.ID.Is(id) && !c.ID.Within(id) }
	return slices.DeleteFunc(slices.Clone(f.claims), outside), nil
}

// engine begins a reconcile.
func (f *fixture) engine() *converge.Engine { return converge.New(f.options) }

func (f *fixture) applyOnce(resources ...graph.Resource) converge.Result {
	return f.engine().Apply(ctx, func(graph.Observed) (graph.Graph, error) {
		return graph.Graph{Resources: resources}, nil
	})
}

func (f *fixture) apply(resources ...graph.Resource) converge.Result {
	GinkgoHelper()
	return f.settle(func() converge.Result { return f.applyOnce(resources...) })
}

func (f *fixture) delete(options converge.DeleteOptions) converge.Result {
	GinkgoHelper()
	return f.settle(func() converge.Result { return f.engine().Delete(ctx, options) })
}

// settle reconciles until there is nothing to wait for.
func (f *fixture) settle(reconcile func() converge.Result) converge.Result {
	GinkgoHelper()
	var result converge.Result
	for range 50 {
		result = reconcile()
		halt := outcome.Of(result.Err)
		if halt == nil || halt.State != outcome.Waiting {
			return result
		}
		f.clock.Step(halt.After)
	}
	Fail("the engine still waits: " + result.Err.Error())
	return result
}

// build creates resources, and forgets the requests that it took.
func (f *fixture) build(resources ...graph.Resource) {
	GinkgoHelper()
	Expect(f.apply(resources...).Err).To(Succeed())
	f.azure.ForgetRequests(azuresim.SubscriptionID)
}

// seed puts someone else's resource in Azure.
func (f *fixture) seed(id arm.ID, tags map[string]string) {
	GinkgoHelper()
	theirs := azuresim.Resource{"id": id.String()}
	for name, value := range tags {
		theirs.SetTag(name, value)
	}
	Expect(f.azure.Seed(theirs)).To(Succeed())
}

// written lists the resources that were written to, in order.
func (f *fixture) written() []arm.ID {
	var ids []arm.ID
	for _, id := range f.azure.Writes(azuresim.SubscriptionID).IDs() {
		ids = append(ids, arm.ID(id))
	}
	return ids
}

func (f *fixture) exists(id arm.ID) bool { return f.azure.Exists(id.String()) }

func (f *fixture) tagsOf(id arm.ID) map[string]string { return f.azure.Get(id.String()).Tags() }

func writesTo(id arm.ID) azuresim.Match { return azuresim.Match{ID: id.String(), Writes: true} }
