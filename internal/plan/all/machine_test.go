package plan_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func pools(graph converge.Graph, nic string) []string {
	var found []string
	list, _ := at(want(graph, arm.NetworkInterfaces, nic), "properties.ipConfigurations.0.properties.loadBalancerBackendAddressPools").([]any)
	for _, pool := range list {
		found = append(found, arm.ID(at(pool, "id").(string)).Name())
	}
	return found
}

func fromGallery(name, version string) object {
	return object{"communityGalleryImageId": "/CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019/Images/" + name + "/Versions/" + version}
}

func fromMarketplace(offer, sku, version string) object {
	return object{"publisher": "cncf-upstream", "offer": offer, "sku": sku, "version": version}
}

var _ = DescribeTable("The default image",
	func(system, version, server string, image object) {
		m := newWorld("").machine("a", osDisk("osType: "+system))
		m.Version, m.Object.Annotations = version, map[string]string{"windowsServerVersion": server}
		Expect(at(want(m.graph(), arm.VMs, "a"), "properties.storageProfile.imageReference")).To(Equal(image))
	},
	func(system, version, server string, _ object) string { return system + " " + version + " " + server },
	Entry(nil, "Linux", "v1.34.1", "", fromGallery("capi-ubun2-2404", "1.34.1")),
	Entry(nil, "Linux", "1.31", "", fromGallery("capi-ubun2-2404", "1.31.0")),
	Entry(nil, "Linux", "v1.33.2-rc.1+rke2r1", "", fromGallery("capi-ubun2-2404", "1.33.2-rc.1+rke2r1")),
	Entry(nil, "Linux", "v1.28.3", "", fromMarketplace("capi", "ubuntu-2204-gen1", "128.3.20231023")),
	Entry(nil, "Linux", "v1.30", "", fromMarketplace("capi", "ubuntu-2204-gen1", "130.0.20240506")),
	Entry(nil, "Windows", "v1.30.0", "windows-2025", fromMarketplace("capi-windows", "windows-2019-containerd-gen1", "130.0.20240418")),
	Entry(nil, "Windows", "v1.27.15", "", fromGallery("capi-win-2022-containerd", "1.27.15")),
	Entry(nil, "Windows", "v1.34.1", "windows-2025", fromGallery("capi-win-2025-containerd", "1.34.1")),
)

var _ = Describe("A machine", func() {
	var w *world
	BeforeEach(func() { w = newWorld("").built() })
	balancer := group.Child(arm.LoadBalancers, "demo-public-lb")

	It("shortens a Windows name as CAPZ does", func() {
		for name, short := range map[string]string{"demo-md-win-abcde-xyz12": "demo-md-w-xyz12", "demo-win-abcde-xyz12": "demo-win-xyz12", "fifteen-letters": "fifteen-letters"} {
			Expect(names(w.machine(name, osDisk("osType: Windows")).graph(), arm.VMs)).To(ConsistOf(short))
		}
	})

	It("gets a placeholder key that is a point of the curve, and its own", func() {
		prime := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
		d, _ := new(big.Int).SetString("37095705934669439343138083508754565189542113879843219016388785533085940283555", 10) // RFC 8032
		keys := map[string]bool{}
		for i := range 20 {
			name := fmt.Sprintf("m%d", i)
			line := at(want(w.machine(name, "").graph(), arm.VMs, name), "properties.osProfile.linuxConfiguration.ssh.publicKeys.0.keyData").(string)
			keys[line] = true
			key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
			Expect(err).NotTo(HaveOccurred())

			point := slices.Clone(key.(ssh.CryptoPublicKey).CryptoPublicKey().(ed25519.PublicKey))
			slices.Reverse(point)
			point[0] &= 0x7f
			y2 := new(big.Int).Exp(new(big.Int).SetBytes(point), big.NewInt(2), prime)
			divisor := new(big.Int).Add(new(big.Int).Mul(d, y2), big.NewInt(1))
			x2 := new(big.Int).Mul(new(big.Int).Sub(y2, big.NewInt(1)), new(big.Int).ModInverse(divisor, prime))
			Expect(new(big.Int).ModSqrt(x2, prime)).NotTo(BeNil())
		}
		Expect(keys).To(HaveLen(20))
	})

	It("wants no guess of a VM and an interface that exist", func() {
		m := w.machine("a", "").built()
		m.Version = ""
		graph := m.graph()
		vm := want(graph, arm.VMs, "a")
		Expect(at(vm, "properties.osProfile")).To(Equal(object{"adminUsername": "capi", "computerName": "a"}))
		Expect(at(vm, "properties.storageProfile")).To(Equal(object{"osDisk": object{"name": "a_OSDisk"}}))
		Expect(at(vm, "properties.diagnosticsProfile")).To(BeNil())
		Expect(at(want(graph, arm.NetworkInterfaces, "a-nic"), "properties.enableAcceleratedNetworking")).To(BeNil())
	})

	It("stays in its subnet, pools and availability set when the cluster changes", func() {
		w = newWorld(inNetwork("nodeOutboundLB: {}, subnets: [{name: old, role: node, id: given}]")).built()
		m := w.machine("a", "")
		m.Deployment = "md"
		before := m.built().graph()
		Expect(pools(before, "a-nic")).To(HaveLen(1))
		Expect(names(before, arm.AvailabilitySets)).To(ConsistOf("demo_md-as"))

		w.edit(inNetwork("nodeOutboundLB: {}, subnets: [{name: new, role: node}, {name: old, role: node, natGateway: {name: nat}}]")).built()
		w.Zones, m.Deployment = []string{"1"}, "other"
		Expect(wants(m.graph())).To(Equal(wants(before)))
		m.Defaults = nil
		Expect(wants(m.graph())).To(Equal(wants(before)))
	})

	DescribeTable("gets no availability set",
		func(spec string) {
			m := w.machine("a", spec)
			m.Set = "set"
			Expect(names(m.graph(), arm.AvailabilitySets)).To(BeEmpty())
		},
		Entry("with an empty failure domain", "failureDomain: ''"),
		Entry("as a spot VM", "spotVMOptions: {}"),
		Entry("in a scale set", "virtualMachineScaleSetID: /subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/s"),
	)

	It("takes the lowest free SSH port, and then leaves the load balancer unread", func() {
		w.azure.seed(balancer, `properties: {loadBalancingRules: [{properties: {frontendPort: 2201}}],
  inboundNatRules: [{properties: {frontendPort: 22}}, {properties: {frontendPortRangeStart: 2202, frontendPortRangeEnd: 2204}}]}`)
		m := w.machine("a", "").inControlPlane().built()
		w.azure.asked = nil
		Expect(at(want(m.graph(), arm.InboundNATRules, "a"), "properties.frontendPort")).To(BeEquivalentTo(2205))
		Expect(w.azure.asked).NotTo(ContainElement(balancer))

		By("also in the round before anything has been read")
		w.azure = newAzure("demo")
		m.graph()
		Expect(w.azure.asked).NotTo(ContainElement(balancer))
	})

	It("says so when no SSH port is left", func() {
		w.azure.seed(balancer, "properties: {inboundNatRules: [{properties: {frontendPortRangeStart: 1, frontendPortRangeEnd: 3000}}]}")
		Expect(w.machine("a", "").inControlPlane().refusal()).To(MatchError(ContainSubstring("no port left")))
	})

	It("is granted its role once it has a principal, and no wider one if the spec loses it", func() {
		m := w.machine("a", role("scope: "+group.String()+"/, definitionID: /roleDefinitions/reader"))
		Expect(names(m.graph(), arm.RoleAssignments)).To(BeEmpty())
		granted := HaveField("Resources", ContainElement(And(
			HaveField("ID", group.Child(arm.RoleAssignments, "1933ea05-9be6-5a28-af4d-fd59d394e55a")), HaveField("OwnedWith", group.Child(arm.VMs, "a")),
		)))
		Expect(m.built().graph()).To(granted)
		place, _ := plan.PlaceOf(w.Object, subscription)
		Expect(plan.MachineRemains(place, m.Object, nil)(w.azure)).To(granted)
		Expect(m.edit("identity: SystemAssigned").graph()).To(granted)
		Expect(want(m.graph(), arm.RoleAssignments, "1933ea05-9be6-5a28-af4d-fd59d394e55a")["properties"]).To(Equal(object{
			"principalId": "principal-of-a", "principalType": "ServicePrincipal", "roleDefinitionId": "/roleDefinitions/reader",
		}))
	})

	DescribeTable("adopted without its role", func(finished bool, assignments int) {
		m := w.machine("a", "identity: SystemAssigned")
		w.azure.build(m.graph())
		if m.Defaults, m.Launch = nil, nil; finished {
			m.Object.Spec.ProviderID = plan.ProviderID(group.Child(arm.VMs, "a"))
		}
		for range 2 {
			Expect(names(m.graph(), arm.RoleAssignments)).To(HaveLen(assignments))
			Expect(m.graph().Notes).To(HaveLen(1 - assignments))
			m.Object.Spec.ProviderID = plan.ProviderID(group.Child(arm.VMs, "a"))
		}
	},
		Entry("is not granted it, since someone may have revoked it", true, 0),
		Entry("is granted it if CAPZ had yet to finish the VM", false, 1),
	)

	It("notes an identity that the VM lacks, whatever the case of those it has", func() {
		with := func(list string) string { return "identity: UserAssigned, userAssignedIdentities: [" + list + "]" }
		m := w.machine("a", with("{providerID: "+strings.ToUpper(someID)+"}")).built()
		m.edit(with("{providerID: " + someID + "}, {providerID: " + someID + "2}"))
		Expect(m.graph().Notes).To(ConsistOf(HavePrefix("spec.userAssignedIdentities[1]")))
	})

	It("claims neither a role assignment nor a disk that an edited spec names", func() {
		const name = "11111111-1111-1111-1111-111111111111"
		m := w.machine("a", role("name: "+name))
		w.azure.build(m.graph())
		w.azure.seed(group.Child(arm.RoleAssignments, name), "properties: {principalId: someone}")
		expectRefusal(m.edit(dataDisk("")+", "+role("name: "+name)).refusal(), "another identity")

		place, _ := plan.PlaceOf(w.Object, subscription)
		remains, err := plan.MachineRemains(place, m.Object, w.cluster())(w.azure)
		Expect(err).NotTo(HaveOccurred())
		Expect(names(remains, arm.RoleAssignments)).To(BeEmpty())
		Expect(names(remains, arm.Disks)).To(ConsistOf("a_OSDisk"))
	})

	It("lists the disks and the availability set of a VM that is gone", func() {
		m := w.machine("a", dataDisk("")+", allocatePublicIP: true")
		m.Object.Labels = map[string]string{clusterv1.ClusterNameLabel: "demo", clusterv1.MachineDeploymentNameLabel: "md"}
		place, _ := plan.PlaceOf(w.Object, subscription)
		nic := group.Child(arm.NetworkInterfaces, "a-nic")
		Expect(plan.MachineRemains(place, m.Object, nil)(w.azure)).To(HaveField("Resources", ConsistOf([]converge.Resource{
			{ID: group.Child(arm.VMs, "a")}, {ID: nic}, {ID: group.Child(arm.PublicIPs, "pip-a")}, {ID: group.Child(arm.AvailabilitySets, "demo_md-as")},
			{ID: group.Child(arm.Disks, "a_OSDisk"), OwnedWith: nic}, {ID: group.Child(arm.Disks, "a_a"), OwnedWith: nic},
		})))
	})

	It("gets the bootstrap check for its processor, also when that is asked for later", func() {
		const check = plainSize + "disableVMBootstrapExtension: false"
		for _, m := range []*machine{w.machine("a", check), w.machine("b", plainSize).built().edit(check)} {
			Expect(at(want(m.graph(), arm.VMExtensions, "CAPZ.Linux.Bootstrapping"), "properties.typeHandlerVersion")).To(Equal("1.1"))
		}
	})

	It("reports its provider ID and addresses", func() {
		Expect(plan.ProviderID("/subscriptions/S/resourceGroups/My-Group/providers/Microsoft.Compute/virtualMachines/VM")).
			To(Equal("azure:///subscriptions/S/resourceGroups/my-group/providers/Microsoft.Compute/virtualMachines/VM"))
		w.machine("a", "").built()
		ip := group.Child(arm.PublicIPs, "pip-a")
		w.azure.seed(ip, "properties: {ipAddress: 192.0.2.1}")
		w.azure.seed(group.Child(arm.NetworkInterfaces, "a-nic"), `properties: {ipConfigurations: [
  {properties: {privateIPAddress: 10.1.0.4, publicIPAddress: {id: `+ip.String()+`}}}, {properties: {privateIPAddress: 10.1.0.5}}]}`)
		Expect(plan.Addresses(group.Child(arm.VMs, "a"), w.azure)).To(Equal([]infrav1.MachineAddress{
			{Type: "InternalDNS", Address: "a"}, {Type: "InternalIP", Address: "10.1.0.4"}, {Type: "ExternalIP", Address: "192.0.2.1"}, {Type: "InternalIP", Address: "10.1.0.5"},
		}))
	})
})

var _ = Describe("A template's capacity", func() {
	It("is in whole units", func() {
		windows := infrav1.AzureMachineSpec{OSDisk: infrav1.OSDisk{OSType: infrav1.OSTypeWindows}}
		Expect(plan.Capacity(arm.Size{VCPUs: 2, MemoryGB: 3.5, Architecture: "x64"}, windows)).To(WithTransform(json.Marshal, MatchJSON(
			`{"capacity": {"cpu": "2", "memory": "3584Mi"}, "nodeInfo": {"architecture": "amd64", "operatingSystem": "windows"}}`)))
		Expect(plan.Capacity(arm.Size{VCPUs: 4, MemoryGB: 16, Architecture: "Arm64"}, infrav1.AzureMachineSpec{})).To(WithTransform(json.Marshal, MatchJSON(
			`{"capacity": {"cpu": "4", "memory": "16Gi"}, "nodeInfo": {"architecture": "arm64", "operatingSystem": "linux"}}`)))
	})

	It("is not guessed", func() {
		_, err := plan.Capacity(arm.Size{VCPUs: 2, MemoryGB: 8}, infrav1.AzureMachineSpec{})
		expectRefusal(err, "vmSize")
	})
})
