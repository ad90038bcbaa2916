package converge

import (
	"context"
	"errors"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// GroupPolicy says when a resource group of ours is deleted.
type GroupPolicy int

const (
	// GroupIfAllOurs deletes a group only if all that it holds is this cluster's.
	GroupIfAllOurs GroupPolicy = iota
	// GroupNever deletes no group.
	GroupNever
	// GroupWithContents also deletes what others have put in a group, unless that is another cluster's or was kept.
	GroupWithContents
)

// DeleteOptions are what the deletion of an object needs to know besides its record.
type DeleteOptions struct {
	// Leftovers, if set, lists the resources that a lost record or another provider would have left.
	Leftovers graph.Plan
	// Sweep is set for the object that answers for all resources with the cluster's tags, on record or not.
	Sweep bool
	// WholeCluster is set if the cluster's other objects are being deleted too, and its volumes with them.
	WholeCluster bool
	// NeededBy, if set, is an AKS cluster that may need any of the resources. While it runs, they all stay.
	NeededBy arm.ID
	// Groups says when the object's resource groups are deleted.
	Groups GroupPolicy
}

// Delete deletes what the object owns, and creates nothing. The list in guard.go decides what stays. Once the result
// has no error, the record's Left names all that does.
func (e *Engine) Delete(ctx context.Context, options DeleteOptions) Result {
	return e.end(e.delete(ctx, options))
}

func (e *Engine) delete(ctx context.Context, options DeleteOptions) (Result, error) {
	// How a creation or an update ends no longer matters, and must not hold up the deletion.
	e.operations.abandonAllButDeletes()
	if err := e.begin(ctx); err != nil {
		return Result{}, err
	}
	if err := e.findUnrecorded(ctx, options); err != nil {
		return Result{}, err
	}
	guard, groups, err := e.decideOnGroups(ctx, options)
	if err != nil {
		return Result{}, err
	}

	remaining, err := e.remove(ctx, guard, e.toDeleteSingly(guard, groups))
	if err != nil {
		return Result{}, err
	}
	// A resource may be in use by something that only the deletion of the group will remove.
	isInUse := func(s Status) bool { return errors.Is(s.Halt, ErrInUse) }
	if len(remaining) == 0 || slices.ContainsFunc(remaining, isInUse) {
		remainingGroups, err := e.remove(ctx, guard, groups)
		if err != nil {
			return Result{}, err
		}
		remaining = append(remaining, remainingGroups...)
	}
	if len(remaining) > 0 {
		return resultOf(remaining), e.store.SaveRecord(ctx)
	}
	return Result{}, e.leaveWhatStays(ctx, guard, options)
}

// decideOnGroups returns the guard of a deletion, and the groups on record that it allows to be deleted now.
func (e *Engine) decideOnGroups(ctx context.Context, options DeleteOptions) (*guard, []arm.ID, error) {
	guard := e.newDeletionGuard(options)
	var deletable []arm.ID
	for _, group := range filter(e.record.IDs(), rules.IsGroup) {
		v, err := guard.verdictOn(ctx, group)
		switch {
		case err != nil:
			return nil, nil, err
		case v.allowsDelete():
			deletable = append(deletable, group)
		case v.stays != "" && options.Groups == GroupWithContents:
			// What others have put in the group stays after all, and so must everything that it needs.
			options.Groups = GroupIfAllOurs
			return e.decideOnGroups(ctx, options)
		}
	}
	return guard, deletable, nil
}

// toDeleteSingly lists the resources on record that cannot be left to the deletion of the given groups. A group cannot
// take a resource that has to go before one outside the group. Two groups can hold each other up, so they take nothing.
func (e *Engine) toDeleteSingly(guard *guard, groups []arm.ID) []arm.ID {
	ids := filter(e.record.IDs(), func(id arm.ID) bool { return !slices.ContainsFunc(groups, id.Is) })
	if len(groups) != 1 {
		return ids
	}
	group := groups[0]
	var lastStageOutside rules.Stage
	for _, id := range ids {
		if !id.Within(group) {
			lastStageOutside = max(lastStageOutside, guard.stageOf(id))
		}
	}
	return filter(ids, func(id arm.ID) bool {
		return !id.Within(group) || guard.stageOf(id) < lastStageOutside || rules.For(id).BeforeGroup
	})
}

// leaveWhatStays ends a deletion. Until then, what stays is still on record and is judged anew in each reconcile.
func (e *Engine) leaveWhatStays(ctx context.Context, guard *guard, options DeleteOptions) error {
	leftBehind, err := e.newSweep(options).leftInBorrowedGroups(ctx, guard.removal)
	if err != nil {
		return err
	}
	for _, id := range e.record.IDs() {
		v := guard.verdicts[id.Key()]
		if v.stays == "" {
			continue
		}
		e.record.Leave(id, v.stays)
		for _, held := range v.holds {
			e.record.Leave(held, v.stays)
		}
	}
	for _, left := range leftBehind {
		e.record.Leave(left.ID, left.Why)
	}
	return nil
}
