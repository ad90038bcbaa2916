package plan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

const (
	subscription = "00000000-0000-0000-0000-000000000000"
	ownedTag     = converge.ClusterTagPrefix + "demo"
)

var (
	group   = arm.GroupID(subscription, "demo")
	network = group.Child(arm.Networks, "demo-vnet")
	catalog = &arm.Catalog{FaultDomains: 2, Sizes: map[string]*arm.Size{
		"standard_d2s_v3": {
			VCPUs: 2, MemoryGB: 8, Architecture: "x64", UltraSSDZones: []string{"1"},
			AcceleratedNetworking: true, EphemeralOSDisk: true, EncryptionAtHost: true, Confidential: true, TrustedLaunch: true,
		},
		"standard_d2ps_v5": {VCPUs: 2, MemoryGB: 8, Architecture: "Arm64"},
		"standard_b1s":     {VCPUs: 1, MemoryGB: 1},
	}}
)

type object = map[string]any

func parse[T any](text string) T {
	GinkgoHelper()
	var value T
	Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed())
	return value
}

func convert[T any](from any) T {
	GinkgoHelper()
	text, err := json.Marshal(from)
	Expect(err).NotTo(HaveOccurred())
	var value T
	Expect(json.Unmarshal(text, &value)).To(Succeed())
	return value
}

// at follows a dotted path, in which a number picks an item of a list.
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		fields, _ := value.(object)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			value = fields[step]
		}
	}
	return value
}

// azure is what a plan is shown: bodies, by the key of their ID.
type azure struct {
	cluster string
	bodies  map[string]object
	asked   []arm.ID
}

func newAzure(cluster string) *azure { return &azure{cluster: cluster, bodies: map[string]object{}} }

func (a *azure) Get(id arm.ID) arm.Live {
	a.asked = append(a.asked, id)
	body, exists := a.bodies[id.Key()]
	if !exists {
		return arm.Live{}
	}
	live, err := arm.ParseLive(convert[json.RawMessage](body))
	Expect(err).NotTo(HaveOccurred())
	return live
}

func (a *azure) Owns(id arm.ID) bool {
	return a.Get(id).Tag(converge.ClusterTagPrefix+a.cluster) == "owned"
}

func (a *azure) put(id arm.ID, body object) {
	body["id"] = id.String()
	a.bodies[id.Key()] = body
}

func (a *azure) seed(id arm.ID, body string) { a.put(id, parse[object](body)) }

// build creates what a graph lists and Azure lacks.
func (a *azure) build(graph converge.Graph) {
	for _, r := range graph.Resources {
		if a.bodies[r.ID.Key()] != nil {
			continue
		}
		body := object{}
		maps.Copy(body, convert[object](r.Want))
		tags, _ := body["tags"].(object)
		body["tags"] = object{converge.ClusterTagPrefix + a.cluster: "owned"}
		maps.Copy(body["tags"].(object), tags)
		if at(body, "identity.type") == "SystemAssigned" {
			body["identity"].(object)["principalId"] = "principal-of-" + r.ID.Name()
		}
		a.put(r.ID, body)
	}
}

// world is the cluster "demo" with its record, and Azure.
type world struct {
	plan.ClusterFacts
	azure *azure
}

func newWorld(spec string) *world {
	w := &world{azure: newAzure("demo"), ClusterFacts: plan.ClusterFacts{ClusterName: "demo", DefaultSubscription: subscription}}
	return w.edit(spec)
}

func (w *world) edit(spec string) *world {
	GinkgoHelper()
	w.Object = &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}, Spec: parse[infrav1.AzureClusterSpec]("{" + spec + "}")}
	w.Object.Spec.Location = cmp.Or(w.Object.Spec.Location, "westeurope")
	return w
}

func (w *world) cluster() *plan.Cluster {
	GinkgoHelper()
	cluster, err := plan.NewCluster(w.ClusterFacts)
	Expect(err).NotTo(HaveOccurred())
	return cluster
}

func (w *world) try() (converge.Graph, error) {
	cluster, err := plan.NewCluster(w.ClusterFacts)
	if err != nil {
		return converge.Graph{}, err
	}
	return cluster.Graph(w.azure)
}

func (w *world) refusal() error {
	_, err := w.try()
	return err
}

// graph plans, and keeps the pins.
func (w *world) graph() converge.Graph {
	GinkgoHelper()
	graph, err := w.try()
	Expect(err).NotTo(HaveOccurred())
	w.Defaults = graph.Defaults
	return graph
}

func (w *world) built() *world {
	GinkgoHelper()
	w.azure.build(w.graph())
	w.graph()
	return w
}

// machine is an AzureMachine in a world, with its record.
type machine struct {
	plan.MachineFacts
	world *world
}

func (w *world) machine(name, spec string) *machine {
	m := &machine{world: w, MachineFacts: plan.MachineFacts{
		Version: "v1.34.1", Object: &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: name}},
		Launch: &plan.Launch{BootstrapData: []byte("#cloud-config\n"), Catalog: catalog, Password: "REDACTED"},
	}}
	return m.edit(spec)
}

func (m *machine) edit(spec string) *machine {
	GinkgoHelper()
	m.Object.Spec = parse[infrav1.AzureMachineSpec]("{" + spec + "}")
	m.Object.Spec.VMSize = cmp.Or(m.Object.Spec.VMSize, "Standard_D2s_v3")
	return m
}

func (m *machine) inControlPlane() *machine {
	m.ControlPlane = true
	return m
}

func (m *machine) try() (converge.Graph, error) {
	m.Cluster = m.world.cluster()
	planned, err := plan.NewMachine(m.MachineFacts)
	if err != nil {
		return converge.Graph{}, err
	}
	return planned.Graph(m.world.azure)
}

func (m *machine) refusal() error {
	_, err := m.try()
	return err
}

func (m *machine) graph() converge.Graph {
	GinkgoHelper()
	graph, err := m.try()
	Expect(err).NotTo(HaveOccurred())
	m.Defaults = graph.Defaults
	return graph
}

func (m *machine) built() *machine {
	GinkgoHelper()
	m.world.azure.build(m.graph())
	m.Launch = nil
	m.world.azure.build(m.graph())
	return m
}

func names(graph converge.Graph, t arm.Type) []string {
	var found []string
	for _, r := range graph.Resources {
		if r.ID.Type() == t {
			found = append(found, r.ID.Name())
		}
	}
	return found
}

func wants(graph converge.Graph) map[arm.ID]object {
	all := map[arm.ID]object{}
	for _, r := range graph.Resources {
		all[r.ID] = convert[object](r.Want)
	}
	return all
}

// want is what a graph asks of a resource that it must list.
func want(graph converge.Graph, t arm.Type, name string) object {
	GinkgoHelper()
	i := slices.IndexFunc(graph.Resources, func(r converge.Resource) bool { return r.ID.Type() == t && r.ID.Name() == name })
	Expect(i).NotTo(Equal(-1), "no %s %s among %v", t.Noun(), name, names(graph, t))
	return convert[object](graph.Resources[i].Want)
}

// expectRefusal takes a refusal to name the field, and to fit in a condition.
func expectRefusal(err error, parts ...string) {
	GinkgoHelper()
	Expect(err).To(HaveOccurred())
	halt := outcome.Of(err)
	Expect(halt.State).To(Equal(outcome.Blocked))
	Expect(halt.Reason).To(Equal(infrav1.InvalidSpecReason))
	Expect(len(halt.Message)).To(BeNumerically("<", 400))
	Expect(halt.Message).To(MatchRegexp(`: \w`), "no remedy")
	for _, part := range parts {
		Expect(halt.Message).To(ContainSubstring(part))
	}
}

func subnets(list string) string { return "networkSpec: {subnets: [" + list + "]}" }

// repeated lists count copies of a format, each given its number.
func repeated(count int, format string) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprintf(format, i))
	}
	return strings.Join(items, ",")
}
