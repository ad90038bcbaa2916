package plantest

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
)

// NewControlPlane is the AzureManagedControlPlane "plane" of the Cluster "demo", with a system pool.
func NewControlPlane(spec string) managed.ControlPlane {
	GinkgoHelper()
	object := Parse[infrav1.AzureManagedControlPlane](`{metadata: {name: plane}, spec: {` + spec + `}}`)
	object.Spec.Version = cmp.Or(object.Spec.Version, "v1.34.1")
	object.Spec.Location = "westus2"
	c := managed.ControlPlane{Object: &object, ClusterName: "demo", DefaultSubscription: "sub"}
	c.Pools = []managed.AgentPool{NewAgentPool(c, "name: system, mode: System, sku: big")}
	return c
}

// NewAgentPool is an AzureManagedMachinePool of two nodes.
func NewAgentPool(c managed.ControlPlane, spec string) managed.AgentPool {
	GinkgoHelper()
	object := Parse[infrav1.AzureManagedMachinePool](`{metadata: {name: pool}, spec: {` + spec + `}}`)
	return managed.AgentPool{Object: &object, ControlPlane: c, Replicas: 2, Version: "v1.34.1"}
}

// ControlPlaneGraph checks and plans a control plane.
func ControlPlaneGraph(c managed.ControlPlane, seen graph.Observed) graph.Graph {
	GinkgoHelper()
	Expect(c.Check()).To(Succeed())
	g, err := c.Graph(seen)
	Expect(err).NotTo(HaveOccurred())
	return g
}
