package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The managed kinds on CAPZ's CRDs", Label("managed"), func() {
	It("need the MachinePool gate, and take over what CAPZ stored with no write", onServer, Label("full"), func() {
		capz := fixture.CAPZCRDs()
		suite := fixture.NewSuite(fixture.Setup{CRDs: []env.CRDs{fixture.ClusterAPI(),
			capz.Only(infrav1.AzureClusterIdentityKind,
				infrav1.AzureManagedClusterKind, infrav1.AzureManagedControlPlaneKind,
				infrav1.AzureManagedMachinePoolKind)}})
		s = suite.NewFixture()
		a := newManaged("", "")
		s.ExpectReady(s.Identity)
		Consistently(s.Ready(a.plane)).Should(BeZero())

		s.WhileStopped(func() { s.Options.Features.MachinePool = true })
		s.ExpectReady(a.plane, a.system, a.user)
		Eventually(func() bool { return fixture.Fresh(s, a.cluster).Status.Ready }).Should(BeTrue())
		a.expectRest()

		By("finding the defaults stored, and no record")
		s.WhileStopped(func() {
			s.Patch(a.plane,
				`spec: {dnsPrefix: demo, nodeResourceGroupName: MC_demo_demo_westus2, sku: {tier: Free},
					oidcIssuerProfile: {enabled: false},
				virtualNetwork: {name: demo, resourceGroup: demo, subnet: {name: demo}}}`)
			s.Patch(a.user, "spec: {subnetName: demo}")
			loseRecords(a.plane, a.system, a.user)
		})
		Eventually(func() map[string]string { return fixture.Fresh(s, a.plane).Annotations }).
			Should(HaveKey(infrav1.RecordAnnotation))
		s.Settle()
		Expect(s.Condition(a.plane, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
