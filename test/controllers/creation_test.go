package controllers_test

import (
	"encoding/base64"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A new cluster", func() {
	It("is built, and reports what both contracts ask for", onServer, func() {
		cluster := s.Cluster("networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}")
		machine := s.ControlPlane("demo-cp", "failureDomain: '2'")
		s.ExpectReady(cluster, machine)

		Expect(cluster.Spec.ControlPlaneEndpoint).To(Equal(infrav1.APIEndpoint{
			Host: azure.Get(s.ID(azuresim.PublicIPs, "pip-demo-apiserver")).Text("properties.dnsSettings.fqdn"),
			Port: 6443,
		}))
		Expect(cluster.Spec.NetworkSpec.Vnet.ID).To(Equal(s.ID(azuresim.VirtualNetworks, "demo-vnet")))
		Expect(cluster.Spec.NetworkSpec.Subnets[1].NatGateway.Name).To(Equal("demo-node-natgw-1"))
		Expect(cluster.Status).To(And(HaveField("Ready", true), HaveField("Initialization.Provisioned", true),
			HaveField("ObservedGeneration", cluster.Generation)))
		Expect(cluster.Status.FailureDomains.Names()).To(Equal([]string{"1", "2", "3"}))
		Expect(cluster.Finalizers).To(ConsistOf("azurecluster.infrastructure.cluster.x-k8s.io"))
		Expect(cluster.Status.Conditions).To(ContainElements(
			And(HaveField("Type", "NetworkInfrastructureReady"), fixture.BeTrueCondition()),
			And(HaveField("Type", "LoadBalancersReady"), fixture.BeTrueCondition()),
		))

		vm := s.ID(azuresim.VirtualMachines, "demo-cp")
		Expect(machine.Spec.ProviderID).To(Equal("azure://" + vm))
		Expect(machine.Status).To(And(
			HaveField("Ready", true), HaveField("Initialization.Provisioned", true), HaveField("FailureDomain", "2"),
			HaveField("VMState", infrav1.ProvisioningStateSucceeded), HaveField("ObservedGeneration",
				machine.Generation),
			HaveField("Addresses", []infrav1.MachineAddress{
				{Type: "InternalDNS", Address: "demo-cp"}, {Type: "InternalIP", Address: "10.0.0.4"},
			}),
		))
		Expect(sent(requests(http.MethodPut, azuresim.VirtualMachines))()[0].Body.Text(
			"properties.osProfile.customData")).
			To(Equal(base64.StdEncoding.EncodeToString([]byte(stack.BootstrapData))))
		Expect(azure.Get(vm).Tags()).To(HaveKeyWithValue("capaz_owner", s.Namespace+"/demo/demo-cp"))
		Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
	})

	It("logs each write once, with the object and Azure's correlation ID", func() {
		cluster := readyCluster("")
		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster)

		for _, write := range azure.Writes(s.Subscription) {
			Expect(strings.Count(strings.Join(s.ManagerLog(), "\n"), write.CorrelationID)).To(Equal(1))
		}
		Expect(s.ManagerLog()).To(ContainElement(And(
			ContainSubstring(s.Namespace), ContainSubstring("demo-vnet"), ContainSubstring(`"fields":["tags.team"]`),
			Not(ContainSubstring("blue")))))
	})

	It("is not written to again, by a second reconcile or after a restart", func() {
		cluster, worker := running("")
		controlPlane := s.ControlPlane("demo-cp", "")
		s.ExpectReady(controlPlane)
		s.ExpectRest(cluster, worker, controlPlane)

		s.WhileStopped(func() { azure.ForgetRequests(s.Subscription) })

		Eventually(func() []string { return azure.Requests(s.Subscription).IDs() }).
			Should(ContainElements(HaveSuffix("/demo-0"), HaveSuffix("/demo-cp"), HaveSuffix("/demo-public-lb")))
		s.Settle()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(s.KubernetesWrites()).To(BeEmpty())
	})

	It("gets its status back after a move, with no write to Azure", func() {
		cluster, machine := running("")
		addresses := machine.Status.Addresses

		s.WhileStopped(func() {
			s.PatchStatus(cluster, "null")
			s.PatchStatus(machine, "null")
		})

		s.ExpectReady(cluster, machine)
		Expect(cluster.Status.FailureDomains.Names()).To(HaveLen(3))
		Expect(machine.Status.Addresses).To(Equal(addresses))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("is left alone if someone else manages it", func() {
		cluster := s.AzureCluster(s.OwningCluster(), "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}")

		Consistently(func() string { return fixture.Fresh(s, cluster).ResourceVersion }).
			Should(Equal(cluster.ResourceVersion))
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())
	})

	It("can have a typo in its place corrected until something is there", func() {
		refusal := azure.Refuse(requests(http.MethodPut, azuresim.ResourceGroups), azuresim.DeniedByPolicy())
		cluster := s.Cluster("resourceGroup: dmeo")
		s.ExpectUnready(cluster, "DeniedByPolicy")

		s.Patch(cluster, "spec: {resourceGroup: demo}")
		s.ExpectUnready(cluster, "DeniedByPolicy", "resource group demo")
		refusal.Lift()

		s.ExpectReady(cluster)
		Expect(namesOf(azuresim.ResourceGroups)).To(ConsistOf("demo"))
	})
})
