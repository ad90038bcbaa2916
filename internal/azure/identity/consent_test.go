package identity_test

import (
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

func secretAt(key types.NamespacedName) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

func annotate(key types.NamespacedName, name, value string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, name, value)
	Expect(f.client.Patch(ctx, secretAt(key), client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func consentIn(err error) *identity.ConsentError {
	GinkgoHelper()
	consent, lacks := errors.AsType[*identity.ConsentError](err)
	Expect(lacks).To(BeTrue(), "%v", err)
	return consent
}

// give gives the consent that an error asks for.
func give(err error) {
	GinkgoHelper()
	consent := consentIn(err)
	secret := secretAt(consent.Secret)
	Expect(f.client.Get(ctx, consent.Secret, secret)).To(Succeed())
	consent.Give(secret)
	Expect(f.client.Update(ctx, secret)).To(Succeed())
}

func waitForConsent(words ...string) gomegatypes.GomegaMatcher {
	return block(infrav1.WaitingForConsentReason, words...)
}

// in runs a function with the fixture set to another namespace.
func (f *fixture) in(namespace string, do func()) {
	defer func(original string) { f.namespace = original }(f.namespace)
	f.namespace = namespace
	do()
}

var _ = Describe("A Secret in another namespace", func() {
	var (
		vault  string
		key    types.NamespacedName
		object *infrav1.AzureClusterIdentity
	)
	store := func(keysAndValues ...string) {
		f.in(vault, func() { f.secret(keysAndValues...) })
	}
	BeforeEach(func() {
		vault = f.newNamespace("vault")
		key = types.NamespacedName{Namespace: vault, Name: "credential"}
		object = f.identity(infrav1.ServicePrincipal, func(s *spec) { s.ClientSecret.Namespace = vault })
	})

	It("gives the same answer whatever it holds, whoever else may use it, and if it does not exist", func() {
		answers := func() string {
			_, checked := f.resolver.Check(ctx, object, f.secrets)
			return fmt.Sprint(f.use(), checked)
		}
		Expect(f.use()).To(waitForConsent(fmt.Sprintf(
			"run: kubectl -n %s annotate secret credential consent.infrastructure.cluster.x-k8s.io/%s=%[2]s",
			vault, f.namespace)))
		missing := answers()

		store("other-key", password)
		Expect(answers()).To(Equal(missing))
		store("clientSecret", password)
		Expect(answers()).To(Equal(missing))
		annotate(key, infrav1.ConsentAnnotationPrefix+"teams", "someone-else")
		Expect(answers()).To(Equal(missing))
		Expect(f.azure.SignIns("")).To(BeEmpty())
	})

	It("is used from its consent until that is withdrawn", func() {
		store("clientSecret", password)
		give(f.use())
		Expect(f.use()).To(Succeed())
		annotate(key, infrav1.ConsentAnnotationPrefix+f.namespace, "")
		Expect(f.use()).To(waitForConsent())
	})

	It("is not passed on by the identity's allowedNamespaces", func() {
		store("clientSecret", password)
		give(f.use())
		_, err := f.resolveFrom("third")
		Expect(err).To(waitForConsent("/third=third"))
		give(err)
		Expect(f.resolveFrom("third")).To(HaveField("ClientSecret()", password))
		Expect(f.resolveFrom(vault)).To(HaveField("ClientSecret()", password))
	})

	It("is not read for an identity whose namespace has no consent, even if the cluster's has", func() {
		store("clientSecret", password)
		annotate(key, infrav1.ConsentAnnotationPrefix+"teams", "third")
		Expect(f.resolveFrom("third")).Error().To(waitForConsent("/" + f.namespace + "="))
		Expect(f.resolveFrom(vault)).Error().To(waitForConsent("/" + f.namespace + "="))
	})
})
