package converge

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Recorder is the Writer of a dry run. It describes each write in a report and sends none. The engine goes on as if
// each had succeeded at once, so that it gets to every round and every stage of a deletion. Afterwards its Memory and
// its record tell of things that never happened, and must be thrown away.
type Recorder struct{ Report Report }

// Report collects what a dry run would do.
type Report interface {
	AddChange(Change)
	// AddNote names a part of the spec that has no effect.
	AddNote(string)
}

// dryRunReason is the reason of the halt that has ErrDryRun for its cause.
const dryRunReason = "DryRun"

// dryRunHalt stands for the wait that would follow a real write.
func dryRunHalt() *outcome.Halt {
	return withCause(outcome.Wait(dryRunReason, 0, "Azure would be written to"), ErrDryRun)
}

// dryRunResult corrects the result of a dry run in which writes were simulated, so that the caller does not take
// their resources for ready.
func dryRunResult(result Result, operations *operations) Result {
	for i, status := range result.Resources {
		if operations.wasWritten(status.ID) {
			result.Resources[i].Halt = dryRunHalt()
		}
	}
	if result.Err == nil {
		result.Err = dryRunHalt()
	}
	return result
}

func (Recorder) isDryRun() bool { return true }

func (r Recorder) write(ctx context.Context, reads *reads, writes []write) ([]reply, error) {
	for _, w := range writes {
		r.Report.AddChange(describe(w))
		if err := simulate(ctx, reads, w); err != nil {
			return nil, err
		}
	}
	return make([]reply, len(writes)), nil
}

//nolint:unparam // the receipt is for the Sender, which gives one
func (r Recorder) runAction(_ context.Context, _ *arm.Client, action graph.Action) (arm.Receipt, error) {
	change := changeOf(Run, action.On)
	change.Detail = action.String()
	r.Report.AddChange(change)
	return arm.Receipt{}, dryRunHalt()
}

func (r Recorder) reportUnwritten(last *round) {
	for _, note := range last.graph.Notes {
		r.Report.AddNote(note)
	}
	for _, s := range last.steps {
		for _, u := range s.unmet {
			change := changeOf(Leave, s.id())
			change.Detail = u.why
			change.Fields = u.describe()
			r.Report.AddChange(change)
		}
	}
}

// simulate makes the reads show what a write would have done.
func simulate(ctx context.Context, reads *reads, w write) error {
	if w.verb == deleting {
		return simulateDelete(ctx, reads, w.id)
	}
	live, err := asWritten(w.id, w.result)
	if err != nil {
		return err
	}
	reads.simulate(w.id, live)
	return nil
}

// simulateDelete also takes the resource off the lists of users that keep cluster-wide resources from being deleted.
func simulateDelete(ctx context.Context, reads *reads, deleted arm.ID) error {
	shared := filter(reads.record.IDs(), func(id arm.ID) bool { return rules.For(id).Sharing == rules.ClusterWide })
	if err := reads.readFresh(ctx, shared); err != nil {
		return err
	}
	for _, id := range shared {
		body := rules.For(id).WithoutUser(reads.Get(id), deleted)
		if body == nil {
			continue
		}
		live, err := asWritten(id, body)
		if err != nil {
			return err
		}
		reads.simulate(id, live)
	}
	reads.simulate(deleted, arm.Live{})
	return nil
}
