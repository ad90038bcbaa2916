package crds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A workload identity that one namespace has reserved", func() {
	It("is kept from the identities and ASO credentials of others, whether or not its kind can be read", func() {
		clientID := string(uuid.NewUUID())
		tokenFile := filepath.Join(GinkgoT().TempDir(), "token")
		Expect(os.WriteFile(tokenFile, []byte("token"), 0o600)).To(Succeed())
		asoCRDs := fixture.OwnCRDs().Only(infrav1.AzureASOManagedClusterKind)
		install(asoCRDs)
		remove(identity)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, asoCRDs, usual.Only(identity)) })

		owner := newIdleTenant()
		selfManaged := newIdleTenant()
		aso := newIdleTenant()
		// This tenant's controllers serve all four namespaces.
		early := newTenant(shippedRoles, func(o *manager.Options) {
			o.Namespace = ""
			o.FederatedTokenFile = tokenFile
			o.Features.ASOAPI = true
			// At this pace only a watch can wake an object in time.
			o.Retry = time.Hour
		})
		asoClusterIn := func(t *tenant, clientID string) *infrav1.AzureASOManagedCluster {
			server.Azure.SetPrincipal(azuresim.Principal{ClientID: clientID, FederatedTokens: []string{"token"}})
			t.Patch(t.ASOCredential("aso-credential"),
				"{data: {AZURE_CLIENT_SECRET: null}, stringData: {AZURE_CLIENT_ID: %s}}", clientID)
			return t.ASOCluster(t.ASOOwner(), fixture.Resources(t.GroupManifest("")))
		}
		identityIn := func(t *tenant, name, spec string) client.Object {
			return fixture.Create(t.Fixture, t.Object(infrav1.GroupVersion.String(), identity, name, nil, spec))
		}
		allowing := func(namespaces string) string {
			return fmt.Sprintf("spec: {type: WorkloadIdentity, tenantID: %s, clientID: %s, allowedNamespaces: %s}",
				azuresim.TenantID, clientID, namespaces)
		}
		requestsOf := func(t *tenant) func() azuresim.Log {
			return func() azuresim.Log { return server.Azure.Requests(t.Subscription) }
		}

		By("finding nothing reserved while there is no kind for identities")
		asoClusterIn(early, string(uuid.NewUUID()))
		Eventually(requestsOf(early)).ShouldNot(BeEmpty())

		By("not taking identities that cannot be read for none")
		refusal := early.Manager.Proxy.Inject(faultproxy.Resource("azureclusteridentities"), forbidden)
		install(usual.Only(identity).Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
			anything := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"] = anything
		}))
		Eventually(early.Logged("Forbidden")).ShouldNot(BeEmpty())
		reserving := identityIn(owner, "identity", allowing("{list: ["+owner.Namespace+"]}"))
		group := asoClusterIn(aso, clientID)
		aso.ExpectUnready(group, infrav1.WaitingForCRDReason, "azureclusteridentities")

		By("going on beside an identity that does not decode")
		identityIn(early, "broken", "spec: {clientID: [1]}")
		refusal.Lift()
		aso.ExpectUnready(group, infrav1.WaitingForConsentReason, "is reserved")
		identityIn(selfManaged, "identity", allowing("{}"))
		waiting := selfManaged.Cluster("")
		selfManaged.ExpectUnready(waiting, infrav1.WaitingForConsentReason, "is reserved")
		Expect(server.Azure.SignIns(clientID)).To(BeEmpty())

		By("the owner's consent")
		owner.Patch(reserving, "spec: {allowedNamespaces: {list: [%s, %s]}}", owner.Namespace, aso.Namespace)
		Eventually(requestsOf(aso)).ShouldNot(BeEmpty())
		Expect(requestsOf(selfManaged)()).To(BeEmpty())

		By("an administrator's consent")
		selfManaged.GiveConsent(waiting)
		Eventually(requestsOf(selfManaged)).ShouldNot(BeEmpty())
	})
})
