package converge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// view is the Observed that a plan gets. It notes what the plan asked for in vain.
type view struct {
	seen    map[string]arm.Live
	owner   Owner
	missing []arm.ID
}

func (v *view) Get(id arm.ID) arm.Live {
	live, known := v.seen[id.Key()]
	if !known {
		v.missing = append(v.missing, id)
	}
	return live
}

func (v *view) Owns(id arm.ID) bool { return v.owner.claimOn(v.Get(id)) == ours }

// Observe reads one resource ahead of Apply, for a caller whose inputs depend on it. It halts if
// the resource is one that is never rebuilt and has vanished.
func (p *Pass) Observe(ctx context.Context, id arm.ID) (arm.Live, error) {
	if err := p.begin(ctx); err != nil {
		return arm.Live{}, err
	}
	if err := p.observe(ctx, []arm.ID{id}); err != nil {
		return arm.Live{}, err
	}
	if p.vanished(id) {
		return arm.Live{}, gone(id)
	}
	return p.live(id), p.findRivals(ctx, []arm.ID{id})
}

// Vacant reports whether nothing that the record lists is in Azure, or could still turn up.
func (p *Pass) Vacant(ctx context.Context) (bool, error) {
	if err := p.begin(ctx); err != nil {
		return false, err
	}
	ids := p.Record.IDs()
	if err := p.observeAfresh(ctx, ids); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(ids, func(id arm.ID) bool { return p.live(id).Exists() || p.lagging(id) }), nil
}

func (p *Pass) live(id arm.ID) arm.Live { return p.Memory.seen[id.Key()] }

func (p *Pass) vanished(id arm.ID) bool {
	wasThere := p.Record.Provisioned() && !p.Literal || p.Record.Entry(id).Seen
	return wasThere && rulesFor(id).vital && !p.live(id).Exists() && !p.lagging(id)
}

func gone(id arm.ID) *outcome.Halt {
	remedy := "Delete the Cluster and create it again."
	switch id.Type() {
	case arm.VMs:
		remedy = "Delete the Machine, so that it is replaced."
	case arm.ScaleSets:
		remedy = "Delete the MachinePool and create it again."
	}
	return outcome.Block(infrav1.ResourceGoneReason, "%s was deleted in Azure, and is not rebuilt. %s", id.Label(), remedy)
}

// lagging reports whether a resource is so new that reads may not show it yet.
func (p *Pass) lagging(id arm.ID) bool {
	created, ok := p.Memory.created[id.Key()]
	return p.Memory.operations[id.Key()] != nil || ok && p.Clock.Since(created) < p.Pace.Lag()
}

// resolve runs the plan until it has everything that it asks for.
func (p *Pass) resolve(ctx context.Context, plan Plan) (Graph, error) {
	for {
		v := &view{seen: p.Memory.seen, owner: p.Owner}
		graph, err := plan(v)
		if len(v.missing) == 0 && (err != nil || !p.adoptVersions(graph)) {
			return graph, err
		}
		if err := p.observe(ctx, v.missing); err != nil {
			return Graph{}, err
		}
	}
}

// adoptVersions drops what this pass has read at another API version than the graph asks for, and
// reports whether there was any.
func (p *Pass) adoptVersions(graph Graph) (dropped bool) {
	for _, r := range graph.Resources {
		key := r.ID.Key()
		if _, known := p.versions[key]; known || p.Route != nil {
			continue
		}
		readAt := p.Record.Entry(r.ID).APIVersion
		if p.versions[key] = r.APIVersion; readAt != r.APIVersion && p.live(r.ID).Exists() {
			delete(p.Memory.seen, key)
			dropped = true
		}
	}
	return dropped
}

// observeAfresh is observe for what a write will rest on: neither an earlier pass's read nor a list counts.
func (p *Pass) observeAfresh(ctx context.Context, ids []arm.ID) error {
	if len(ids) > 0 {
		p.ListedSince = time.Time{}
	}
	for _, id := range ids {
		if !p.fresh[id.Key()] {
			delete(p.Memory.seen, id.Key())
		}
	}
	return p.observe(ctx, ids)
}

// observe reads what is not known yet, parents first: what lies in an absent one needs no request.
func (p *Pass) observe(ctx context.Context, ids []arm.ID) error {
	unknown := map[string]arm.ID{}
	for _, id := range ids {
		if _, known := p.Memory.seen[id.Key()]; !known {
			unknown[id.Key()] = id
		}
	}
	for len(unknown) > 0 {
		var batch []arm.ID
		for _, key := range slices.Sorted(maps.Keys(unknown)) {
			if id := unknown[key]; p.inAbsentParent(id) {
				p.Memory.seen[key], p.fresh[key] = arm.Live{}, true
				delete(unknown, key)
			} else if !slices.ContainsFunc(ancestors(id), func(a arm.ID) bool { return unknown[a.Key()] != "" }) {
				batch = append(batch, id)
			}
		}
		if err := p.read(ctx, batch); err != nil {
			return err
		}
		for _, id := range batch {
			delete(unknown, id.Key())
		}
	}
	return nil
}

func (p *Pass) inAbsentParent(id arm.ID) bool {
	return slices.ContainsFunc(ancestors(id), func(a arm.ID) bool { return p.fresh[a.Key()] && !p.live(a).Exists() })
}

func (p *Pass) read(ctx context.Context, ids []arm.ID) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id arm.ID) bool { return p.findListed(ctx, id) })
	lives, errs := parallel.Map(ids, func(id arm.ID) (arm.Live, error) { return p.azure(id).Get(ctx, id) })
	for i, id := range ids {
		switch key := id.Key(); {
		case errs[i] == nil:
			p.noteRead(id, lives[i])
		case p.closed != nil && arm.Is(errs[i], arm.Role) && !p.Record.Has(id):
			p.Memory.seen[key], p.closed[key] = arm.Live{}, id
		default:
			return fmt.Errorf("reading %s: %w", id.Label(), errs[i])
		}
	}
	return nil
}

func (p *Pass) noteRead(id arm.ID, live arm.Live) {
	key := id.Key()
	p.Memory.seen[key], p.fresh[key] = live, true
	if live.Exists() || !p.lagging(id) {
		delete(p.Memory.created, key)
	}
	if live.Exists() {
		delete(p.Memory.missed, key)
	}
}

// findListed reports whether a list has saved the read of a resource.
func (p *Pass) findListed(ctx context.Context, id arm.ID) bool {
	if p.ListedSince.IsZero() || AudienceOf(ctx) != nil { // nobody remembers when the last rehearsal was
		return false
	}
	live, found := p.azure(id).Listed(ctx, id, p.ListedSince)
	if found {
		p.Memory.seen[id.Key()], p.listed = live, append(p.listed, id)
	}
	return found
}

// outdate drops what a write to id has made untrue: all that is known of it and of what lies in
// it, and the ETag that it shares with its parent.
func (p *Pass) outdate(id arm.ID) {
	affected := func(key string) bool { return key == id.Key() || strings.HasPrefix(key, id.Key()+"/") }
	maps.DeleteFunc(p.Memory.seen, func(key string, _ arm.Live) bool { return affected(key) })
	maps.DeleteFunc(p.fresh, func(key string, _ bool) bool { return affected(key) || key == lockOf(id) })
}

func ancestors(id arm.ID) []arm.ID {
	var all []arm.ID
	for parent := id.Parent(); parent != ""; parent = parent.Parent() {
		all = append(all, parent)
	}
	return all
}
