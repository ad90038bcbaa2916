package azuresim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

func checkTags(t *resourceType, value any) *Error {
	tags, ok := value.(map[string]any)
	if !ok && value != nil {
		return invalidContent("the tags are not an object.")
	}
	refuse := func(code, format string, args ...any) *Error {
		return gatewayError(http.StatusBadRequest, code, format, args...)
	}
	if most := cmp.Or(t.maxTags, 50); len(tags) > most {
		return refuse("TooManyTags",
			"Too many tags on the resource. Requested tag count '%d'. Maximum number of tags allowed '%d'.",
			len(tags), most)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		switch text, ok := tags[name].(string); {
		case !ok:
			return invalidContent("the value of tag '%s' is not a string.", name)
		case name == "" || strings.ContainsAny(name, `<>%&\?/`):
			return refuse("InvalidTagNameCharacters",
				`The tag name '%s' is empty or has reserved characters '<,>,%%,&,\,?,/'.`, name)
		case utf8.RuneCountInString(name) > 512:
			return refuse("InvalidTagNameLength", "Tag name too large. Maximum length allowed is 512 characters.")
		case utf8.RuneCountInString(text) > 256:
			return refuse("InvalidTagValueLength",
				"The value of tag '%s' is too large. Maximum length allowed is 256 characters.", name)
		case seen[key(name)]:
			return refuse("DuplicateTagName", "The tag name '%s' is given more than once. Tag names ignore case.", name)
		}
		seen[key(name)] = true
	}
	return nil
}

// findTag looks for a name without regard to case. It returns "" for both if there is none.
func findTag(tags Resource, wanted string) (name, value string) {
	for name, value := range tags {
		if text, _ := value.(string); strings.EqualFold(name, wanted) {
			return name, text
		}
	}
	return "", ""
}

func tagsDocument(r *resource) Resource {
	return Resource{
		"id": Tags.ID(r.id, "default"), "name": "default", "type": string(Tags),
		"properties": Resource{"tags": r.doc.object("tags").clone()},
	}
}

func (s *Simulator) serveTags(c *call) (*reply, *Error) {
	scope, ok := parseAddress(c.address.parent)
	if !ok || !s.types.of(scope.typ).tracked {
		return nil, unsupported(c.Method, c.address)
	}
	r, err := s.readable(scope)
	if err != nil {
		return nil, err
	}
	if c.Method == http.MethodGet {
		return newReply(http.StatusOK, tagsDocument(r)), nil
	}
	tags, err := changedTags(c, r.doc.object("tags").clone())
	if err := firstRefusal(err, checkTags(r.kind, map[string]any(tags))); err != nil {
		return nil, err
	}
	r.doc.Set("tags", tags)
	s.touch(r)
	c.Applied = true

	if s.options.Variants.AsyncTags {
		op := s.newOperation(c, r)
		op.provider = resourceManager
		op.end(statusSucceeded, nil, s.now)
		return s.announce(newReply(http.StatusAccepted, nil), op, answer{location: true}), nil
	}
	if c.Method == http.MethodDelete {
		return newReply(http.StatusOK, nil), nil
	}
	return newReply(http.StatusOK, tagsDocument(r)), nil
}

func changedTags(c *call, tags Resource) (Resource, *Error) {
	given := c.Body.object("properties.tags").clone()
	operation := key(c.Body.Text("operation"))
	switch {
	case c.Method == http.MethodPut, c.Method == http.MethodDelete, operation == "replace":
		return given, nil
	case operation != "merge" && operation != "delete":
		return nil, invalidContent("the operation must be Merge, Replace or Delete.")
	}
	for name, value := range given {
		switch found, current := findTag(tags, name); {
		case operation == "merge":
			tags[cmp.Or(found, name)] = value
		case value == "" || value == current: // by name, or by name and value
			delete(tags, found)
		}
	}
	return tags, nil
}
