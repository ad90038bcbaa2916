package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The controllers of the ASO kinds", Label("aso"), func() {
	It("make nothing twice and leave nothing, though each reply is lost and a restart without status follows", func() {
		writes := azuresim.Match{Scope: s.Subscription, Writes: true}
		azure.LoseReplies(writes)
		a := newASO(asoManifests{cluster: append(asoNetwork(), s.GroupManifest(""))})
		seen := 0
		restartingUntil := func(reached func() bool) {
			Eventually(func() bool {
				if now := len(azure.Writes(s.Subscription)); now > seen {
					seen = now
					s.WhileStopped(func() {
						for _, obj := range a.objects() {
							_ = s.Client.Status().Patch(ctx, obj, dropStatus) // The object may have gone.
						}
					})
				}
				return reached()
			}).Should(BeTrue())
		}

		restartingUntil(func() bool { return fixture.Fresh(s, a.cluster).Status.Ready })
		a.expectReady()
		for _, r := range azure.List(s.Subscription) {
			Expect(azure.Created(r.ID())).To(BeNumerically("<=", 1), r.ID())
		}
		created := len(puts())
		s.Remove(a.owner, a.plane, a.cluster, a.system, a.user)
		restartingUntil(func() bool { return len(namesOf()) == 0 })
		s.ExpectGone(a.objects()...)
		Expect(puts()).To(HaveLen(created))
	})

	It("say what Azure refuses, and go on when that ends", func() {
		quota := azure.Refuse(requests(http.MethodPut, azuresim.ManagedClusters), azuresim.QuotaExceeded())
		a := newASO(asoManifests{})
		s.ExpectUnready(a.plane, infrav1.QuotaExceededReason, "AKS cluster demo")
		role := azure.Refuse(requests(http.MethodPost, ""), azuresim.MissingRole())
		quota.Lift()
		s.ExpectUnready(a.plane, infrav1.NotAuthorizedReason, "kubeconfig")
		Expect(a.plane.Status.Initialized).To(BeFalse())
		role.Lift()
		a.expectReady()

		outage := azure.Refuse(requests(http.MethodGet, ""), azuresim.HTMLError())
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		s.ExpectUnready(a.user, infrav1.AzureUnavailableReason)
		Expect(a.user.Spec.ProviderIDList).To(HaveLen(1), "unknown is not absent")
		outage.Lift()
		Eventually(asoNodesOf(a.user)).Should(HaveLen(2))
	})
})

var dropStatus = client.RawPatch(types.MergePatchType, []byte(`{"status": null}`))
