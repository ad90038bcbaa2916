package vm

import (
	"maps"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// LiveIdentity is what plans read of the identity of a VM or a scale set.
type LiveIdentity struct {
	PrincipalID            string
	UserAssignedIdentities map[arm.ID]struct{}
}

// ReadIdentity decodes the identity of a VM or a scale set.
func ReadIdentity(d *plan.Draft, id arm.ID) LiveIdentity {
	return plan.Read[struct{ Identity LiveIdentity }](d, id).Identity
}

// Has reports whether the user-assigned identity is attached.
func (l LiveIdentity) Has(id arm.ID) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(l.UserAssignedIdentities)), id.Is)
}

// UserAssignedIDs are the IDs of the user-assigned identities, in the order of the spec.
func (s Spec) UserAssignedIDs() []arm.ID {
	var ids []arm.ID
	for _, identity := range s.UserAssignedIdentities {
		id, _ := arm.ParseID(identity.ProviderID) // checked with the spec
		ids = append(ids, id)
	}
	return ids
}

// Identity is the model of the spec's identities, or nil if it has none.
func (p *Planner) Identity() *armcompute.VirtualMachineIdentity {
	switch p.Spec.Identity {
	case infrav1.VMIdentitySystemAssigned:
		return &armcompute.VirtualMachineIdentity{Type: new(armcompute.ResourceIdentityTypeSystemAssigned)}
	case infrav1.VMIdentityUserAssigned:
		identities := map[string]*armcompute.UserAssignedIdentitiesValue{}
		for _, id := range p.Spec.UserAssignedIDs() {
			identities[id.String()] = &armcompute.UserAssignedIdentitiesValue{}
		}
		return &armcompute.VirtualMachineIdentity{
			Type:                   new(armcompute.ResourceIdentityTypeUserAssigned),
			UserAssignedIdentities: identities,
		}
	}
	return nil
}

func (p *Planner) identitiesPath() *field.Path { return p.SpecPath.Child("userAssignedIdentities") }

func (p *Planner) checkIdentity() {
	spec := p.Spec
	plan.OneOf(p.Problems, p.SpecPath.Child("identity"), spec.Identity,
		"", infrav1.VMIdentityNone, infrav1.VMIdentitySystemAssigned, infrav1.VMIdentityUserAssigned)
	if (spec.Identity == infrav1.VMIdentityUserAssigned) != (len(spec.UserAssignedIdentities) > 0) {
		p.Refuse(p.identitiesPath(), "and identity: UserAssigned go together: set both or neither")
	}
	p.AtMost(p.identitiesPath(), len(spec.UserAssignedIdentities), plan.MaxListLength)
	for i, identity := range spec.UserAssignedIdentities {
		p.CheckResourceID(p.identitiesPath().Index(i).Child("providerID"), identity.ProviderID)
	}
}

// noteMissingIdentities finds what the engine's comparison cannot, because an identity is a key without a value.
func (p *Planner) noteMissingIdentities() {
	for i, id := range p.Spec.UserAssignedIDs() {
		if !p.LiveIdentity.Has(id) && p.Exists(p.ID) {
			p.Note(p.identitiesPath().Index(i),
				"names %s, which the VM does not have: attach it in Azure, or replace the %s",
				plan.Quote(id.Name()), p.Noun)
		}
	}
}
