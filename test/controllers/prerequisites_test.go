package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("An object that lacks something says so, and comes up once it is there", func() {
	Specify("an owning Cluster", func() {
		cluster := s.AzureCluster(nil)
		s.ExpectUnready(cluster, "WaitingForOwner", "Cluster", "spec.infrastructureRef")
		Expect(cluster.Finalizers).To(BeEmpty())

		s.Patch(cluster,
			"metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: %s}]}",
			s.OwningCluster().GetUID())
		s.ExpectReady(cluster)
	})

	Specify("the Cluster of its Machine", func() {
		machine := s.AzureMachine("demo-0", s.OwningMachine("demo-0"))
		s.ExpectUnready(machine, "WaitingForOwner", "waiting for Cluster demo")
		s.Cluster("")
		s.ExpectReady(machine)
	})

	Specify("an owning Machine, the cluster's network, and then bootstrap data", func() {
		groups := azure.Refuse(requests(http.MethodPut, azuresim.ResourceGroups), azuresim.MissingRole())
		cluster := s.Cluster("")
		machine := s.AzureMachine("demo-0", nil)
		s.ExpectUnready(machine, "WaitingForOwner", "Machine")

		owner := s.OwningMachine("demo-0",
			"spec: {bootstrap: {dataSecretName: null, configRef: {apiGroup: bootstrap.example.com, kind: "+
				"Config, name: a}}}")
		s.Patch(machine,
			"metadata: {ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: "+
				"demo-0, uid: %s}]}", owner.GetUID())
		s.ExpectUnready(machine, "WaitingForClusterInfrastructure", "AzureCluster demo")

		groups.Lift()
		s.ExpectReady(cluster)
		s.ExpectUnready(machine, "WaitingForBootstrapData", "spec.bootstrap.dataSecretName")

		s.Patch(owner, "spec: {bootstrap: {dataSecretName: late}}")
		s.ExpectUnready(machine, "WaitingForBootstrapData", "Secret late", "does not exist")

		secret := s.Secret("late", "data", stack.BootstrapData)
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

		id := fixture.Create(s, &infrav1.AzureClusterIdentity{ObjectMeta: s.Named("late"),
			Spec: infrav1.AzureClusterIdentitySpec{
				Type:         infrav1.ServicePrincipal,
				TenantID:     azuresim.TenantID,
				ClientID:     azuresim.ClientID,
				ClientSecret: infrav1.SecretReference{Name: "late"},
			}})
		s.ExpectUnready(cluster, "NamespaceNotAllowedByIdentity", "allowedNamespaces")

		s.Patch(id, "spec: {allowedNamespaces: {list: [%s]}}", s.Namespace)
		s.ExpectUnready(cluster, "CredentialNotFound", "late")

		secret := s.Secret("late", "password", stack.ClientSecret)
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

var _ = DescribeTable("An object without an owner names the field in which the owner must refer to it",
	func(create func() conditions.Object, owner, field string) {
		s.ExpectUnready(create(), "WaitingForOwner", "a "+owner+" to own", "whose "+field+" names it")
	},
	Entry("AzureMachine", func() conditions.Object {
		s.OwningCluster()
		return s.AzureMachine("demo-0", nil)
	}, "Machine", "spec.infrastructureRef"),
	Entry("AzureMachinePool", func() conditions.Object {
		s.OwningCluster()
		fixture.Create(s, s.Object(infrav1.GroupVersion.String(), "AzureMachinePool", "pool", nil,
			"spec: {location: westus2, template: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}}"))
		return &infrav1.AzureMachinePool{ObjectMeta: s.Named("pool")}
	}, "MachinePool", "spec.template.spec.infrastructureRef"),
	Entry("AzureManagedControlPlane", func() conditions.Object { return s.ManagedControlPlane(nil) },
		"Cluster", "spec.controlPlaneRef"),
	Entry("AzureASOManagedControlPlane", func() conditions.Object { return s.ASOControlPlane(nil) },
		"Cluster", "spec.controlPlaneRef"),
	Entry("AzureASOManagedCluster", func() conditions.Object { return s.ASOCluster(nil) },
		"Cluster", "spec.infrastructureRef"),
)
