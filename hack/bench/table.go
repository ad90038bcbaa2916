package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

const mebibyte = 1 << 20

type table struct{ rows []row }

type row struct {
	what, target, measured string
	met                    bool
}

// atMost adds a row that is met up to the limit. The detail, which may be empty, says what the figure comes from.
func (t *table) atMost(what string, limit, measured float64, unit, detail string) {
	t.add(what, fmt.Sprintf("%g%s", limit, unit), measured, unit, detail, measured <= limit)
}

// under is atMost with a limit that must not be reached.
func (t *table) under(what string, limit, measured float64, unit, detail string) {
	t.add(what, fmt.Sprintf("under %g%s", limit, unit), measured, unit, detail, measured < limit)
}

// times adds a row for the ratio of a figure to its baseline.
func (t *table) times(what string, limit, figure, baseline float64, unit string) {
	t.atMost(what, limit, figure/baseline, "×", fmt.Sprintf("%.3g against %.3g%s", figure, baseline, unit))
}

func (t *table) add(what, target string, measured float64, unit, detail string, met bool) {
	if detail != "" {
		detail = " (" + detail + ")"
	}
	t.rows = append(t.rows, row{what, target, fmt.Sprintf("%.3g%s%s", measured, unit, detail), met})
}

// print writes Markdown.
func (t *table) print(to io.Writer) {
	w := tabwriter.NewWriter(to, 0, 0, 1, ' ', 0)
	fmt.Fprint(w, "| Case\t| Target\t| Measured\t| Met\t|\n| ---\t| ---\t| ---\t| ---\t|\n")
	for _, r := range t.rows {
		met := "no"
		if r.met {
			met = "yes"
		}
		fmt.Fprintf(w, "| %s\t| %s\t| %s\t| %s\t|\n", r.what, r.target, r.measured, met)
	}
	_ = w.Flush() // there is nowhere else to tell
}
