package converge

import (
	"bytes"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// isUsedByOthers keeps a resource whose user was kept, or stays in a group of ours. If anything else uses the
// resource, the deletion waits and names that user.
func (g *guard) isUsedByOthers(ctx context.Context, r graph.Resource) (verdict, error) {
	// Nobody has a right to go on using what belongs to a machine or a pool, so Azure is left to refuse that delete.
	row := rules.For(r.ID)
	if len(row.UsedBy) == 0 && row.FindUsers == nil || g.judge.Owner().Member != "" {
		return verdict{}, nil
	}
	users, err := g.usersOf(ctx, r.ID)
	if err != nil {
		return verdict{}, err
	}
	ownUsers := filter(users, func(id arm.ID) bool { return g.record.Has(id) && g.removal.Includes(id) })
	v, err := g.worstVerdict(ctx, ownUsers)
	if err != nil || v.stays != "" {
		return v, err
	}

	others, err := g.categorizeUsers(ctx, filter(users, func(id arm.ID) bool { return !g.record.Has(id) }))
	if err != nil {
		return verdict{}, err
	}
	for _, user := range filter(others, other.stays) {
		if g.removal.OfObject && (user.category == ownership.Kept || g.staysInOurs(user)) {
			return verdict{stays: user.id.Label() + " stays, and needs it"}, nil
		}
		if v.waits == nil {
			v.waits = usedBy(r.ID, user)
		}
	}
	return v, nil
}

func usedBy(id arm.ID, user other) *outcome.Halt {
	remedy := "Have its owner delete or detach it."
	if user.category == ownership.Sibling {
		remedy = "Delete the machine, pool or cluster that it belongs to."
	}
	return inUse("%s cannot be deleted while %s in resource group %s uses it. %s",
		id.Label(), user.id.Label(), user.id.GroupName(), remedy)
}

// staysInOurs reports whether someone else's resource lies in one of ours, which it then keeps in any case.
func (g *guard) staysInOurs(user other) bool {
	return user.category != ownership.Sibling && slices.ContainsFunc(ancestors(user.id), g.record.Has)
}

func (g *guard) categorizeUsers(ctx context.Context, ids []arm.ID) ([]other, error) {
	var users []arm.Live
	var claims []record.Claim
	asked := map[string]bool{}
	for _, id := range ids {
		users = append(users, byID(id))
		group := id.Group()
		if asked[group.Key()] {
			continue
		}
		asked[group.Key()] = true
		groupClaims, err := g.inspector.claimsWithin(ctx, group)
		if err != nil {
			return nil, err
		}
		claims = append(claims, groupClaims...)
	}
	return g.categorizeAll(ctx, users, claims)
}

// usersOf lists the users of a resource that has been read, in a stable order.
func (g *guard) usersOf(ctx context.Context, id arm.ID) ([]arm.ID, error) {
	listed := rules.For(id).Users(g.reads.Get(id))
	unlisted, err := g.unlistedUsersOf(ctx, id)
	if err != nil {
		return nil, err
	}
	users := slices.Concat(listed, unlisted)
	slices.Sort(users)
	return slices.CompactFunc(users, arm.ID.Is), nil
}

// unlistedUsersOf finds the users that Azure does not list, by searching the bodies of the resources in the cluster's
// group that can be such users.
func (g *guard) unlistedUsersOf(ctx context.Context, id arm.ID) ([]arm.ID, error) {
	if find := rules.For(id).FindUsers; find != nil {
		return find(ctx, g.reads.clients.of(id), id)
	}
	if !g.options.Sweep {
		return nil, nil
	}
	listed, err := g.reads.listGroupIfAllowed(ctx, g.record.Place().GroupID())
	if err != nil {
		return nil, err
	}
	mayBeUser := func(live arm.Live) bool { return rules.For(live.ID).UnlistedUser }
	candidates, err := g.reads.stillThere(ctx, filter(listed, mayBeUser))
	if err != nil {
		return nil, err
	}
	var users []arm.ID
	for _, candidate := range candidates {
		body := bytes.ToLower(candidate.Body)
		if bytes.Contains(body, []byte(id.Key()+`"`)) || bytes.Contains(body, []byte(id.Key()+"/")) {
			users = append(users, candidate.ID)
		}
	}
	return users, nil
}
