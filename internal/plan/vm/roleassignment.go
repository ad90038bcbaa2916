package vm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

type roleAssignment struct {
	Properties roleAssignmentProperties `json:"properties"`
}

type roleAssignmentProperties struct {
	RoleDefinitionID string `json:"roleDefinitionId"`
	PrincipalID      string `json:"principalId"`
	// PrincipalType lets Azure accept a new identity that has not reached the directory yet.
	PrincipalType string `json:"principalType"`
}

// assignmentID has the role's name, or else one derived from all the assignment's fields, which Azure cannot change.
func (r role) assignmentID(principal string) arm.ID {
	fields := strings.ToLower(r.Scope + " " + principal + " " + arm.ID(r.DefinitionID).Name())
	derived := uuid.NewSHA1(uuid.NameSpaceURL, []byte(fields))
	return arm.ID(r.Scope).Child(arm.RoleAssignments, cmp.Or(r.Name, derived.String()))
}

// at is the same role at a further scope. It has no name, because Azure takes each name only once.
func (r role) at(scope arm.ID) role { return role{Scope: scope.String(), DefinitionID: r.DefinitionID} }

func isAssignedTo(d *plan.Draft, assignment arm.ID, principal string) bool {
	return strings.EqualFold(plan.Properties[roleAssignmentProperties](d, assignment).PrincipalID, principal)
}

// AddRoleAssignments lists the assignments of a system-assigned identity's role, once Azure has created the identity.
func (p *Planner) AddRoleAssignments() {
	if p.Spec.Identity != infrav1.VMIdentitySystemAssigned {
		return
	}
	principal := p.LiveIdentity.PrincipalID
	r := p.resolveRole(principal)
	if principal == "" || !p.Observed.Owns(p.ID) {
		return
	}
	// In a dry run all new identities have the same principal, but their assignments need different names.
	grantee := principal
	if principal == graph.Unknown {
		grantee = p.ID.String()
	}

	main := r.assignmentID(grantee)
	if p.Exists(main) && !isAssignedTo(p.Draft, main, principal) {
		p.Refuse(p.rolePath().Child("name"),
			"is %s, an assignment to another identity: replace the %s with one that leaves name out",
			plan.Quote(main.Name()), p.Noun)
	}
	if p.adoptedWithout(main) {
		p.NewPins[adoptedWithoutPin] = "true"
		p.Note(p.rolePath(), "is not granted: the identity was adopted without it. "+
			"To grant it, create role assignment %s in Azure", main.Name())
		return
	}
	// Anyone who can edit the object can write a pin. So a pin can keep an assignment, but can never get one created.
	if !p.Exists(main) && !p.specAsksFor(r) {
		p.Note(p.rolePath(), "is not granted, since it no longer says which role the machine was to have: restore it")
		return
	}

	assignments := append([]arm.ID{main}, p.networkAssignments(r, grantee)...)
	want := roleAssignment{Properties: roleAssignmentProperties{
		RoleDefinitionID: r.DefinitionID,
		PrincipalID:      principal,
		PrincipalType:    "ServicePrincipal",
	}}
	for _, id := range p.unlessRevoked(assignments) {
		p.Add(graph.Resource{ID: id, Want: want, OwnedWith: p.ID, After: []arm.ID{p.ID}})
	}
}

// specAsksFor reports whether the role is the one in the spec, or the default for what the spec leaves out.
func (p *Planner) specAsksFor(r role) bool {
	stated := p.Spec.statedRole()
	scope := arm.ID(r.Scope)
	return (stated.DefinitionID != "" || arm.ID(r.DefinitionID).Is(arm.ID(contributorOf(p.Draft)))) &&
		(stated.Scope != "" || scope.Is(p.Group()) || scope.Is(arm.ID(p.defaultScope())))
}

// networkAssignments are those in the network's group that exist, or that may be created. A scope can be missing: a
// subnet may be yet to come, and a borrowed network need not have the security group.
func (p *Planner) networkAssignments(r role, grantee string) []arm.ID {
	mayCreate := p.specAsksFor(r) && p.Spec.statedRole().Scope == ""
	var assignments []arm.ID
	for _, scope := range networkGrant(p.NewPins[networkGrantPin]).scopes(p.Draft, p.Network) {
		id := r.at(scope).assignmentID(grantee)
		if p.Exists(id) || mayCreate && p.Exists(scope) && (scope.Type() != arm.Groups || p.Observed.Owns(scope)) {
			assignments = append(assignments, id)
		}
	}
	return assignments
}

// unlessRevoked leaves out the assignments of the default role that someone has deleted in Azure.
func (p *Planner) unlessRevoked(assignments []arm.ID) []arm.ID {
	if !HasDefaultRole(p.Spec) {
		return assignments
	}
	var wanted []arm.ID
	var granted []string
	for _, id := range assignments {
		hash := plan.ShortHash(id.Key())
		assignment := plan.DefaultAccess{
			Provided: p.Exists(id) || slices.Contains(plan.SplitList(p.OldPins[grantedPin]), hash),
			Intact:   p.Exists(id),
		}
		if assignment.Provided {
			granted = append(granted, hash)
		}
		if assignment.Overridden() {
			p.Note(p.rolePath(), "was revoked in Azure, and a default is not granted again. "+
				"To grant it, create role assignment %s in Azure, or replace the %s", id.Name(), p.Noun)
			continue
		}
		wanted = append(wanted, id)
	}
	if len(granted) > 0 {
		p.NewPins[grantedPin] = plan.JoinList(granted)
	}
	return wanted
}

// adoptedWithout reports whether the VM was complete and had no role when this record began. The role is then not
// granted, because someone may have revoked it, and CAPZ's default is Contributor on the whole subscription.
func (p *Planner) adoptedWithout(assignment arm.ID) bool {
	createdByCAPZ := p.Observed.Get(p.ID).Tag(graph.OwnerTag) == ""
	recordLost := len(p.OldPins) == 0 && HasDefaultRole(p.Spec)
	adopting := !p.IsPinned(roleScopePin) && p.Spec.ProviderID != "" && (createdByCAPZ || recordLost)
	return !p.Exists(assignment) && (adopting || p.OldPins[adoptedWithoutPin] != "")
}

// AddLeftoverRoles lists the role assignments of a VM or a scale set that has no record. It lists only assignments to
// that identity, because an edited spec could name anyone's. The network may be nil.
func AddLeftoverRoles(d *plan.Draft, id arm.ID, spec Spec, network *cluster.Network) {
	principal := ReadIdentity(d, id).PrincipalID
	r := spec.statedRole()
	if principal == "" || spec.Identity != infrav1.VMIdentitySystemAssigned || r.Scope != "" && !validScope(r.Scope) {
		return
	}
	r.DefinitionID = cmp.Or(r.DefinitionID, contributorOf(d))
	if r.Scope == "" {
		r.Scope = cmp.Or(grantedScope(d, r, principal), d.Group().String())
	}
	assignments := []arm.ID{r.assignmentID(principal)}
	// A spec that states the group may still have had the default scope, because a handback writes that into it.
	if d.Group().Is(arm.ID(r.Scope)) {
		for _, scope := range networkGrantFor(d, r.Scope).scopes(d, network) {
			assignments = append(assignments, r.at(scope).assignmentID(principal))
		}
	}
	for _, assignment := range assignments {
		if isAssignedTo(d, assignment, principal) {
			d.Add(graph.Resource{ID: assignment, OwnedWith: id})
		}
	}
}
