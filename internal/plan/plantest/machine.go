package plantest

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/machine"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// NewLaunch has a catalog with three sizes: one that can do everything, a plain Arm size, and one that is too small.
func NewLaunch() vm.Launch {
	sizes := map[string]*arm.Size{
		"standard_d2s_v3": {
			VCPUs: 2, MemoryGB: 8, Architecture: "x64", UltraSSDZones: []string{"1"},
			AcceleratedNetworking: true, EphemeralOSDisk: true,
			EncryptionAtHost: true, Confidential: true, TrustedLaunch: true,
		},
		"standard_d2ps_v5": {VCPUs: 2, MemoryGB: 8, Architecture: "Arm64"},
		"standard_b1s":     {VCPUs: 1, MemoryGB: 1},
	}
	return vm.Launch{
		BootstrapData: []byte("#cloud-config\n"),
		Catalog:       &arm.Catalog{FaultDomains: 2, Zones: []string{"1", "2", "3"}, Sizes: sizes},
		Password:      "REDACTED",
	}
}

// Machine is an AzureMachine with its record.
type Machine struct {
	machine.Facts
	Cluster *Cluster
}

// Machine adds a worker that is ready to launch.
func (c *Cluster) Machine(name, spec string) *Machine {
	GinkgoHelper()
	m := &Machine{Cluster: c, Facts: machine.Facts{
		Object:  &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: name}},
		Version: "v1.34.1",
		Launch:  new(NewLaunch()),
	}}
	return m.Edit(spec)
}

// Edit replaces the spec.
func (m *Machine) Edit(spec string) *Machine {
	GinkgoHelper()
	m.Object.Spec = Parse[infrav1.AzureMachineSpec]("{" + spec + "}")
	m.Object.Spec.VMSize = cmp.Or(m.Object.Spec.VMSize, "Standard_D2s_v3")
	return m
}

// InControlPlane makes it a control plane machine.
func (m *Machine) InControlPlane() *Machine {
	m.ControlPlane = true
	return m
}

func (m *Machine) try() (graph.Graph, error) {
	m.Network = m.Cluster.Plan().Network()
	p, err := machine.New(m.Facts)
	if err != nil {
		return graph.Graph{}, err
	}
	return p.Graph(m.Cluster.Azure)
}

// Refusal plans, and returns only the error.
func (m *Machine) Refusal() error {
	_, err := m.try()
	return err
}

// Graph plans, and keeps the pins.
func (m *Machine) Graph() graph.Graph {
	GinkgoHelper()
	g, err := m.try()
	Expect(err).NotTo(HaveOccurred())
	m.Defaults = g.Defaults
	return g
}

// Built creates the VM, and then what depends on its identity.
func (m *Machine) Built() *Machine {
	GinkgoHelper()
	m.Cluster.Azure.Build(m.Graph())
	m.Launch = nil
	m.Cluster.Azure.Build(m.Graph())
	return m
}

// Leftovers is what a deletion without a record finds, while the cluster is still there.
func (m *Machine) Leftovers() graph.Graph {
	GinkgoHelper()
	g, err := machine.Leftovers(m.Cluster.Place(), m.Object, m.Cluster.Plan().Network())(m.Cluster.Azure)
	Expect(err).NotTo(HaveOccurred())
	return g
}
