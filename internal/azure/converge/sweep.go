package converge

import (
	"cmp"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// sweep searches the groups of a cluster that is being deleted for resources that no record lists.
type sweep struct {
	view

	options DeleteOptions
}

func (v view) newSweep(options DeleteOptions) sweep { return sweep{view: v, options: options} }

// run puts on the record what the groups have of the cluster's, by its tags or because its cloud provider made it.
func (s sweep) run(ctx context.Context) error {
	for _, group := range s.groups() {
		listed, err := s.reads.listGroupIfAllowed(ctx, group)
		if err != nil {
			return err
		}
		isOurs, err := s.ownsGroup(ctx, group)
		if err != nil {
			return err
		}
		if s.options.Sweep {
			if err := s.enterTagged(ctx, listed, isOurs); err != nil {
				return err
			}
		}
		if err := s.enterFromCloudProvider(ctx, group, listed, isOurs); err != nil {
			return err
		}
	}
	return nil
}

// groups lists the groups in which the cluster may have resources, except for those that are being deleted.
func (s sweep) groups() []arm.ID {
	if !s.options.WholeCluster {
		return nil
	}
	groups := filter(s.record.IDs(), rules.IsGroup)
	if s.options.Sweep {
		place := s.record.Place()
		groups = append(groups, place.GroupID(), place.NetworkGroupID())
		for _, id := range s.record.IDs() {
			if rules.For(id).HasTags() {
				groups = append(groups, id.Group())
			}
		}
	}
	slices.SortFunc(groups, func(a, b arm.ID) int { return cmp.Compare(a.Key(), b.Key()) })
	groups = slices.CompactFunc(groups, arm.ID.Is)
	return filter(groups, func(group arm.ID) bool { return group != "" && !s.operations.isRunning(group) })
}

func (s sweep) ownsGroup(ctx context.Context, group arm.ID) (bool, error) {
	if !s.record.Has(group) {
		return false, nil
	}
	r := recorded(s.record, group)
	if err := s.inspector.inspectForDeletion(ctx, r); err != nil {
		return false, err
	}
	return s.reads.Get(group).Exists() && s.judge.Of(r) == ownership.Ours, nil
}

// enterTagged puts on the record those resources of a group's list whose tags show them to be ours, once a read has
// confirmed that.
func (s sweep) enterTagged(ctx context.Context, listed []arm.Live, inOurGroup bool) error {
	isOurs := func(live arm.Live) bool { return live.Exists() && s.judge.OursThoughUnrecorded(live, inOurGroup) }
	for _, candidate := range filter(listed, isOurs) {
		if err := s.inspector.inspectForDeletion(ctx, graph.Resource{ID: candidate.ID}); err != nil {
			return err
		}
		live := s.reads.Get(candidate.ID)
		if !isOurs(live) {
			continue
		}
		enterFound(s.record, graph.Resource{ID: live.ID})
		if err := s.enterTaggedChildren(ctx, live.ID); err != nil {
			return err
		}
	}
	return nil
}

// enterTaggedChildren is for children that have tags of their own, as the links of a DNS zone do.
func (s sweep) enterTaggedChildren(ctx context.Context, parent arm.ID) error {
	children, err := s.reads.listContents(ctx, parent)
	if err != nil {
		return err
	}
	for _, child := range children {
		if s.judge.ByTags(child) == ownership.Ours && !s.record.Has(child.ID) {
			enterFound(s.record, graph.Resource{ID: child.ID})
		}
	}
	return nil
}

// leftInBorrowedGroups lists the resources that may be the cluster's, and that stay in groups that are not. Everything
// else in such a group is its owner's business.
func (s sweep) leftInBorrowedGroups(ctx context.Context, removal ownership.Removal) ([]record.Left, error) {
	var left []record.Left
	for _, group := range s.groups() {
		if removal.Includes(group) {
			continue
		}
		existing, err := s.unclaimedIn(ctx, group, removal)
		if err != nil {
			return nil, err
		}
		for _, live := range existing {
			if why := s.judge.WhyLeftBehind(live); why != "" {
				left = append(left, record.Left{ID: live.ID, Why: why})
			}
		}
	}
	return left, nil
}

// unclaimedIn reads the resources in a group that may be the cluster's, and that no object will delete or report.
func (s sweep) unclaimedIn(ctx context.Context, group arm.ID, removal ownership.Removal) ([]arm.Live, error) {
	listed, err := s.reads.listGroupIfAllowed(ctx, group)
	if err != nil {
		return nil, err
	}
	listed = filter(listed, func(live arm.Live) bool {
		return s.judge.WhyLeftBehind(live) != "" && !removal.Includes(live.ID)
	})
	if len(listed) == 0 {
		return nil, nil
	}
	claims, err := s.inspector.claimsWithin(ctx, group)
	if err != nil {
		return nil, err
	}
	return s.reads.stillThere(ctx, filter(listed, func(live arm.Live) bool {
		category, claimed := s.judge.ByClaims(live, claims, removal)
		return !claimed || category == ownership.Kept
	}))
}
