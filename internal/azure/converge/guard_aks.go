package converge

import (
	"context"
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// This file has the guard's checks that concern a rules.ManagedService, such as an AKS cluster.

// isInAKSOfAnotherNamespace keeps a pool or an extension whose service belongs to another namespace.
func (g *guard) isInAKSOfAnotherNamespace(ctx context.Context, r graph.Resource) (verdict, error) {
	service := rules.ServiceAround(r.ID.Parent())
	if service == "" {
		return verdict{}, nil
	}
	if err := g.inspector.inspectForDeletion(ctx, graph.Resource{ID: service}); err != nil {
		return verdict{}, err
	}
	if !g.judge.TakenByAnotherNamespace(g.reads.Get(service)) {
		return verdict{}, nil
	}
	return verdict{stays: service.Label() + " belongs to another namespace", disowned: true}, nil
}

// isNeededByAKS keeps everything beside a service that goes on running. Nothing in Azure shows which identities,
// roles and endpoints the service depends on.
func (g *guard) isNeededByAKS(ctx context.Context, r graph.Resource) (verdict, error) {
	if !g.removal.OfObject || rules.IsService(r.ID) {
		return verdict{}, nil
	}
	for _, service := range filter(g.record.IDs(), rules.IsService) {
		v, err := g.verdictOn(ctx, service)
		if err != nil {
			return verdict{}, err
		}
		if v.staysOurs() {
			return g.withContents(ctx, r.ID, v.passedOn())
		}
	}

	running, err := g.unrecordedServicesNear(ctx, r.ID)
	if err != nil || len(running) == 0 {
		return verdict{}, err
	}
	return g.withContents(ctx, r.ID, verdict{stays: running[0].ID.Label() + " still runs, and may need it"})
}

// unrecordedServicesNear lists the running services that are not on record and may need a resource.
func (g *guard) unrecordedServicesNear(ctx context.Context, id arm.ID) ([]arm.Live, error) {
	var services []arm.Live
	if g.options.NeededBy != "" {
		services = append(services, byID(g.options.NeededBy))
	}
	for _, left := range g.record.Left() {
		if rules.IsService(left.ID) {
			services = append(services, byID(left.ID))
		}
	}
	// A group that was adopted by name can be one that was there before, and that others share.
	if group := id.Group(); g.inspector.adoptAll && (g.record.Has(group) || g.record.IsLeft(group)) {
		listed, err := g.reads.listGroup(ctx, group)
		if err != nil {
			return nil, err
		}
		isUnrecorded := func(live arm.Live) bool { return rules.IsService(live.ID) && !g.record.Has(live.ID) }
		services = append(services, filter(listed, isUnrecorded)...)
	}

	running, err := g.reads.stillThere(ctx, services)
	// A service that could not be read does not count. This object's credential need not reach the control plane's.
	return filter(running, func(live arm.Live) bool { return live.Body != nil }), err
}

// othersInService is othersIn for a service, whose deletion also takes its node group.
func (g *guard) othersInService(ctx context.Context, id arm.ID, claims []record.Claim) ([]other, error) {
	var inNodeGroup []arm.Live
	if nodeGroup := rules.For(id).Service.NodeGroup(id, g.reads.Get(id)); nodeGroup != "" {
		groupClaims, err := g.inspector.claimsWithin(ctx, nodeGroup)
		if err != nil {
			return nil, err
		}
		claims = slices.Concat(claims, groupClaims)
		inNodeGroup, err = g.listNodeGroup(ctx, id, nodeGroup)
		if err != nil {
			return nil, err
		}
	}

	keepers := g.judge.KeepersOfService(id, inNodeGroup, claims, g.removal)
	var toRead []arm.Live
	categories := map[string]ownership.Category{} // one resource can be among the keepers in several spellings
	for _, keeper := range slices.Sorted(maps.Keys(keepers)) {
		toRead = append(toRead, byID(keeper))
		categories[keeper.Key()] = max(categories[keeper.Key()], keepers[keeper])
	}
	existing, err := g.reads.stillThere(ctx, toRead)
	if err != nil {
		return nil, err
	}
	var others []other
	for _, live := range existing {
		others = append(others, other{id: live.ID, category: categories[live.ID.Key()]})
	}
	return others, nil
}

// listNodeGroup halts unless the identity sees all that is in the group, or the policy does not care. Asking for a
// role costs less than leaving the service running for want of one.
func (g *guard) listNodeGroup(ctx context.Context, service, group arm.ID) ([]arm.Live, error) {
	listed, err := g.reads.listGroup(ctx, group)
	forbidden := arm.Is(err, arm.Role)
	if err != nil && !forbidden {
		return nil, err
	}
	if g.removal.WithContents {
		return listed, nil
	}
	if !forbidden {
		complete, err := g.reads.listIsComplete(ctx, group)
		if complete || err != nil {
			return listed, err
		}
	}
	return nil, outcome.Block(infrav1.NotAuthorizedReason,
		"cannot see what others may have in %s, which Azure deletes with the %s. "+
			"Give the identity the role Reader on it or, to delete all that it holds, set the deletion policy %s",
		group.Label(), service.Type().Noun(), infrav1.DeletionPolicyDeleteGroup)
}

// poolsOf lists the pools of a service that has been read. Any other resource has none.
func (g *guard) poolsOf(id arm.ID) []arm.ID {
	service := rules.For(id).Service
	if service == nil {
		return nil
	}
	return service.Pools(id, g.reads.Get(id))
}
