package vm

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

const contributorRole = "b24988ac-6180-42a0-ab88-20f7382dd24c"

// The keys of the role's pins.
const (
	roleNamePin       = "role.name"
	roleDefinitionPin = "role.definitionID"
	roleScopePin      = "role.scope"
	// networkGrantPin is set if the role also applies in the network's group. It has a networkGrant.
	networkGrantPin = "role.network"
	// grantedPin lists the assignments of the default role that Azure has had.
	grantedPin = "role.granted"
	// adoptedWithoutPin is set if the identity was adopted without its role.
	adoptedWithoutPin = "role.foundMissing"
)

var (
	subscriptionScope = regexp.MustCompile(`(?i)^/subscriptions/[-\w]+$`)

	uuidName = plan.NameRule{Pattern: regexp.MustCompile(`^([0-9a-fA-F]-?){32}$`), MaxLength: 64, Description: "a UUID"}
)

// role is the role of a system-assigned identity.
type role infrav1.SystemAssignedIdentityRole

// statedRole is the role as far as the spec states it.
func (s Spec) statedRole() role {
	r := role(plan.ValueOf(s.SystemAssignedIdentityRole))
	r.Name = cmp.Or(r.Name, s.RoleAssignmentName)
	if r.Scope != "/" {
		r.Scope = strings.TrimSuffix(r.Scope, "/")
	}
	return r
}

// HasDefaultRole reports whether a spec asks for a system-assigned identity and leaves its role to the default. That
// includes CAPZ's default, which CAPZ stores in the spec with all of its fields.
func HasDefaultRole(spec Spec) bool {
	r := spec.statedRole()
	isContributor := strings.EqualFold(arm.ID(r.DefinitionID).Name(), contributorRole)
	storedByCAPZ := isContributor && r.Name != "" && subscriptionScope.MatchString(r.Scope)
	unstated := r.Scope == "" && r.DefinitionID == ""
	return spec.Identity == infrav1.VMIdentitySystemAssigned && (storedByCAPZ || unstated)
}

// ChoosesRoleScope reports whether the plan of a machine or pool, with these defaults in its record, may still have to
// grant a role at the default scope.
func ChoosesRoleScope(spec Spec, defaults map[string]string) bool {
	return spec.Identity == infrav1.VMIdentitySystemAssigned &&
		spec.statedRole().Scope == "" && defaults[grantedPin] == ""
}

// HasRoleOnSubscription reports whether the spec, or else the record, gives the role a whole subscription as its scope.
func HasRoleOnSubscription(spec Spec, defaults map[string]string) bool {
	return subscriptionScope.MatchString(cmp.Or(spec.statedRole().Scope, defaults[roleScopePin]))
}

func subscriptionOf(d *plan.Draft) string { return "/subscriptions/" + d.Place.Subscription }

func contributorOf(d *plan.Draft) string {
	return subscriptionOf(d) + "/providers/Microsoft.Authorization/roleDefinitions/" + contributorRole
}

func (p *Planner) rolePath() *field.Path { return p.SpecPath.Child("systemAssignedIdentityRole") }

// resolveRole pins the role, so that a field that is lost from the spec cannot widen it to the default.
func (p *Planner) resolveRole(principal string) role {
	built := func(string) bool { return principal != "" }
	path := p.rolePath()
	r := p.Spec.statedRole()
	r.Name = p.PinImmutable(roleNamePin, path.Child("name"), r.Name, "", built)
	r.DefinitionID = p.PinImmutable(roleDefinitionPin, path.Child("definitionID"),
		r.DefinitionID, contributorOf(p.Draft), built)

	var defaultScope string
	grant := networkGrant(p.OldPins[networkGrantPin])
	if r.Scope == "" && p.OldPins[roleScopePin] == "" {
		defaultScope = grantedScope(p.Draft, r, principal)
		if defaultScope == "" {
			defaultScope = p.defaultScope()
		}
		grant = networkGrantFor(p.Draft, defaultScope)
	}
	r.Scope = p.PinImmutable(roleScopePin, path.Child("scope"), r.Scope, defaultScope, built)
	if grant != grantNothing && !p.PinChanged(roleScopePin) {
		p.NewPins[networkGrantPin] = string(grant)
	}
	return r
}

// defaultScope is the cluster's group or, for an older cluster, the subscription. A cluster that owns nothing in Azure
// shows its age only by its other machines.
func (p *Planner) defaultScope() string {
	evidence := p.Network.RoleScope
	if evidence.Scope(p.Draft) == rolescope.Subscription ||
		p.OldestOnSubscription && !evidence.TaggedOnGroups(p.Draft) {
		return subscriptionOf(p.Draft)
	}
	return p.Group().String()
}

// grantedScope is the default scope at which a principal already has the role, if any. It tries the group first,
// because an identity that is confined to groups may not read the subscription's assignments.
func grantedScope(d *plan.Draft, r role, principal string) string {
	if principal == "" {
		return ""
	}
	for _, scope := range []string{d.Group().String(), subscriptionOf(d)} {
		r.Scope = scope
		if isAssignedTo(d, r.assignmentID(principal), principal) {
			return scope
		}
	}
	return ""
}

// networkGrant says where in the network's group a role with the default scope applies.
type networkGrant string

const (
	grantNothing    networkGrant = ""
	grantWholeGroup networkGrant = "group"
	// grantUsedParts is for a group that others may share. It covers what the cloud provider uses: the subnets, to
	// which it joins interfaces and load balancers, and the security group in azure.json, to which it adds rules.
	grantUsedParts networkGrant = "subnets"
)

func networkGrantFor(d *plan.Draft, scope string) networkGrant {
	switch {
	case scope == subscriptionOf(d), d.NetworkGroup().Is(d.Group()):
		return grantNothing
	case d.Observed.Owns(d.NetworkGroup()):
		return grantWholeGroup
	}
	return grantUsedParts
}

// scopes lists what the grant covers. The network may be nil.
func (g networkGrant) scopes(d *plan.Draft, network *cluster.Network) []arm.ID {
	if g == grantWholeGroup {
		return []arm.ID{d.NetworkGroup()}
	}
	if g != grantUsedParts || network == nil {
		return nil
	}
	var scopes []arm.ID
	for _, s := range network.Subnets {
		scopes = append(scopes, s.ID)
	}
	if name := network.NodeSubnet.SecurityGroup; name != "" {
		scopes = append(scopes, d.NetworkGroup().Child(arm.SecurityGroups, name))
	}
	return scopes
}

func (p *Planner) checkRole() {
	spec := p.Spec
	path := p.rolePath()
	if spec.Identity != infrav1.VMIdentitySystemAssigned {
		if plan.ValueOf(spec.SystemAssignedIdentityRole) != (infrav1.SystemAssignedIdentityRole{}) {
			p.Refuse(path, "needs an identity to grant: remove it, or set identity to SystemAssigned")
		}
		return
	}
	r := spec.statedRole()
	if spec.RoleAssignmentName != "" && spec.RoleAssignmentName != r.Name {
		p.Refuse(p.SpecPath.Child("roleAssignmentName"),
			"disagrees with systemAssignedIdentityRole.name, which replaces it: remove it")
	}
	p.CheckOptionalName(path.Child("name"), r.Name, uuidName)
	if r.Scope != "" && !validScope(r.Scope) {
		p.Refuse(path.Child("scope"),
			"is %s: use /subscriptions/ID, or the ID of a group or resource in a subscription", plan.Quote(r.Scope))
	}
	if r.DefinitionID != "" && !strings.Contains(strings.ToLower(r.DefinitionID), "/roledefinitions/") {
		p.Refuse(path.Child("definitionID"),
			"is %s: use an ID that ends in /providers/Microsoft.Authorization/roleDefinitions/UUID",
			plan.Quote(r.DefinitionID))
	}
}

func validScope(scope string) bool {
	id, err := arm.ParseID(scope)
	return subscriptionScope.MatchString(scope) || err == nil && id.String() == scope
}

func (p *Planner) noteRoleName() {
	if p.Spec.RoleAssignmentName != "" && p.Spec.Identity != infrav1.VMIdentitySystemAssigned {
		p.Note(p.SpecPath.Child("roleAssignmentName"), "has no effect unless identity is SystemAssigned")
	}
}
