package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

func (m *machineDraft) identity() *armcompute.VirtualMachineIdentity {
	switch m.spec.Identity {
	case infrav1.VMIdentitySystemAssigned:
		return &armcompute.VirtualMachineIdentity{Type: new(armcompute.ResourceIdentityTypeSystemAssigned)}
	case infrav1.VMIdentityUserAssigned:
		identities := map[string]*armcompute.UserAssignedIdentitiesValue{}
		for _, identity := range m.spec.UserAssignedIdentities {
			id, _ := arm.ParseID(identity.ProviderID) // checked with the spec
			identities[id.String()] = &armcompute.UserAssignedIdentitiesValue{}
		}
		return &armcompute.VirtualMachineIdentity{Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: identities}
	}
	return nil
}

// noteMissingIdentities does what comparing bodies cannot, since an identity is a key with no value.
func (m *machineDraft) noteMissingIdentities() {
	for i, identity := range m.spec.UserAssignedIdentities {
		if id, lacking := m.live.lacks(identity); lacking && m.exists(m.vm) {
			m.note(item("spec.userAssignedIdentities", i), "names %s, which the VM does not have: attach it in Azure, or replace the machine", quote(id.Name()))
		}
	}
}

// MissingIdentities names the user-assigned identities that a spec lists and its VM, which exists, does not have.
func MissingIdentities(vm arm.ID, spec infrav1.AzureMachineSpec, seen converge.Observed) (names []string) {
	live := read[liveVM](&draft{seen: seen}, vm)
	for _, identity := range spec.UserAssignedIdentities {
		if id, lacking := live.lacks(identity); lacking {
			names = append(names, id.Name())
		}
	}
	return names
}

func (vm liveVM) lacks(identity infrav1.UserAssignedIdentity) (arm.ID, bool) {
	id, _ := arm.ParseID(identity.ProviderID) // checked with the spec
	return id, !slices.ContainsFunc(slices.Collect(maps.Keys(vm.Identity.UserAssignedIdentities)), id.Is)
}

func (m *machineDraft) checkIdentity() {
	spec := m.spec
	oneOf(&m.problems, "spec.identity", spec.Identity, "", infrav1.VMIdentityNone, infrav1.VMIdentitySystemAssigned, infrav1.VMIdentityUserAssigned)
	const identities = "spec.userAssignedIdentities"
	if (spec.Identity == infrav1.VMIdentityUserAssigned) != (len(spec.UserAssignedIdentities) > 0) {
		m.refuse(identities, "and identity: UserAssigned go together: set both or neither")
	}
	m.atMost(identities, len(spec.UserAssignedIdentities), mostListed)
	for i, identity := range spec.UserAssignedIdentities {
		m.resourceID(item(identities, i)+".providerID", identity.ProviderID)
	}

	if spec.Identity != infrav1.VMIdentitySystemAssigned {
		if valueOf(spec.SystemAssignedIdentityRole) != (infrav1.SystemAssignedIdentityRole{}) {
			m.refuse(roleField, "needs an identity to grant: remove it, or set identity to SystemAssigned")
		}
		return
	}
	role := statedRole(spec)
	if spec.RoleAssignmentName != "" && spec.RoleAssignmentName != role.Name {
		m.refuse("spec.roleAssignmentName", "disagrees with systemAssignedIdentityRole.name, which replaces it: remove it")
	}
	m.checkOptionalName(roleField+".name", role.Name, uuidName)
	if role.Scope != "" && !validScope(role.Scope) {
		m.refuse(roleField+".scope", "is %s: use /subscriptions/ID, or the ID of a group or resource in a subscription", quote(role.Scope))
	}
	if role.DefinitionID != "" && !strings.Contains(strings.ToLower(role.DefinitionID), "/roledefinitions/") {
		m.refuse(roleField+".definitionID", "is %s: use an ID that ends in /providers/Microsoft.Authorization/roleDefinitions/UUID", quote(role.DefinitionID))
	}
}
