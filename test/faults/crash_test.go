package faults_test

import (
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/virtual"
)

// writeCounts has a number of writes, to Azure and Kubernetes together, for each phase of a cluster's life.
type writeCounts struct{ creation, update, deletion int }

// crashTest takes a scenario through its creation, all of its edits and its deletion, with a crash in each.
type crashTest struct {
	scenario
	// dropStatus makes each crash lose the status of every object, as a move or a restore does.
	dropStatus bool
	delete     func(*virtualFixture)

	// created and updated are what Azure held after those phases of the first run.
	created, updated azureState
}

// run crashes after the given write of each phase, counted from 1, and returns how many writes each phase had.
func (t *crashTest) run(crashAfter writeCounts) (writes writeCounts) {
	GinkgoHelper()
	By(fmt.Sprintf("crashing after the writes %+v", crashAfter))
	f, edits := t.start(azuresim.Options{})
	defer f.virtual.Stop()
	before := f.Azure.Snapshot("")
	if t.dropStatus {
		f.virtual.BeforeRestart = f.dropStatus
	}

	writes.creation = f.crashingAfter(crashAfter.creation, f.settle)
	if t.created == nil {
		t.created = f.azureState()
	}
	f.expectAzureToHold(t.created)
	f.expectNothingMadeTwice()

	for _, edit := range edits {
		edit()
	}
	writes.update = f.crashingAfter(crashAfter.update, f.settle)
	if t.updated == nil {
		t.updated = f.azureState()
	}
	f.expectAzureToHold(t.updated)

	writes.deletion = f.crashingAfter(crashAfter.deletion, func() { f.expectTracelessDeletion(t.delete, before) })
	f.expectUnwritten(before)
	return writes
}

// runUndisturbed must come first.
func (t *crashTest) runUndisturbed() writeCounts {
	GinkgoHelper()
	writes := t.run(writeCounts{})
	Expect([]int{writes.creation, writes.update, writes.deletion}).To(HaveEach(BeNumerically(">", 0)))
	return writes
}

// crashingAfter calls run, and kills the controllers when their n-th write has taken effect, before its answer.
func (f *virtualFixture) crashingAfter(n int, run func()) (writes int) {
	GinkgoHelper()
	count := func() {
		writes++
		if writes == n {
			f.virtual.Crash()
		}
	}
	inAzure := f.Azure.After(azuresim.Match{Writes: true}, func(azuresim.Request) { count() })
	defer inAzure.Lift()
	f.virtual.AfterWrite = func(virtual.Write) error {
		count()
		return nil
	}
	defer func() { f.virtual.AfterWrite = nil }()
	run()
	return writes
}

func (f *virtualFixture) dropStatus() {
	for _, obj := range f.infrastructure() {
		f.PatchStatus(obj.DeepCopy(), "null")
	}
}

var _ = DescribeTableSubtree("A crash leaves no duplicate and no orphan",
	func(dropStatus bool, deletion func(*virtualFixture)) {
		for _, s := range scenarios {
			Context("of "+s.name, func() {
				var test *crashTest
				BeforeEach(func() { test = &crashTest{scenario: s, dropStatus: dropStatus, delete: deletion} })

				It("after writes that Ginkgo's seed picks", func() {
					random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), hashOf(CurrentSpecReport().FullText())))
					writes := test.runUndisturbed()
					for range sampledCrashes {
						test.run(writeCounts{
							creation: 1 + random.IntN(writes.creation),
							update:   1 + random.IntN(writes.update),
							deletion: 1 + random.IntN(writes.deletion),
						})
					}
				})

				It("after each write in turn", Label("full"), func() {
					writes := test.runUndisturbed()
					for n := 1; n <= max(writes.creation, writes.update, writes.deletion); n++ {
						writes = test.run(writeCounts{n, n, n})
					}
				})
			})
		}
	},
	Entry("in a cluster that Cluster API deletes in order", false, (*virtualFixture).deleteCluster),
	Entry("in a cluster that is deleted at once", false, (*virtualFixture).deleteAtOnce),
	Entry("with all status dropped", true, (*virtualFixture).deleteAtOnce),
)

// sampledCrashes is how many runs each spec has outside the label full.
const sampledCrashes = 1
