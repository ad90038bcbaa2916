package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// draft is a report under way. It travels in the context of one reconcile, whose goroutines share it.
type draft struct {
	mu     sync.Mutex
	report Report
	writes map[target]*shadow
	// premature is set if the visit ended on something that passes within moments, such as a lost race.
	premature bool
}

func draftOf(ctx context.Context) *draft {
	d, _ := converge.AudienceOf(ctx).(*draft)
	return d
}

// Running reports whether ctx is that of a preview.
func Running(ctx context.Context) bool { return draftOf(ctx) != nil }

// Note adds a remark to the report. Outside a preview it does nothing.
func Note(ctx context.Context, format string, args ...any) {
	if d := draftOf(ctx); d != nil {
		d.Note(fmt.Sprintf(format, args...))
	}
}

// Halting adds why a visit stopped, given as the error and as its halt. Outside a preview it does nothing.
func Halting(ctx context.Context, err error, halt *outcome.Halt) {
	d := draftOf(ctx)
	if d == nil || halt == nil || converge.Rehearsed(err) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, tooSoon := errors.AsType[*gate.TooSoonError](err)
	d.premature = d.premature || tooSoon || halt.Reason == infrav1.WaitingForCRDReason && halt.State == outcome.Waiting
	if h := (Halt{halt.Reason, halt.Message}); !slices.Contains(d.report.Halts, h) {
		d.report.Halts = append(d.report.Halts, h)
	}
}

// Azure implements converge.Audience.
func (d *draft) Azure(change converge.Change) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.report.Azure = append(d.report.Azure, change)
}

// Note implements converge.Audience.
func (d *draft) Note(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.report.Notes = append(d.report.Notes, text)
}

// finish is for when the reconcile has returned.
func (d *draft) finish() Report {
	for _, t := range slices.SortedFunc(maps.Keys(d.writes), func(a, b target) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.String(), b.String()))
	}) {
		if change, matters := d.writes[t].change(t); matters {
			d.report.Kubernetes = append(d.report.Kubernetes, change)
		}
	}
	d.report.sumUp()
	return d.report
}
