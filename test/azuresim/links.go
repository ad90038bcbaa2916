package azuresim

import (
	"slices"
	"strings"
)

// Links is the types of the other resources that a request's body names, on which Resource Manager checks the
// caller's rights too. Read-only fields, which a client may send back as it read them, do not count.
func (r Request) Links() []Type {
	if r.Body == nil {
		return nil
	}
	body := r.Body.clone()
	modelledTypes().of(r.Type).dropReadOnly(body)
	var links []Type
	eachText(map[string]any(body), func(text string) {
		if a, ok := parseAddress(text); ok && a.subscription != "" && a.name != "" && !within(text, r.ID) {
			links = append(links, a.typ)
		}
	})
	slices.Sort(links)
	return slices.Compact(links)
}

func (t *resourceType) dropReadOnly(doc Resource) {
	for _, path := range slices.Concat([]string{"id", "tags"}, t.derived, t.generated) {
		doc.Remove(path)
	}
	for _, child := range t.inlineTypes {
		for _, item := range doc.Items("properties." + child.inline) {
			child.dropReadOnly(item)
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
