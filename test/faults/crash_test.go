package faults_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// crashAfter kills the process when Azure has carried out its n-th write from now, before the reply.
func (w *world) crashAfter(n int) *azuresim.Fault {
	return w.azure.After(azuresim.Match{Writes: true, Skip: n, Times: 1}, func(azuresim.Request) { w.kill() })
}

var _ = Describe("A crash after each write in turn", func() {
	for _, s := range scenarios {
		DescribeTable(s.name,
			func(onRestart func(*actor)) {
				undisturbed, _ := s.stage(azuresim.Options{})
				before := undisturbed.azure.Snapshot("")
				undisturbed.settle()
				want := undisturbed.essence()

				// One run crashes at the same count in the creation and in the deletion, until both are past their end.
				for n, crashed := 0, true; crashed; n++ {
					By(fmt.Sprintf("crashing after write %d", n+1))
					w, _ := s.stage(azuresim.Options{})
					w.onRestart = onRestart

					creation := w.crashAfter(n)
					w.settle()
					creation.Lift()
					w.expectSameAs(want)
					w.expectNothingMadeTwice()

					deletion := w.crashAfter(n)
					w.expectTracelessDeletion(before)
					w.expectUnwritten(before)
					crashed = creation.Hits()+deletion.Hits() > 0
					Expect(crashed || n > 0).To(BeTrue(), "the scenario writes nothing")
				}
			},
			Entry("leaves no duplicate and no orphan", nil),
			Entry("does so with all status dropped", func(a *actor) { a.dropStatus() }),
		)
	}
})
