package converge

import (
	"cmp"
	"context"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// anchor is the resource whose tags speak for one that has none.
func anchorOf(r Resource) arm.ID {
	if !rulesFor(r.ID).untagged || r.Adopt {
		return ""
	}
	if parent := r.ID.Parent(); parent.Type() != arm.Groups && r.ID.Type() != arm.RoleAssignments {
		return cmp.Or(r.OwnedWith, parent)
	}
	return r.OwnedWith // owning a group says nothing about a disk that is in it
}

// investigate reads, with observe, the resources and all that tells who owns them.
func (p *Pass) investigate(ctx context.Context, resources []Resource, observe func(context.Context, []arm.ID) error) error {
	var ids, owned, holders []arm.ID
	for _, r := range resources {
		ids = append(ids, r.ID)
		if r.Borrowed {
			continue
		}
		owned = append(owned, r.ID)
		if anchor := anchorOf(r); anchor != "" && !p.Literal {
			ids, owned = append(ids, anchor), append(owned, anchor)
		}
	}
	if err := observe(ctx, ids); err != nil {
		return err
	}
	for _, r := range resources {
		if holder := p.live(r.ID).ManagedBy; holder.Type() == arm.VMs {
			holders = append(holders, holder)
		}
	}
	if err := observe(ctx, holders); err != nil {
		return err
	}
	guests := slices.DeleteFunc(slices.Clone(owned), func(id arm.ID) bool { return !p.mayBeGuest(id) })
	if err := p.findOtherListers(ctx, guests); err != nil {
		return err
	}
	return p.findRivals(ctx, append(owned, holders...))
}

// claimOn says who owns a resource that exists. Tags always outrank the record.
func (p *Pass) claimOn(r Resource) claim {
	byTags := p.Owner.claimOn(p.live(r.ID))
	switch {
	case r.Borrowed:
		return foreign
	case (r.Adopt || p.Literal) && byTags != rival && !p.Owner.barredFrom(p.live(r.ID)):
		return ours
	case !rulesFor(r.ID).untagged:
		return byTags
	case byTags == rival, p.attachedElsewhere(p.live(r.ID)):
		return foreign
	}

	anchor := p.live(anchorOf(r))
	byAnchor := p.Owner.claimOn(anchor)
	if byAnchor == foreign && p.recordTells(r.ID, anchor) {
		return ours
	}
	return byAnchor
}

// recordTells reports whether the record shows a resource without tags to be ours, where its anchor does not.
func (p *Pass) recordTells(id arm.ID, anchor arm.Live) bool {
	entry := p.Record.Entry(id)
	if entry.Unverified {
		// The spec names the resource, or it would not be asked about. That we made it inside someone else's
		// shows nowhere in Azure, and has to outlast a move.
		return p.mayBeGuest(id) && !p.listedByOthers[id.Key()]
	}
	return p.Record.Has(id) && (entry.Guest || !anchor.Exists())
}

// mayBeGuest reports whether an entry says that we made a resource inside someone else's, and nothing else could show that.
func (p *Pass) mayBeGuest(id arm.ID) bool {
	return p.Record.Entry(id).Guest && rulesFor(id).guest
}

// attachedElsewhere reports whether a disk is in use by a VM that is not ours.
func (p *Pass) attachedElsewhere(live arm.Live) bool {
	if live.ManagedBy.Type() != arm.VMs {
		return live.ManagedBy != ""
	}
	holder := p.live(live.ManagedBy)
	return holder.Exists() && p.Owner.claimOn(holder) != ours
}

// enter puts a resource in the record, with what deleting it will need to know without a plan.
// The resource must be ours, or its name free.
func (p *Pass) enter(r Resource) {
	terms := record.Terms{Adopted: r.Adopt, Keep: r.Keep, APIVersion: r.APIVersion, Credential: r.Credential}
	if anchor := anchorOf(r); !anchor.Is(r.ID.Parent()) {
		terms.OwnedWith = anchor
	} else if p.Record.Verified(r.ID) {
		terms.OwnedWith = p.Record.Entry(r.ID).OwnedWith
	}
	p.Record.Enter(r.ID, terms)
	p.Record.Verify(r.ID)
}

// entered is the reverse of enter, as far as ownership goes.
func entered(entry record.Entry) Resource {
	return Resource{ID: entry.ID, OwnedWith: entry.OwnedWith, Adopt: entry.Adopted}
}

// Taken halts if a resource is another Cluster's, whatever the record says. It is for callers that
// would use the resource, or write inside it.
func (p *Pass) Taken(live arm.Live) error {
	if !live.Exists() || !p.Owner.barredFrom(live) {
		return nil
	}
	return p.notOwned(live)
}

func (p *Pass) notOwned(live arm.Live) *outcome.Halt {
	id, holder := live.ID, "was not created for this object"
	if owner := live.Tag(OwnerTag); owner != "" {
		holder = "belongs to " + owner
	} else if id.Type() == arm.ManagedClusters {
		holder = "belongs to another control plane"
	} else if p.Owner.rivals[id.Key()] != nil {
		holder = "belongs to a cluster of the same name in another namespace"
		if p.Owner.Member != "" {
			holder += ", or to a Windows machine or pool whose name is shortened alike"
		}
	}
	return outcome.Block(infrav1.NotOwnedReason,
		"%s exists and %s, so nothing is written. Use another name or resource group.", id.Label(), holder)
}
