package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The CRDs of the ASO kinds", Label("aso"), func() {
	It("can come as CAPZ's, go and come back as ours, beside a self-managed cluster", onServer, Label("full"), func() {
		names := []string{
			infrav1.AzureASOManagedClusterKind, infrav1.AzureASOManagedControlPlaneKind,
			infrav1.AzureASOManagedMachinePoolKind,
		}
		own := fixture.OwnCRDs()
		capz := fixture.CAPZCRDs().Only(names...)
		suite := fixture.NewSuite(fixture.Setup{
			CRDs:    []env.CRDs{own.Only("AzureCluster", "AzureMachine", "AzureClusterIdentity"), fixture.ClusterAPI()},
			Options: manager.Options{Features: features.Gates{ASOAPI: true}},
		})
		other := suite.NewFixture()
		neighbour := other.Cluster("")
		other.ExpectReady(neighbour)
		other.Settle()
		undisturbed := len(suite.Azure.Writes(other.Subscription)) + len(other.KubernetesWrites())

		By("running on CAPZ's, which have no conditions")
		Expect(suite.InstallCRDs(ctx, capz)).To(Succeed())
		s = suite.NewFixture()
		a := newASO(asoManifests{})
		Eventually(func() bool {
			return fixture.Fresh(s, a.cluster).Status.Ready && fixture.Fresh(s, a.system).Status.Ready &&
				fixture.Fresh(s, a.user).Status.Ready
		}).Should(BeTrue())
		s.ExpectRest(a.objects()...)

		By("deleting them")
		Expect(suite.RemoveCRDs(ctx, capz)).To(Succeed())
		Eventually(finalizersOf(a.credential)).Should(BeEmpty())
		Expect(suite.Azure.Writes(s.Subscription)).To(BeEmpty())

		By("adopting what was left")
		Expect(suite.InstallCRDs(ctx, own.Only(names...))).To(Succeed())
		s.Remove(a.credential, a.owner, machinePoolOf(a.system), machinePoolOf(a.user))
		newASO(asoManifests{}).expectReady()
		Expect(suite.Azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(len(suite.Azure.Writes(other.Subscription)) + len(other.KubernetesWrites())).To(Equal(undisturbed))
	})
})
