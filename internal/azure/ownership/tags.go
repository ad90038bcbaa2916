package ownership

import (
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

const longestTagValue = 256

// Owner is the object that the engine works for.
type Owner struct {
	Namespace, Cluster string
	// Kind is the kind of the object.
	Kind string
	// Member is the name of a machine or pool. It is empty for the cluster itself.
	Member string
}

// Tags returns the ownership tags that a resource gets at its creation.
func (o Owner) Tags(id arm.ID) map[string]string {
	if rules.For(id).Sharing == rules.ClusterWide {
		o = o.wholeCluster()
	}
	return o.tags()
}

func (o Owner) tags() map[string]string {
	return map[string]string{o.clusterTag(): graph.Owned, graph.OwnerTag: o.tagValue()}
}

// HasClusterTag reports whether a resource has CAPZ's tag for a cluster of the owner's name, in any namespace.
func (o Owner) HasClusterTag(live arm.Live) bool { return live.Tag(o.clusterTag()) == graph.Owned }

// OfAnotherCluster reports whether a resource's tags name a cluster other than the owner's.
func (o Owner) OfAnotherCluster(live arm.Live) bool {
	if owner := live.Tag(graph.OwnerTag); owner != "" {
		return !strings.HasPrefix(owner+"/", o.wholeCluster().tagValue()+"/")
	}
	for name, value := range live.Tags {
		cluster, isClusterTag := strings.CutPrefix(strings.ToLower(name), graph.ClusterTagPrefix)
		if isClusterTag && value == graph.Owned && cluster != o.Cluster {
			return true
		}
	}
	return false
}

// ofMember reports whether capaz made a resource for any machine or pool of the owner's cluster.
func (o Owner) ofMember(live arm.Live) bool {
	member, found := strings.CutPrefix(live.Tag(graph.OwnerTag), o.wholeCluster().tagValue()+"/")
	return found && member != ""
}

func (o Owner) wholeCluster() Owner { return Owner{Namespace: o.Namespace, Cluster: o.Cluster} }

func (o Owner) clusterTag() string { return graph.ClusterTagPrefix + o.Cluster }

func (o Owner) tagValue() string {
	value := strings.TrimSuffix(o.Namespace+"/"+o.Cluster+"/"+o.Member, "/")
	if len(value) <= longestTagValue {
		return value
	}
	hash := diff.Hash(value)
	return value[:longestTagValue-len(hash)] + hash
}

// OwnershipTagPaths lists the tags that an update must never remove. Without them a resource would count as someone
// else's, and would never be deleted.
func (j *Judge) OwnershipTagPaths() []string { return j.ownershipTagPaths }

func ownershipTagPaths(owner Owner, policy graph.Policy) []string {
	if policy.NoTags {
		return nil
	}
	var paths []string
	for name := range owner.tags() {
		paths = append(paths, diff.TagPath(name))
	}
	return paths
}

// ByTags says whose a resource is by its own tags. CAPZ's tag alone names neither a namespace nor a machine, so it
// counts unless NoteRivals has found a better claim.
func (j *Judge) ByTags(live arm.Live) Relation {
	if !j.owner.HasClusterTag(live) {
		return Foreign
	}
	switch live.Tag(graph.OwnerTag) {
	case j.owner.tagValue(), j.owner.wholeCluster().tagValue():
		return Ours
	case "":
		if j.rivalFor(live) == nil {
			return Ours
		}
	}
	return Rival
}

// madeForOwner reports whether tags show that a resource is this very object's, and not only its cluster's.
func (j *Judge) madeForOwner(live arm.Live) bool {
	if j.ByTags(live) != Ours || !live.ID.Type().Known() || tagsAreInherited(live) {
		return false
	}
	return j.owner.Member == "" || j.owner.ofMember(live) || rules.For(live.ID).Sharing == rules.ClusterWide
}

// tagsAreInherited reports whether a resource only looks like ours, because a policy or a script gave it the tags
// of its group. On what capaz and CAPZ make, the Name tag is the resource's own name.
func tagsAreInherited(live arm.Live) bool {
	name := live.Tag(graph.NameTag)
	return name != "" && !strings.EqualFold(name, live.ID.Name())
}
