package aso

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Namespace is where owners and references are looked up.
type Namespace struct {
	Name string
	// Find returns the manifest of that name, or nil if no object lists one.
	Find func(Name) (*Manifest, error)
	// Subscription is that of the manifest's credential. Only resource groups are asked about.
	Subscription func(*Manifest) (string, error)
	Inputs       Inputs
}

// link is an owner or a reference, as a manifest gives it.
type link struct {
	group  string
	target Name
	armID  string
}

func linkIn(value any) link {
	fields, _ := value.(object)
	return link{
		jsondoc.String(fields, "group"),
		Name{jsondoc.String(fields, "kind"), jsondoc.String(fields, "name")},
		jsondoc.String(fields, "armId"),
	}
}

func (m *Manifest) owner() link {
	owner := linkIn(m.spec["owner"])
	if m.kind.owner != anyKind && owner.target.Name != "" {
		owner.target.Kind = m.kind.owner
		if k := kinds[m.kind.owner]; k != nil {
			owner.group = k.group
		}
	}
	return owner
}

// ID says where in Azure a manifest's resource is.
func (ns Namespace) ID(m *Manifest) (arm.ID, error) { return ns.id(m, nil) }

// id is ID for the owner of the manifests that are below it.
func (ns Namespace) id(m *Manifest, below []Name) (arm.ID, error) {
	if slices.Contains(below, m.Name) || len(below) > deepest {
		return "", m.Refuse("owner", "leads back to this manifest; name the resource that it belongs to")
	}
	name, err := ns.azureName(m)
	if err != nil {
		return "", err
	}
	if m.Kind == groupKind {
		subscription, err := ns.Subscription(m)
		return arm.GroupID(subscription, name), err
	}
	parent, err := ns.parent(m, append(below, m.Name))
	return parent.Child(m.kind.armType, name), err
}

var subscriptionID = regexp.MustCompile(`^(?i)/subscriptions/[-\w]+$`)

func (ns Namespace) parent(m *Manifest, below []Name) (arm.ID, error) {
	owner := m.owner()
	target, err := ns.follow(m, "owner", owner)
	switch {
	case err != nil:
		return "", err
	case target != nil:
		return ns.id(target, below)
	case m.Type() == arm.RoleAssignments && subscriptionID.MatchString(owner.armID):
		return arm.ID(owner.armID), nil
	}
	id, err := arm.ParseID(owner.armID)
	if m.kind.owner != anyKind && id.Type() != m.kind.ownerType() {
		return "", refuse(m.Name, "spec.owner.armId",
			"is not the ID of a resource of type %s; correct it", m.kind.ownerType())
	}
	if err != nil {
		return "", m.Refuse("owner.armId", "is not the ID of a resource group or of a resource in one; correct it")
	}
	return id, nil
}

// follow finds the manifest that a link names. It returns nil for a link that is an ID.
func (ns Namespace) follow(m *Manifest, path string, l link) (*Manifest, error) {
	byName := l.target != Name{}
	k := kinds[l.target.Kind]
	switch {
	case byName == (l.armID != ""):
		return nil, m.Refuse(path, "must have either armId or name; give exactly one")
	case !byName:
		return nil, nil
	case ns.Find == nil:
		return nil, m.Refuse(path, "names an object, which a patch cannot; give armId instead")
	case l.target.Kind == "" || l.target.Name == "":
		return nil, m.Refuse(path, "is incomplete; give group, kind and name, or else armId")
	case k == nil || k.group != l.group:
		return nil, refuse(m.Name, "spec."+path,
			"names kind %.40q of group %.60q, which is not supported; give armId instead", l.target.Kind, l.group)
	}
	target, err := ns.Find(l.target)
	if err == nil && target == nil {
		err = refuse(m.Name, "spec."+path,
			"names %s, which is in the spec.resources of no object in this namespace; add it to one, "+
				"or give armId instead", l.target)
	}
	return target, err
}

// roleAssignmentNames is the UUID namespace in which ASO names role assignments.
var roleAssignmentNames = uuid.MustParse("9a329043-7ad7-4b1c-812f-9c7a93d6392a")

func (ns Namespace) azureName(m *Manifest) (string, error) {
	name, isText := m.spec["azureName"].(string)
	unfit := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`/\`, r) }
	switch {
	case m.Has("azureName") &&
		(!isText || len(name) > longestName || strings.Trim(name, ". ") == "" || strings.ContainsFunc(name, unfit)):
		return "", refuse(m.Name, "spec.azureName",
			"cannot name a resource; use text of at most %d characters, without a slash", longestName)
	case name != "":
		return name, nil
	case m.Type() != arm.RoleAssignments || uuid.Validate(m.Name.Name) == nil:
		return m.Name.Name, nil
	}
	owner := m.owner()
	seed := fmt.Appendf(nil, "%s/%s:%s/%s:%s/%s:%s/%s",
		owner.group, owner.target.Kind, ns.Name, owner.target.Name, m.Kind, m.Group, ns.Name, m.Name.Name)
	return uuid.NewSHA1(roleAssignmentNames, seed).String(), nil
}
