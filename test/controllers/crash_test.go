package controllers_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// These are samples, through the API server, of what test/faults does exhaustively on a virtual clock.
var _ = Describe("A cluster with machines", func() {
	var theirs azuresim.Snapshot
	BeforeEach(func() {
		theirNetwork("neighbour", "demo-vnet", "10.9")
		theirs = azure.Snapshot(s.Subscription)
	})
	expectEachMadeOnce := func() {
		GinkgoHelper()
		Expect(namesOf(azuresim.VirtualMachines, azuresim.Disks)).
			To(ConsistOf("demo-cp", "demo-cp_OSDisk", "demo-0", "demo-0_OSDisk"))
		for _, r := range azure.List(s.Group()) {
			Expect(azure.Created(r.ID())).To(Equal(1), r.ID())
		}
	}

	// crashAfter stops the controllers while they wait for the reply to a write, and calls whileDown.
	crashAfter := func(write azuresim.Match, begin, whileDown func()) {
		GinkgoHelper()
		reached := make(chan struct{})
		stopping := s.Manager.Stopping
		write.Times = 1
		azure.After(write, func(azuresim.Request) {
			close(reached)
			<-stopping
		})
		begin()
		Eventually(reached).Should(BeClosed())
		s.WhileStopped(whileDown)
	}

	It("converges and goes through crashes that also lose all status", onServer, func() {
		var cluster *infrav1.AzureCluster
		var controlPlane, worker *infrav1.AzureMachine
		dropStatus := func() {
			s.PatchStatus(cluster, "null")
			s.PatchStatus(controlPlane, "null")
		}

		crashAfter(requests(http.MethodPut, azuresim.Subnets), func() { cluster = s.Cluster("") }, func() {
			s.PatchStatus(cluster, "null")
		})
		crashAfter(requests(http.MethodPut, azuresim.VirtualMachines), func() {
			controlPlane = s.ControlPlane("demo-cp", "")
		}, dropStatus)
		worker = s.Worker("demo-0", "")
		s.ExpectReady(cluster, controlPlane, worker)
		expectEachMadeOnce()

		crashAfter(requests(http.MethodDelete, azuresim.VirtualMachines), func() { s.Remove(controlPlane) }, dropStatus)
		crashAfter(requests(http.MethodDelete, azuresim.ResourceGroups), func() { s.Remove(worker, cluster) }, func() {
			s.PatchStatus(cluster, "null")
		})
		s.ExpectGone(cluster, controlPlane, worker)
		Expect(azure.Snapshot(s.Subscription).Diff(theirs)).To(BeEmpty())
	})

	for seed := range uint64(2) {
		It(fmt.Sprintf("converges and goes through random faults, with seed %d", seed), func() {
			random := rand.New(rand.NewPCG(seed, 0)) // The simulator calls If under its lock.
			sometimes := func(writes bool) azuresim.Match {
				return azuresim.Match{
					Scope:  s.Subscription,
					Writes: writes,
					Times:  2,
					If:     func(azuresim.Request) bool { return random.IntN(8) == 0 },
				}
			}
			disturb := func() {
				azure.Refuse(sometimes(false), azuresim.Throttled(1))
				azure.Refuse(sometimes(false), azuresim.HTMLError())
				azure.DropRequests(sometimes(false))
				azure.LoseReplies(sometimes(true))
				azure.ReplaceReplies(sometimes(true), azuresim.GatewayTimeout())
				azure.FailOperations(sometimes(true),
					azuresim.Error{Code: "InternalServerError", Message: "An error occurred."})
			}

			disturb()
			cluster := s.Cluster("")
			controlPlane := s.ControlPlane("demo-cp", "")
			worker := s.Worker("demo-0", "")
			s.ExpectReady(cluster, controlPlane, worker)
			expectEachMadeOnce()

			disturb()
			deleteAndExpect(theirs, cluster, controlPlane, worker)
		})
	}
})
