package converge

import (
	"context"
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// GroupPolicy says when a resource group of ours is deleted.
type GroupPolicy int

const (
	// GroupIfAllOurs deletes a group only if all that it holds is this cluster's.
	GroupIfAllOurs GroupPolicy = iota
	// GroupNever deletes no group.
	GroupNever
	// GroupWithContents also deletes what others have put in it, unless that is another cluster's or was kept.
	GroupWithContents
)

// Removal is what the deletion of an object needs to know besides its record.
type Removal struct {
	// Remains, if set, lists what a lost record or another provider would have left.
	Remains Plan
	// Sweep is set for the object that answers for all that has the cluster's tags, on record or not.
	Sweep bool
	// WholeCluster is set if the cluster's other objects are going too, and so are its volumes.
	WholeCluster bool
	// NeededBy, if set, is an AKS cluster that may need any of the resources. While it runs, they all stay.
	NeededBy arm.ID
}

// Delete removes what the object owns, and creates nothing. When it is done, the record's Left names all
// that stays. The list in guard.go decides what that is.
func (p *Pass) Delete(ctx context.Context, removal Removal) Result {
	removal.Remains = inBothForms(removal.Remains)
	p.removal = &removal
	result, err := p.delete(ctx)
	if err != nil {
		result = Result{Err: err}
	}
	return p.end(result)
}

func (p *Pass) delete(ctx context.Context) (Result, error) {
	// How a creation or update ends no longer matters, and must not hold the deletion up.
	maps.DeleteFunc(p.Memory.operations, func(_ string, op *operation) bool { return op.verb != deleting })
	if err := p.begin(ctx); err != nil {
		return Result{}, err
	}
	if err := p.findUnrecorded(ctx); err != nil {
		return Result{}, err
	}
	p.guard = newGuard(p.Record.IDs())
	groups, err := p.decideOnGroups(ctx)
	if err != nil {
		return Result{}, err
	}

	remaining, err := p.remove(ctx, p.toDeleteSingly(groups))
	// What is in use may be in use by something that only the group's deletion will remove.
	if err == nil && (len(remaining) == 0 || slices.ContainsFunc(remaining, inUse)) {
		var more []Status
		more, err = p.remove(ctx, groups)
		remaining = append(remaining, more...)
	}
	if err != nil {
		return Result{}, err
	}
	if len(remaining) > 0 {
		return summarize(remaining), p.Save(ctx)
	}
	return Result{}, p.releaseWhatStays(ctx)
}

func inUse(s Status) bool { return s.Halt.Reason == infrav1.ResourceInUseReason }

// decideOnGroups returns the groups on record that nothing speaks against deleting now. If one stays, it
// withdraws the policy's leave to delete what others have put in it.
func (p *Pass) decideOnGroups(ctx context.Context) ([]arm.ID, error) {
	var groups []arm.ID
	for _, id := range p.recordedGroups() {
		v, err := p.verdictOn(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case v.goes():
			groups = append(groups, id)
		case v.stays != "" && p.Groups == GroupWithContents:
			// What others have put in the group stays after all, and so keeps what it needs.
			p.Groups, p.guard = GroupIfAllOurs, newGuard(p.Record.IDs())
			return p.decideOnGroups(ctx)
		}
	}
	return groups, nil
}

func (p *Pass) recordedGroups() []arm.ID {
	return slices.DeleteFunc(p.Record.IDs(), func(id arm.ID) bool { return id.Type() != arm.Groups })
}

// toDeleteSingly is all but the given groups and what their deletion can be left to take. It cannot take
// a resource that has to go before one outside it, and two groups can hold each other up.
func (p *Pass) toDeleteSingly(groups []arm.ID) []arm.ID {
	ids := slices.DeleteFunc(p.Record.IDs(), func(id arm.ID) bool { return slices.ContainsFunc(groups, id.Is) })
	if len(groups) != 1 {
		return ids
	}
	lastOutside := 0
	for _, id := range ids {
		if !id.Within(groups[0]) {
			lastOutside = max(lastOutside, p.stageOf(id))
		}
	}
	return slices.DeleteFunc(ids, func(id arm.ID) bool { return id.Within(groups[0]) && p.stageOf(id) >= lastOutside })
}

// releaseWhatStays ends a deletion. Until then what stays is still on record, and is judged anew in each pass.
func (p *Pass) releaseWhatStays(ctx context.Context) error {
	unproven, err := p.leftInBorrowedGroups(ctx)
	if err != nil {
		return err
	}
	for _, id := range p.Record.IDs() {
		if v := p.guard.verdicts[id.Key()]; v.stays != "" {
			for _, left := range append([]arm.ID{id}, v.holds...) {
				p.Record.Release(left, v.stays)
			}
		}
	}
	for _, left := range unproven {
		p.Record.Release(left.ID, left.Why)
	}
	return nil
}
