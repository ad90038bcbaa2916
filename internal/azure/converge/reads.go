package converge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

// reads is the engine's cache of Azure. It knows each resource from a read of this reconcile, which makes it fresh,
// from a read of an earlier one, or from a shared list. Only a fresh read can be the basis of a write.
//
// All its maps go by the keys of IDs.
type reads struct {
	clients clients
	record  *record.Record
	timer   timer
	memory  *readMemory

	// known has the resources that have been read. One that does not exist has the zero value.
	known map[string]arm.Live
	fresh map[string]bool
	// suspect is set once a write has failed, which may mean that some read is out of date.
	suspect bool

	// listedSince is Options.ListedSince for as long as shared lists may be used, and zero after that.
	listedSince time.Time
	// fromSharedLists are the resources that are known from shared lists.
	fromSharedLists []arm.ID
	// groups has the contents of the groups that this reconcile has listed.
	groups map[string][]arm.Live
	// listsServices is set if managed services are adopted by name. Only a list can find another object's, since
	// it has no tags.
	listsServices bool

	// forbidden, unless nil, collects the resources that may not be read and are not on record. They count as absent.
	forbidden map[string]arm.ID
	// trustsAbsence is set in a dry run, which deletes nothing and has no later reconcile to confirm a 404.
	trustsAbsence bool
	// actual has what Azure really shows of the resources whose writes a dry run has simulated.
	actual map[string]arm.Live
}

// readMemory is the part of Memory that belongs to reads.
type readMemory struct {
	// known is kept only while operations run, so that each poll does not read everything again.
	known      map[string]arm.Live
	knownSince time.Time
	// created says when Azure accepted the creation of each resource that no read has shown yet.
	created map[string]time.Time
	// missed says since when a deletion has not found each resource.
	missed map[string]time.Time
}

func newReads(o Options, timer timer) *reads {
	r := &reads{
		clients:       clients{azure: o.Azure, route: o.Route, record: o.Record, versions: map[string]string{}},
		record:        o.Record,
		timer:         timer,
		memory:        &o.Memory.reads,
		fresh:         map[string]bool{},
		groups:        map[string][]arm.Live{},
		listsServices: o.Policy.AdoptAll,
		trustsAbsence: o.Writer.isDryRun(),
	}
	// A dry run has no Memory of the reconcile before it, and so cannot tell whether a list is recent enough.
	if !o.Writer.isDryRun() {
		r.listedSince = o.ListedSince
	}
	return r
}

func (r *reads) begun() bool { return r.known != nil }

// begin takes over the reads of earlier reconciles, if operations are running and the reads are not too old.
func (r *reads) begin(operationsRun bool) {
	m := r.memory
	if m.known == nil || !operationsRun || r.timer.since(m.knownSince) > backoff.Longest {
		m.known = map[string]arm.Live{}
		m.knownSince = r.timer.now()
	}
	r.known = m.known
}

// end leaves the reads to the next reconcile only if that will need them and they can be trusted.
func (r *reads) end(operationsRun bool) {
	if !operationsRun || r.suspect {
		r.memory.known = nil
	}
}

// Get returns a resource as it was last read. One that has not been read looks absent.
func (r *reads) Get(id arm.ID) arm.Live { return r.known[id.Key()] }

func (r *reads) isKnown(id arm.ID) bool {
	_, known := r.known[id.Key()]
	return known
}

func (r *reads) isFresh(id arm.ID) bool { return r.fresh[id.Key()] }

// freshIDs lists the resources that this reconcile has read, in lower case.
func (r *reads) freshIDs() []arm.ID {
	var ids []arm.ID
	for _, key := range slices.Sorted(maps.Keys(r.fresh)) {
		ids = append(ids, arm.ID(key))
	}
	return ids
}

// readFresh reads the resources that are not fresh. No shared list is used after that.
func (r *reads) readFresh(ctx context.Context, ids []arm.ID) error {
	if len(ids) > 0 {
		r.stopUsingSharedLists()
	}
	for _, id := range ids {
		if !r.isFresh(id) {
			delete(r.known, id.Key())
		}
	}
	return r.read(ctx, ids)
}

// read reads the resources that are not known. Parents come first, because what lies in an absent parent needs
// no request.
func (r *reads) read(ctx context.Context, ids []arm.ID) error {
	unknown := map[string]arm.ID{}
	for _, id := range ids {
		if !r.isKnown(id) {
			unknown[id.Key()] = id
		}
	}
	isUnknown := func(id arm.ID) bool { return unknown[id.Key()] != "" }

	for len(unknown) > 0 {
		var batch []arm.ID
		for _, key := range slices.Sorted(maps.Keys(unknown)) {
			id := unknown[key]
			parents := ancestors(id)
			if slices.ContainsFunc(parents, r.isFreshAndAbsent) {
				r.setFresh(id, arm.Live{})
				delete(unknown, key)
			} else if !slices.ContainsFunc(parents, isUnknown) {
				batch = append(batch, id)
			}
		}
		if err := r.readBatch(ctx, batch); err != nil {
			return err
		}
		for _, id := range batch {
			delete(unknown, id.Key())
		}
	}
	return nil
}

func (r *reads) isFreshAndAbsent(id arm.ID) bool { return r.isFresh(id) && !r.Get(id).Exists() }

func (r *reads) readBatch(ctx context.Context, batch []arm.ID) error {
	var ids []arm.ID
	for _, id := range batch {
		if !r.takeFromSharedList(ctx, id) {
			ids = append(ids, id)
		}
	}
	lives, errs := r.getAll(ctx, ids)
	for i, id := range ids {
		switch {
		case errs[i] == nil:
			r.noteRead(id, lives[i])
		case r.forbidden != nil && arm.Is(errs[i], arm.Role) && !r.record.Has(id):
			r.known[id.Key()] = arm.Live{}
			r.forbidden[id.Key()] = id
		default:
			return fmt.Errorf("reading %s: %w", id.Label(), errs[i])
		}
	}
	return nil
}

func (r *reads) getAll(ctx context.Context, ids []arm.ID) ([]arm.Live, []error) {
	return parallel.Map(ids, func(id arm.ID) (arm.Live, error) { return r.clients.of(id).Get(ctx, id) })
}

// noteRead takes Azure's answer to a read of this reconcile.
func (r *reads) noteRead(id arm.ID, live arm.Live) {
	r.setFresh(id, live)
	if live.Exists() || !r.justCreated(id) {
		delete(r.memory.created, id.Key())
	}
	if live.Exists() {
		delete(r.memory.missed, id.Key())
	}
}

func (r *reads) setFresh(id arm.ID, live arm.Live) {
	r.known[id.Key()] = live
	r.fresh[id.Key()] = true
}

// noteReceipt takes the resource from Azure's answer to a write. That is not a fresh read.
func (r *reads) noteReceipt(id arm.ID, receipt arm.Receipt) {
	if receipt.Live.Exists() {
		r.known[id.Key()] = receipt.Live
	}
}

// invalidate drops what a write to a resource has made untrue: all that is known of it and of what lies in it, and
// the freshness of the parent whose ETag it shares.
func (r *reads) invalidate(id arm.ID) {
	key := id.Key()
	affected := func(other string) bool { return other == key || strings.HasPrefix(other, key+"/") }
	maps.DeleteFunc(r.known, func(other string, _ arm.Live) bool { return affected(other) })
	maps.DeleteFunc(r.fresh, func(other string, _ bool) bool { return affected(other) })
	delete(r.fresh, lockOf(id).Key())
}

// distrust keeps this reconcile's reads from being used by the next.
func (r *reads) distrust() { r.suspect = true }

// useVersionsOf makes later requests use the API versions that a graph asks for. It drops the resources that were
// read at another version, and reports whether there were any.
func (r *reads) useVersionsOf(g graph.Graph) (dropped bool) {
	for _, resource := range g.Resources {
		changed := r.clients.useVersion(resource.ID, resource.APIVersion)
		if changed && r.Get(resource.ID).Exists() {
			delete(r.known, resource.ID.Key())
			dropped = true
		}
	}
	return dropped
}

// tolerateForbidden lets a resource that is not on record count as absent if the identity may not read it.
func (r *reads) tolerateForbidden() { r.forbidden = map[string]arm.ID{} }

// stopToleratingForbidden returns the resources that were taken for absent, and makes them unknown again.
func (r *reads) stopToleratingForbidden() []arm.ID {
	var ids []arm.ID
	for _, key := range slices.Sorted(maps.Keys(r.forbidden)) {
		ids = append(ids, r.forbidden[key])
		delete(r.known, key)
	}
	r.forbidden = nil
	return ids
}

// simulate takes a resource as a write of a dry run would leave it.
func (r *reads) simulate(id arm.ID, live arm.Live) {
	if r.actual == nil {
		r.actual = map[string]arm.Live{}
	}
	if _, saved := r.actual[id.Key()]; !saved {
		r.actual[id.Key()] = r.Get(id)
	}
	r.setFresh(id, live)
}

// dropSimulated undoes simulate, and reports whether there was anything to undo.
func (r *reads) dropSimulated() bool {
	maps.Copy(r.known, r.actual)
	return len(r.actual) > 0
}

// ancestors lists what a resource lies in, from its parent up to its group.
func ancestors(id arm.ID) []arm.ID {
	var all []arm.ID
	for parent := id.Parent(); parent != ""; parent = parent.Parent() {
		all = append(all, parent)
	}
	return all
}

// lockOf returns the outermost resource that a write to id occupies. Azure takes one write at a time for each.
func lockOf(id arm.ID) arm.ID {
	for _, ancestor := range ancestors(id) {
		if !rules.IsGroup(ancestor) {
			id = ancestor
		}
	}
	return id
}
