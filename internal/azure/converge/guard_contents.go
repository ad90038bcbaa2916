package converge

import (
	"cmp"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// This file finds what others have in a container that is to be deleted.

// other is a resource that is not on the object's record.
type other struct {
	id       arm.ID
	category ownership.Category
}

func (o other) stays() bool { return o.category.Stays() }

func idsOf(others []other) []arm.ID {
	ids := make([]arm.ID, len(others))
	for i, o := range others {
		ids[i] = o.id
	}
	return ids
}

// withContents completes the verdict on a resource that stays with what others have in it.
func (g *guard) withContents(ctx context.Context, id arm.ID, v verdict) (verdict, error) {
	others, err := g.othersIn(ctx, id)
	v.holds = idsOf(others)
	return v, err
}

// othersIn lists what will still be in a resource when the object's own resources are gone. The first has the
// strongest reason to stay.
func (g *guard) othersIn(ctx context.Context, container arm.ID) ([]other, error) {
	if !rules.IsContainer(container) {
		return nil, nil
	}
	claims, err := g.inspector.claimsWithin(ctx, container)
	if err != nil {
		return nil, err
	}
	find := g.othersAmongContents
	if rules.IsService(container) {
		find = g.othersInService
	}
	others, err := find(ctx, container, claims)
	slices.SortStableFunc(others, func(a, b other) int { return cmp.Compare(b.category, a.category) })
	return others, err
}

func (g *guard) othersAmongContents(ctx context.Context, container arm.ID, claims []record.Claim) ([]other, error) {
	contents, err := g.reads.listContents(ctx, container)
	if err != nil {
		return nil, err
	}
	// A list lags behind creations, so the resources that any record names are looked for too.
	addIfChild := func(id arm.ID) {
		if id.Parent().Is(container) {
			contents = addOnce(contents, byID(id))
		}
	}
	for _, c := range claims {
		addIfChild(c.ID)
	}
	for _, left := range g.record.Left() {
		addIfChild(left.ID)
	}
	contents = filter(contents, func(live arm.Live) bool { return !g.record.Has(live.ID) && !isSetting(live.ID) })
	return g.categorizeAll(ctx, contents, claims)
}

// categorizeAll says whose the resources are. It leaves out those that are gone, or will be deleted anyway.
func (g *guard) categorizeAll(ctx context.Context, resources []arm.Live, claims []record.Claim) ([]other, error) {
	var volumes, tagged, rest []arm.Live
	for _, live := range resources {
		category, claimed := g.judge.ByClaims(live, claims, g.removal)
		switch {
		case claimed && category == ownership.DeletedAnyway:
		case rules.IsVolume(live): // there can be thousands, and the list has all that tells whose they are
			volumes = append(volumes, live)
		case g.judge.Owner().HasClusterTag(live):
			tagged = append(tagged, live)
		default:
			rest = append(rest, live)
		}
	}
	// The cluster's own come first, because a list is most likely to be wrong about what has just been deleted.
	existing, err := g.reads.stillThere(ctx, slices.Concat(tagged, rest))
	if err != nil {
		return nil, err
	}

	var others []other
	for _, live := range slices.Concat(existing, volumes) {
		category, err := g.categorize(ctx, live, claims)
		if err != nil {
			return nil, err
		}
		goesWithGroup := g.removal.WithContents && g.removal.Includes(live.ID.Group())
		if category == ownership.AddedByOthers && goesWithGroup {
			category = ownership.Expendable
		}
		if category != ownership.DeletedAnyway {
			others = append(others, other{id: live.ID, category: category})
		}
	}
	return others, nil
}

// categorize says whose a resource is. One that is attached to a resource that stays has the category of that one.
func (g *guard) categorize(ctx context.Context, live arm.Live, claims []record.Claim) (ownership.Category, error) {
	category, attachedTo := g.judge.Categorize(live, claims, g.removal)
	// A resource of our own needs no look here: if it stays, so does the container around it.
	if attachedTo == "" || g.record.Has(attachedTo) {
		return category, nil
	}
	holders, err := g.categorizeAll(ctx, []arm.Live{byID(attachedTo)}, claims)
	if len(holders) > 0 && holders[0].stays() {
		return holders[0].category, err
	}
	return category, err
}
