package migrate

import (
	"fmt"
	"io"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// Report is what a run did, or would do. It is the commands' JSON output.
type Report struct {
	Applied bool         `json:"applied"`
	Steps   []StepReport `json:"steps"`
	// Notes say what is left to the user.
	Notes []string `json:"notes,omitempty"`
}

// StepReport lists the actions that a step took, or would take.
type StepReport struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	State   State    `json:"state"`
	Actions []string `json:"actions,omitempty"`
	Stops   Stops    `json:"stops,omitempty"`
}

// State says how far a step has come.
type State string

// The states of a step.
const (
	Pending State = "pending"
	Done    State = "done"
	Stopped State = "stopped"
	Failed  State = "failed"
)

// Stopped reports whether a person must act.
func (r Report) Stopped() bool { return r.has(Stopped) }

func (r Report) has(state State) bool {
	return slices.ContainsFunc(r.Steps, func(s StepReport) bool { return s.State == state })
}

// Print writes the report for people. It leaves out the actions that were shown as they were taken.
func (r Report) Print(w io.Writer) {
	for i, step := range r.Steps {
		if r.Applied && step.State != Stopped {
			continue
		}
		fmt.Fprintf(w, "%d. %s\n", i+1, step.Title)
		if step.State == Done {
			fmt.Fprintln(w, "   nothing to do")
		}
		if !r.Applied {
			for _, action := range step.Actions {
				fmt.Fprintln(w, "   -", action)
			}
		}
		for _, stop := range step.Stops {
			fmt.Fprintf(w, "   STOP: %s\n     Remedy: %s\n",
				text.Printable(stop.Problem), text.Printable(stop.Remedy))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "Note:", text.Printable(note))
	}
	switch {
	case r.has(Failed):
	case !r.Applied && r.has(Stopped):
		fmt.Fprintln(w, "Nothing was changed. With --apply, the run would end at the first STOP.")
	case !r.Applied:
		fmt.Fprintln(w, "Nothing was changed. Add --apply to take these steps.")
	case r.has(Stopped):
		fmt.Fprintln(w, "Stopped. Follow the remedy and run the command again: it carries on from here.")
	default:
		fmt.Fprintln(w, "Done.")
	}
}
