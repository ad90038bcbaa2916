package clusteridentity_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = Describe("Ready", func() {
	It("follows the Secret and the spec, and warns once of each problem", func() {
		id := newIdentity("azure")
		Eventually(readyOf(id)).Should(say(metav1.ConditionFalse, infrav1.CredentialNotFoundReason,
			"Secret "+ns+"/credential does not exist"))

		secret := create(&corev1.Secret{
			ObjectMeta: named("credential"), StringData: map[string]string{"password": password},
		})
		Eventually(readyOf(id)).Should(say(metav1.ConditionFalse, infrav1.CredentialNotFoundReason,
			"no key clientSecret (keys found: password)"))
		patch(secret, `{"stringData":{"clientSecret":%q}}`, password)
		Eventually(readyOf(id)).Should(beReady())

		patch(id, `{"spec":{"clientID":""}}`)
		Eventually(readyOf(id)).Should(And(say(metav1.ConditionFalse, infrav1.InvalidIdentityReason, "spec.clientID"),
			HaveField("ObservedGeneration", int64(2))))
		Expect(id.Status.ObservedGeneration).To(BeEquivalentTo(2))

		Eventually(func() ([]corev1.Event, error) {
			var events corev1.EventList
			err := server.Client.List(ctx, &events, client.InNamespace(ns))
			return events.Items, err
		}).Should(And(HaveLen(3),
			HaveEach(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Count", int32(1))))))
	})

	It("notices a file, which no watch sees", func() {
		path := filepath.Join(GinkgoT().TempDir(), "cert.pem")
		id := newIdentity("azure", func(id *identity) {
			id.Spec.Type, id.Spec.CertPath = infrav1.ServicePrincipalCertificate, path
		})
		Eventually(readyOf(id)).
			Should(say(metav1.ConditionFalse, infrav1.CredentialNotFoundReason, "cert.pem does not exist"))
		Expect(os.WriteFile(path, []byte(password), 0o600)).To(Succeed())
		Eventually(readyOf(id)).
			Should(say(metav1.ConditionFalse, infrav1.InvalidCredentialReason, "neither PEM nor PKCS#12"))
	})

	It("says that the Secret may not be read", func() {
		newSecret("credential")
		rule := running.Proxy.Inject(faultproxy.Resource("secrets", "get"), faultproxy.Status(403, "forbidden"))
		defer rule.Lift()
		id := newIdentity("azure")
		Eventually(readyOf(id)).
			Should(say(metav1.ConditionFalse, infrav1.CredentialNotAllowedReason, "may not read Secret"))
		rule.Lift()
		Eventually(readyOf(id)).Should(beReady())
	})

	It("comes back when the status is dropped", func() {
		newSecret("credential")
		id := newIdentity("azure")
		Eventually(readyOf(id)).Should(beReady())
		id.Status = infrav1.AzureClusterIdentityStatus{}
		Expect(server.Client.Status().Update(ctx, id)).To(Succeed())
		Eventually(readyOf(id)).Should(beReady())
	})

	DescribeTable("is not written again", func(crds func() env.CRDs) {
		Expect(server.InstallCRDs(ctx, crds().Only("AzureClusterIdentity"))).To(Succeed())
		DeferCleanup(func() error { return server.InstallCRDs(ctx, ownCRDs.Only("AzureClusterIdentity")) })
		secret := newSecret("credential")
		working, broken := newIdentity("working"), newIdentity("broken", func(id *identity) {
			id.Spec.ClientSecret.Name = "missing"
		})
		newCluster("demo", working)
		Eventually(finalizersOf(secret)).Should(HaveLen(1))
		Eventually(readyOf(working)).Should(beReady())
		Eventually(readyOf(broken)).Should(HaveField("Status", metav1.ConditionFalse))
		expectRest()
	},
		Entry("under our CRD", func() env.CRDs { return ownCRDs }),
		Entry("under CAPZ's CRD, which prunes it", func() env.CRDs {
			return must(env.CAPZCRDs(shared.Path("capz", "crds")))
		}),
	)
})
