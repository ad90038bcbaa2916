package e2e_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// hosted is one of HyperShift's hosted clusters, which has a manager of its own.
type hosted struct {
	fixture
	manager *process.Manager
	before  azuresim.Snapshot
	// external is the AzureCluster as HyperShift last wrote it.
	external *unstructured.Unstructured
	// recorded is what CAPZ wrote to Azure for the same objects.
	recorded []string
}

var _ = Describe("HyperShift's set-up", func() {
	It("runs machines with one Role, CAPZ's CRDs and no admission, and writes nothing at rest", func(ctx SpecContext) {
		crds := must(env.CAPZCRDs(shared.Path("capz", "crds"))).Only(
			"AzureCluster", "AzureClusterTemplate", "AzureClusterIdentity", "AzureMachine", "AzureMachineTemplate",
			"AzureASOManagedCluster", "AzureASOManagedControlPlane", "AzureASOManagedMachinePool",
			"AzureASOManagedClusterTemplate", "AzureASOManagedControlPlaneTemplate",
			"AzureASOManagedMachinePoolTemplate")
		s := bareStack(ctx)
		Expect(s.InstallCRDs(ctx, crds)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		all := []*hosted{
			newHosted(ctx, s, "type: WorkloadIdentity, clientID: "+azuresim.ClientID),
			newHosted(ctx, s,
				"type: UserAssignedIdentityCredential, clientID: '', "+
					"userAssignedIdentityCredentialsCloudType: public, "+
					"userAssignedIdentityCredentialsPath: "+managedIdentityFile(s)),
		}

		for _, h := range all {
			h.expectProvisioned(ctx, 1)
			Expect(s.Azure.Writes(h.subscription).IDs()).To(Equal(h.recorded))
			nic := s.Azure.Get(h.recorded[0])
			Expect(fmt.Sprint(nic)).
				To(And(ContainSubstring("/subnets/nodes"), ContainSubstring("/backendAddressPools/outbound")))
			Eventually(ctx, h.Objects).WithArguments(h.namespace, "AzureMachineTemplate").Should(
				ConsistOf(HaveField("Object",
					HaveKeyWithValue("status", HaveKeyWithValue("capacity", HaveKeyWithValue("cpu", "2"))))))
			Eventually(ctx, h.states("Secret")).Should(HaveKey("Secret/hosted-worker-azure-json"))
		}

		By("writing nothing after a restart, nor at the next reconcile")
		for _, h := range all {
			Expect(h.manager.Stop()).To(Succeed())
			s.Azure.ForgetRequests(h.subscription)
			Expect(h.manager.Restart(ctx)).To(Succeed())
		}
		for _, h := range all {
			Eventually(ctx, h.vmReads).ShouldNot(BeZero())
			reads := h.vmReads()
			touch := client.RawPatch(types.MergePatchType,
				[]byte(`{"metadata":{"annotations":{"example.com/touched":"true"}}}`))
			Expect(s.Client.Patch(ctx, h.one(ctx, "AzureMachine"), touch)).To(Succeed())
			Eventually(ctx, h.vmReads).Should(BeNumerically(">", reads))
		}
		Consistently(ctx, func(g Gomega) {
			for _, h := range all {
				g.Expect(h.manager.Metrics(ctx)).To(And(MatchRegexp(`rest_client_requests_total.*"GET"`),
					Not(MatchRegexp(`rest_client_requests_total.*"PATCH"`))))
				g.Expect(s.Azure.Writes(h.subscription)).To(BeEmpty())
			}
		}).WithTimeout(2 * time.Second).WithPolling(500 * time.Millisecond).Should(Succeed())

		By("leaving Azure as it was")
		for _, h := range all {
			cluster := h.one(ctx, "AzureCluster")
			Expect(cluster.GetManagedFields()).
				NotTo(ContainElement(HaveField("Manager", "cluster-api-provider-azure-manager")))
			Expect(cluster.Object["status"]).To(Equal(h.external.Object["status"]))
			Expect(s.Delete(ctx, h.one(ctx, "Cluster"), h.one(ctx, "AzureClusterIdentity"))).To(Succeed())
		}
		for _, h := range all {
			Eventually(ctx, h.states("Cluster", "AzureCluster", "AzureMachine", "AzureClusterIdentity")).
				Should(BeEmpty())
			Expect(s.Azure.Snapshot(h.subscription).Diff(h.before)).To(BeEmpty())
			Expect(h.manager.Errors()).To(BeEmpty())
		}
	})
})

// newHosted does what HyperShift does for a hosted cluster whose identity has these fields.
func newHosted(ctx context.Context, s *stack.Stack, identity string) *hosted {
	GinkgoHelper()
	h := &hosted{fixture: newFixtureIn(ctx, s)}
	h.startManager(ctx)

	var recording struct {
		Given       []*unstructured.Unstructured `json:"given"`
		AzureBefore []azuresim.Resource          `json:"azureBefore"`
		Writes      []azuresim.Resource          `json:"writes"`
	}
	toFixture := strings.NewReplacer(
		azuresim.SubscriptionID, h.subscription,
		`"namespace": "hosted"`, `"namespace": "`+h.namespace+`"`,
	)
	text := string(must(os.ReadFile(shared.Path("capz", "recorded", "hosted.json"))))
	Expect(json.Unmarshal([]byte(toFixture.Replace(text)), &recording)).To(Succeed())
	Expect(s.Azure.Seed(recording.AzureBefore...)).To(Succeed())
	h.before = s.Azure.Snapshot(h.subscription)
	for _, write := range recording.Writes {
		h.recorded = append(h.recorded, write.ID())
	}

	objects := h.parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: id}
spec: {%s, tenantID: %s, allowedNamespaces: {list: [%s]}}
`, identity, azuresim.TenantID, h.namespace)
	for _, object := range recording.Given {
		object.SetOwnerReferences(nil) // Cluster API sets them.
		if object.GetName() != "id" {
			objects = append(objects, object)
		}
		if object.GetKind() == "AzureMachine" {
			objects = append(objects, h.parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: workers, labels: {cluster.x-k8s.io/cluster-name: hosted}}
spec: {template: {spec: %s}}
`, must(json.Marshal(object.Object["spec"])))...)
		}
	}
	Expect(s.Apply(ctx, objects...)).To(Succeed())
	h.external = h.one(ctx, "AzureCluster")
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"ready":true}}`))
	Expect(s.Client.Status().Patch(ctx, h.external, ready)).To(Succeed())
	return h
}

func (h *hosted) startManager(ctx context.Context) {
	GinkgoHelper()
	all := []string{rbacv1.VerbAll}
	clusterAPIGroups := []string{
		"cluster.x-k8s.io",
		"infrastructure.cluster.x-k8s.io",
		"bootstrap.cluster.x-k8s.io",
		"controlplane.cluster.x-k8s.io",
	}
	role := env.Role{Namespace: h.namespace, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"events", "secrets", "configmaps"}, Verbs: all},
		{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: all},
		{APIGroups: clusterAPIGroups, Resources: all, Verbs: all},
	}}
	account := must(h.NewUser(ctx, "system:serviceaccount:"+h.namespace+":capi-provider", role))
	flags := process.Electing(h.namespace,
		"--namespace="+h.namespace,
		"--leader-elect=true",
		"--feature-gates=MachinePool=false,ASOAPI=false",
		"--disable-controllers-or-webhooks=DisableASOSecretController",
		"--tls-min-version=VersionTLS12",
		"--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
	)
	h.manager = must(h.StartManagerAs(ctx, account, []string{"MY_NAMESPACE=" + h.namespace}, flags...))
}

func (h *hosted) one(ctx context.Context, kind string) *unstructured.Unstructured {
	GinkgoHelper()
	objects := must(h.Objects(ctx, h.namespace, kind))
	Expect(objects).To(HaveLen(1))
	return objects[0]
}

func (h *hosted) vmReads() int {
	return len(h.Azure.Requests(h.subscription).Matching(azuresim.Match{Type: azuresim.VirtualMachines}))
}

// managedIdentityFile registers a user-assigned identity, and returns the path of its credentials.
func managedIdentityFile(s *stack.Stack) string {
	GinkgoHelper()
	const clientID = "77777777-2222-3333-4444-555555555555"
	chain, key, err := certutil.GenerateSelfSignedCertKey("identity", nil, nil)
	Expect(err).NotTo(HaveOccurred())
	certificates := must(certutil.ParseCertsPEM(chain))
	s.Azure.SetPrincipal(azuresim.Principal{ClientID: clientID, Certificates: certificates[:1]})
	path := filepath.Join(s.Dir, "managed-identity.json")
	Expect(os.WriteFile(path, must(json.Marshal(map[string]string{
		"client_id":     clientID,
		"tenant_id":     azuresim.TenantID,
		"client_secret": base64.StdEncoding.EncodeToString(slices.Concat(chain, key)),
	})), 0o600)).To(Succeed())
	return path
}
