package doctor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// longestList is the number of lines after which a list ends, unless all are asked for.
const longestList = 5

// String describes the manager in one line.
func (m Manager) String() string {
	line := fmt.Sprintf("%s %s", cmp.Or(string(m.Product), "unknown product"), cmp.Or(m.Version, "of unknown version"))
	if m.VersionFrom == "image" {
		line += " by its image's tag"
	}
	if m.URL != "" {
		line += ", at " + m.URL
	} else {
		line += ", in " + m.Namespace + "/" + m.Name
	}
	switch {
	case m.Problem != "":
		line += " (" + m.Problem + ")"
	case m.observes():
		line += " (observing)"
	case m.Status != nil && !m.Status.Leading:
		line += " (on standby)"
	}
	return text.OneLine(line)
}

// Print writes the report for people. Findings that share a remedy are listed together.
func (r *Report) Print(w io.Writer, all bool) {
	writeList(w, "Manager: ", r.Managers, all, Manager.String)
	r.writeKinds(w)

	heading := func(f Finding) Finding {
		return Finding{Check: f.Check, Severity: f.Severity, Reason: f.Reason, Remedy: f.Remedy}
	}
	for _, group := range splitBy(r.Findings, heading) {
		first := group[0]
		fmt.Fprintf(w, "\n%s %s: %s\n",
			strings.ToUpper(string(first.Severity)), first.Check, text.OneLine(first.Reason))
		writeList(w, "  ", group, all, func(f Finding) string {
			if f.Object == (Object{}) {
				return f.Message
			}
			return f.Object.String() + ": " + f.Message
		})
		remedy := first.Remedy
		if text.CommandIn(remedy) == "" {
			remedy = text.OneLine(remedy) + "."
		}
		fmt.Fprintf(w, "  Remedy: %s\n", remedy)
	}
	skipped := splitBy(r.Skipped, func(s Skip) string { return s.Check })
	for _, group := range skipped {
		fmt.Fprintf(w, "\nSKIPPED %s, in whole or in part\n", group[0].Check)
		writeList(w, "  ", group, all, func(s Skip) string { return s.Cause })
	}

	counts := map[Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	fmt.Fprintf(w, "\n%s, %s, %d for information; %s skipped.\n",
		plural(counts[Error], "error"), plural(counts[Warning], "warning"), counts[Info], plural(len(skipped), "check"))
}

func (r *Report) writeKinds(w io.Writer) {
	didNotAnswer := func(m Manager) bool { return !m.down && m.Status == nil }
	unknown := r.managersUnknown || slices.ContainsFunc(r.Managers, didNotAnswer)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if len(r.Managers) > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintln(table, "KIND\tSERVED\tRUNNING CONTROLLERS")
	for _, k := range r.Kinds {
		controllers := "-"
		switch {
		case len(k.Controllers) > 0:
			controllers = strings.Join(k.Controllers, ", ")
		case k.Served && unknown:
			controllers = "unknown"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", k.Kind, cmp.Or(k.Version, "no"), text.OneLine(controllers))
	}
	table.Flush()
}

func writeList[T any](w io.Writer, prefix string, items []T, all bool, line func(T) string) {
	for i, item := range items {
		if left := len(items) - i; i == longestList && left > 1 && !all {
			fmt.Fprintf(w, "%s... and %d more, which --all lists\n", prefix, left)
			return
		}
		fmt.Fprintln(w, prefix+text.OneLine(line(item)))
	}
}

// splitBy splits a list wherever the key changes.
func splitBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	start := 0
	for i := range items {
		if i+1 == len(items) || key(items[i+1]) != key(items[i]) {
			groups = append(groups, items[start:i+1])
			start = i + 1
		}
	}
	return groups
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
