package controllers_test

import (
	"encoding/base64"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A new cluster", func() {
	It("is built, and reports what both contracts ask for", func() {
		cluster := s.Cluster("networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}")
		machine := s.ControlPlane("demo-cp", "failureDomain: '2'")
		s.ExpectReady(cluster, machine)

		Expect(cluster.Spec.ControlPlaneEndpoint).To(Equal(infrav1.APIEndpoint{
			Host: azure.Get(s.ID(azuresim.PublicIPs, "pip-demo-apiserver")).Text("properties.dnsSettings.fqdn"), Port: 6443,
		}))
		Expect(cluster.Spec.NetworkSpec.Vnet.ID).To(Equal(s.ID(azuresim.VirtualNetworks, "demo-vnet")))
		Expect(cluster.Spec.NetworkSpec.Subnets[1].NatGateway.Name).To(Equal("demo-node-natgw-1"))
		Expect(cluster.Status).To(And(HaveField("Ready", true), HaveField("Initialization.Provisioned", true), HaveField("ObservedGeneration", cluster.Generation)))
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
			HaveField("VMState", infrav1.ProvisioningStateSucceeded), HaveField("ObservedGeneration", machine.Generation),
			HaveField("Addresses", []infrav1.MachineAddress{{Type: "InternalDNS", Address: "demo-cp"}, {Type: "InternalIP", Address: "10.0.0.4"}}),
		))
		Expect(sent(requests(http.MethodPut, azuresim.VirtualMachines))()[0].Body.Text("properties.osProfile.customData")).
			To(Equal(base64.StdEncoding.EncodeToString([]byte(stack.BootstrapData))))
		Expect(azure.Get(vm).Tags()).To(HaveKeyWithValue("capaz_owner", s.Namespace+"/demo/demo-cp"))
		Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
	})

	It("logs each write once, with the object and Azure's correlation ID", func() {
		cluster := s.Cluster("")
		s.ExpectReady(cluster)
		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster)

		for _, write := range azure.Writes(s.Subscription) {
			Expect(strings.Count(s.Manager.Log.String(), write.CorrelationID)).To(Equal(1))
		}
		Expect(s.Manager.Log.Lines()).To(ContainElement(And(
			ContainSubstring(s.Namespace), ContainSubstring("demo-vnet"), ContainSubstring(`"fields":["tags.team"]`), Not(ContainSubstring("blue")))))
	})

	It("is not written to again, by a second pass or after a restart", func() {
		cluster, worker := running("")
		controlPlane := s.ControlPlane("demo-cp", "")
		s.ExpectReady(controlPlane)
		s.ExpectRest(cluster, worker, controlPlane)

		s.WhileHalted(func() { azure.ForgetRequests(s.Subscription) })

		Eventually(func() []string { return azure.Requests(s.Subscription).IDs() }).
			Should(ContainElements(HaveSuffix("/demo-0"), HaveSuffix("/demo-cp"), HaveSuffix("/demo-public-lb")))
		s.Settle()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(s.Manager.Writes(s.Namespace)).To(BeEmpty())
	})

	It("gets its status back after a move, with no write to Azure", func() {
		cluster, machine := running("")
		addresses := machine.Status.Addresses

		s.WhileHalted(func() {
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

		Consistently(func() string { return fixture.Fresh(s, cluster).ResourceVersion }).Should(Equal(cluster.ResourceVersion))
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

var _ = Describe("An object that lacks something says so, and comes up once it is there", func() {
	Specify("an owning Cluster", func() {
		cluster := s.AzureCluster(nil)
		s.ExpectUnready(cluster, "WaitingForOwner", "Cluster", "spec.infrastructureRef")
		Expect(cluster.Finalizers).To(BeEmpty())

		s.Patch(cluster, "metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: %s}]}", s.OwningCluster().GetUID())
		s.ExpectReady(cluster)
	})

	Specify("an owning Machine, the cluster's network, and then bootstrap data", func() {
		groups := azure.Refuse(requests(http.MethodPut, azuresim.ResourceGroups), azuresim.MissingRole())
		cluster, machine := s.Cluster(""), s.AzureMachine("demo-0", nil)
		s.ExpectUnready(machine, "WaitingForOwner", "Machine")

		owner := s.OwningMachine("demo-0", "spec: {bootstrap: {dataSecretName: null, configRef: {apiGroup: bootstrap.example.com, kind: Config, name: a}}}")
		s.Patch(machine, "metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: demo-0, uid: %s}]}", owner.GetUID())
		s.ExpectUnready(machine, "WaitingForClusterInfrastructure", "AzureCluster demo")

		groups.Lift()
		s.ExpectReady(cluster)
		s.ExpectUnready(machine, "WaitingForBootstrapData", "spec.bootstrap.dataSecretName")

		s.Patch(owner, "spec: {bootstrap: {dataSecretName: late}}")
		s.ExpectUnready(machine, "WaitingForBootstrapData", "Secret late", "does not exist")

		secret := fixture.Create(s, &corev1.Secret{ObjectMeta: s.Named("late"), StringData: map[string]string{"data": stack.BootstrapData}})
		s.ExpectUnready(machine, "WaitingForBootstrapData", "Secret late", `"value"`)

		s.Patch(secret, "stringData: {value: %s}", stack.BootstrapData)
		s.ExpectReady(machine)

		By("staying ready when the bootstrap Secret goes")
		s.Remove(secret)
		s.ExpectRest(machine)
	})

	Specify("an identity, its permission, its Secret, the key and the right password", func() {
		cluster := s.Cluster("identityRef: {name: late}")
		s.ExpectUnready(cluster, "IdentityNotFound", "late")

		id := fixture.Create(s, &infrav1.AzureClusterIdentity{ObjectMeta: s.Named("late"), Spec: infrav1.AzureClusterIdentitySpec{
			Type: infrav1.ServicePrincipal, TenantID: azuresim.TenantID, ClientID: azuresim.ClientID, ClientSecret: infrav1.SecretReference{Name: "late"},
		}})
		s.ExpectUnready(cluster, "NamespaceNotAllowedByIdentity", "allowedNamespaces")

		s.Patch(id, "spec: {allowedNamespaces: {list: [%s]}}", s.Namespace)
		s.ExpectUnready(cluster, "CredentialNotFound", "late")

		secret := fixture.Create(s, &corev1.Secret{ObjectMeta: s.Named("late"), StringData: map[string]string{"password": stack.ClientSecret}})
		s.ExpectUnready(cluster, "CredentialNotFound", "clientSecret", "password")

		s.Patch(secret, "stringData: {clientSecret: %s}", stack.Planted+"wrong")
		s.ExpectUnready(cluster, "SignInFailed", "AADSTS7000215")
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())

		s.Patch(secret, "stringData: {clientSecret: %s}", stack.ClientSecret)
		s.ExpectReady(cluster, id)
	})

	Specify("a spec that can be built", func() {
		cluster := s.Cluster("networkSpec: {vnet: {cidrBlocks: [192.168.0.0/16]}}")
		s.ExpectUnready(cluster, "InvalidSpec", "cidrBlocks")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.Patch(cluster, "spec: {networkSpec: {subnets: [{name: all, role: cluster, cidrBlocks: [192.168.1.0/24]}]}}")
		s.ExpectReady(cluster)
	})
})

var _ = Describe("A paused cluster", func() {
	It("can be moved, is not touched, and goes on when the pause ends", func() {
		cluster, machine := running("")
		owner := s.Owner("Cluster", "demo")
		Expect(machine.Annotations).To(HaveKey(capi.BlockMoveAnnotation))

		s.Patch(owner, "spec: {paused: true}")
		Eventually(s.Condition(cluster, "Paused")).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(machine, "Paused")).Should(fixture.BeTrueCondition())
		Expect(cluster.Annotations).NotTo(HaveKey(capi.BlockMoveAnnotation))
		Expect(machine.Annotations).NotTo(HaveKey(capi.BlockMoveAnnotation))
		s.ExpectReady(cluster, machine)

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.Remove(machine)
		s.ExpectUnready(machine, "Paused", "spec.paused")
		Consistently(sent(requests("", ""))).Should(BeEmpty())

		s.Patch(owner, "spec: {paused: false}")
		s.ExpectGone(machine)
		s.ExpectReady(cluster)
		Expect(azure.Get(s.Group()).Tags()).To(HaveKeyWithValue("team", "blue"))
	})

	It("loses no resource when clusterctl deletes the objects that it has moved", func() {
		cluster, machine := running("")
		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: true}")
		Eventually(s.Condition(machine, "Paused")).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(cluster, "Paused")).Should(fixture.BeTrueCondition())

		s.Annotate(machine, capi.DeleteForMoveAnnotation, "")
		s.Annotate(cluster, capi.DeleteForMoveAnnotation, "")
		s.Remove(machine, cluster, s.Owner("Cluster", "demo"))

		s.ExpectGone(machine, cluster)
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())
	})
})
