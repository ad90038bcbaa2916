package azuresim

import (
	"net/http"
	"regexp"
	"strings"
)

// The types of managed identities and their rights.
const (
	UserAssignedIdentities Type = "Microsoft.ManagedIdentity/userAssignedIdentities"
	FederatedCredentials   Type = UserAssignedIdentities + "/federatedIdentityCredentials"
	RoleAssignments        Type = "Microsoft.Authorization/roleAssignments"
)

const (
	principalID = "properties.principalId"
	roleID      = "properties.roleDefinitionId"
)

func init() { register(identityTypes) }

func identityTypes() []*resourceType {
	return []*resourceType{{
		name:      UserAssignedIdentities,
		provider:  resourceManager,
		protocol:  synchronous(http.StatusCreated),
		tracked:   true,
		stateless: true,
		names:     regexp.MustCompile(`^[a-zA-Z0-9][\w-]{2,127}$`),
		defaults:  Resource{"tags": Resource{}},
		generated: []string{principalID, "properties.clientId", "properties.tenantId"},
		complete: func(w *write, r *resource, _ Resource) *Error {
			if r.doc.At(principalID) == nil {
				r.doc.Set(principalID, w.newPrincipalID())
			}
			r.doc.setDefault("properties.clientId", w.newGUID())
			r.doc.setDefault("properties.tenantId", w.tenantOf(r.subscription))
			return nil
		},
	}, {
		name:      FederatedCredentials,
		provider:  resourceManager,
		protocol:  synchronous(http.StatusCreated),
		stateless: true,
		names:     regexp.MustCompile(`^[a-zA-Z0-9][\w-]{2,119}$`),
		check:     checkFederatedCredential,
	}, {
		name: RoleAssignments, provider: resourceManager, protocol: synchronous(http.StatusCreated), stateless: true,
		generated: []string{"properties.createdOn", "properties.updatedOn", "properties.updatedBy"},
		complete:  completeRoleAssignment,
		check:     checkRoleAssignment,
		derived:   []string{"properties.createdBy"},
		render: func(_ *Simulator, _ *resource, doc Resource, v view) {
			if !v.firstReply {
				doc.Set("properties.createdBy", doc.At("properties.updatedBy"))
			}
		},
		missing: func(a address) *Error {
			return refusal(http.StatusNotFound, "RoleAssignmentNotFound",
				"The role assignment '%s' is not found.", a.name)
		},
	}}
}

func checkFederatedCredential(w *write, r *resource, _ Resource) *Error {
	const issuer, subject, most = "properties.issuer", "properties.subject", 20
	others := w.siblings(r)
	if r.doc.Text(issuer) == "" || r.doc.Text(subject) == "" || len(r.doc.list("properties.audiences")) != 1 ||
		len(others) >= most {
		return refusal(http.StatusBadRequest, "BadRequest",
			"A federated identity credential needs an issuer, a subject and one audience, and an identity can have %d.",
			most)
	}
	for _, other := range others {
		if other.doc.Text(issuer) == r.doc.Text(issuer) && other.doc.Text(subject) == r.doc.Text(subject) {
			return refusal(http.StatusConflict, "Conflict",
				"Issuer and subject combination already exists for this Managed Identity.")
		}
	}
	return nil
}

func completeRoleAssignment(w *write, r *resource, old Resource) *Error {
	principal := r.doc.Text(principalID)
	replicated, known := w.directory.objects[key(principal)]
	typed := r.doc.At("properties.principalType") != nil

	r.doc.fillFrom(Resource{"properties": map[string]any{
		"principalType": "ServicePrincipal",
		"createdOn":     timestamp(w.now),
		"updatedOn":     timestamp(w.now),
		"updatedBy":     w.newGUID(),
	}})
	r.doc.Set("properties.scope", r.parent)
	// Azure answers with the definition as the subscription has it, however the request named it.
	if role := r.doc.Text(roleID); strings.HasPrefix(key(role), "/providers/") && r.subscription != "" {
		r.doc.Set(roleID, "/subscriptions/"+r.subscription+role)
	}
	if old == nil && !typed && (!known || w.now.Before(replicated)) {
		return refusal(http.StatusBadRequest, "PrincipalNotFound",
			"Principal %s does not exist in the directory %s. If you are "+
				"creating this principal and then immediately assigning a role, "+
				"this error might be related to a replication delay. In "+
				"this case, set the role assignment principalType property to a value, such as ServicePrincipal, "+
				"User, or Group.",
			principal, w.tenantOf(r.subscription))
	}
	return nil
}

// grantOf is who gets which role.
func grantOf(assignment Resource) string {
	role := assignment.Text(roleID)
	return key(assignment.Text(principalID) + role[strings.LastIndex(role, "/")+1:])
}

func checkRoleAssignment(w *write, r *resource, old Resource) *Error {
	refuse := func(code, format string, args ...any) *Error {
		return refusal(http.StatusBadRequest, code, format, args...)
	}
	notPermitted := refuse("RoleAssignmentUpdateNotPermitted",
		"Tenant ID, application ID, principal ID, and scope are not allowed to be updated.")
	switch role, _ := parseAddress(r.doc.Text(roleID)); {
	case !guidPattern.MatchString(r.name):
		return refuse("InvalidRoleAssignmentId",
			"The role assignment ID '%s' is not valid. The role assignment ID must be a GUID.", r.name)
	case !guidPattern.MatchString(r.doc.Text(principalID)):
		return refuse("InvalidPrincipalId",
			"The Principal ID '%s' is not valid. Principal ID must be a GUID.", r.doc.Text(principalID))
	case !role.typ.is("Microsoft.Authorization/roleDefinitions") || role.name == "":
		return refuse("InvalidRoleDefinitionId", "The role definition ID '%s' is not valid.", r.doc.Text(roleID))
	case old != nil && grantOf(old) != grantOf(r.doc):
		return notPermitted
	}
	for _, other := range w.siblings(r) {
		if grantOf(other.doc) == grantOf(r.doc) {
			return refusal(http.StatusConflict, "RoleAssignmentExists", "The role assignment already exists.")
		}
	}
	for _, other := range w.resources {
		if other.typ == RoleAssignments && other != r && strings.EqualFold(other.name, r.name) {
			return notPermitted
		}
	}
	return nil
}
