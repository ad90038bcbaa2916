// Package record keeps what capaz must remember of an object's Azure resources in one annotation. Unlike status, an
// annotation survives clusterctl move, and a backup and restore.
//
// A record changes only through its methods, each of which names a transition. Callers must not change the maps and
// slices that the methods return.
package record

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Record is everything that deleting an object needs, and everything that keeps its plan stable.
// The zero value is the record of an object that has nothing in Azure yet.
type Record struct {
	facts facts
	// entries are the resources that the object owns or is about to create, by the key of their ID.
	entries map[string]Entry
	// roomTaken is how much of the record's room the object's other annotations took when it was read.
	roomTaken int
}

// facts are the part of a record that is about the whole object. Their order is that of the annotation.
type facts struct {
	Cluster         string            `json:"cluster"`
	Place           Place             `json:"place"`
	Identity        Ref               `json:"identity"`
	Defaults        map[string]string `json:"defaults,omitempty"`
	Provisioned     bool              `json:"provisioned,omitempty"`
	KeptWithCluster bool              `json:"keptWithCluster,omitempty"`
	Deleting        bool              `json:"deleting,omitempty"`
	KeptByPools     []arm.ID          `json:"keptByPools,omitempty"`
	LeftByPools     []arm.ID          `json:"leftByPools,omitempty"`
	Balancers       []arm.ID          `json:"serviceBalancers,omitempty"`
	Left            []Left            `json:"left,omitempty"`
	NeedsToken      bool              `json:"needsToken,omitempty"`
}

// SetPlace says whose the object's resources are, and where they are.
func (r *Record) SetPlace(cluster string, place Place) {
	r.facts.Cluster = cluster
	r.facts.Place = place
}

// Reset starts the record anew, for an object that has nothing at its old place.
func (r *Record) Reset() {
	r.facts = facts{KeptWithCluster: r.facts.KeptWithCluster}
	r.entries = nil
}

// HasPlace reports whether the record says where the object lives. A new or lost one does not.
func (r *Record) HasPlace() bool { return r.facts.Place != Place{} }

// Cluster is the name of the owning Cluster, which the ownership tags carry.
func (r *Record) Cluster() string { return r.facts.Cluster }

// Place is where in Azure the object lives.
func (r *Record) Place() Place { return r.facts.Place }

// SignedInAs notes the AzureClusterIdentity in use, for a deletion that finds no spec to name one.
func (r *Record) SignedInAs(identity Ref) { r.facts.Identity = identity }

// Identity is the AzureClusterIdentity last used.
func (r *Record) Identity() Ref { return r.facts.Identity }

// SetDefaults replaces what the plan has resolved.
func (r *Record) SetDefaults(defaults map[string]string) { r.facts.Defaults = defaults }

// Defaults are what the plan resolved, under keys of the plan's choosing.
func (r *Record) Defaults() map[string]string { return r.facts.Defaults }

// MarkProvisioned notes that Azure has matched the whole plan. Nothing takes that back.
func (r *Record) MarkProvisioned() { r.facts.Provisioned = true }

// Provisioned reports whether Azure has ever matched the whole plan.
func (r *Record) Provisioned() bool { return r.facts.Provisioned }

// SetKeptWithCluster notes whether the cluster's deletion policy keeps this object's resources. The
// object that states the policy may be gone by the time that this one is deleted.
func (r *Record) SetKeptWithCluster(keeps bool) { r.facts.KeptWithCluster = keeps }

// KeptWithCluster is what SetKeptWithCluster last noted.
func (r *Record) KeptWithCluster() bool { return r.facts.KeptWithCluster }

// BeginDelete comes before the first delete request.
func (r *Record) BeginDelete() { r.facts.Deleting = true }

// CallOffDelete is for an object that is no longer being deleted, because it was restored from a backup that was taken
// during its deletion.
func (r *Record) CallOffDelete() {
	r.facts.Deleting = false
	r.facts.Left = nil
}

// Deleting reports whether a delete request may have been sent.
func (r *Record) Deleting() bool { return r.facts.Deleting }

// KeepForPool notes whether a pool of this control plane's cluster has kept a resource that the
// deletion of the AKS cluster would take along. The pool's own record cannot say that, because its object
// is deleted first.
func (r *Record) KeepForPool(id arm.ID, keep bool) {
	r.facts.KeptByPools = withID(r.facts.KeptByPools, id, keep)
}

// KeptByPools are the resources that KeepForPool has noted.
func (r *Record) KeptByPools() []arm.ID { return r.facts.KeptByPools }

// NoteLeftByPool notes a resource that a pool could not delete, so that it is still known as the cluster's.
func (r *Record) NoteLeftByPool(id arm.ID) {
	r.facts.LeftByPools = withID(r.facts.LeftByPools, id, true)
}

// LeftByPools are the resources that NoteLeftByPool has noted.
func (r *Record) LeftByPools() []arm.ID { return r.facts.LeftByPools }

// NoteBalancer notes whether a load balancer of the cloud provider's serves this cluster's nodes and no
// others. Once the nodes are gone, nothing in Azure shows that.
func (r *Record) NoteBalancer(id arm.ID, ours bool) {
	r.facts.Balancers = withID(r.facts.Balancers, id, ours)
}

// Balancers are those that NoteBalancer has noted.
func (r *Record) Balancers() []arm.ID { return r.facts.Balancers }

// withID returns a list that has id if present is set, and lacks it otherwise. It does not change the given list.
func withID(ids []arm.ID, id arm.ID, present bool) []arm.ID {
	switch {
	case slices.ContainsFunc(ids, id.Is) == present:
		return ids
	case present:
		return append(slices.Clone(ids), id)
	}
	return slices.DeleteFunc(slices.Clone(ids), id.Is)
}
