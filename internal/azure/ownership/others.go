package ownership

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Category says whose a resource is that is not on the object's record. A greater one is a stronger reason to keep
// what holds the resource.
type Category int

const (
	// DeletedAnyway is this cluster's, and goes with another object or resource.
	DeletedAnyway Category = iota
	// Expendable is someone else's, and the deletion policy lets it go with its group. It is not deleted by itself.
	Expendable
	// Volume is a CSI driver's. It goes only with a group that is deleted whole.
	Volume
	// Sibling is on the record of another object of this cluster, which lives on.
	Sibling
	// AddedByOthers was put there by someone else.
	AddedByOthers
	// Kept was left on purpose, or belongs to a machine or pool whose object has gone.
	Kept
	// OtherCluster belongs to another cluster.
	OtherCluster
)

// Stays reports whether such a resource must stay in Azure.
func (c Category) Stays() bool { return c > Volume }

// WhyItKeeps says why a container stays that holds such a resource.
func (c Category) WhyItKeeps(container arm.ID) string {
	switch c {
	case OtherCluster:
		return "another cluster has resources in " + container.Label()
	case Kept:
		return container.Label() + " holds resources that were kept, or whose machine or pool has no object"
	case Sibling:
		return "another object of this cluster still depends on " + container.Label()
	default:
		return container.Label() + " holds resources that are not this cluster's"
	}
}

// Removal is what the engine is about to delete. What else may go depends on it.
type Removal struct {
	// Keys has the key of each resource that is to be deleted.
	Keys map[string]bool
	// OfObject is set if the object is being deleted. Otherwise resources that have left the graph are pruned.
	OfObject bool
	// WholeCluster is set if all objects of the cluster are being deleted, and its volumes with them.
	WholeCluster bool
	// WithContents is set if the policy also deletes what others have put in the cluster's groups.
	WithContents bool
}

// Includes reports whether a resource is one of those that are to be deleted.
func (r Removal) Includes(id arm.ID) bool { return r.Keys[id.Key()] }

// GoesWithCluster reports whether a claimed resource is as good as deleted, because its object is being deleted or
// the whole cluster is.
func (j *Judge) GoesWithCluster(c record.Claim, removal Removal) bool {
	return j.owner.sameCluster(c) && !c.Kept && (c.Leaving || removal.WholeCluster)
}

// ByClaims says whose a resource is, if any record tells.
func (j *Judge) ByClaims(live arm.Live, claims []record.Claim, removal Removal) (category Category, claimed bool) {
	switch {
	case j.record.IsLeft(live.ID):
		return Kept, true
	case slices.ContainsFunc(j.record.LeftByPools(), live.ID.Is):
		return DeletedAnyway, true
	case j.inOurNodeGroup(live.ID, removal):
		return DeletedAnyway, true // if it has to stay, so does its AKS cluster, and that keeps everything else
	}
	for _, c := range claims {
		if !j.owner.covers(c, live) {
			continue
		}
		ofClaim := j.categoryOf(c, removal)
		// A forged claim must not let someone else's resource be deleted with the group.
		if ofClaim == DeletedAnyway && c.Unverified && !j.tagsBack(c, live) {
			continue
		}
		claimed = true
		category = max(category, ofClaim)
	}
	return category, claimed
}

func (j *Judge) categoryOf(c record.Claim, removal Removal) Category {
	switch {
	case j.GoesWithCluster(c, removal):
		return DeletedAnyway
	case !j.owner.sameCluster(c):
		return OtherCluster
	case c.Kept:
		return Kept
	}
	return Sibling
}

// tagsBack reports whether tags back an unverified claim on a resource that it covers. The tags of a scale set count
// for its instances, and those of a VM for the disks that were made with it.
func (j *Judge) tagsBack(c record.Claim, live arm.Live) bool {
	listedAsOurs := func(id arm.ID) bool {
		return slices.ContainsFunc(j.reads.Listed(live.ID.Group()), func(listed arm.Live) bool {
			return listed.ID.Is(id) && j.madeForOwner(listed)
		})
	}
	switch {
	case !c.ID.Is(live.ID):
		return j.ByTags(live) == Ours && listedAsOurs(c.ID)
	case rules.NamedAfterItsVM(live):
		return listedAsOurs(live.ManagedBy)
	}
	return j.madeForOwner(live)
}

func (j *Judge) inOurNodeGroup(id arm.ID, removal Removal) bool {
	return slices.ContainsFunc(j.record.IDs(), func(recorded arm.ID) bool {
		service := rules.For(recorded).Service
		return service != nil && removal.Includes(recorded) &&
			id.Group().Is(service.NodeGroup(recorded, j.reads.Get(recorded)))
	})
}

// Categorize says whose a resource is that exists and is not on the object's record. If the resource is attached to
// another one, that is returned too. Should that one stay, its category counts instead.
func (j *Judge) Categorize(live arm.Live, claims []record.Claim, removal Removal) (_ Category, attachedTo arm.ID) {
	if category, claimed := j.ByClaims(live, claims, removal); claimed {
		return category, ""
	}
	if creator := rules.CreatedWith(live); creator != "" {
		return DeletedAnyway, creator
	}
	switch {
	case j.owner.OfAnotherCluster(live):
		return OtherCluster, ""
	case j.owner.ofMember(live):
		return Kept, ""
	case rules.IsVolume(live) && !removal.WholeCluster:
		return Sibling, ""
	case rules.IsVolume(live):
		return Volume, rules.TopLevel(live.ManagedBy)
	case j.madeByCAPZForMember(live):
		return Kept, ""
	}
	return AddedByOthers, ""
}

// madeByCAPZForMember reports whether CAPZ made a resource for a machine or pool. Its tag does not say for which.
func (j *Judge) madeByCAPZForMember(live arm.Live) bool {
	return j.owner.HasClusterTag(live) && !tagsAreInherited(live) &&
		live.ID.Type().Known() && rules.For(live.ID).Sharing == rules.Exclusive
}

// WhyLeftBehind says why a resource that may be the cluster's stays in a group that is not the cluster's. It is empty
// for a resource that nothing connects with the cluster.
func (j *Judge) WhyLeftBehind(live arm.Live) string {
	switch {
	case j.owner.OfAnotherCluster(live):
		return ""
	case rules.MadeByCSI(live):
		return "a volume is never deleted in a borrowed resource group"
	case j.owner.HasClusterTag(live):
		return "it has this cluster's tag, and no object lists it"
	case j.MayBeFromCloudProvider(live):
		return "nothing proves that this cluster's cloud provider made it, and no other's"
	}
	return ""
}

// KeepersOfService returns the resources that keep a managed service, such as an AKS cluster, from being deleted if
// they exist. It takes the list of the node group, and the claims inside the service and that group. A pool or an
// extension that no object lists is part of the service.
func (j *Judge) KeepersOfService(
	id arm.ID, nodeGroup []arm.Live, claims []record.Claim, removal Removal,
) map[arm.ID]Category {
	keepers := j.keepersInNodeGroup(id, nodeGroup, claims, removal)
	for _, c := range claims {
		switch {
		case c.ID.Is(id):
		case !j.owner.sameCluster(c):
			keepers[c.ID] = OtherCluster
		case c.Kept && rules.IsPool(c.ID):
			keepers[c.ID] = Kept
		case !removal.OfObject:
			keepers[c.ID] = Sibling
		}
	}

	kept := slices.Clone(j.record.KeptByPools())
	for _, left := range j.record.Left() {
		kept = append(kept, left.ID)
	}
	group := rules.For(id).Service.NodeGroup(id, j.reads.Get(id))
	for _, pool := range kept {
		if rules.IsPool(pool) && (pool.Within(id) || pool.Group().Is(group)) {
			keepers[pool] = Kept
		}
	}
	return keepers
}

func (j *Judge) keepersInNodeGroup(
	id arm.ID, nodeGroup []arm.Live, claims []record.Claim, removal Removal,
) map[arm.ID]Category {
	keepers := map[arm.ID]Category{}
	mayBePartOfService := rules.For(id).Service.MayHaveMade(j.reads.Get(id))
	for _, live := range nodeGroup {
		claimed := slices.ContainsFunc(claims, func(c record.Claim) bool { return c.ID.Is(live.ID) })
		// The instances and disks of a machine pool have the pool's tags.
		ofMachinePool := j.owner.HasClusterTag(live) && rules.IsNodeOrDisk(live.ID)
		switch {
		case rules.IsPool(live.ID) && j.owner.ofMember(live) && !claimed:
			keepers[live.ID] = Kept
		case live.Tag(graph.OwnerTag) != "" && j.owner.OfAnotherCluster(live) && !rules.HasAKSTag(live):
			keepers[live.ID] = OtherCluster
		case j.isKept(live.ID, claims):
			keepers[live.ID] = Kept
		case j.isDeletedToo(live.ID, claims, removal):
		case !removal.WithContents && !ofMachinePool && !mayBePartOfService(live):
			keepers[live.ID] = AddedByOthers
		}
	}
	return keepers
}

// isKept reports whether the owner, or another object of its cluster, means to leave a resource in Azure.
func (j *Judge) isKept(id arm.ID, claims []record.Claim) bool {
	return j.record.IsLeft(id) || slices.ContainsFunc(claims, func(c record.Claim) bool {
		return c.ID.Is(id) && c.Kept && j.owner.sameCluster(c)
	})
}

// isDeletedToo reports whether a verified record shows that the cluster is to delete a resource in any case.
func (j *Judge) isDeletedToo(id arm.ID, claims []record.Claim, removal Removal) bool {
	return j.record.Verified(id) && removal.Includes(id) || slices.ContainsFunc(claims, func(c record.Claim) bool {
		return c.ID.Is(id) && !c.Unverified && j.GoesWithCluster(c, removal)
	})
}
