package faults_test

import (
	"fmt"
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/virtual"
)

var _ = Describe("Crashes leave no duplicate and no orphan", func() {
	for _, s := range scenarios {
		It("of "+s.name+", after one write in five", func() {
			random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), hashOf(s.name)))
			oneInFive := func(int) bool { return random.IntN(5) == 0 }
			test := newCrashTest(s)

			Expect(test.run(oneInFive, keepingStatus, anyDeletion(random))).To(BeNumerically(">", 0))
			Expect(test.run(oneInFive, droppingStatus, anyDeletion(random))).To(BeNumerically(">", 0))
		})

		DescribeTable("of "+s.name+", after each write in turn", Label("full"),
			func(restart restart, deletion deletion) {
				test := newCrashTest(s)
				// One run crashes at the same count in every phase, until all of them are past their end.
				for n := 1; ; n++ {
					By(fmt.Sprint("crashing after write ", n))
					if test.run(func(write int) bool { return write == n }, restart, deletion) == 0 {
						Expect(n).To(BeNumerically(">", 1), "the scenario writes nothing")
						return
					}
				}
			},
			Entry("when Cluster API deletes it in order", keepingStatus, inOrder),
			Entry("when it is deleted at once", keepingStatus, atOnce),
			Entry("with all status dropped", droppingStatus, atOnce),
		)
	}
})

// restart says what a crash loses besides the controllers' memory.
type restart int

const (
	keepingStatus restart = iota
	// droppingStatus loses the status of every object, as a move or a restore does.
	droppingStatus
)

// crashTest takes a scenario through three phases: its creation, all of its edits, and its deletion.
type crashTest struct {
	scenario
	// created and edited are what Azure holds after those phases if nothing goes wrong.
	created, edited azureState
}

func newCrashTest(s scenario) crashTest {
	GinkgoHelper()
	test := crashTest{scenario: s}
	f, edits := s.start(azuresim.Options{OperationDuration: noWait})
	defer f.virtual.Stop()
	f.settle()
	test.created = f.azureState()
	for _, edit := range edits {
		edit()
	}
	f.settle()
	test.edited = f.azureState()
	return test
}

// run kills the controllers when a write that crashAfter picks has taken effect, and before its answer. Writes to Azure
// and to Kubernetes are counted together, from 1 in each phase.
func (t crashTest) run(crashAfter func(write int) bool, restart restart, deletion deletion) (crashes int) {
	GinkgoHelper()
	f, edits := t.start(azuresim.Options{})
	defer f.virtual.Stop()
	before := f.Azure.Snapshot("")
	if restart == droppingStatus {
		f.virtual.BeforeRestart = f.dropStatus
	}
	writes := 0
	f.afterEachWrite(func() {
		writes++
		if crashAfter(writes) {
			crashes++
			f.virtual.Crash()
		}
	})

	f.settle()
	f.expectAzureToHold(t.created)
	f.expectNothingMadeTwice()

	writes = 0
	for _, edit := range edits {
		edit()
	}
	f.settle()
	f.expectAzureToHold(t.edited)

	writes = 0
	f.expectTracelessDeletion(deletion, before)
	f.expectUnwritten(before)
	return crashes
}

func (f *virtualFixture) afterEachWrite(hook func()) {
	f.Azure.After(azuresim.Match{Writes: true}, func(azuresim.Request) { hook() })
	f.virtual.AfterWrite = func(virtual.Write) error {
		hook()
		return nil
	}
}

func (f *virtualFixture) dropStatus() {
	for _, obj := range f.infrastructure() {
		f.PatchStatus(obj.DeepCopy(), "null")
	}
}
