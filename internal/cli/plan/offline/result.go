package offline

import (
	"cmp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// Result is the plan of a set of files. Its JSON is the tool's output.
type Result struct {
	Objects     []*Object `json:"objects"`
	Assumptions []string  `json:"assumptions"`
}

// Object is one of which there is something to say.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Cluster   string `json:"cluster,omitempty"`
	// Replicas is set where Azure describes one of that many machines. They share an availability set.
	Replicas *int64            `json:"replicas,omitempty"`
	Azure    []converge.Change `json:"azure,omitempty"`
	// Notes tell what has no effect or cannot be known, and Problems what would be refused.
	Notes    []string `json:"notes,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Refused reports whether any object has a problem.
func (r Result) Refused() bool {
	return slices.ContainsFunc(r.Objects, func(o *Object) bool { return len(o.Problems) > 0 })
}

func (o *Object) note(text string) {
	if !slices.Contains(o.Problems, text) {
		o.Notes = with(o.Notes, text)
	}
}

// fail files an error, and reports whether there was one.
func (o *Object) fail(err error) bool {
	if err != nil {
		o.Problems = with(o.Problems, err.Error())
	}
	return err != nil
}

func with(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}

func (p *planner) assumptions(objects []*Object) []string {
	assumed := []string{}
	for _, o := range objects {
		for _, change := range o.Azure {
			assumed = with(assumed, "none of these resources exists yet")
			if o.Kind == infrav1.AzureClusterKind {
				assumed = with(assumed, "the region has the zones "+cmp.Or(strings.Join(p.options.Zones, ", "),
					"(none)")+" (see --zones), and offers every VM size with every feature")
			}
			if change.ID.Subscription() == NoSubscription {
				assumed = with(assumed,
					"the subscription that only the manager knows is "+NoSubscription+" (see --subscription)")
			}
			if strings.Contains(change.ID.Name(), manifest.RandomSuffix) {
				assumed = with(assumed,
					manifest.RandomSuffix+" stands for the random characters that Cluster API puts in a name")
			}
		}
	}
	return assumed
}
