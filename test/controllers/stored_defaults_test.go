package controllers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The spec of a ready AzureCluster", func() {
	It("has the names and addresses that other programs read", func() {
		cluster := readyCluster("")
		spec := cluster.Spec
		Expect(spec).To(And(
			HaveField("AzureEnvironment", infrav1.AzurePublicCloud),
			HaveField("ResourceGroup", "demo"),
			HaveField("NetworkSpec.Vnet", Equal(infrav1.VnetSpec{
				Name: "demo-vnet", ResourceGroup: "demo", CIDRBlocks: []string{"10.0.0.0/8"},
				ID: s.ID(azuresim.VirtualNetworks, "demo-vnet"),
			}))))
		Expect(spec.NetworkSpec.Subnets).To(HaveExactElements(
			HaveField("SecurityGroup", Equal(infrav1.SecurityGroup{Name: "demo-controlplane-nsg"})),
			Equal(infrav1.SubnetSpec{
				Name: "demo-node-subnet", Role: infrav1.SubnetNode, ID: nodeSubnet(),
				CIDRBlocks:    []string{"10.1.0.0/16"},
				SecurityGroup: infrav1.SecurityGroup{Name: "demo-node-nsg"},
				RouteTable:    infrav1.RouteTable{Name: "demo-node-routetable"},
				NatGateway: infrav1.NatGateway{
					Name: "demo-node-natgw", IP: infrav1.PublicIPSpec{Name: "pip-demo-node-natgw"},
				},
			})))
		Expect(spec.NetworkSpec.APIServerLB).To(And(
			HaveField("Name", "demo-public-lb"),
			HaveField("Type", infrav1.LBTypePublic),
			HaveField("FrontendIPs", ConsistOf(HaveField("PublicIP",
				Equal(&infrav1.PublicIPSpec{Name: "pip-demo-apiserver", DNSName: spec.ControlPlaneEndpoint.Host}))))))
		s.ExpectRest(cluster)
	})

	It("lists as many outbound addresses as its count asks for", func() {
		cluster := readyCluster("networkSpec: {nodeOutboundLB: {}}")
		for _, count := range []int{3, 2} {
			s.Patch(cluster, "spec: {networkSpec: {nodeOutboundLB: {frontendIPsCount: %d}}}", count)
			s.ExpectReady(cluster)
			frontends := cluster.Spec.NetworkSpec.NodeOutboundLB.FrontendIPs
			Expect(frontends).To(HaveLen(count))
			for _, f := range frontends {
				Expect(azure.Exists(s.ID(azuresim.PublicIPs, f.PublicIP.Name))).To(BeTrue())
			}
		}
		s.ExpectRest(cluster)
	})
})

var _ = Describe("The manifest of an AzureCluster", onServer, func() {
	var (
		owner   client.Object
		cluster *infrav1.AzureCluster
	)
	BeforeEach(func() {
		owner = s.OwningCluster()
		cluster = ownAzureCluster()
	})
	// send gives a command of kubectl's the manifest with this spec.
	send := func(command, spec string) {
		GinkgoHelper()
		base := fmt.Sprintf("spec: {location: westus2, subscriptionID: %q, identityRef: {name: identity}}",
			s.Subscription)
		manifest := s.Object(infrav1.GroupVersion.String(), infrav1.AzureClusterKind, s.Name, owner,
			base, fixture.Spec(spec))
		file := filepath.Join(GinkgoT().TempDir(), "cluster.json")
		Expect(os.WriteFile(file, fixture.Must(json.Marshal(manifest)), 0o600)).To(Succeed())
		fixture.RunKubectl(s.User, "kubectl "+command+" --validate=false -f "+file)
	}
	kubectl := func(command, spec string) {
		GinkgoHelper()
		send(command, spec)
		s.ExpectReady(cluster)
	}
	const (
		serverSide = "apply --server-side"
		// Flux, Helm and Cluster API's topology controller can also take fields from their owners.
		forced = serverSide + " --force-conflicts --field-manager=controller"

		partial = `networkSpec: {subnets: [{name: nodes, role: node}], nodeOutboundLB: {},
			apiServerLB: {frontendIPs: [{name: front, publicIP: {name: api}}]}}`
		// A template that CAPZ stored has such empty values, and so may a chart's output.
		placeholders = `{resourceGroup: "", bastionSpec: {azureBastion: {subnet: {name: ""}}}, networkSpec: {
			vnet: {cidrBlocks: []}, subnets: [{role: node, name: "", natGateway: {name: ""}}]}}`
	)
	subnets := func() (names []string) {
		for _, subnet := range azure.Get(s.ID(azuresim.VirtualNetworks, "demo-vnet")).Items("properties.subnets") {
			names = append(names, subnet.Name())
		}
		return names
	}

	DescribeTable("changes nothing when it is applied again",
		func(command, spec string) {
			kubectl(command, spec)
			Expect(cluster.Spec.NetworkSpec.Subnets).To(HaveEach(HaveField("SecurityGroup.Name", Not(BeEmpty()))))
			generation := cluster.Generation
			kubectl(command, spec)
			s.ExpectRest(cluster)
			Expect(fixture.Fresh(s, cluster).Generation).To(Equal(generation))
		},
		Entry("on the client's side", "apply", ""),
		Entry("on the server's side, with parts of lists", serverSide, partial),
		Entry("by a controller, with empty values", forced, placeholders),
	)

	DescribeTable("gets its defaults back, with no write to Azure,", Label("full"),
		func(command string) {
			kubectl("apply", partial)
			s.Settle()
			spec := fixture.Fresh(s, cluster).Spec
			azure.ForgetRequests(s.Subscription)
			kubectl(command, partial)
			Expect(cluster.Spec).To(BeComparableTo(spec))
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		Entry("when a client-side apply replaces the list of subnets", "apply"),
		Entry("when it replaces the object, and with it the record", "replace"),
	)

	It("can add and drop subnets on the client's side, and keeps a default one until it is edited out", Label("full"),
		func() {
			const controlPlane, node = "demo-controlplane-subnet", "demo-node-subnet"
			kubectl("apply", "")
			kubectl("apply", "networkSpec: {subnets: [{name: a, role: node}, {name: b, role: node}]}")
			Eventually(subnets).Should(ConsistOf(controlPlane, node, "a", "b"))
			kubectl("apply", "networkSpec: {subnets: [{name: b, role: node}]}")
			Eventually(subnets).Should(ConsistOf(controlPlane, node, "b"))
			s.Settle()
			list := fixture.Fresh(s, cluster).Spec.NetworkSpec.Subnets
			Expect(list).To(HaveExactElements(
				HaveField("CIDRBlocks", ConsistOf("10.3.0.0/16")),
				HaveField("Name", controlPlane),
				HaveField("Name", node)))

			s.Patch(cluster, "spec: {networkSpec: {subnets: %s}}", fixture.Must(json.Marshal(list[:2])))
			Eventually(subnets).Should(ConsistOf(controlPlane, "b"))
			kubectl("apply", "networkSpec: {subnets: [{name: b, role: node}]}")
			Expect(subnets()).To(ConsistOf(controlPlane, "b"))
			Expect(azure.List(s.Subscription, azuresim.NATGateways)).To(HaveLen(1))
		})

	It("can add rules to a default subnet on the server's side, and cannot change its range", Label("full"), func() {
		const listed = "networkSpec: {subnets: [{name: demo-controlplane-subnet, role: control-plane, %s}]}"
		kubectl(serverSide, "")
		kubectl(serverSide, fmt.Sprintf(listed, `securityGroup: {securityRules: [{name: web, priority: 300,
			protocol: Tcp, source: "*", sourcePorts: "*", destination: "*", destinationPorts: "443"}]}`))
		group := azure.Get(s.ID(azuresim.SecurityGroups, "demo-controlplane-nsg"))
		Expect(group.Items("properties.securityRules")).To(HaveLen(3))

		send(serverSide, fmt.Sprintf(listed, "cidrBlocks: [10.5.0.0/16]"))
		s.ExpectUnready(cluster, infrav1.InvalidSpecReason, "10.0.0.0/16")
		kubectl(serverSide, "")
		Expect(subnets()).To(ConsistOf("demo-controlplane-subnet", "demo-node-subnet"))
		Expect(cluster.Spec.NetworkSpec.Subnets).To(ContainElement(HaveField("CIDRBlocks", ConsistOf("10.0.0.0/16"))))
	})

	It("can change and drop on the server's side what has defaults in it", Label("full"), func() {
		const controlPlane, node = "demo-controlplane-subnet", "demo-node-subnet"
		kubectl(serverSide, "bastionSpec: {azureBastion: {}}")

		kubectl(serverSide, `networkSpec: {vnet: {cidrBlocks: [10.0.0.0/8, 172.16.0.0/12]},
			subnets: [{name: a, role: node}, {name: b, role: node}]}`)
		Eventually(subnets).Should(ConsistOf(controlPlane, node, "a", "b"))
		Expect(azure.List(s.Subscription, azuresim.BastionHosts)).To(BeEmpty())

		kubectl(serverSide, "networkSpec: {subnets: [{name: a, role: node}, {name: "+node+", role: node}]}")
		Eventually(subnets).Should(ConsistOf(controlPlane, node, "a"))
		kubectl(serverSide, "networkSpec: {subnets: [{name: a, role: node}]}")
		Eventually(subnets).Should(ConsistOf(controlPlane, "a"))
	})
})
