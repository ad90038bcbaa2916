package graph

// Policy says how the engine treats all the resources of one kind of object. It is not part of a Graph,
// because it also applies to resources that are only on the record, and to deletions, which have no graph.
//
// The zero value is for the kinds whose resources capaz derives from a spec.
type Policy struct {
	// NoTags creates resources without the ownership tags.
	NoTags bool
	// AdoptAll owns every resource by name unless it is Borrowed. Tags then do not keep objects apart, so
	// before a delete the engine checks whether others list the resource too, or share its group.
	AdoptAll bool
	// CorrectAdopted makes an adopted resource match the graph. Otherwise its differences stay as found.
	CorrectAdopted bool
	// LateAdditions lets a resource of any type join the graph of a provisioned object. Otherwise a missing
	// resource of a type that is never rebuilt counts as deleted in Azure.
	LateAdditions bool
	// PruneAll deletes a resource of any type when it leaves the graph, not only one of a prunable type.
	PruneAll bool
	// ResetDropped resets any field that leaves the plan, and not only those that the rules of its type name.
	ResetDropped bool
	// PruneRemedy, if set, replaces the advice for a resource that has left the graph and cannot be deleted.
	PruneRemedy string
}

// ManifestPolicy returns the policy of the ASO kinds, whose users list each resource in a manifest.
func ManifestPolicy() Policy {
	return Policy{
		NoTags:         true,
		AdoptAll:       true,
		CorrectAdopted: true,
		LateAdditions:  true,
		PruneAll:       true,
		ResetDropped:   true,
		PruneRemedy:    "restore the manifest, with the reconcile policy detach-on-delete if it is to leave the spec",
	}
}
