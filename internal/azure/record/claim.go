package record

import "github.com/capaz-project/capaz/v2/internal/azure/arm"

// Claim is an entry in some object's record, as another object sees it.
type Claim struct {
	ID      arm.ID
	Kind    string
	Object  Ref
	Cluster string
	// Own is set on a claim of the object that asks.
	Own bool
	// Unverified is set if the entry is: the object may have no right to the resource at all.
	Unverified bool
	// Provisioned is set if the object's status says so. Unlike the record, status is not written by tenants.
	Provisioned bool
	// Kept is set if the object's own policy leaves the resource in Azure.
	Kept bool
	// Leaving is set if the object is being deleted, and no policy is known that keeps the resource.
	Leaving bool
}

// DoubtfulTo reports whether, to an object in a namespace, the claim could be another tenant's forgery.
func (c Claim) DoubtfulTo(namespace string) bool {
	return c.Unverified && c.Object.Namespace != namespace
}

// Holder names the object for a person.
func (c Claim) Holder() string { return c.Kind + " " + c.Object.Key().String() }
