package plantest

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// Pool is an AzureMachinePool with its record.
type Pool struct {
	scaleset.Facts
	Cluster *Cluster
}

// Pool adds a pool of two instances.
func (c *Cluster) Pool(name, spec string) *Pool {
	GinkgoHelper()
	p := &Pool{Cluster: c, Facts: scaleset.Facts{
		Object:   &infrav1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Name: name}},
		Version:  "v1.34.1",
		Replicas: 2,
		Launch:   NewLaunch(),
	}}
	return p.Edit(spec)
}

// Edit replaces the spec.
func (p *Pool) Edit(spec string) *Pool {
	GinkgoHelper()
	p.Object.Spec = Parse[infrav1.AzureMachinePoolSpec]("{" + spec + "}")
	p.Object.Spec.Template.VMSize = cmp.Or(p.Object.Spec.Template.VMSize, "Standard_D2s_v3")
	return p
}

// Read reads the scale set anew, without its instances.
func (p *Pool) Read() *scaleset.ScaleSet {
	GinkgoHelper()
	set, err := scaleset.Read(p.Cluster.Azure.Get(scaleset.ID(p.Cluster.Place(), p.Object)), p.Defaults)
	Expect(err).NotTo(HaveOccurred())
	return set
}

func (p *Pool) try() (*scaleset.Plan, error) {
	GinkgoHelper()
	p.Network = p.Cluster.Plan().Network()
	p.ScaleSet = p.Read()
	return scaleset.New(p.Facts)
}

// Refusal checks the spec, and returns only the error.
func (p *Pool) Refusal() error {
	_, err := p.try()
	return err
}

// Graph plans and keeps the pins. It also returns the revision.
func (p *Pool) Graph() (graph.Graph, string) {
	GinkgoHelper()
	planned, err := p.try()
	Expect(err).NotTo(HaveOccurred())
	g, err := planned.Graph(p.Cluster.Azure)
	Expect(err).NotTo(HaveOccurred())
	p.Defaults = g.Defaults
	return g, planned.Revision
}

// Revision is Graph without the graph.
func (p *Pool) Revision() string {
	GinkgoHelper()
	_, revision := p.Graph()
	return revision
}

// Built creates the scale set.
func (p *Pool) Built() *Pool {
	GinkgoHelper()
	g, _ := p.Graph()
	p.Cluster.Azure.Build(g)
	return p
}
