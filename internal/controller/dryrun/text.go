package dryrun

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/text"
)

var marks = map[converge.Effect]string{
	converge.Create: "+",
	converge.Update: "~",
	converge.Delete: "-",
	converge.Run:    ">",
	converge.Leave:  "=",
}

// Lines is the report for a person.
func (r Report) Lines() []string {
	lines := []string{}
	add := func(effect converge.Effect, subject string, fields []diff.Field) {
		lines = append(lines, fmt.Sprintf("%s %s %s", marks[effect], effect, subject))
		for _, f := range fields {
			format := "    %s: %s -> %s"
			if effect == converge.Leave {
				format = "    %s: is %s, and the spec gives %s"
			}
			lines = append(lines, fmt.Sprintf(format, f.Path, shown(f.From), shown(f.To)))
		}
	}
	for _, c := range r.Azure {
		switch {
		case c.Effect == converge.Run:
			add(c.Effect, "an action: "+c.Detail, nil)
		case c.Detail != "":
			add(c.Effect, c.ID.Label()+" ("+c.Detail+")", c.Fields)
		default:
			add(c.Effect, c.ID.Label(), c.Fields)
		}
	}
	for _, c := range r.Kubernetes {
		add(c.Effect, fmt.Sprintf("%s %s/%s, in Kubernetes", c.Kind, c.Namespace, c.Name), c.Fields)
	}
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	for _, halt := range r.Halts {
		lines = append(lines, "halted: "+halt.Reason+": "+halt.Message)
	}
	for i, line := range lines {
		lines[i] = text.Printable(line)
	}
	return lines
}

func shown(value any) string {
	switch value {
	case nil:
		return "(none)"
	case diff.Hidden, graph.Unknown:
		return fmt.Sprint(value)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}

// Print writes the reports that have something to say, and a count of all.
func (r Result) Print(w io.Writer) {
	counts := map[State]int{}
	for _, report := range r.Objects {
		counts[report.State]++
		if lines := report.Lines(); len(lines) > 0 {
			fmt.Fprintf(w, "%s %s/%s\n  %s\n\n",
				report.Kind, report.Namespace, report.Name, strings.Join(lines, "\n  "))
		}
	}
	for _, gap := range r.Gaps {
		fmt.Fprintln(w, "not covered:", gap)
	}
	fmt.Fprintf(w, "Objects with changes: %d. Halted: %d. Left as found: %d. Matching: %d.\n",
		counts[Changes], counts[Halted], counts[Differs], counts[Matches])
}
