package cloudconfig_test

import (
	"crypto/sha256"
	"encoding/hex"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("The azure.json Secret of an identity", func() {
	var s site
	BeforeEach(func() { s = newSite() })

	inTopology := func(template object) {
		GinkgoHelper()
		patch(template, `{"metadata":{"labels":{"topology.cluster.x-k8s.io/owned":""}}}`)
	}
	secretFor := func(identity string) func() (*corev1.Secret, error) {
		return func() (*corev1.Secret, error) {
			secret := &corev1.Secret{}
			return secret, server.Client.Get(ctx,
				client.ObjectKey{Namespace: ns, Name: "demo-azure-json-" + identity}, secret)
		}
	}
	holding := func(text string) OmegaMatcher {
		return HaveField("Data", HaveKeyWithValue("worker-node-azure.json", ContainSubstring(text)))
	}

	It("is written for a topology's templates only, belongs to the Cluster, and follows the credential", func() {
		newTemplate("plain", asVM)
		inTopology(newTemplate("nodes", small))
		Eventually(secretFor("none")).Should(And(controlledBy(s.cluster), holding(password)))
		Eventually(secretOf("plain")).ShouldNot(BeNil())
		Consistently(events).Should(Or(BeEmpty(), ConsistOf(warning(infrav1.VMIdentityNoneReason, "nodes", ""))))
		_, err := secretFor("systemassigned")()
		Expect(err).To(MatchError(ContainSubstring("not found")))

		patch(s.credential, `{"stringData":{"clientSecret":%q}}`, password+"2")
		Eventually(secretFor("none")).Should(holding(password + "2"))
	})

	It("comes to rest when two templates have read different client IDs of one identity", func() {
		id := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(subscription, "identities"), "nodes")
		spec := small + ", identity: UserAssigned, userAssignedIdentities: [{providerID: 'azure://" + id + "'}]"
		sum := sha256.Sum256([]byte("azure://" + id))
		secret := secretFor("userassigned-" + hex.EncodeToString(sum[:])[:10])
		createIdentity := func(clientID string) {
			identity := azuresim.Resource{"id": id}
			identity.Set("properties.clientId", clientID)
			Expect(azure.Seed(identity)).To(Succeed())
		}

		createIdentity("first")
		inTopology(newTemplate("old", spec))
		Eventually(secret).Should(holding(`"first"`))

		createIdentity("second")
		inTopology(newTemplate("new", spec))
		Eventually(secret).Should(holding(`"second"`))
		Consistently(secret).Should(HaveField("ResourceVersion", must(secret()).ResourceVersion))
	})
})
