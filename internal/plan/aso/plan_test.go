package aso

import (
	"encoding/json"
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

// azure is what exists, by ID.
type azure map[arm.ID]string

func (a azure) Get(id arm.ID) arm.Live {
	GinkgoHelper()
	properties, exists := a[id]
	if !exists {
		return arm.Live{}
	}
	live, err := arm.ParseLive(
		raw(fmt.Sprintf("{id: %s, properties: {provisioningState: Succeeded, %s}}", id, properties)).Raw)
	Expect(err).NotTo(HaveOccurred())
	return live
}

func (azure) Owns(arm.ID) bool { return false }

const poolID = clusterID + "/agentPools/system"

func clusterManifest(name, fields string) runtime.RawExtension {
	return manifest(ClusterKind, name, "owner: {armId: "+groupID+"}, "+fields)
}

func poolManifest(fields string) []runtime.RawExtension {
	return []runtime.RawExtension{manifest(PoolKind, "system", "owner: {armId: "+clusterID+"}, "+fields)}
}

func planOf(spec Spec, err error) *Plan {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	planned, err := Namespace{}.Plan(spec)
	Expect(err).NotTo(HaveOccurred())
	return planned
}

func mainNode(g graph.Graph, err error) graph.Resource {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return g.Resources[0]
}

var _ = Describe("The plan of a control plane", func() {
	var planned ControlPlane
	BeforeEach(func() {
		resources := []runtime.RawExtension{clusterManifest("aks", "dnsPrefix: demo")}
		planned = ControlPlane{Plan: planOf(ReadControlPlane(resources, ClusterSettings{Version: "v1.34.1"}))}
	})
	addPool := func(mode string) {
		pool, err := Namespace{}.FirstPool(planned.Plan.Main, poolManifest("mode: "+mode), PoolSettings{Replicas: 2})
		Expect(err).NotTo(HaveOccurred())
		planned.FirstPools = append(planned.FirstPools, pool)
	}

	It("waits for a system pool", func() {
		addPool("User")
		Expect(mainNode(planned.Graph(azure{})).Awaits).To(HaveField("Reason", infrav1.WaitingForSystemPoolReason))
	})

	It("lists the pools in the creation, and in no later request", func() {
		addPool("System")
		Expect(mainNode(planned.Graph(azure{})).Want).To(matchBody("properties: {dnsPrefix: demo, " +
			"kubernetesVersion: 1.34.1, agentPoolProfiles: [{name: system, mode: System, count: 2}]}"))
		Expect(mainNode(planned.Graph(azure{clusterID: "kubernetesVersion: 1.34.1"})).Want).
			To(matchBody("properties: {dnsPrefix: demo, kubernetesVersion: 1.34.1}"))
	})

	It("creates nothing for a Cluster that is being deleted", func() {
		addPool("System")
		planned.Plan.DeletedCluster = "demo"
		Expect(mainNode(planned.Graph(azure{})).Awaits).To(HaveField("Reason", infrav1.DeletingReason))
		Expect(mainNode(planned.Graph(azure{clusterID: ""})).Awaits).NotTo(HaveOccurred())
	})

	It("refuses a first pool that is newer than the cluster", func() {
		Expect(Namespace{}.FirstPool(planned.Plan.Main, poolManifest(""), PoolSettings{Version: "v1.35.0"})).Error().
			To(MatchError(ContainSubstring("above the control plane's 1.34.1")))
	})
})

var _ = Describe("The plan of a pool", func() {
	poolOf := func(fields string, s PoolSettings) Pool {
		return Pool{Plan: planOf(ReadPool(poolManifest(fields), s)), Settings: s}
	}
	const running = "currentKubernetesVersion: 1.34.1, agentPoolProfiles: [{name: system, mode: System}]"

	DescribeTable("is not sent", func(fields, version string, seen azure, reason string) {
		node := mainNode(poolOf(fields, PoolSettings{Version: version}).Graph(seen))
		Expect(node.Awaits).To(HaveField("Reason", reason))
	},
		Entry("without its cluster", "", "", azure{}, infrav1.WaitingForControlPlaneReason),
		Entry("if the last system pool would become a user pool", "mode: User", "",
			azure{clusterID: running, poolID: "mode: System"}, infrav1.LastSystemPoolReason),
	)

	It("holds back a version that the cluster does not have yet", func() {
		seen := azure{clusterID: running, poolID: "orchestratorVersion: 1.34.1"}
		g, err := poolOf("", PoolSettings{Version: "v1.35.0", Replicas: 1}).Graph(seen)
		Expect(mainNode(g, err).Awaits).NotTo(HaveOccurred())
		Expect(g.Resources[0].Want).NotTo(WithTransform(json.Marshal, ContainSubstring("1.35")))
		Expect(g.Held).To(MatchError(ContainSubstring("1.35")))
	})
})

var _ = DescribeTable("An edit of a spec with the ManagedCluster aks",
	func(kind, name, fields, refusal string) {
		earlier := planOf(ReadSpec([]runtime.RawExtension{clusterManifest("aks", "")}, "")).Pins
		edited := manifest(kind, name, "owner: {armId: "+groupID+"}, "+fields)
		planned := planOf(ReadSpec([]runtime.RawExtension{edited}, ""))
		var errs []error
		for _, pin := range planned.Displaced(earlier) {
			errs = append(errs, planned.CheckNotMoved(pin), planned.CheckNotRenamed(pin, earlier))
		}
		if refusal == "" {
			Expect(errors.Join(errs...)).To(Succeed())
		} else {
			Expect(errors.Join(errs...)).To(MatchError(ContainSubstring(refusal)))
		}
	},
	Entry("may replace it by a manifest of another kind", "VirtualNetwork", "net", "", ""),
	Entry("may rename it if that keeps its resource", ClusterKind, "new", "azureName: aks", ""),
	Entry("may not rename its resource", ClusterKind, "aks", "azureName: new",
		"has changed from AKS cluster aks to AKS cluster new"),
	Entry("may not replace it by another of its kind", ClusterKind, "new", "",
		"ManagedCluster new took the place of aks"),
)
