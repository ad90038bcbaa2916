package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("Consent", func() {
	It("keeps a Secret from another namespace, whose cluster waits and loses nothing", onServer, func() {
		vault := s.NewFixture()
		annotation := infrav1.ConsentAnnotationPrefix + s.Namespace
		finalizers := func() []string { return fixture.Fresh(vault, vault.Credential).Finalizers }
		vault.Annotate(vault.Credential, infrav1.ConsentAnnotationPrefix+"others", "a, b")
		s.Patch(s.Identity, "spec: {clientSecret: {namespace: %s}}", vault.Namespace)
		cluster := s.Cluster("")
		machine := s.Worker("demo-0", "")
		azureJSON := func() error {
			return s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: "demo-0-azure-json"},
				&corev1.Secret{})
		}
		s.ExpectUnready(s.Identity, infrav1.WaitingForConsentReason)
		Eventually(s.Events).Should(ContainElement(HavePrefix("WaitingForConsent: cannot write the azure.json")))
		Expect(azureJSON()).To(MatchError(ContainSubstring("not found")))
		Expect(finalizers()).To(BeEmpty())
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())

		s.GiveConsent(cluster)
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
		Consistently(finalizersOf(machine)).ShouldNot(BeEmpty())
		Expect(namesOf(azuresim.VirtualMachines)).To(HaveLen(1))

		s.GiveConsent(machine)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
		s.Remove(cluster)
		s.ExpectGone(cluster)
	})

	It("has a whole command also for the longest names", onServer, func() {
		vault := s.NewFixture()
		secret := vault.Secret(strings.Repeat("n", 253), "clientSecret", stack.ClientSecret)
		s.Patch(s.Identity, "spec: {clientSecret: {namespace: %s, name: %s}}", vault.Namespace, secret.Name)
		s.GiveConsent(s.Identity)
		s.ExpectReady(s.Identity)
	})
})
