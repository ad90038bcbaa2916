package dryrun

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// draft is the report of a reconcile that is still running. Its goroutines share it.
type draft struct {
	mu     sync.Mutex
	report Report
	writes map[target]*objectWrite
	// premature is set if the reconcile ended on something that passes within moments, such as a lost race.
	premature bool
}

// A Reconciler takes nothing but a context and a name, so the context is how the draft reaches a reconcile. Only this
// package looks for it there.
type draftKey struct{}

func draftOf(ctx context.Context) *draft {
	d, _ := ctx.Value(draftKey{}).(*draft)
	return d
}

// ReportOf is for reconcile.Kube.
func ReportOf(ctx context.Context) reconcile.DryRunReport { return draftOf(ctx) }

// WriterOf is for lifecycle.Env. It records the engine's writes in place of sending them.
func WriterOf(ctx context.Context) converge.Writer { return converge.Recorder{Report: draftOf(ctx)} }

func (d *draft) AddChange(change converge.Change) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.report.Azure = append(d.report.Azure, change)
}

func (d *draft) AddNote(note string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.report.Notes = append(d.report.Notes, note)
}

// AddHalt leaves out the halt with which the engine ends after it has recorded its writes.
func (d *draft) AddHalt(halt *outcome.Halt) {
	if halt == nil || errors.Is(halt, converge.ErrDryRun) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, tooSoon := errors.AsType[*gate.TooSoonError](halt)
	d.premature = d.premature || tooSoon || reconcile.AwaitsCache(halt)
	if h := (Halt{halt.Reason, halt.Message}); !slices.Contains(d.report.Halts, h) {
		d.report.Halts = append(d.report.Halts, h)
	}
}

// finish must not be called before the reconcile has returned.
func (d *draft) finish() Report {
	byKindAndName := func(a, b target) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.key.String(), b.key.String()))
	}
	for _, t := range slices.SortedFunc(maps.Keys(d.writes), byKindAndName) {
		if change, matters := d.writes[t].change(t); matters {
			d.report.Kubernetes = append(d.report.Kubernetes, change)
		}
	}
	d.report.setState()
	return d.report
}
