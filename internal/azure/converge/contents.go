package converge

import (
	"context"
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

// other is a resource that is not on the object's record.
type other struct {
	id    arm.ID
	whose whose
}

func (o other) stays() bool { return o.whose > volume }

func idsOf(others []other) []arm.ID {
	ids := make([]arm.ID, len(others))
	for i, o := range others {
		ids[i] = o.id
	}
	return ids
}

// named is a resource of which only the ID is known.
func named(id arm.ID) arm.Live { return arm.Live{ID: id} }

// othersIn lists what a resource holds that will still be there when the object's own resources are gone.
// The first has the weightiest reason to stay.
func (p *Pass) othersIn(ctx context.Context, holder arm.ID) ([]other, error) {
	if rulesFor(holder).holds == holdsNothing {
		return nil, nil
	}
	claims, err := p.claimsWithin(ctx, holder)
	if err != nil {
		return nil, err
	}
	var found []other
	if rulesFor(holder).holds == holdsNodes {
		found, err = p.othersInAKS(ctx, holder, claims)
	} else {
		found, err = p.othersAmongContents(ctx, holder, claims)
	}
	slices.SortStableFunc(found, func(a, b other) int { return int(b.whose - a.whose) })
	return found, err
}

func (p *Pass) othersAmongContents(ctx context.Context, holder arm.ID, claims []record.Claim) ([]other, error) {
	contents, err := p.contentsOf(ctx, holder)
	if err != nil {
		return nil, err
	}
	// A list lags behind creations, so what is on any record is looked for too.
	for _, c := range claims {
		contents = withChild(contents, holder, c.ID)
	}
	for _, left := range p.Record.Left() {
		contents = withChild(contents, holder, left.ID)
	}
	contents = slices.DeleteFunc(contents, func(l arm.Live) bool { return p.Record.Has(l.ID) || l.ID.Type() == arm.Peerings })
	return p.judgeAll(ctx, contents, claims)
}

// withChild adds a resource to the contents, if it lies directly in their holder and is not among them.
func withChild(contents []arm.Live, holder, id arm.ID) []arm.Live {
	if !id.Parent().Is(holder) || slices.ContainsFunc(contents, func(l arm.Live) bool { return l.ID.Is(id) }) {
		return contents
	}
	return append(contents, named(id))
}

// contentsOf lists what Azure shows directly in a resource.
func (p *Pass) contentsOf(ctx context.Context, holder arm.ID) (contents []arm.Live, err error) {
	switch rulesFor(holder).holds {
	case holdsResources:
		return p.listGroup(ctx, holder)
	case holdsSubnets:
		for _, id := range referencesAt(p.live(holder), "properties.subnets[]") {
			contents = append(contents, named(id))
		}
	case holdsRecords:
		if contents, err = p.listZone(ctx, holder); err != nil {
			return nil, fmt.Errorf("listing what is in %s: %w", holder.Label(), err)
		}
	case holdsNothing, holdsNodes:
	}
	return contents, nil
}

func (p *Pass) listZone(ctx context.Context, zone arm.ID) ([]arm.Live, error) {
	links, err := p.azure(zone).List(ctx, zone, arm.DNSLinks, nil)
	if err != nil {
		return nil, err
	}
	records, err := p.azure(zone).Records(ctx, zone)
	// Azure makes the SOA record with the zone.
	records = slices.DeleteFunc(records, func(l arm.Live) bool { return l.ID.Type() == arm.DNSRecordsSOA })
	return append(links, records...), err
}

// listGroup lists the resources directly in a group, once in a pass. A group that does not exist has none.
func (p *Pass) listGroup(ctx context.Context, group arm.ID) ([]arm.Live, error) {
	if listed, known := p.groups[group.Key()]; known {
		return slices.Clone(listed), nil
	}
	listed, err := p.azure(group).At("").Contents(ctx, group)
	if arm.Is(err, arm.NotFound) {
		if err := p.examine(ctx, Resource{ID: group}); err != nil || !p.live(group).Exists() {
			return nil, err
		}
		return nil, p.listMissing(group)
	}
	if err == nil && p.Literal {
		// An inline cluster has no tags or record to find it by, and AKS's own list does not lag.
		listed, err = p.withAKSClusters(ctx, group, listed)
	}
	if err != nil {
		return nil, fmt.Errorf("listing what is in %s: %w", group.Label(), err)
	}
	p.groups[group.Key()] = slices.DeleteFunc(listed, func(l arm.Live) bool { return !l.ID.Parent().Is(group) })
	return slices.Clone(p.groups[group.Key()]), nil
}

func (p *Pass) withAKSClusters(ctx context.Context, group arm.ID, listed []arm.Live) ([]arm.Live, error) {
	clusters, err := p.azure(group).At("").List(ctx, group, arm.ManagedClusters, nil)
	if err != nil && !arm.Is(err, arm.Unregistered) {
		return nil, err
	}
	for _, cluster := range clusters {
		if !slices.ContainsFunc(listed, func(l arm.Live) bool { return l.ID.Is(cluster.ID) }) {
			listed = append(listed, cluster)
		}
	}
	return listed, nil
}

// mostConfirmed bounds the reads that a pass spends on a crowded group. With that many resources found
// to exist the group stays, and the list's word is good enough to name the rest.
const mostConfirmed = 24

// stillThere drops the resources that are gone or going, since lists and records lag behind deletions.
// The rest are as a read shows them or, if they cannot be read, as they were given.
func (p *Pass) stillThere(ctx context.Context, listed []arm.Live) ([]arm.Live, error) {
	var there []arm.Live
	for batch := range slices.Chunk(listed, mostConfirmed) {
		if len(there) >= mostConfirmed {
			there = append(there, batch...)
			continue
		}
		read, err := p.readOthers(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, live := range batch {
			if slices.Contains(read, live.ID) {
				live = p.live(live.ID)
			}
			if live.Exists() && !live.Deleting() {
				there = append(there, live)
			}
		}
	}
	return there, nil
}

// readOthers reads those of the resources whose type is known and that the identity may read, and names them.
func (p *Pass) readOthers(ctx context.Context, resources []arm.Live) (read []arm.ID, _ error) {
	var unread []arm.ID
	for _, live := range resources {
		if p.fresh[live.ID.Key()] {
			read = append(read, live.ID)
		} else if live.ID.Type().Known() {
			unread = append(unread, live.ID)
		}
	}
	lives, errs := parallel.Map(unread, func(id arm.ID) (arm.Live, error) { return p.azure(id).Get(ctx, id) })
	for i, id := range unread {
		if errs[i] == nil {
			p.noteRead(id, lives[i])
			read = append(read, id)
		} else if !arm.Is(errs[i], arm.Role) {
			return nil, fmt.Errorf("reading %s: %w", id.Label(), errs[i])
		}
	}
	return read, p.doubtAbsent(ctx, read)
}
