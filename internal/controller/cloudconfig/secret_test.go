package cloudconfig_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

func controlledBy(owner object) OmegaMatcher {
	return HaveField("OwnerReferences", ConsistOf(metav1.OwnerReference{
		APIVersion: owner.GetAPIVersion(),
		Kind:       owner.GetKind(),
		Name:       owner.GetName(),
		UID:        owner.GetUID(),
		Controller: new(true),
	}))
}

var _ = Describe("The azure.json Secret", func() {
	var s site
	BeforeEach(func() { s = newSite() })

	It("holds the client secret for VMs with no identity, with a warning for each one written", func() {
		template := newTemplate("nodes", small)
		Eventually(configOf("nodes")).Should(And(
			HaveKeyWithValue("aadClientId", azuresim.ClientID), HaveKeyWithValue("aadClientSecret", password),
			HaveKeyWithValue("tenantId", azuresim.TenantID), HaveKeyWithValue("subscriptionId", subscription),
			HaveKeyWithValue("subnetName", "demo-node-subnet"), HaveKeyWithValue("useManagedIdentityExtension", false)))
		secret := secretOf("nodes")()
		Expect(secret).To(And(controlledBy(template), HaveField("Labels", map[string]string{"demo": "owned"}),
			HaveField("Type", corev1.SecretTypeOpaque)))
		text := secret.Data["azure.json"]
		Expect(secret.Data).To(Equal(map[string][]byte{
			"azure.json":               text,
			"control-plane-azure.json": text,
			"worker-node-azure.json":   text,
		}))

		onDisk := warning(infrav1.VMIdentityNoneReason, "nodes", "nodes' disks")
		patch(template, `{"metadata":{"annotations":{"touched":"yes"}}}`)
		Eventually(events).Should(ConsistOf(onDisk))
		Consistently(events).Should(HaveLen(1))

		patch(s.credential, `{"stringData":{"clientSecret":%q}}`, password+"2")
		Eventually(configOf("nodes")).Should(HaveKeyWithValue("aadClientSecret", password+"2"))
		Eventually(events).Should(ConsistOf(onDisk, onDisk))
	})

	It("warns when it holds nothing to sign in with", func() {
		token := filepath.Join(GinkgoT().TempDir(), "token")
		Expect(os.WriteFile(token, []byte(password), 0o600)).To(Succeed())
		restart(manager.Options{FederatedTokenFile: token})
		create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: workload}
spec: {type: WorkloadIdentity, tenantID: %s, clientID: %s, allowedNamespaces: {}}`,
			azuresim.TenantID, azuresim.ClientID)
		patch(s.azureCluster, `{"spec":{"identityRef":{"name":"workload"}}}`)
		newMachine("node", labels, small)
		Eventually(configOf("node")).Should(And(HaveKey("aadClientId"), Not(HaveKey("aadClientSecret"))))
		Eventually(events).
			Should(ContainElement(warning(infrav1.NodeCredentialMissingReason, "node", "WorkloadIdentity")))
	})

	It("holds no credential for a system-assigned identity, and follows the AzureCluster", func() {
		newTemplate("nodes", asVM)
		Eventually(configOf("nodes")).
			Should(And(HaveKeyWithValue("useManagedIdentityExtension", true), Not(HaveKey(HavePrefix("aad")))))
		patch(s.azureCluster,
			`{"spec":{"cloudProviderConfigOverrides":{"backOffs":{"cloudProviderBackoffRetries":7}}}}`)
		Eventually(configOf("nodes")).Should(HaveKeyWithValue("cloudProviderBackoffRetries", 7.0))
		Expect(events()).To(BeEmpty())
	})

	It("waits for a user-assigned identity, and reads its client ID once", func() {
		id := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(subscription, "identities"), "nodes")
		template := newTemplate("nodes",
			small+", identity: UserAssigned, userAssignedIdentities: [{providerID: 'azure://"+id+"'}]")
		Eventually(events).Should(ConsistOf(warning(infrav1.UserAssignedIdentityMissingReason, "nodes",
			"managed identity nodes does not exist")))
		Eventually(statusOf(template)).Should(HaveKey("capacity"))
		Consistently(events).Should(HaveLen(1))
		Expect(secretOf("nodes")()).To(BeNil())

		Expect(azure.Seed(azuresim.Resource{"id": id})).To(Succeed())
		found := And(HaveKeyWithValue("userAssignedIdentityID", azure.Get(id).Text("properties.clientId")),
			Not(HaveKey(HavePrefix("aad"))))
		Eventually(configOf("nodes")).Should(found)

		azure.ForgetRequests(subscription)
		Expect(server.Client.Delete(ctx, secretOf("nodes")())).To(Succeed())
		Eventually(configOf("nodes")).Should(found)
		Expect(azure.Requests(subscription)).To(BeEmpty())
	})

	It("is not given to a namespace that the identity does not allow", func() {
		patch(s.identity, `{"spec":{"allowedNamespaces":{"list":["default"]}}}`)
		restart(manager.Options{})
		newTemplate("nodes", small)
		Eventually(events).Should(ContainElement(warning(infrav1.NamespaceNotAllowedByIdentityReason, "nodes",
			"cannot write the azure.json Secret")))
		Expect(secretOf("nodes")()).To(BeNil())
		Expect(azure.Requests(subscription)).To(BeEmpty())

		patch(s.identity, `{"spec":{"allowedNamespaces":{"list":[%q]}}}`, ns)
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
	})

	It("is restored after an edit, and keeps the metadata of others", func() {
		newTemplate("nodes", asVM)
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
		secret := secretOf("nodes")()
		data := secret.DeepCopy().Data
		patch(secret, `{"metadata":{"labels":{"backup":"yes"}},"stringData":{"azure.json":"{}","extra":"x"}}`)
		Eventually(secretOf("nodes")).Should(And(HaveField("Data", data), HaveField("Labels", HaveKey("backup"))))
	})

	It("passes to an owner that was made anew", func() {
		template := newTemplate("nodes", asVM)
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
		Expect(server.Client.Delete(ctx, template)).To(Succeed())
		template = newTemplate("nodes", asVM)
		Eventually(secretOf("nodes")).Should(controlledBy(template))
	})

	It("is left alone if it is the user's own, until that is deleted", func() {
		own := create(`
apiVersion: v1
kind: Secret
metadata: {name: nodes-azure-json}
stringData: {azure.json: mine}`)
		template := newTemplate("nodes", small)
		Eventually(statusOf(template)).Should(HaveKey("capacity"))
		Expect(secretOf("nodes")().ResourceVersion).To(Equal(own.GetResourceVersion()))
		Expect(events()).To(BeEmpty())

		Expect(server.Client.Delete(ctx, own)).To(Succeed())
		Eventually(configOf("nodes")).Should(HaveKey("cloud"))
	})

	It("is not fought over by a template and a machine of one name", func() {
		template := newTemplate("nodes", asVM)
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
		newMachine("nodes", labels, small)
		Eventually(events).
			Should(ContainElement(warning(infrav1.SecretTakenReason, "nodes", "belongs to AzureMachineTemplate nodes")))
		Expect(secretOf("nodes")()).To(controlledBy(template))
		Expect(configOf("nodes")()).NotTo(HaveKey("aadClientSecret"))
	})

	It("tells of a refusal by the API server in an event", func() {
		rule := running.Proxy.Inject(faultproxy.Resource("secrets", "create"), faultproxy.Status(403, "exceeded quota"))
		defer rule.Lift()
		newTemplate("nodes", asVM)
		Eventually(events).Should(ConsistOf(warning(infrav1.SecretRefusedReason, "nodes", "exceeded quota")))
		rule.Lift()
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
	})

	It("is made only for machines that are handled, unpaused and not cloned from a template", func() {
		newMachine("cloned",
			labels+", annotations: {cluster.x-k8s.io/cloned-from-groupkind: "+
				"AzureMachineTemplate.infrastructure.cluster.x-k8s.io}", asVM)
		newMachine("filtered", "labels: {cluster.x-k8s.io/cluster-name: demo}", asVM)
		paused := newMachine("paused", labels+", annotations: {cluster.x-k8s.io/paused: ''}", asVM)
		plain := newMachine("plain", labels, asVM)
		Eventually(secretOf("plain")).ShouldNot(BeNil())
		Expect(secretOf("plain")()).To(controlledBy(plain))
		Consistently(func() []*corev1.Secret {
			return []*corev1.Secret{secretOf("cloned")(), secretOf("filtered")(), secretOf("paused")()}
		}).Should(HaveEach(BeNil()))

		patch(paused, `{"metadata":{"annotations":null}}`)
		Eventually(secretOf("paused")).ShouldNot(BeNil())
	})

	It("waits for a paused Cluster, and is not made for machines if the flag says so", func() {
		patch(s.cluster, `{"spec":{"paused":true}}`)
		restart(manager.Options{DisableMachineAzureJSON: true})
		DeferCleanup(restart, manager.Options{})
		newMachine("node", labels, asVM)
		newTemplate("nodes", asVM)
		Consistently(secretOf("nodes")).Should(BeNil())

		patch(s.cluster, `{"spec":{"paused":false}}`)
		Eventually(secretOf("nodes")).ShouldNot(BeNil())
		Consistently(secretOf("node")).Should(BeNil())
	})

	It("is not written again after a restart, and neither is the status", func() {
		template := newTemplate("nodes", small)
		Eventually(statusOf(template)).Should(HaveKey("capacity"))
		Eventually(func() ([]string, error) {
			err := server.Client.Get(ctx, client.ObjectKeyFromObject(s.credential), s.credential)
			return s.credential.GetFinalizers(), err
		}).ShouldNot(BeEmpty())
		azure.ForgetRequests(subscription)
		restart(manager.Options{})
		Eventually(azure.Requests).WithArguments(subscription).ShouldNot(BeEmpty())
		Consistently(running.Writes).WithArguments(ns).Should(BeEmpty())
	})
})

var _ = DescribeTable("The Secrets have the bytes that CAPZ wrote", func(name string) {
	var recording struct {
		Given, After []map[string]any
		AzureBefore  json.RawMessage
	}
	Expect(json.Unmarshal(must(os.ReadFile(shared.Path("capz", "recorded", name+".json"))), &recording)).To(Succeed())
	Expect(azure.SeedJSON(recording.AzureBefore)).To(Succeed())
	azure.SetPrincipal(azuresim.Principal{
		ClientID: azuresim.ClientID, Secrets: []string{password, password + "2", "s3cret"},
	})

	ns = create(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q}}`,
		(&unstructured.Unstructured{Object: recording.Given[0]}).GetNamespace()).GetName()
	for _, given := range recording.Given {
		obj := &unstructured.Unstructured{Object: given}
		if obj.GetKind() == "AzureMachine" {
			Expect(unstructured.SetNestedField(given, filter, "metadata", "labels", capi.WatchFilterLabel)).
				To(Succeed())
		}
		if obj.GetKind() != "Machine" {
			Expect(server.Apply(ctx, obj)).To(Succeed())
		}
	}

	compared := 0
	for _, after := range recording.After {
		if owner, is := strings.CutSuffix((&unstructured.Unstructured{Object: after}).GetName(), "-azure-json"); is {
			var want corev1.Secret
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(after, &want)).To(Succeed())
			Eventually(secretOf(owner)).ShouldNot(BeNil(), func() string { return fmt.Sprint(events()) })
			got := secretOf(owner)()
			Expect(string(got.Data["azure.json"])).To(Equal(string(want.Data["azure.json"])))
			Expect(got).To(And(HaveField("Data", want.Data), HaveField("Labels", want.Labels)))
			compared++
		}
	}
	Expect(compared).NotTo(BeZero())
},
	Entry(nil, "minimal"), Entry(nil, "standard"), Entry(nil, "hosted"), Entry(nil, "private"),
	Entry(nil, "borrowed-network"), Entry(nil, "dual-stack"), Entry(nil, "machine-options"),
)
