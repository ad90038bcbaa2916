package converge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

type report struct {
	changes []converge.Change
	notes   []string
}

func (r *report) AddChange(change converge.Change) { r.changes = append(r.changes, change) }

func (r *report) AddNote(note string) { r.notes = append(r.notes, note) }

var _ = Describe("A dry run", func() {
	var f *fixture
	var recorded *report
	change := func(effect converge.Effect, id arm.ID) OmegaMatcher {
		return And(HaveField("Effect", effect), HaveField("ID", id))
	}
	startRecording := func() {
		recorded = &report{}
		f.options.Writer = converge.Recorder{Report: recorded}
	}
	BeforeEach(func() { f = newFixture() })
	AfterEach(func() { Expect(f.written()).To(BeEmpty()) })

	It("gets through every round of a creation at once, and still shows Azure as it is", func() {
		startRecording()
		result := f.applyOnce(smallCluster()...)
		Expect(recorded.changes).To(HaveExactElements(
			change(converge.Create, group), change(converge.Create, network),
			change(converge.Create, routes), change(converge.Create, subnet)))
		Expect(result.Err).To(MatchError(converge.ErrDryRun))
		Expect(result.Resources).To(HaveEach(HaveField("Halt", MatchError(converge.ErrDryRun))))
		Expect(result.Observed.Get(group).Exists()).To(BeFalse())
	})

	It("describes updates, pruning and the differences that stay", func() {
		f.build(groupWith("team: a"), routeTable(), virtualNetwork())
		startRecording()
		f.applyOnce(groupWith("team: b"), resource(network, "location: eastus"))
		Expect(recorded.changes).To(HaveExactElements(
			And(change(converge.Update, group),
				HaveField("Fields", []diff.Field{{Path: "tags.team", From: "a", To: "b"}})),
			And(change(converge.Leave, network),
				HaveField("Fields", []diff.Field{{Path: "location", From: "westus2", To: "eastus"}})),
			change(converge.Delete, routes)))
	})

	It("gets through every stage of a deletion at once", func() {
		f.build(smallCluster()...)
		startRecording()
		Expect(f.engine().Delete(ctx, converge.DeleteOptions{Groups: converge.GroupNever}).Err).To(Succeed())
		Expect(recorded.changes).To(HaveExactElements(
			change(converge.Delete, subnet), change(converge.Delete, network), change(converge.Delete, routes)))
	})

	It("describes an action", func() {
		startRecording()
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(MatchError(converge.ErrDryRun))
		Expect(recorded.changes).
			To(ConsistOf(And(change(converge.Run, routes), HaveField("Detail", "deleting the routes"))))
	})
})
