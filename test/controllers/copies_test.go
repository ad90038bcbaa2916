package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
)

var _ = Describe("A copy of a live object", Label("copies"), func() {
	// expectHarmless copies each object twice. One copy is seen by the manager first, and one is already
	// deleted by then.
	expectHarmless := func(originals ...conditions.Object) {
		GinkgoHelper()
		for _, original := range originals {
			seen := copyOf(original)
			s.ExpectUnready(seen, infrav1.NotOwnedReason, "refers to", "does nothing in Azure")
			Expect(seen.GetFinalizers()).To(BeEmpty())
			s.Remove(seen)
		}
		var unseen []client.Object
		s.WhileStopped(func() {
			for _, original := range originals {
				unseen = append(unseen, copyOf(original))
			}
			s.Remove(unseen...)
		})
		s.ExpectGone(unseen...)
		s.ExpectReady(originals...)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	}

	It("of a self-managed cluster acts on nothing", func() {
		pool := runningPool(1, "")
		machine := s.Worker("demo-0", "")
		s.ExpectReady(machine)
		s.Settle()
		azure.ForgetRequests(s.Subscription)
		expectHarmless(ownAzureCluster(), machine, pool.AzureMachinePool)
		expectPoolReady(pool, 1)
	})

	It("of the managed kinds acts on nothing", Label("managed"), func() {
		a := runningManaged("", "")
		expectHarmless(a.plane, a.user)
	})

	It("of the ASO kinds acts on nothing", Label("aso"), func() {
		a := runningASO(asoManifests{})
		expectHarmless(a.cluster, a.plane, a.user)
	})

	It("deletes nothing when the Cluster and the kept original have gone before the manager sees it", func() {
		cluster := readyCluster("")
		var duplicate *infrav1.AzureCluster
		s.WhileStopped(func() {
			duplicate = copyOf(cluster)
			s.DropFinalizers(cluster)
			s.Remove(cluster, s.Owner("Cluster", "demo"), duplicate)
		})
		s.ExpectGone(duplicate)
		Expect(deletes()).To(BeEmpty())
	})
})
