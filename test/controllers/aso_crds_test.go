package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = Describe("The CRDs of the inline AKS API", Label("inline"), func() {
	It("can come as CAPZ's, go and come back as ours, beside a self-managed cluster", func() {
		names := []string{infrav1.AzureASOManagedClusterKind, infrav1.AzureASOManagedControlPlaneKind, infrav1.AzureASOManagedMachinePoolKind}
		own, capz := fixture.Must(env.OwnCRDs()), fixture.Must(env.CAPZCRDs(shared.Path("capz", "crds"))).Only(names...)
		suite := fixture.NewSuite(fixture.Setup{
			CRDs:    []env.CRDs{own.Only("AzureCluster", "AzureMachine", "AzureClusterIdentity"), fixture.ClusterAPI()},
			Options: manager.Options{Features: manager.Features{ASOAPI: true}},
		})
		other := suite.NewFixture()
		neighbour := other.Cluster("")
		other.ExpectReady(neighbour)
		other.Settle()
		undisturbed := len(suite.Azure.Writes(other.Subscription)) + len(suite.Manager.Writes(other.Namespace))

		By("running on CAPZ's, which have no conditions")
		Expect(suite.InstallCRDs(ctx, capz)).To(Succeed())
		s = suite.NewFixture()
		a := newInline(inlineManifests{})
		Eventually(func() bool {
			return fixture.Fresh(s, a.cluster).Status.Ready && fixture.Fresh(s, a.system).Status.Ready && fixture.Fresh(s, a.user).Status.Ready
		}).Should(BeTrue())
		s.ExpectRest(a.objects()...)

		By("deleting them")
		Expect(suite.RemoveCRDs(ctx, capz)).To(Succeed())
		Eventually(func() []string { return fixture.Fresh(s, a.credential).Finalizers }).Should(BeEmpty())
		Expect(suite.Azure.Writes(s.Subscription)).To(BeEmpty())

		By("adopting what was left")
		Expect(suite.InstallCRDs(ctx, own.Only(names...))).To(Succeed())
		s.Remove(a.credential, a.owner, a.machinePool(a.system), a.machinePool(a.user))
		newInline(inlineManifests{}).expectReady()
		Expect(suite.Azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(len(suite.Azure.Writes(other.Subscription)) + len(suite.Manager.Writes(other.Namespace))).To(Equal(undisturbed))
	})
})
