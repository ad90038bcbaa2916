package converge

import (
	"context"
	"fmt"
	"slices"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The engine uses two kinds of list. A shared list has all resources of one type, and saves objects at rest their
// reads. A group's list shows a deletion what else is in the group.

// takeFromSharedList reports whether a shared list has saved the read of a resource.
func (r *reads) takeFromSharedList(ctx context.Context, id arm.ID) bool {
	if r.listedSince.IsZero() {
		return false
	}
	live, found := r.clients.of(id).Listed(ctx, id, r.listedSince)
	if found {
		r.known[id.Key()] = live
		r.fromSharedLists = append(r.fromSharedLists, id)
	}
	return found
}

func (r *reads) mayUseSharedLists() bool { return !r.listedSince.IsZero() }

func (r *reads) usedSharedLists() bool { return len(r.fromSharedLists) > 0 }

func (r *reads) stopUsingSharedLists() { r.listedSince = time.Time{} }

// replaceSharedLists reads each resource that is known from a shared list.
func (r *reads) replaceSharedLists(ctx context.Context) error {
	ids := r.fromSharedLists
	r.fromSharedLists = nil
	return r.readFresh(ctx, ids)
}

// Listed returns the contents of a group, if it has been listed.
func (r *reads) Listed(group arm.ID) []arm.Live { return r.groups[group.Key()] }

// listGroup lists the resources directly in a group, once in a reconcile. A group that does not exist has none.
func (r *reads) listGroup(ctx context.Context, group arm.ID) ([]arm.Live, error) {
	if listed, known := r.groups[group.Key()]; known {
		return slices.Clone(listed), nil
	}
	listed, err := r.clients.of(group).At("").Contents(ctx, group)
	if arm.Is(err, arm.NotFound) {
		return nil, r.confirmGroupAbsent(ctx, group)
	}
	if err == nil && r.listsServices {
		listed, err = r.withServices(ctx, group, listed)
	}
	if err != nil {
		return nil, fmt.Errorf("listing what is in %s: %w", group.Label(), err)
	}
	listed = slices.DeleteFunc(listed, func(live arm.Live) bool { return !live.ID.Parent().Is(group) })
	r.groups[group.Key()] = listed
	return slices.Clone(listed), nil
}

// listGroupIfAllowed is listGroup for a group that may be borrowed, where the identity need not have the right to.
func (r *reads) listGroupIfAllowed(ctx context.Context, group arm.ID) ([]arm.Live, error) {
	listed, err := r.listGroup(ctx, group)
	if arm.Is(err, arm.Role) && !r.record.Has(group) {
		r.groups[group.Key()] = nil
		return nil, nil
	}
	return listed, err
}

func (r *reads) confirmGroupAbsent(ctx context.Context, group arm.ID) error {
	ids := []arm.ID{group}
	if err := r.readFresh(ctx, ids); err != nil {
		return err
	}
	if r.Get(group).Exists() {
		return r.listMissing(group)
	}
	return r.confirmAbsent(ids)
}

// listMissing is the halt for a list that answers 404 although its group exists.
func (r *reads) listMissing(group arm.ID) *outcome.Halt {
	return outcome.Wait(infrav1.DeletingReason, r.timer.pace.Soon(),
		"%s is there, and the list of its resources is not; looking again", group.Label())
}

// withServices adds the managed services that a group's list does not show yet. Their own lists do not lag.
func (r *reads) withServices(ctx context.Context, group arm.ID, listed []arm.Live) ([]arm.Live, error) {
	for _, t := range rules.ServiceTypes {
		services, err := r.clients.of(group).At("").List(ctx, group, t, nil)
		if err != nil && !arm.Is(err, arm.Unregistered) {
			return nil, err
		}
		for _, service := range services {
			listed = addOnce(listed, service)
		}
	}
	return listed, nil
}

// listIsComplete reports whether the identity can see everything in a group. Azure leaves out of a group's list what
// the identity may not read, and reports no error.
func (r *reads) listIsComplete(ctx context.Context, group arm.ID) (bool, error) {
	if r.isFreshAndAbsent(group) {
		return true, nil
	}
	complete, err := r.clients.of(group).ReadsEverythingIn(ctx, group)
	switch {
	case arm.Is(err, arm.NotFound):
		return false, r.listMissing(group)
	case err != nil:
		return false, fmt.Errorf("asking for the identity's rights on %s: %w", group.Label(), err)
	}
	return complete, nil
}

// listContents lists what Azure shows directly in a group, or in another container that has been read.
func (r *reads) listContents(ctx context.Context, container arm.ID) ([]arm.Live, error) {
	if rules.IsGroup(container) {
		return r.listGroup(ctx, container)
	}
	listChildren := rules.For(container).Children
	if listChildren == nil {
		return nil, nil
	}
	children, err := listChildren(ctx, r.clients.of(container), container, r.Get(container))
	if err != nil {
		return nil, fmt.Errorf("listing what is in %s: %w", container.Label(), err)
	}
	return children, nil
}

// mostConfirmed bounds the reads that a reconcile spends on a crowded group. If that many resources exist, the group
// stays in any case, and the list is good enough to name the rest.
const mostConfirmed = 24

// stillThere drops the resources that are gone or being deleted, because lists and records lag behind deletions. It
// returns the others as a read shows them or, if they cannot be read, as they were given.
func (r *reads) stillThere(ctx context.Context, listed []arm.Live) ([]arm.Live, error) {
	var there []arm.Live
	for batch := range slices.Chunk(listed, mostConfirmed) {
		if len(there) >= mostConfirmed {
			there = append(there, batch...)
			continue
		}
		read, err := r.readWherePossible(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, live := range batch {
			if slices.Contains(read, live.ID) {
				live = r.Get(live.ID)
			}
			if live.Exists() && !live.Deleting() {
				there = append(there, live)
			}
		}
	}
	return there, nil
}

// readWherePossible reads the resources whose type is known and that the identity may read, and returns their IDs.
func (r *reads) readWherePossible(ctx context.Context, resources []arm.Live) ([]arm.ID, error) {
	var read, unread []arm.ID
	for _, live := range resources {
		if r.isFresh(live.ID) {
			read = append(read, live.ID)
		} else if live.ID.Type().Known() {
			unread = append(unread, live.ID)
		}
	}
	lives, errs := r.getAll(ctx, unread)
	for i, id := range unread {
		if errs[i] == nil {
			r.noteRead(id, lives[i])
			read = append(read, id)
		} else if !arm.Is(errs[i], arm.Role) {
			return nil, fmt.Errorf("reading %s: %w", id.Label(), errs[i])
		}
	}
	return read, r.confirmAbsent(read)
}

// byID stands for a resource of which only the ID is known.
func byID(id arm.ID) arm.Live { return arm.Live{ID: id} }

// addOnce adds a resource to a list that does not have it yet.
func addOnce(list []arm.Live, live arm.Live) []arm.Live {
	if containsID(list, live.ID) {
		return list
	}
	return append(list, live)
}

func containsID(list []arm.Live, id arm.ID) bool {
	return slices.ContainsFunc(list, func(live arm.Live) bool { return live.ID.Is(id) })
}

// filter returns a new slice with the items for which keep holds.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
