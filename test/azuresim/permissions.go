package azuresim

import "net/http"

// Permissions is the list of what the caller may do in a resource group.
const Permissions Type = "Microsoft.Authorization/permissions"

// Role is what one role assignment allows.
type Role struct{ Actions, NotActions []string }

// SetRoles changes the permissions that every caller is told it has in a group, which are an Owner's until then.
// With no role at all, a write whose body names a resource in the group is refused. Nothing else is enforced: a
// refusal is a fault to inject.
func (s *Simulator) SetRoles(group string, roles ...Role) error {
	return s.withResource(group, func(r *resource) *Error {
		r.roles = append([]Role{}, roles...)
		return nil
	})
}

func (s *Simulator) listPermissions(c *call) (*reply, *Error) {
	group := s.find(c.address.parent)
	if group == nil || group.typ != ResourceGroups {
		return nil, unsupported(c.Method, c.address)
	}
	roles := group.roles
	if roles == nil {
		roles = []Role{{Actions: []string{"*"}}}
	}
	values := []Resource{}
	for _, role := range roles {
		values = append(values, Resource{
			"actions": append([]string{}, role.Actions...), "notActions": append([]string{}, role.NotActions...),
			"dataActions": []string{}, "notDataActions": []string{},
		})
	}
	return newReply(http.StatusOK, Resource{"value": values}), nil
}
