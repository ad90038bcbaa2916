package rules

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Users lists the resources that Azure shows as using a resource. A reference to a part of a resource, such as an
// IP configuration, counts as one to the whole. A subnet counts as a resource of its own.
func (t *Type) Users(live arm.Live) []arm.ID {
	users := referencesAt(live, t.UsedBy...)
	for i, user := range users {
		if user.Type() != arm.Subnets {
			users[i] = TopLevel(user)
		}
	}
	return users
}

// WithoutUser returns the body of a ClusterWide resource as it will be once one of its users has been deleted. It
// returns nil if the resource has no list of users.
func (t *Type) WithoutUser(live arm.Live, user arm.ID) jsondoc.Object {
	body := bodyOf(live)
	isUser := func(item any) bool { return strings.EqualFold(jsondoc.String(item, "id"), user.String()) }
	hasList := false
	for _, path := range t.UsedBy {
		path = strings.TrimSuffix(path, "[]")
		if users := jsondoc.List(body, path); users != nil {
			jsondoc.Set(body, path, slices.DeleteFunc(users, isUser))
			hasList = true
		}
	}
	if !hasList {
		return nil
	}
	return body
}

// TopLevel returns the resource directly in a group that id is or lies in.
func TopLevel(id arm.ID) arm.ID {
	for id.Parent().Parent() != "" {
		id = id.Parent()
	}
	return id
}

// bodyOf returns nil for a resource that is absent, or is known only by its ID.
func bodyOf(live arm.Live) jsondoc.Object {
	body, _ := jsondoc.Decode(live.Body) // any other body has been decoded once already
	return body
}

func valuesAt(live arm.Live, path string) []any { return jsondoc.All(bodyOf(live), path) }

// referencesAt lists the IDs that a resource has at some paths, as strings or as objects with an ID.
func referencesAt(live arm.Live, paths ...string) []arm.ID {
	body := bodyOf(live)
	var ids []arm.ID
	for _, path := range paths {
		for _, value := range jsondoc.All(body, path) {
			text, isString := value.(string)
			if !isString {
				text = jsondoc.String(value, "id")
			}
			if id, err := arm.ParseID(text); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func firstReferenceAt(live arm.Live, paths ...string) arm.ID {
	ids := referencesAt(live, paths...)
	if len(ids) == 0 {
		return ""
	}
	return ids[0]
}
