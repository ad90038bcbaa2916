package crds_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Cluster API's version", Label("full"), func() {
	It("may be v1beta1 alone, and be upgraded under the running controllers", func() {
		hook := startWebhook()
		core := usual.Only(cluster, machine).Edited(hook.Converts)
		DeferCleanup(remove, cluster, machine) // A CRD remembers each version that it has stored.
		install(core.Serving("v1beta1"))
		all := tenants{newTenant(shippedRoles), newTenant(oneRole)}
		DeferCleanup(hook.Dead.Store, false)
		scaleUp := func(name, version string) {
			GinkgoHelper()
			all.each(func(t *tenant) {
				t.version = version
				t.expectState(cluster, "Ready", version)
				t.expectState(machine, "Ready", version)
				t.ExpectReady(t.applyMachine(name, nil))
			})
		}

		all.each(func(t *tenant) { t.version = "v1beta1" })
		all.build()

		By("staying with v1beta1 while the new version's webhook is not up")
		hook.Dead.Store(true)
		install(core.Serving("v1beta1", "v1beta2"))
		all.each(func(t *tenant) {
			Eventually(t.Manager.Proxy.Requests).WithArguments(watchesOf(machine).At("v1beta2")).ShouldNot(BeEmpty())
		})
		scaleUp("demo-1", "v1beta1")

		By("moving to v1beta2 once it works")
		hook.Dead.Store(false)
		scaleUp("demo-2", "v1beta2")

		By("going on when v1beta1 is withdrawn")
		install(core.Serving("v1beta2"))
		scaleUp("demo-3", "v1beta2")

		all.each(func(t *tenant) {
			t.ExpectReady(t.cluster, t.machine)
			Expect(t.Azure.Writes(t.Subscription).IDs()).To(HaveEach(MatchRegexp(`/demo-[123]`)))
			Expect(t.Logged(infrav1.WaitingForCRDReason, "demo-0")()).To(BeEmpty())
			Expect(t.Logged("Controller changed state", "Stopping")()).To(BeEmpty())
		})
	})
})

var _ = Describe("An AzureCluster's failure domains", Label("full"), func() {
	const (
		asMap  = infrav1.FailureDomainsMap
		asList = infrav1.FailureDomainsList
	)
	underV1beta1 := func() env.CRDs {
		return usual.Only(azureCluster).Edited(func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Labels = map[string]string{capi.V1Beta1.Label(): infrav1.GroupVersion.Version}
		})
	}
	expectShape := func(t *tenant, shape infrav1.FailureDomainsShape) {
		GinkgoHelper()
		Eventually(func() infrav1.FailureDomains {
			return fixture.Fresh(t.Fixture, t.cluster).Status.FailureDomains
		}).Should(And(
			HaveField("Shape", shape), HaveField("Names()", ConsistOf("1", "2", "3")), HaveField("Items",
				HaveEach(HaveField("ControlPlane", true)))))
	}

	It("have the shape that the CRD's label asks for, or the flag where the CRD may not be read", func() {
		flagged := func(o *manager.Options) { o.AssumedContract = capi.V1Beta2 }
		all := tenants{newTenant(shippedRoles, flagged), newTenant(oneRole, flagged), newTenant(oneRole)}.build()
		byLabel := all[0]
		byFlag := all[1]
		byDefault := all[2]
		expectShape(byLabel, asList)
		expectShape(byFlag, asList)
		expectShape(byDefault, asMap)

		install(underV1beta1())
		expectShape(byLabel, asMap)
		install(usual.Only(azureCluster))
		expectShape(byLabel, asList)

		By("reading what was stored in the other shape")
		byFlag.WhileStopped(func() { byFlag.Options.AssumedContract = capi.V1Beta1 })
		byDefault.WhileStopped(func() { flagged(&byDefault.Options) })
		expectShape(byFlag, asMap)
		expectShape(byDefault, asList)

		all.expectQuiet()
		all.each((*tenant).expectAdopted)
	})
})
