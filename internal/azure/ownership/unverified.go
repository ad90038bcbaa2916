package ownership

import (
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Backing is what speaks for an unverified entry that the spec does not lead to.
type Backing int

const (
	// Unbacked entries have nothing that speaks for them. Their resources stay in Azure, and are reported.
	Unbacked Backing = iota
	// Obsolete entries are for resources that are gone, or that something else answers for.
	Obsolete
	// BackedByParent entries are for resources that are deleted with a parent whose entry is verified.
	BackedByParent
	// BackedByTags entries are for resources that tags show to be this very object's.
	BackedByTags
)

// BackingOf judges an unverified entry. The resource and its TagSource must have been read, and NoteClaims called.
func (j *Judge) BackingOf(r graph.Resource) Backing {
	live := j.reads.Get(r.ID)
	switch {
	case !live.Exists(), j.claimedByOthers[r.ID.Key()]:
		return Obsolete
	case rules.CloudProviderCluster(live) != "" && j.ByTags(live) != Ours:
		return Obsolete // the deletion of the cluster proves anew whose cloud provider made it, or reports it
	case rules.For(r.ID).Deletion == rules.WithParent && j.record.Verified(r.ID.Parent()):
		return BackedByParent
	case j.madeForOwner(live), j.madeForOwner(j.reads.Get(TagSource(r))):
		return BackedByTags
	}
	return Unbacked
}
