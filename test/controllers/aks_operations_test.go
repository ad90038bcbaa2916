package controllers_test

import (
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// eitherAKS is a running AKS cluster of the managed or the ASO kinds, whose control plane is at 1.34.1 and whose
// user pool is at 1.33.2.
type eitherAKS struct{ plane, pool conditions.Object }

func upgradedPlane(plane, pool conditions.Object) eitherAKS {
	GinkgoHelper()
	s.Patch(plane, "spec: {version: v1.34.1}")
	Eventually(inAzure(s.AKS(), "properties.currentKubernetesVersion")).Should(Equal("1.34.1"))
	s.ExpectReady(plane, pool)
	azure.ForgetRequests(s.Subscription)
	return eitherAKS{plane: plane, pool: pool}
}

var _ = DescribeTableSubtree("The operations of an AKS cluster", func(build func() eitherAKS) {
	var a eitherAKS
	BeforeEach(func() { a = build() })

	// abort lets an edit start an operation on a resource, and aborts that.
	abort := func(id string, edit func()) {
		GinkgoHelper()
		running := azure.Hold(azuresim.Match{ID: id, Method: http.MethodPut, Times: 1})
		edit()
		Eventually(running.Hits).Should(Equal(1))
		Expect(azure.Abort(id)).To(Succeed())
	}

	It("scale a pool first and then upgrade it, if one edit asks for both", func() {
		s.Patch(machinePoolOf(a.pool), "spec: {replicas: 3, template: {spec: {version: v1.34.1}}}")
		Eventually(inAzure(s.AgentPool("user"), "properties.currentOrchestratorVersion")).Should(Equal("1.34.1"))
		s.ExpectReady(a.pool)

		var sent [][]any
		for _, write := range azure.Writes(s.Subscription) {
			properties := write.Body.At("properties").(map[string]any)
			sent = append(sent, []any{properties["count"], properties["orchestratorVersion"], write.Applied})
		}
		Expect(sent).To(Equal([][]any{{3.0, "1.33.2", true}, {3.0, "1.34.1", true}}))
	})

	It("leave a pool's upgrade aborted, also after a restart, until the spec changes", func() {
		abort(s.AgentPool("user"), func() { setVersion(a.pool, "v1.34.1") })
		s.ExpectUnready(a.pool, infrav1.OperationAbortedReason, "user", "change the spec")
		s.RestartControllers()
		s.Resync(a.pool)
		s.ExpectUnready(a.pool, infrav1.OperationAbortedReason)
		Expect(azure.Writes(s.Subscription)).To(HaveLen(1))

		s.Patch(machinePoolOf(a.pool), "spec: {replicas: 2}")
		s.ExpectReady(a.pool)
		Expect(azure.Writes(s.Subscription)).To(HaveLen(2))
	})

	It("leave a control plane's upgrade aborted, until the spec changes", func() {
		abort(s.AKS(), func() { s.Patch(a.plane, "spec: {version: v1.35.0}") })
		s.ExpectUnready(a.plane, infrav1.OperationAbortedReason)
		s.Resync(a.plane)
		Expect(azure.Writes(s.Subscription)).To(HaveLen(1))
		Expect(a.plane).To(HaveField("Status.Version", "v1.34.1"))

		s.Patch(a.plane, "spec: {version: v1.35.1}")
		s.ExpectReady(a.plane)
		Expect(a.plane).To(HaveField("Status.Version", "v1.35.1"))
	})
},
	Entry("of the managed kinds", func() eitherAKS {
		a := runningManaged("", "")
		return upgradedPlane(a.plane, a.user)
	}),
	Entry("of the ASO kinds", func() eitherAKS {
		a := runningASO(asoManifests{})
		return upgradedPlane(a.plane, a.user)
	}),
)

var _ = Describe("An AKS cluster whose API version Azure has retired", func() {
	retire := func() {
		GinkgoHelper()
		created := azure.Writes(s.Subscription).Matching(azuresim.Match{ID: s.AKS()})
		Expect(created).To(HaveExactElements(HaveField("APIVersion", HaveSuffix("-preview"))))
		azure.RetireAPIVersion(s.Subscription, created[0].APIVersion)
		azure.ForgetRequests(s.Subscription)
	}

	Context("of the managed kinds", func() {
		var a *managedAKS
		BeforeEach(func() {
			a = newManaged("enablePreviewFeatures: true", "")
			a.expectReady()
			retire()
		})

		It("stays ready, refuses an edit with the remedy, and takes it once previews are off", func() {
			a.expectRest()
			a.expectReady()

			s.Patch(a.plane, "spec: {sku: {tier: Paid}}")
			s.ExpectUnready(a.plane, infrav1.RequestRejectedReason, "retired", "enablePreviewFeatures")

			s.Patch(a.plane, "spec: {enablePreviewFeatures: false}")
			s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
			Eventually(nodesOf(a.user)).Should(HaveLen(2))
			a.expectReady()
			Expect(azure.Get(s.AKS()).Text("sku.tier")).To(Equal("Standard"))
		})

		It("loses a pool, and is deleted", func() {
			s.Remove(a.user)
			s.ExpectGone(a.user)
			Expect(azure.Exists(s.AgentPool("user"))).To(BeFalse())

			s.Remove(a.owner, a.plane, a.cluster)
			s.ExpectGone(a.plane, a.cluster)
			Expect(azure.Exists(s.Group())).To(BeFalse())
		})
	})

	It("is deleted, if it is of the ASO kinds", func() {
		manifest := regexp.MustCompile(`v1api\d+`).ReplaceAllString(s.AKSManifest(""), "v1api20251002preview")
		a := newASO(asoManifests{plane: []string{manifest}})
		a.expectReady()
		retire()

		a.deleteInOrder()
		Expect(azure.Exists(s.Group())).To(BeFalse())
	})
})
