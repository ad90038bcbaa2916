package plantest

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

const (
	// Subscription is the manager's default.
	Subscription = "00000000-0000-0000-0000-000000000000"
	// OwnedTag marks the resources of the cluster "demo".
	OwnedTag = graph.ClusterTagPrefix + "demo"
)

// The default group and network of the cluster "demo".
var (
	Group = arm.GroupID(Subscription, "demo")
	VNet  = Group.Child(arm.Networks, "demo-vnet")
)

// Cluster is the AzureCluster "demo" with its record and its Azure.
type Cluster struct {
	cluster.Facts
	Azure *Azure
}

// NewCluster has nothing in Azure yet.
func NewCluster(spec string) *Cluster {
	GinkgoHelper()
	c := &Cluster{Azure: NewAzure("demo"), Facts: cluster.Facts{ClusterName: "demo", DefaultSubscription: Subscription}}
	return c.Edit(spec)
}

// Edit replaces the spec.
func (c *Cluster) Edit(spec string) *Cluster {
	GinkgoHelper()
	c.Object = &infrav1.AzureCluster{
		ObjectMeta: metav1.ObjectMeta{Name: "demo"},
		Spec:       Parse[infrav1.AzureClusterSpec]("{" + spec + "}"),
	}
	c.Object.Spec.Location = cmp.Or(c.Object.Spec.Location, "westeurope")
	return c
}

// Plan expects the spec to pass the checks that need no Azure.
func (c *Cluster) Plan() *cluster.Plan {
	GinkgoHelper()
	p, err := cluster.New(c.Facts)
	Expect(err).NotTo(HaveOccurred())
	return p
}

// Place is where the spec puts the cluster.
func (c *Cluster) Place() record.Place { return c.Plan().Network().Place }

// AzureJSON renders the cluster's azure.json, as a manager with machine pools does.
func (c *Cluster) AzureJSON(credential azurejson.Credential) ([]byte, error) {
	return azurejson.Render(c.Plan().Network().AzureJSON(), credential, true)
}

func (c *Cluster) try() (graph.Graph, error) {
	p, err := cluster.New(c.Facts)
	if err != nil {
		return graph.Graph{}, err
	}
	return p.Graph(c.Azure)
}

// Refusal plans, and returns only the error.
func (c *Cluster) Refusal() error {
	_, err := c.try()
	return err
}

// Graph plans, and keeps the pins.
func (c *Cluster) Graph() graph.Graph {
	GinkgoHelper()
	g, err := c.try()
	Expect(err).NotTo(HaveOccurred())
	c.Defaults = g.Defaults
	return g
}

// Built creates the cluster's resources, and plans again to pin what then exists.
func (c *Cluster) Built() *Cluster {
	GinkgoHelper()
	c.Azure.Build(c.Graph())
	c.Graph()
	return c
}

// Untagged removes the tag for the role scope, which neither CAPZ nor capaz v2.0 put on resources.
func (c *Cluster) Untagged() *Cluster {
	for _, body := range c.Azure.Bodies {
		tags, _ := body["tags"].(Object)
		delete(tags, "capaz_role_scope")
	}
	return c
}

// BuiltByV20 is Built as capaz v2.0 left it.
func (c *Cluster) BuiltByV20() *Cluster {
	GinkgoHelper()
	delete(c.Built().Untagged().Defaults, "roleScope")
	return c
}

// WithoutRecord drops the record.
func (c *Cluster) WithoutRecord() *Cluster {
	c.Defaults = nil
	return c
}

// Ready sets status.ready.
func (c *Cluster) Ready() *Cluster {
	c.Object.Status.Ready = true
	return c
}
