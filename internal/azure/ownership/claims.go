package ownership

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Lists of claims have the verified ones first, and within each part those of the oldest objects.

// NeedsRivals reports whether only claims can tell whose a resource is, and NoteRivals has not had them yet. CAPZ's
// tag names neither the namespace nor the machine, and an adopted AKS cluster has no tag at all.
func (j *Judge) NeedsRivals(id arm.ID) bool {
	live := j.reads.Get(id)
	if _, known := j.rivals[id.Key()]; known || !live.Exists() || live.Tag(graph.OwnerTag) != "" {
		return false
	}
	return rules.IsService(id) || j.owner.HasClusterTag(live)
}

// ClusterHasOnRecord reports whether the owner, or another object of its cluster, has a resource on record. Then an
// incomplete list of claims is good enough for NoteRivals. Otherwise a running cluster would wait for every other
// kind at each start of the manager.
func (j *Judge) ClusterHasOnRecord(id arm.ID, claims []record.Claim) bool {
	return j.record.Has(id) || slices.ContainsFunc(claims, j.owner.sameCluster)
}

// NoteRivals takes the claims on a resource for which NeedsRivals holds.
func (j *Judge) NoteRivals(id arm.ID, claims []record.Claim) {
	if j.ClusterHasOnRecord(id, claims) || j.record.Provisioned() {
		claims = j.owner.credible(claims)
	}
	j.rivals[id.Key()] = j.owner.rivalAmong(claims)
}

func (j *Judge) rivalFor(live arm.Live) *record.Claim { return j.rivals[live.ID.Key()] }

// NeedsClaims reports whether the owner's unverified entry is the only proof that a resource is its own.
func (j *Judge) NeedsClaims(id arm.ID) bool {
	return j.record.Entry(id).Unverified && !rules.For(id).HasTags() && j.reads.Get(id).Exists()
}

// NoteClaims takes the claims on a resource for which NeedsClaims holds.
func (j *Judge) NoteClaims(id arm.ID, claims []record.Claim) {
	ofAnother := func(c record.Claim) bool { return !c.Own }
	j.claimedByOthers[id.Key()] = slices.ContainsFunc(j.owner.credible(claims), ofAnother)
}

// ClaimsOfOthers returns those of the claims on and inside a resource that can keep it from being deleted.
//
// A claim that another namespace may have forged does not count, because what that namespace really has there also
// shows in Azure. The exception is a resource that two objects have adopted by name, which leaves no such trace.
func (j *Judge) ClaimsOfOthers(id arm.ID, claims []record.Claim) []record.Claim {
	shareable := j.policy.AdoptAll && !rules.IsService(id) && !rules.IsPool(id)
	return slices.DeleteFunc(slices.Clone(claims), func(c record.Claim) bool {
		mayShare := shareable && c.ID.Is(id)
		return c.Own || c.DoubtfulTo(j.owner.Namespace) && !mayShare
	})
}

// sameCluster reports whether a claim is that of an object of the owner's cluster.
func (o Owner) sameCluster(c record.Claim) bool {
	return c.Own || c.Object.Namespace == o.Namespace && c.Cluster == o.Cluster
}

// credible returns the claims that count against an object that has a claim of its own to make.
//
// A doubtful claim may be a forgery, or that of a paused object that has not been reconciled since a move. It counts
// if its object has been provisioned and it comes before the claims of the owner's cluster. It never comes before a
// verified one.
func (o Owner) credible(claims []record.Claim) []record.Claim {
	var credible []record.Claim
	oursSeen := false
	for _, c := range claims {
		oursSeen = oursSeen || o.sameCluster(c)
		if !c.DoubtfulTo(o.Namespace) || c.Provisioned && !oursSeen {
			credible = append(credible, c)
		}
	}
	return credible
}

// rivalAmong returns the claim that makes a resource another object's, or nil.
func (o Owner) rivalAmong(claims []record.Claim) *record.Claim {
	for i, c := range claims {
		if o.isRival(c, i == 0) {
			return &c
		}
	}
	return nil
}

func (o Owner) isRival(c record.Claim, first bool) bool {
	switch {
	case rules.IsService(c.ID):
		return first && !o.sameCluster(c)
	case c.Own, c.Cluster != o.Cluster:
		return false
	case c.Object.Namespace != o.Namespace:
		return true
	}
	// Two machines of one cluster can have the same resource names, because Windows names are shortened.
	return o.Member != "" && c.Kind == o.Kind && rules.For(c.ID).Sharing != rules.ClusterWide
}

// covers reports whether a claim speaks for a resource. One on a scale set also covers its instances, which are on
// no record.
func (o Owner) covers(c record.Claim, live arm.Live) bool {
	return c.ID.Is(live.ID) || rules.IsInstanceOf(live, c.ID) && o.sameCluster(c) && o.HasClusterTag(live)
}
