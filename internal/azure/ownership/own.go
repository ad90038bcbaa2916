package ownership

import (
	"cmp"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// This file is about the resources that the object's graph or record lists.

// TagSource returns the resource whose tags count for one that has none. It is empty if there is no such resource.
func TagSource(r graph.Resource) arm.ID {
	row := rules.For(r.ID)
	if row.HasTags() || r.Ownership == graph.ByName {
		return ""
	}
	parent := r.ID.Parent()
	if row.Tags == rules.NoTags || rules.IsGroup(parent) { // owning a group says nothing about what is in it
		return r.OwnedWith
	}
	return cmp.Or(r.OwnedWith, parent)
}

// Of says whose a resource is that exists. The resource, its TagSource and the VM that it is attached to must have
// been read.
func (j *Judge) Of(r graph.Resource) Relation {
	if r.Ownership == graph.Borrowed {
		return Foreign
	}
	live := j.reads.Get(r.ID)
	byTags := j.ByTags(live)
	switch {
	case j.ownsByName(r) && byTags != Rival && !j.Taken(live):
		return Ours
	case rules.For(r.ID).HasTags():
		return byTags
	case byTags == Rival, j.AttachedElsewhere(live):
		return Foreign
	}

	source := j.reads.Get(TagSource(r))
	bySource := j.ByTags(source)
	if bySource == Foreign && j.recordProves(r.ID, source) {
		return Ours
	}
	return bySource
}

func (j *Judge) ownsByName(r graph.Resource) bool {
	return r.Ownership == graph.ByName || j.policy.AdoptAll
}

// recordProves reports whether the record shows that a resource without tags is ours, although the tags of its
// source do not.
func (j *Judge) recordProves(id arm.ID, source arm.Live) bool {
	entry := j.record.Entry(id)
	if entry.Unverified {
		// The spec backs the entry, or the engine would not ask. Nothing in Azure shows that capaz made a resource
		// inside someone else's, and that knowledge has to survive a move.
		return j.MayBeGuest(id) && !j.claimedByOthers[id.Key()]
	}
	return j.record.Has(id) && (entry.Guest || !source.Exists())
}

// IsGuest reports whether a resource that is about to be created lies in someone else's. If its parent was read and
// is missing, the creation can succeed only because someone else has just made the parent.
func (j *Judge) IsGuest(r graph.Resource, sourceWasRead bool) bool {
	sourceID := TagSource(r)
	source := j.reads.Get(sourceID)
	parentIsMissing := sourceWasRead && sourceID.Is(r.ID.Parent())
	return (source.Exists() || parentIsMissing) && j.ByTags(source) != Ours
}

// MayBeGuest reports whether the record says that capaz made a resource inside someone else's, and the resource is
// of a type for which nothing else could show that.
func (j *Judge) MayBeGuest(id arm.ID) bool {
	return j.record.Entry(id).Guest && rules.For(id).Tags == rules.ParentTagsOrRecord
}

// MayBeListedTwice reports whether tags do not keep another object from having the same resource on its record.
func (j *Judge) MayBeListedTwice(r graph.Resource) bool { return j.ownsByName(r) || j.MayBeGuest(r.ID) }

// AttachedElsewhere reports whether a resource, such as a disk, is in use by something other than a VM of ours.
func (j *Judge) AttachedElsewhere(live arm.Live) bool {
	id := rules.AttachedVM(live)
	if id == "" {
		return live.ManagedBy != ""
	}
	vm := j.reads.Get(id)
	return vm.Exists() && j.ByTags(vm) != Ours
}

// Taken reports whether a resource belongs to another Cluster, so that it cannot be adopted by name.
func (j *Judge) Taken(live arm.Live) bool {
	if live.Tag(graph.OwnerTag) != "" {
		return j.owner.OfAnotherCluster(live)
	}
	return rules.IsService(live.ID) && j.rivalFor(live) != nil
}

// TakenByAnotherNamespace is Taken for an object that only borrows the resource, which the Clusters of one namespace
// may do among themselves. Azure does not keep namespaces apart, because they can share a credential.
func (j *Judge) TakenByAnotherNamespace(live arm.Live) bool {
	namespace, _, _ := strings.Cut(live.Tag(graph.OwnerTag), "/")
	if rival := j.rivalFor(live); namespace == "" && rival != nil {
		namespace = rival.Object.Namespace
	}
	return namespace != j.owner.Namespace && j.Taken(live)
}

// WhyNotOurs completes the sentence "The resource exists and".
func (j *Judge) WhyNotOurs(live arm.Live) string {
	const sameName = "belongs to a cluster of the same name in another namespace"
	owner := live.Tag(graph.OwnerTag)
	switch {
	case owner != "":
		return "belongs to " + owner
	case rules.IsService(live.ID):
		return "belongs to another " + rules.For(live.ID).Service.OwnerNoun()
	case j.rivalFor(live) == nil:
		return "was not created for this object"
	case j.owner.Member != "":
		return sameName + ", or to a Windows machine or pool whose name is shortened alike"
	}
	return sameName
}

// OursThoughUnrecorded reports whether the deletion of a cluster may take a resource for its own because of its
// tags alone. In a group that is not ours, CAPZ's tag is not enough: another manager may run a cluster of this name.
func (j *Judge) OursThoughUnrecorded(live arm.Live, inOurGroup bool) bool {
	if !rules.IsSweepable(live.ID) || j.record.Has(live.ID) || j.record.IsLeft(live.ID) {
		return false
	}
	return j.ByTags(live) == Ours && !tagsAreInherited(live) && (inOurGroup || live.Tag(graph.OwnerTag) != "")
}
