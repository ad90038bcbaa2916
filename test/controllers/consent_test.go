package controllers_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// consentFor waits until an object asks for a consent, and pastes its command into a shell.
func consentFor(in *fixture.Fixture, obj lifecycle.Object) {
	GinkgoHelper()
	in.ExpectUnready(obj, infrav1.WaitingForConsentReason)
	_, command, _ := strings.Cut(fixture.Must(in.Ready(obj)()).Message, "run: ")
	shell := exec.Command("/bin/sh", "-c", command)
	shell.Env = []string{"PATH=" + filepath.Dir(fixture.Must(env.Asset("kubectl"))), "KUBECONFIG=" + in.Kubeconfig, "HOME=" + GinkgoT().TempDir()}
	output, err := shell.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", command, output)
}

var _ = Describe("Consent", func() {
	It("keeps a Secret from another namespace, whose cluster waits and loses nothing", func() {
		vault := suite.NewFixture()
		annotation := infrav1.ConsentAnnotationPrefix + s.Namespace
		finalizers := func() []string { return fixture.Fresh(vault, vault.Credential).Finalizers }
		vault.Annotate(vault.Credential, infrav1.ConsentAnnotationPrefix+"others", "a, b")
		s.Patch(s.Identity, "spec: {clientSecret: {namespace: %s}}", vault.Namespace)
		cluster, machine := s.Cluster(""), s.Worker("demo-0", "")
		azureJSON := func() error {
			return s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: "demo-0-azure-json"}, &corev1.Secret{})
		}
		s.ExpectUnready(s.Identity, infrav1.WaitingForConsentReason)
		Eventually(s.Events).Should(ContainElement(HavePrefix("WaitingForConsent: cannot write the azure.json")))
		Expect(azureJSON()).To(MatchError(ContainSubstring("not found")))
		Expect(finalizers()).To(BeEmpty())
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())

		consentFor(s, cluster)
		s.ExpectReady(cluster, machine)
		Eventually(azureJSON).Should(Succeed())
		Eventually(finalizers).Should(HaveLen(1))
		Expect(vault.Credential.Annotations).To(HaveKeyWithValue(infrav1.ConsentAnnotationPrefix+"others", "a, b"))

		By("withdrawing the consent, and deleting the machine meanwhile")
		vault.Annotate(vault.Credential, annotation, nil)
		s.ExpectUnready(cluster, infrav1.WaitingForConsentReason)
		Eventually(finalizers).Should(BeEmpty())
		Expect(fixture.Fresh(s, cluster).Status.Ready).To(BeTrue())
		Expect(azureJSON()).To(Succeed())
		s.Remove(machine)
		Consistently(func() []string { return fixture.Fresh(s, machine).Finalizers }).ShouldNot(BeEmpty())
		Expect(namesOf(azuresim.VirtualMachines)).To(HaveLen(1))

		consentFor(s, machine)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
		s.Remove(cluster)
		s.ExpectGone(cluster)
	})

	It("has a whole command also for the longest names", func() {
		vault := suite.NewFixture()
		secret := fixture.Create(vault, &corev1.Secret{
			ObjectMeta: vault.Named(strings.Repeat("n", 253)), StringData: map[string]string{"clientSecret": stack.ClientSecret},
		})
		s.Patch(s.Identity, "spec: {clientSecret: {namespace: %s, name: %s}}", vault.Namespace, secret.Name)
		consentFor(s, s.Identity)
		s.ExpectReady(s.Identity)
	})

	It("keeps a reserved workload identity from the identities and inline Secrets of others", func() {
		clientID, token := string(uuid.NewUUID()), filepath.Join(GinkgoT().TempDir(), "token")
		Expect(os.WriteFile(token, []byte("token"), 0o600)).To(Succeed())
		own := fixture.Must(env.OwnCRDs())
		suite := fixture.NewSuite(fixture.Setup{
			CRDs: []env.CRDs{own.Only("AzureCluster", infrav1.AzureASOManagedClusterKind), fixture.ClusterAPI()},
			// At this pace only a watch can wake an object in time.
			Options: manager.Options{Retry: time.Hour, FederatedTokenFile: token, Features: manager.Features{ASOAPI: true}},
		})
		tenant := func() *fixture.Fixture {
			return &fixture.Fixture{Stage: suite, Name: "demo", Namespace: fixture.Must(suite.NewNamespace(ctx, "tenant")), Subscription: string(uuid.NewUUID())}
		}
		inlineIn := func(t *fixture.Fixture, clientID string) *infrav1.AzureASOManagedCluster {
			suite.Azure.SetPrincipal(azuresim.Principal{ClientID: clientID, FederatedTokens: []string{"token"}})
			t.Patch(t.ASOCredential("aso-credential"), "{data: {AZURE_CLIENT_SECRET: null}, stringData: {AZURE_CLIENT_ID: %s}}", clientID)
			return t.ASOCluster(t.ASOOwner(), fixture.Resources(t.GroupManifest("")))
		}
		identityIn := func(t *fixture.Fixture, allowed string) client.Object {
			return fixture.Create(t, t.Object(infrav1.GroupVersion.String(), infrav1.AzureClusterIdentityKind, "identity", nil, fmt.Sprintf(
				"spec: {type: WorkloadIdentity, tenantID: %s, clientID: %s, allowedNamespaces: %s}", azuresim.TenantID, clientID, allowed)))
		}
		requestsOf := func(t *fixture.Fixture) func() azuresim.Log {
			return func() azuresim.Log { return suite.Azure.Requests(t.Subscription) }
		}
		early, owner, typed, inline := tenant(), tenant(), tenant(), tenant()

		By("finding nothing reserved while there is no kind for identities")
		inlineIn(early, string(uuid.NewUUID()))
		Eventually(requestsOf(early)).ShouldNot(BeEmpty())

		By("not taking identities that cannot be read for none")
		forbidden := suite.Manager.Proxy.Inject(faultproxy.Resource("azureclusteridentities"), faultproxy.Status(http.StatusForbidden, "forbidden"))
		lax := own.Only(infrav1.AzureClusterIdentityKind).Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
			anything := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"] = anything
		})
		Expect(suite.InstallCRDs(ctx, lax)).To(Succeed())
		Eventually(suite.Manager.Log.String).Should(ContainSubstring("Forbidden"))
		theirs := identityIn(owner, "{list: ["+owner.Namespace+"]}")
		group := inlineIn(inline, clientID)
		inline.ExpectUnready(group, infrav1.WaitingForCRDReason, "azureclusteridentities")

		By("going on beside an identity that does not decode")
		fixture.Create(early, early.Object(infrav1.GroupVersion.String(), infrav1.AzureClusterIdentityKind, "broken", nil,
			"spec: {clientID: [1]}"))
		forbidden.Lift()
		inline.ExpectUnready(group, infrav1.WaitingForConsentReason, "is reserved")
		identityIn(typed, "{}")
		cluster := typed.Cluster("")
		typed.ExpectUnready(cluster, infrav1.WaitingForConsentReason, "is reserved")
		Expect(suite.Azure.SignIns(clientID)).To(BeEmpty())

		By("the owner's consent")
		owner.Patch(theirs, "spec: {allowedNamespaces: {list: [%s, %s]}}", owner.Namespace, inline.Namespace)
		Eventually(requestsOf(inline)).ShouldNot(BeEmpty())
		Expect(requestsOf(typed)()).To(BeEmpty())

		By("an administrator's consent")
		consentFor(typed, cluster)
		Eventually(requestsOf(typed)).ShouldNot(BeEmpty())
	})
})
