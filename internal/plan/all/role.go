package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	roleField       = "spec.systemAssignedIdentityRole"
	contributorRole = "b24988ac-6180-42a0-ab88-20f7382dd24c"

	// networkRolePin is set if the role also applies in the network's group, and says to what.
	networkRolePin = "role.network"
	wholeGroup     = "group"
	usedParts      = "subnets"

	// grantedPin lists the assignments of the default role that Azure has shown.
	grantedPin = "role.granted"
)

var subscriptionScope = regexp.MustCompile(`(?i)^/subscriptions/[-\w]+$`)

type roleAssignment struct {
	Properties roleAssignmentProperties `json:"properties"`
}

type roleAssignmentProperties struct {
	RoleDefinitionID string `json:"roleDefinitionId"`
	PrincipalID      string `json:"principalId"`
	// PrincipalType spares the wait for a new identity to reach the directory.
	PrincipalType string `json:"principalType"`
}

func statedRole(spec infrav1.AzureMachineSpec) infrav1.SystemAssignedIdentityRole {
	role := valueOf(spec.SystemAssignedIdentityRole)
	role.Name = cmp.Or(role.Name, spec.RoleAssignmentName)
	if role.Scope != "/" {
		role.Scope = strings.TrimSuffix(role.Scope, "/")
	}
	return role
}

// HasDefaultRole reports whether a spec asks for a system-assigned identity and leaves its role to the default.
// CAPZ stores its default in the spec, whole and with a name.
func HasDefaultRole(spec infrav1.AzureMachineSpec) bool {
	role := statedRole(spec)
	contributor := strings.EqualFold(arm.ID(role.DefinitionID).Name(), contributorRole)
	storedByCAPZ := contributor && role.Name != "" && subscriptionScope.MatchString(role.Scope)
	return spec.Identity == infrav1.VMIdentitySystemAssigned && (storedByCAPZ || role.Scope+role.DefinitionID == "")
}

// ChoosesRoleScope reports whether the plan of a machine or pool, with these defaults on record, may have
// a role to grant at the default scope.
func ChoosesRoleScope(spec infrav1.AzureMachineSpec, defaults map[string]string) bool {
	return spec.Identity == infrav1.VMIdentitySystemAssigned && statedRole(spec).Scope+defaults[grantedPin] == ""
}

// HasRoleOnSubscription goes by the spec of a machine or pool, and by the defaults in its record.
func HasRoleOnSubscription(spec infrav1.AzureMachineSpec, defaults map[string]string) bool {
	return subscriptionScope.MatchString(cmp.Or(statedRole(spec).Scope, defaults["role.scope"]))
}

func (d *draft) subscription() string { return "/subscriptions/" + d.place.Subscription }

func (d *draft) contributor() string {
	return d.subscription() + "/providers/Microsoft.Authorization/roleDefinitions/" + contributorRole
}

func (m *machineDraft) addRoleAssignments() {
	if m.spec.Identity != infrav1.VMIdentitySystemAssigned {
		return
	}
	principal := m.live.Identity.PrincipalID
	role := m.resolveRole(principal)
	if principal == "" || !m.seen.Owns(m.vm) {
		return
	}
	grantee := principal
	if principal == converge.Unknown { // in a preview all new identities look alike, and their assignments must not
		grantee = m.vm.String()
	}
	id := roleAssignmentID(role, grantee)
	if m.exists(id) && !m.grants(id, principal) {
		m.refuse(roleField+".name",
			"is %s, an assignment to another identity: replace the machine with one that leaves name out", quote(id.Name()))
	}
	if m.foundWithout(id) {
		m.note(roleField,
			"is not granted: the identity was adopted without it. To grant it, create role assignment %s in Azure", id.Name())
		return
	}
	// A pin keeps an assignment that exists. Anyone can write one, so it never has a role granted.
	if !m.exists(id) && !m.asksFor(role) {
		m.note(roleField, "is not granted, since it no longer says which role the machine was to have: restore it")
		return
	}
	ids, inNetwork := []arm.ID{id}, m.asksFor(role) && statedRole(m.spec).Scope == ""
	for _, scope := range m.networkScopes(m.pins[networkRolePin], m.cluster) {
		// A subnet may be yet to come, and a borrowed network need not have the security group.
		id := derivedAssignmentID(scope, role, grantee)
		if m.exists(id) || inNetwork && m.exists(scope) && (scope.Type() != arm.Groups || m.seen.Owns(scope)) {
			ids = append(ids, id)
		}
	}
	for _, id := range m.unlessRevoked(ids) {
		m.add(converge.Resource{
			ID: id, OwnedWith: m.vm, After: []arm.ID{m.vm},
			Want: roleAssignment{roleAssignmentProperties{role.DefinitionID, principal, "ServicePrincipal"}},
		})
	}
}

// asksFor reports whether the spec, or the default where that is silent, gives the role.
func (m *machineDraft) asksFor(role infrav1.SystemAssignedIdentityRole) bool {
	stated, scope := statedRole(m.spec), arm.ID(role.Scope)
	return (stated.DefinitionID != "" || arm.ID(role.DefinitionID).Is(arm.ID(m.contributor()))) &&
		(stated.Scope != "" || scope.Is(m.group()) || scope.Is(arm.ID(m.defaultScope())))
}

// unlessRevoked leaves out the assignments of the default role that Azure had and has no more. Nobody asked for
// them, so whoever took one away meant it.
func (m *machineDraft) unlessRevoked(assignments []arm.ID) (wanted []arm.ID) {
	if !HasDefaultRole(m.spec) {
		return assignments
	}
	var granted []string
	for _, id := range assignments {
		name := shortHash(id.Key())
		revoked := !m.exists(id) && slices.Contains(split(m.pinned[grantedPin]), name)
		if revoked || m.exists(id) {
			granted = append(granted, name)
		}
		if revoked {
			m.note(roleField, "was revoked in Azure, and a default is not granted again. To grant it, "+
				"create role assignment %s in Azure, or replace the machine", id.Name())
		} else {
			wanted = append(wanted, id)
		}
	}
	if len(granted) > 0 {
		m.pins[grantedPin] = joined(granted)
	}
	return wanted
}

// resolveRole pins the role, so that a field lost from the spec cannot widen it to the default.
func (m *machineDraft) resolveRole(principal string) infrav1.SystemAssignedIdentityRole {
	hold := func(path, stated, fallback string) string {
		return m.hold("role."+path, roleField+"."+path, stated, fallback, func(string) bool { return principal != "" })
	}
	role := statedRole(m.spec)
	role.Name, role.DefinitionID = hold("name", role.Name, ""), hold("definitionID", role.DefinitionID, m.contributor())

	scope, network := "", m.pinned[networkRolePin]
	if role.Scope == "" && m.pinned["role.scope"] == "" {
		if scope = m.grantedScope(role, principal); scope == "" {
			scope = m.defaultScope()
		}
		network = m.networkRole(scope)
	}
	role.Scope = hold("scope", role.Scope, scope)
	if network != "" && !m.changed("role.scope") {
		m.pins[networkRolePin] = network
	}
	return role
}

func (m *machineDraft) defaultScope() string {
	// A cluster that owns nothing in Azure shows its age only by its other machines.
	history := m.facts.Cluster.history
	if m.roleScope(history) == onSubscription || m.facts.EldestOnSubscription && !m.taggedOnGroups(history) {
		return m.subscription()
	}
	return m.group().String()
}

// grantedScope is the default scope at which a principal has the role already, if any. The group comes
// first, since an identity that is confined to groups may not read the subscription's assignments.
func (d *draft) grantedScope(role infrav1.SystemAssignedIdentityRole, principal string) string {
	for _, role.Scope = range []string{d.group().String(), d.subscription()} {
		if principal != "" && d.grants(roleAssignmentID(role, principal), principal) {
			return role.Scope
		}
	}
	return ""
}

// networkRole is the value of networkRolePin that goes with a default scope.
func (d *draft) networkRole(scope string) string {
	switch {
	case scope == d.subscription(), d.networkGroup().Is(d.group()):
		return ""
	case d.seen.Owns(d.networkGroup()):
		return wholeGroup
	}
	return usedParts
}

// networkScopes are where a role applies besides the cluster's group. In a group that others may share, that is only
// what the cloud provider uses: it joins interfaces and load balancers to the subnets, and writes the rules of
// Services into the security group that azure.json names. The cluster may be nil.
func (d *draft) networkScopes(networkRole string, cluster *layout) (scopes []arm.ID) {
	if networkRole == wholeGroup {
		return []arm.ID{d.networkGroup()}
	}
	if networkRole != usedParts || cluster == nil {
		return nil
	}
	for _, s := range cluster.subnets {
		if s.origin != forBastion {
			scopes = append(scopes, s.id)
		}
	}
	if name := valueOf(cluster.nodeSubnet).securityGroup; name != "" {
		scopes = append(scopes, d.networkGroup().Child(arm.SecurityGroups, name))
	}
	return scopes
}

// addRemainingRoles takes the spec's word for an assignment only if it is to this VM: an edited
// spec could name anyone's. The cluster may be nil.
func (d *draft) addRemainingRoles(vm arm.ID, spec infrav1.AzureMachineSpec, principal string, c *Cluster) {
	role := statedRole(spec)
	if principal == "" || spec.Identity != infrav1.VMIdentitySystemAssigned || role.Scope != "" && !validScope(role.Scope) {
		return
	}
	role.DefinitionID = cmp.Or(role.DefinitionID, d.contributor())
	if role.Scope == "" {
		role.Scope = cmp.Or(d.grantedScope(role, principal), d.group().String())
	}
	ids := []arm.ID{roleAssignmentID(role, principal)}
	// The spec can state the group and still have had the default: a handback writes it there.
	if d.group().Is(arm.ID(role.Scope)) {
		for _, scope := range d.networkScopes(d.networkRole(role.Scope), valueOf(c).accepted) {
			ids = append(ids, derivedAssignmentID(scope, role, principal))
		}
	}
	for _, id := range ids {
		if d.grants(id, principal) {
			d.add(converge.Resource{ID: id, OwnedWith: vm})
		}
	}
}

// foundWithout reports whether the VM was finished, and its role was gone when this record was begun.
// Someone may have revoked it, and CAPZ's default is Contributor on the whole subscription.
func (m *machineDraft) foundWithout(assignment arm.ID) bool {
	const key = "role.foundMissing"
	_, plannedBefore := m.pinned["role.scope"]
	byCAPZ := m.seen.Get(m.vm).Tag(converge.OwnerTag) == ""
	recordLost := len(m.pinned) == 0 && HasDefaultRole(m.spec)
	adopting := !plannedBefore && m.spec.ProviderID != "" && (byCAPZ || recordLost)
	if m.exists(assignment) || !adopting && m.pinned[key] == "" {
		return false
	}
	m.pins[key] = "true"
	return true
}

func (d *draft) grants(assignment arm.ID, principal string) bool {
	return strings.EqualFold(properties[roleAssignmentProperties](d, assignment).PrincipalID, principal)
}

// roleAssignmentID derives a name from all that an assignment is, since Azure cannot change one.
func roleAssignmentID(role infrav1.SystemAssignedIdentityRole, principal string) arm.ID {
	identity := strings.ToLower(role.Scope + " " + principal + " " + arm.ID(role.DefinitionID).Name())
	derived := uuid.NewSHA1(uuid.NameSpaceURL, []byte(identity))
	return arm.ID(role.Scope).Child(arm.RoleAssignments, cmp.Or(role.Name, derived.String()))
}

// derivedAssignmentID is for the same role at a further scope. Azure takes a name only once, so a
// stated one is not used.
func derivedAssignmentID(scope arm.ID, role infrav1.SystemAssignedIdentityRole, principal string) arm.ID {
	role.Name, role.Scope = "", scope.String()
	return roleAssignmentID(role, principal)
}

func validScope(scope string) bool {
	id, err := arm.ParseID(scope)
	return subscriptionScope.MatchString(scope) || err == nil && id.String() == scope
}
