package plan

import (
	"regexp"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// NewLeftoversDraft starts a list of what an object may have left in Azure, for deleting it without a record. That
// must work for any spec, so the draft does not read names that Azure would refuse on every try.
func NewLeftoversDraft(place record.Place, pinned map[string]string, seen graph.Observed) *Draft {
	return NewDraft(place, pinned, plausibleOnly{seen})
}

// Leftovers has only the IDs and owners of the listed resources. Unlike Graph, it ignores the draft's problems.
func (d *Draft) Leftovers() graph.Graph {
	var leftovers graph.Graph
	for _, r := range d.resources {
		if Plausible(r.ID) {
			leftovers.Resources = append(leftovers.Resources, graph.Resource{ID: r.ID, OwnedWith: r.OwnedWith})
		}
	}
	return leftovers
}

var plausibleID = regexp.MustCompile(`^(/[-\pL\pN_.()]*[-\pL\pN_()]\.?)+$`)

// Plausible reports whether Azure could have a resource with this ID.
func Plausible(id arm.ID) bool {
	const longestName = 253 // that of a DNS zone
	return plausibleID.MatchString(id.String()) && len(id.Name()) <= longestName
}

type plausibleOnly struct{ seen graph.Observed }

func (p plausibleOnly) Get(id arm.ID) arm.Live {
	if !Plausible(id) {
		return arm.Live{}
	}
	return p.seen.Get(id)
}

func (p plausibleOnly) Owns(id arm.ID) bool { return Plausible(id) && p.seen.Owns(id) }
