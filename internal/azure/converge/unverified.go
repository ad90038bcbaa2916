package converge

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// An entry that anyone could have written counts only as far as something else backs it. Those that the spec
// leads to are judged with the plan, or with the remains of a deletion. Here are the rest.

// unbacked is why a resource stays whose entry could not be verified.
const unbacked = "the record was edited or comes from another manager, and neither the spec nor Azure's tags back it"

// verify keeps the entries that Azure's tags back, and leaves the other resources alone.
func (p *Pass) verify(ctx context.Context, ids []arm.ID) error {
	var resources []Resource
	for _, id := range ids {
		// Only where to read the resource is taken from the entry, and nothing of whose it is.
		if entry := p.Record.Entry(id); !entry.Keep {
			resources = append(resources, Resource{ID: id, APIVersion: entry.APIVersion, Credential: entry.Credential})
		}
	}
	if err := p.examine(ctx, resources...); err != nil {
		return err
	}
	if err := p.findOtherListers(ctx, ids); err != nil {
		return err
	}
	for _, r := range resources {
		switch live := p.live(r.ID); {
		case !live.Exists(), p.listedByOthers[r.ID.Key()]:
			p.forget(r.ID)
		case clusterNameOn(live) != "" && p.Owner.claimOn(live) != ours:
			p.forget(r.ID) // it is a cloud provider's, which the sweep of a deletion proves anew or names
		case rulesFor(r.ID).goesWithParent && p.Record.Verified(r.ID.Parent()):
			r.Adopt = p.Record.Entry(r.ID.Parent()).Adopted
			p.enter(r)
		case rulesFor(r.ID).untagged && p.madeForOwner(p.live(anchorOf(r))), p.madeForOwner(live):
			p.enter(r)
		default:
			p.Record.Release(r.ID, unbacked)
		}
	}
	return nil
}

// madeForOwner reports whether tags show a resource to be this very object's, and not only its cluster's.
func (p *Pass) madeForOwner(live arm.Live) bool {
	if p.Owner.claimOn(live) != ours || !live.ID.Type().Known() || tagsAreInherited(live) {
		return false
	}
	return p.Owner.Member == "" || p.Owner.memberOf(live) != "" || rulesFor(live.ID).sharedWhile != ""
}
