// Package dryrun runs the real controllers without letting them write, and keeps what each would do.
//
// Two layers make that so. Below, ReadOnly and a read-only arm.Connector refuse any write. Above, the
// engine and Client record each write, so that no write is tried. Nothing carries over from one reconcile
// to the next: a report is what capaz would do first if it were started now.
package dryrun

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

// State sums up a report.
type State string

// The states, of which a report has the first that applies. Scripts and alerts read them.
const (
	// Changes means that something would be written.
	Changes State = "changes"
	// Halted means that the object would wait or be blocked, so that more may follow once it is not.
	Halted State = "halted"
	// Differs means that Azure differs from the spec and would be left so.
	Differs State = "differs"
	Matches State = "matches"
)

// Report is what capaz would do for one object. It holds no secret.
type Report struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Cluster   string `json:"cluster,omitempty"`
	State     State  `json:"state"`

	Azure      []converge.Change `json:"azure,omitempty"`
	Kubernetes []ObjectChange    `json:"kubernetes,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
	Halts      []Halt            `json:"halts,omitempty"`
}

// ObjectChange is a write to Kubernetes, other than of status or of capaz's bookkeeping.
type ObjectChange struct {
	Effect    converge.Effect `json:"effect"`
	Kind      string          `json:"kind"`
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Fields    []diff.Field    `json:"fields,omitempty"`
}

// Halt is what the Ready condition, or a warning, would say.
type Halt struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Result is the JSON of the endpoint and of the tool.
type Result struct {
	Objects []Report `json:"objects"`
	// Gaps tell what the reports do not cover.
	Gaps []string `json:"gaps,omitempty"`
}

// NeedsAttention reports whether anything would be written, or could not be told.
func (r Result) NeedsAttention() bool {
	return len(r.Gaps) > 0 || slices.ContainsFunc(r.Objects, func(o Report) bool {
		return o.State == Changes || o.State == Halted
	})
}

func (r *Report) setState() {
	switch {
	case len(r.Kubernetes) > 0, slices.ContainsFunc(r.Azure, func(c converge.Change) bool { return c.Effect.Writes() }):
		r.State = Changes
	case len(r.Halts) > 0:
		r.State = Halted
	case len(r.Azure) > 0:
		r.State = Differs
	default:
		r.State = Matches
	}
}

// add takes in what another controller would do for the same object.
func (r *Report) add(other Report) {
	r.Azure = slices.Concat(r.Azure, other.Azure)
	r.Kubernetes = slices.Concat(r.Kubernetes, other.Kubernetes)
	r.Notes = slices.Concat(r.Notes, other.Notes)
	r.Halts = slices.Compact(slices.Concat(r.Halts, other.Halts))
	r.setState()
}
