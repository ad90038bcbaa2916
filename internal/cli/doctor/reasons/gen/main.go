// Command gen rewrites the tables of reasons in the troubleshooting page, whose path is its argument.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor/reasons"
)

const (
	beginMarker = "<!-- Generated from internal/cli/doctor/reasons/table.go. Edit that, and run `make generate`. -->\n"
	endMarker   = "<!-- End of the generated part. -->\n"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: gen PAGE")
		os.Exit(2)
	}
	if err := rewrite(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func rewrite(path string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return fmt.Errorf("%s lacks the line %q, or %q after it", path, beginMarker, endMarker)
	}
	var blocks []string
	for _, group := range reasons.Groups {
		table, err := tableOf(group.Reasons)
		if err != nil {
			return err
		}
		blocks = append(blocks, "### "+group.Title, group.Before, table, group.After)
	}
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	page := before + beginMarker + "\n" + strings.Join(blocks, "\n\n") + "\n\n" + endMarker + after
	return os.WriteFile(path, []byte(page), 0o644)
}

func tableOf(all []reasons.Reason) (string, error) {
	rows := []string{"| Reason | Cause | Remedy |", "|---|---|---|"}
	for _, reason := range all {
		cells := reason.Cause + " | " + reason.Remedy
		for _, link := range reason.Links {
			if strings.Count(cells, link.Words) != 1 {
				return "", fmt.Errorf("reason %s must have the words of its link %q exactly once",
					reason.Name, link.Words)
			}
			cells = strings.Replace(cells, link.Words, "["+link.Words+"]("+link.Target+")", 1)
		}
		rows = append(rows, "| `"+reason.Name+"` | "+cells+" |")
	}
	return strings.Join(rows, "\n"), nil
}
