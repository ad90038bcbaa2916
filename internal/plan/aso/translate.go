package aso

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// translation is one walk over a spec.
type translation struct {
	*Resource
	ns Namespace
	// patch keeps the empty values, which in a merge patch remove and replace.
	patch bool
	// taken is how many bytes have come from inputs and references.
	taken int
}

// position is a position in a spec.
type position struct {
	// rule is the path as fieldAt takes it, and path as the user would.
	rule, path string
	depth      int
}

func (s position) key(rule, name string) position {
	return position{jsondoc.Join(s.rule, rule), jsondoc.Join(s.path, name), s.depth + 1}
}

func (s position) item(i int) position {
	return position{s.rule + "[]", fmt.Sprintf("%s[%d]", s.path, i), s.depth + 1}
}

func (t *translation) body(spec object) (object, error) {
	flat, err := t.object(spec, position{})
	return nest(flat, t.kind.top), err
}

// nest moves all but the given keys under properties.
func nest(flat object, stay []string) object {
	body := object{}
	for key, value := range flat {
		if slices.Contains(stay, key) {
			body[key] = value
			continue
		}
		properties, ok := body["properties"].(object)
		if !ok {
			properties = object{}
			body["properties"] = properties
		}
		properties[key] = value
	}
	return body
}

func (t *translation) object(in object, at position) (object, error) {
	out := object{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		if unset(in[name]) && !t.patch {
			continue
		}
		at := at.key(name, name)
		f := fieldAt(at.rule)
		key := cmp.Or(f.key, name)
		switch {
		case name == "properties":
			return nil, t.Refuse(at.path, "is not a field of a manifest; move what it holds up one level")
		case f.form == misspelt:
			// Azure may drop a key that it does not know, and a dropped subnet builds a cluster in the wrong network.
			return nil, t.Refuse(at.path, "is not a reference of ASO's; leave out the Id before Reference")
		case key != name && !unset(in[key]):
			return nil, t.Refuse(at.path, "is set together with "+key+"; remove one")
		}
		value, err := t.value(in[name], f.form, at)
		if err != nil {
			return nil, err
		}
		out[key] = value
	}
	return out, nil
}

func (t *translation) value(in any, f form, at position) (any, error) {
	if err := t.checkPosition(at); err != nil || in == nil {
		return nil, err
	}
	switch f {
	case reference:
		return t.reference(in, at)
	case references:
		return t.list(in, at, t.reference)
	case subresource:
		id, err := t.reference(in, at)
		return object{"id": id}, err
	case role:
		return t.role(in, at)
	case service:
		return t.service(in, at)
	case identities:
		return t.identities(in, at)
	case secret, config, wholeSecret:
		return t.input(in, f, at)
	case secretOrText:
		if text, isText := in.(string); isText {
			return text, nil
		}
		return t.input(in, secret, at)
	case opaque:
		return in, t.checkPositions(in, at)
	case keyed:
		return t.keyed(in, at)
	}
	switch in := in.(type) {
	case object:
		out, err := t.object(in, at)
		if f == nested {
			out = nest(out, []string{"name"})
		}
		return out, err
	case []any:
		return t.list(in, at, func(item any, at position) (any, error) {
			return t.value(item, fieldAt(at.rule).form, at)
		})
	}
	return in, nil
}

func (t *translation) list(in any, at position, each func(any, position) (any, error)) ([]any, error) {
	items, ok := in.([]any)
	if !ok {
		return nil, t.Refuse(at.path, "must be a list")
	}
	out := make([]any, len(items))
	for i, item := range items {
		var err error
		if out[i], err = each(item, at.item(i)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (t *translation) keyed(in any, at position) (object, error) {
	entries, ok := in.(object)
	if !ok {
		return nil, t.Refuse(at.path, "must be a map")
	}
	out := object{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var err error
		if out[name], err = t.value(entries[name], plain, at.key("*", name)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

var resourceID = regexp.MustCompile(`^(?i)/(subscriptions|providers)/.`)

func (t *translation) reference(in any, at position) (any, error) {
	l := linkIn(in)
	target, err := t.ns.follow(t.Manifest, at.path, l)
	switch {
	case err != nil:
		return nil, err
	case target == nil && !resourceID.MatchString(l.armID):
		return nil, t.Refuse(at.path+".armId", "is not the ID of a resource; give one that starts with /subscriptions/")
	case target == nil:
		return l.armID, nil
	case target.Name == t.Name:
		return nil, t.Refuse(at.path, "names this manifest itself; name another")
	}
	id, err := t.ns.ID(target)
	if err != nil {
		return nil, err
	}
	t.Needs = append(t.Needs, Need{target.Name, id})
	return id.String(), t.take(len(id), at)
}

func (t *translation) role(in any, at position) (any, error) {
	name := jsondoc.String(in, "wellKnownName")
	if name == "" {
		return t.reference(in, at)
	}
	id, known := builtInRoles[strings.ToLower(name)]
	if !known || linkIn(in) != (link{}) {
		return nil, refuse(t.Name, "spec."+at.path,
			"names role %.60q, which capaz cannot look up; give only the role definition's armId", name)
	}
	return "/subscriptions/" + t.ID.Subscription() + "/providers/Microsoft.Authorization/roleDefinitions/" + id, nil
}

func (t *translation) service(in any, at position) (any, error) {
	alias := jsondoc.String(in, "wellKnownName")
	switch {
	case alias == "":
		return t.reference(in, at)
	case linkIn(in) != (link{}):
		return nil, t.Refuse(at.path, "has wellKnownName together with armId or name; give exactly one")
	}
	return alias, nil
}

func (t *translation) identities(in any, at position) (object, error) {
	byID := object{}
	_, err := t.list(in, at, func(item any, at position) (any, error) {
		fields, _ := item.(object)
		id, err := t.reference(fields["reference"], at.key("reference", "reference"))
		byID[fmt.Sprint(id)] = object{}
		return id, err
	})
	return byID, err
}
