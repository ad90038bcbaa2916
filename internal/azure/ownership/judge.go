// Package ownership decides whose an Azure resource is. It holds all the rules of trust, and sends no request: the
// engine reads what a decision needs and then asks a Judge. docs/ownership.md gives the rules in plain words.
//
// There are four kinds of evidence. From the strongest to the weakest, they are:
//
//  1. Tags in Azure (tags.go). They outrank every record.
//  2. The object's own record, for resources without tags (own.go). Whoever can edit an object can write its
//     record, so an unverified entry counts only if the spec or tags back it (unverified.go).
//  3. The records of other objects, called claims (claims.go). Another namespace may have forged one.
//  4. The marks of a cluster's cloud provider (cloudprovider.go), which give a cluster's name at best.
//
// others.go combines them for the resources that are not on the object's record, and that a deletion could harm.
package ownership

import (
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// Reads are what has been read from Azure so far.
type Reads interface {
	// Get returns a resource. One that has not been read looks absent.
	Get(arm.ID) arm.Live
	// Listed returns the resources directly in a group. A group that has not been listed looks empty.
	Listed(group arm.ID) []arm.Live
}

// Judge decides for one object, during one reconcile. It does not change the record.
type Judge struct {
	owner             Owner
	policy            graph.Policy
	record            *record.Record
	reads             Reads
	ownershipTagPaths []string

	// rivals has an entry for each resource that NoteRivals was told of. It is the claim that makes the resource
	// another object's, or nil.
	rivals map[string]*record.Claim
	// claimedByOthers has the resources for which NoteClaims has found a credible claim of another object.
	claimedByOthers map[string]bool
}

// NewJudge returns a Judge that sees later changes to the record and the reads.
func NewJudge(owner Owner, policy graph.Policy, r *record.Record, reads Reads) *Judge {
	return &Judge{
		owner:             owner,
		policy:            policy,
		record:            r,
		reads:             reads,
		ownershipTagPaths: ownershipTagPaths(owner, policy),
		rivals:            map[string]*record.Claim{},
		claimedByOthers:   map[string]bool{},
	}
}

// Owner is the object that the Judge decides for.
func (j *Judge) Owner() Owner { return j.owner }

// Relation is how a resource relates to the owner.
type Relation int

const (
	// Foreign resources belong to a user or to another cluster.
	Foreign Relation = iota
	// Ours are the owner's resources.
	Ours
	// Rival resources have the cluster's tag, and belong to a Cluster of the same name in another namespace, or to
	// another machine whose resources have the same names.
	Rival
)
