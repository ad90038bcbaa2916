package takeover

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// This file is about clusters that have been with capaz before, and went back to CAPZ.

// writtenAnnotation is on an ASO object from the first time that ASO sets out to write its resource.
const writtenAnnotation = "serviceoperator.azure.com/latest-reconciled-generation"

// notTakenUp reports whether an object is under skip only because CAPZ found its resource in Azure, although the
// owner's record has it as the cluster's. CAPZ makes every ASO object under skip, and leaves it there for a fleet
// member and for a borrowed network's subnets and NAT gateways. A skip that the user has set comes after ASO's
// first write.
func (in *inspector) notTakenUp(o asoObject) bool {
	if in.policies[o.object] != aso.PolicySkip || capi.Annotated(o, writtenAnnotation) {
		return false
	}
	r, _ := record.Read(o.owner) // A record that cannot be read is empty.
	return r.Entry(o.id()).Guest || o.id().Type() == arm.NATGateways && r.Has(o.id())
}

// borrowsNetwork reports whether CAPZ has found an owner's network without the cluster's tag.
func (in *inspector) borrowsNetwork(owner *object) bool {
	return slices.ContainsFunc(in.state.ofCAPZ, func(o asoObject) bool {
		return o.owner == owner && o.id().Type() == arm.Networks && !o.taggedFor(o.cluster())
	})
}
