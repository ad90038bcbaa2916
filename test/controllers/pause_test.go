package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A paused cluster", func() {
	It("can be moved, is not touched, and goes on when the pause ends", onServer, func() {
		cluster, machine := running("")
		owner := s.Owner("Cluster", "demo")
		Expect(machine.Annotations).To(HaveKey(capi.BlockMoveAnnotation))

		s.Patch(owner, "spec: {paused: true}")
		Eventually(s.Condition(cluster, "Paused")).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(machine, "Paused")).Should(fixture.BeTrueCondition())
		Expect(cluster.Annotations).NotTo(HaveKey(capi.BlockMoveAnnotation))
		Expect(machine.Annotations).NotTo(HaveKey(capi.BlockMoveAnnotation))
		s.ExpectReady(cluster, machine)

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.Remove(machine)
		s.ExpectUnready(machine, "Paused", "spec.paused")
		Consistently(sent(requests("", ""))).Should(BeEmpty())

		s.Patch(owner, "spec: {paused: false}")
		s.ExpectGone(machine)
		s.ExpectReady(cluster)
		Expect(azure.Get(s.Group()).Tags()).To(HaveKeyWithValue("team", "blue"))
	})

	It("loses no resource when clusterctl deletes the objects that it has moved", func() {
		cluster, machine := running("")
		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: true}")
		Eventually(s.Condition(machine, "Paused")).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(cluster, "Paused")).Should(fixture.BeTrueCondition())

		s.Annotate(machine, capi.DeleteForMoveAnnotation, "")
		s.Annotate(cluster, capi.DeleteForMoveAnnotation, "")
		s.Remove(machine, cluster, s.Owner("Cluster", "demo"))

		s.ExpectGone(machine, cluster)
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())
	})
})
