package azuresim

import (
	"slices"
	"strings"
)

// Links is the types of the other resources that a request's body names, on which Resource Manager checks the
// caller's rights too. Read-only fields, which a client may send back as it read them, do not count.
func (r Request) Links() []Type {
	var links []Type
	for _, a := range r.linked() {
		links = append(links, a.typ)
	}
	slices.Sort(links)
	return slices.Compact(links)
}

func (r Request) linked() []address {
	body := r.Body.clone()
	modelledTypes().of(r.Type).eachReadOnly(body, Resource.Remove)
	body.Remove("id")
	body.Remove("tags")
	var linked []address
	eachText(map[string]any(body), func(text string) {
		if a, ok := parseAddress(text); ok && a.subscription != "" && a.name != "" && !within(text, r.ID) {
			linked = append(linked, a)
		}
	})
	return linked
}

// ReadOnlyFields is the fields of a request's body that only the server sets. Those of an inline child are given by
// their paths in that child.
func (r Request) ReadOnlyFields() []string {
	var paths []string
	modelledTypes().of(r.Type).eachReadOnly(r.Body, func(_ Resource, path string) { paths = append(paths, path) })
	return paths
}

func (t *resourceType) eachReadOnly(doc Resource, visit func(doc Resource, path string)) {
	common := []string{"etag", "properties.provisioningState", "properties.resourceGuid"}
	for _, path := range slices.Concat(common, t.derived, t.generated) {
		if doc.At(path) != nil {
			visit(doc, path)
		}
	}
	for _, child := range t.inlineTypes {
		for _, item := range doc.Items("properties." + child.inline) {
			child.eachReadOnly(item, visit)
		}
	}
}

// eachText visits the strings and keys that could be IDs.
func eachText(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "/") {
			visit(value)
		}
	case []any:
		for _, item := range value {
			eachText(item, visit)
		}
	case map[string]any:
		for name, item := range value {
			eachText(name, visit)
			eachText(item, visit)
		}
	}
}
