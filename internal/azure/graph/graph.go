// Package graph holds the types that plans and the engine share. A plan describes what an object wants in
// Azure as a Graph of resources, and package converge makes Azure match it. Everything here is plain data.
package graph

import (
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Plan derives a graph from what is in Azure. It must be a pure function of its argument, because the engine
// runs it several times in one reconcile.
type Plan func(Observed) (Graph, error)

// Observed is what a plan knows of Azure.
type Observed interface {
	// Get returns the resource as last read. A resource that has not been read yet looks absent. The engine
	// then discards what the plan returns, reads the resource and runs the plan again.
	Get(arm.ID) arm.Live
	// Owns reports whether the resource exists and carries the owner's tags.
	Owns(arm.ID) bool
}

// Graph is all that one object wants in Azure. A resource that the object owns and no longer lists is
// deleted, if the rules of its type allow that.
type Graph struct {
	Resources []Resource
	// Defaults replace those in the record before anything is written.
	Defaults map[string]string
	// Notes name the parts of the spec that have no effect, and say why.
	Notes []string
	// Held, if set, says why the graph asks for less than the spec does, as when a pool's upgrade waits for
	// its control plane. It stops no write, and the engine passes it on in its result.
	Held *outcome.Halt
}

// Resource is one node of a graph.
type Resource struct {
	ID arm.ID
	// Want is the request body, usually a model of the Azure SDK. Fields that it leaves out are left to
	// others. The engine adds the ownership tags.
	Want any
	// After lists the resources that must be ready before this one is written. Its ancestors are implied,
	// and IDs that are not in the graph are ignored.
	After []arm.ID
	// Awaits, if set, says why Want cannot be sent yet. The resource is left as it is, and holds up the
	// resources that come after it.
	Awaits *outcome.Halt

	Ownership Ownership
	// OwnedWith names, for a type without tags, the resource whose tags count for this one when the record
	// does not list it. The default is its parent.
	OwnedWith arm.ID
	OnRemove  OnRemove

	// APIVersion, if set, replaces the API version of the type.
	APIVersion string
	// Credential names the credential that reaches the resource. The engine only stores it in the record.
	Credential string
}

// Ownership says what makes an existing resource the object's own.
type Ownership int

const (
	// ByTags owns the resource if it has the owner's tags. Without them it is used as it is, or it blocks
	// the object if its type cannot be shared.
	ByTags Ownership = iota
	// ByName owns whatever has the resource's ID, unless that belongs to another Cluster.
	ByName
	// Borrowed never owns the resource. It must exist already, and is never written or deleted.
	Borrowed
)

// OnRemove says what becomes of an owned resource when it leaves the graph or its object is deleted.
type OnRemove int

const (
	// Delete deletes the resource with its object, and when it leaves the graph if its type is prunable.
	Delete OnRemove = iota
	// Keep leaves the resource in Azure.
	Keep
)
