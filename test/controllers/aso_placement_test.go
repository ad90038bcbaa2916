package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("An inline resource in the node resource group", Label("aso"), func() {
	// withManifest adds a manifest to the control plane or to the AzureASOManagedCluster of a running cluster.
	withManifest := func(inPlane bool, kind, spec string, annotations ...string) *asoAKS {
		GinkgoHelper()
		a := runningASO(asoManifests{})
		manifest := fixture.Manifest(kind, "ingress",
			"owner: {armId: "+azure.NodeGroup(s.AKS())+"}, location: westus2, sku: {name: Standard}, "+spec,
			annotations...)
		if inPlane {
			s.SetResources(a.plane, s.AKSManifest(""), manifest)
		} else {
			s.SetResources(a.cluster, s.GroupManifest(""), manifest)
		}
		a.expectReady()
		Expect(namesOf()).To(ContainElement("ingress"))
		return a
	}
	listers := []TableEntry{Entry("if the control plane lists it", true), Entry("if the cluster lists it", false)}

	DescribeTable("goes with the AKS cluster", func(inPlane bool) {
		withManifest(inPlane, "PublicIPAddress", "publicIPAllocationMethod: Static").deleteInOrder()
		Expect(namesOf()).To(BeEmpty())
	}, listers)

	DescribeTable("that is detached keeps the AKS cluster", func(inPlane bool) {
		withManifest(inPlane, "PublicIPPrefix", "prefixLength: 31", detach).deleteInOrder()
		Expect(deletes()).To(BeEmpty())
		expectLeft("AKS cluster demo", "public IP prefix ingress")
	}, listers)
})

var _ = Describe("What a pool's object lists, and the AKS cluster uses,", Label("aso"), func() {
	// inUserPool builds a cluster, in a group that stays, with some manifests in the object of its user pool.
	inUserPool := func(e estate, plane []string, names ...string) *asoAKS {
		GinkgoHelper()
		e.annotate(detach, "demo")
		moved := estate{}
		for _, name := range names {
			moved[name] = e[name]
			delete(e, name)
		}
		user := append([]string{s.PoolManifest("user", "User", "")}, moved.manifests()...)
		return runningASO(asoManifests{cluster: e.manifests(), plane: plane, user: user})
	}

	It("keeps its rules and routes", func() {
		e := newEstate().keepOnly("demo", "net", "nodes", "routes", "office", "firewall", "https", "web")
		e.edit("nodes", "natGateway: "+referenceTo("NatGateway", "nat")+", ", "")
		inUserPool(e, nil, "routes", "office", "firewall", "https", "web").deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo", "routes", "office", "firewall", "https", "web"))
		expectLeft("route table routes", "route office", "security rule https")
	})

	It("does not hold up the deletion if it is a data collection rule", func() {
		e := newEstate().keepOnly("demo", "logs", "ingest", "insights")
		inUserPool(e, []string{s.AKSManifest(""), insightsAssociation()}, "insights").deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo", "insights"))
		expectLeft("data collection rule insights")
	})
})

var _ = It("An inline association is deleted before the group that has its rule", Label("aso"), func() {
	e := newEstate().keepOnly("demo", "logs", "ingest", "insights")
	plane := append([]string{s.AKSManifest(""), insightsAssociation()}, e.manifests()...)
	runningASO(asoManifests{cluster: []string{}, plane: plane}).deleteInOrder()
	Expect(deletedNames()).To(Equal([]string{"containers", "demo"}))
	Expect(namesOf()).To(BeEmpty())
})

var _ = Describe("An inline cluster beside another namespace's hub", Label("aso"), func() {
	var elsewhere *fixture.Fixture
	BeforeEach(func() {
		elsewhere = otherTenant("spoke")
		elsewhere.ASOCredential("aso-credential")
	})

	It("joins its network and DNS zone, and takes away only what it added", func() {
		newEstate().keepOnly("demo", "hub", registryDNS).run()
		before := namesOf()
		hub := s.ID(azuresim.VirtualNetworks, "hub")
		spoke := referenceTo("VirtualNetwork", "net")
		owner := elsewhere.ASOOwner()
		cluster := elsewhere.ASOCluster(owner, fixture.Resources(
			elsewhere.GroupManifest(""),
			fixture.Manifest("VirtualNetwork", "net",
				"owner: {name: spoke}, location: westus2, addressSpace: {addressPrefixes: [10.8.0.0/16]}"),
			fixture.Manifest("VirtualNetworksVirtualNetworkPeering", "to-hub",
				"owner: {name: net}, remoteVirtualNetwork: {reference: {armId: "+hub+"}}"),
			fixture.Manifest("VirtualNetworksVirtualNetworkPeering", "from-hub",
				"owner: {armId: "+hub+"}, remoteVirtualNetwork: "+spoke),
			fixture.Manifest("PrivateDnsZonesVirtualNetworkLink", "resolve",
				"owner: {armId: "+s.ID(azuresim.PrivateDNSZones, registryDNS)+"}, location: global, "+
					"registrationEnabled: false, virtualNetwork: "+spoke)))
		elsewhere.ExpectUnready(cluster, infrav1.WaitingForControlPlaneReason)
		Expect(only(azuresim.Peerings, "from-hub").Text("properties.peeringState")).To(Equal("Connected"))
		Expect(namesOf(azuresim.PrivateDNSLinks)).To(ConsistOf("resolve"))

		elsewhere.Remove(owner, cluster)
		elsewhere.ExpectGone(cluster)
		Expect(namesOf()).To(ConsistOf(before))
	})

	It("does not delete its security rule for a manifest that was refused", func() {
		newEstate().keepOnly("demo", "firewall").run()
		firewall := s.ID(azuresim.SecurityGroups, "firewall")
		seed(azuresim.Resource{"id": azuresim.SecurityRules.ID(firewall, "deny")})
		owner := elsewhere.ASOOwner()
		// With the finalizer and no record, the object looks like one that CAPZ has reconciled.
		cluster := elsewhere.ASOCluster(owner, "metadata: {finalizers: ["+infrav1.InlineFinalizer+"]}",
			fixture.Resources(
				fixture.Manifest("NetworkSecurityGroupsSecurityRule", "deny", "owner: {armId: "+firewall+"}")))
		elsewhere.ExpectUnready(cluster, infrav1.NotOwnedReason, "belongs to another namespace")

		elsewhere.Remove(owner, cluster)
		elsewhere.ExpectGone(cluster)
		Expect(deletes()).To(BeEmpty())
		Eventually(elsewhere.Events).Should(ContainElement(ContainSubstring("stays in Azure: security rule deny")))
	})
})
