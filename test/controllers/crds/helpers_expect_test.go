package crds_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// expectState waits until the last that the log says of a kind has all the words.
func (t *tenant) expectState(kind string, words ...string) {
	GinkgoHelper()
	for _, word := range words {
		Eventually(func() string {
			lines := append([]string{""}, t.Logged("Kind changed state", `"crd":"`+crdOf(kind))()...)
			return lines[len(lines)-1]
		}).Should(ContainSubstring(`"` + word + `"`))
	}
}

// awaitPolls waits until each manager has had an answer from discovery, about a kind's group, that is newer
// than this call.
func (all tenants) awaitPolls(kind string) {
	GinkgoHelper()
	crd := definitionOf(kind)
	stored := slices.IndexFunc(crd.Spec.Versions,
		func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	polls := faultproxy.Discovery(crd.Spec.Group).At(crd.Spec.Versions[stored].Name)
	before := map[*tenant]int{}
	all.each(func(t *tenant) { before[t] = len(t.Manager.Proxy.Requests(polls)) })
	// A poller sends its second request only when it has the answer to its first.
	all.each(func(t *tenant) {
		Eventually(func() int { return len(t.Manager.Proxy.Requests(polls)) }).Should(BeNumerically(">=", before[t]+2))
	})
}

// expectQuiet waits until the controllers neither log nor write for twice the delay of a retry, and expects no error.
func (all tenants) expectQuiet() {
	GinkgoHelper()
	activity := func() (count int) {
		for _, t := range all {
			count += len(t.ManagerLog()) + len(t.KubernetesWrites())
		}
		return count
	}
	Eventually(func() int {
		before := activity()
		time.Sleep(fixture.Pace.Lag())
		return activity() - before
	}).Should(BeZero(), "the controllers never came to rest")
	for _, t := range all {
		Expect(t.ManagerErrors()).To(BeEmpty())
	}
}

// expectAdopted checks that all objects work again, and that Azure has had no write since they were built.
func (t *tenant) expectAdopted() {
	GinkgoHelper()
	t.ExpectReady(t.cluster, t.machine, t.Identity)
	Expect(t.machine.Spec.ProviderID).To(Equal("azure://" + t.vm()))
	Expect(t.cluster.Spec.ControlPlaneEndpoint.Host).NotTo(BeEmpty())
	Eventually(func() []string { return fixture.Fresh(t.Fixture, t.Identity).Finalizers }).ShouldNot(BeEmpty())
	workers := &infrav1.AzureMachineTemplate{ObjectMeta: t.Named("workers")}
	Eventually(func() any { return fixture.Fresh(t.Fixture, workers).Status.Capacity }).ShouldNot(BeEmpty())
	Eventually(t.Objects).WithArguments(ctx, t.Namespace, "Secret").Should(ContainElements(
		WithTransform(stack.Name, Equal("Secret/workers-azure-json")), WithTransform(stack.Name,
			Equal("Secret/demo-0-azure-json"))))
	Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
}

// expectMadeOnce checks that each resource was created by one request, and none was deleted.
func (t *tenant) expectMadeOnce() {
	GinkgoHelper()
	resources := t.Azure.Snapshot(t.Subscription)
	Expect(resources).To(HaveKey(t.vm()))
	for id := range resources {
		Expect(t.Azure.Created(id)).To(BeNumerically("<=", 1), id)
		Expect(t.Azure.Deleted(id)).To(BeZero(), id)
	}
	written := t.Azure.Writes(t.Subscription).IDs()
	slices.Sort(written)
	Expect(slices.Compact(slices.Clone(written))).To(Equal(written))
}

// expectWarning waits for the event and the log line that name a resource as left behind by one of these kinds.
func (t *tenant) expectWarning(resource string, causes ...string) {
	GinkgoHelper()
	var reasons []OmegaMatcher
	for _, kind := range causes {
		reasons = append(reasons, HavePrefix("%s: CRD %s was deleted", lifecycle.LeftInAzureEvent, crdOf(kind)))
	}
	Eventually(t.Events).Should(ContainElement(And(Or(reasons...), ContainSubstring(resource))))
	Expect(t.Logged("Leaving resources in Azure", t.Subscription, resource)()).NotTo(BeEmpty())
}
