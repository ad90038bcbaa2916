package reconcile

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An event of the object", func() {
	var writes *ownWrites
	ours := write{from: "1", to: "2"}
	theirs := write{from: "2", to: "3"}
	BeforeEach(func() { writes = &ownWrites{} })

	It("causes a reconcile only if the write was someone else's", func() {
		writes.add(ours)
		Expect(writes.needsReconcile(ours)).To(BeFalse())
		Expect(writes.needsReconcile(theirs)).To(BeTrue())
	})

	It("causes none if it arrives before the answer to our own patch", func() {
		writes.beginReconcile()
		Expect(writes.needsReconcile(ours)).To(BeFalse())
		writes.add(ours)
		Expect(writes.endReconcile()).To(BeFalse())
	})

	It("causes one afterwards if someone else wrote during a reconcile", func() {
		writes.beginReconcile()
		Expect(writes.needsReconcile(theirs)).To(BeFalse())
		Expect(writes.endReconcile()).To(BeTrue())
	})
})

var _ = Describe("A cached copy of the object", func() {
	It("is passed over until it has the controller's last write", func() {
		var writes ownWrites
		writes.add(write{from: "1", to: "2"})
		Expect(writes.contradict("1")).To(BeTrue())
		Expect(writes.contradict("2")).To(BeFalse())
		Expect(writes.contradict("10")).To(BeFalse())
	})

	It("is passed over after it led to a patch that changed nothing, until the object changes", func() {
		var writes ownWrites
		Expect(writes.contradict("2")).To(BeFalse())
		writes.addNeedless("2")
		Expect(writes.contradict("2")).To(BeTrue())
		Expect(writes.contradict("3")).To(BeFalse())
	})
})
