package diff

import (
	"maps"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Body returns the body of the update, in the form that the schema's method takes. For TagsOnly, use Tags.
func (p *Patch) Body() jsondoc.Object {
	switch p.schema.method {
	case OwnFields:
		return p.schema.ownFields(p.Merged, p.live, p.want, position{})
	case PatchChanges:
		return p.schema.changedFields(p.Merged, p.live, position{})
	default:
		return p.Merged
	}
}

// Tags returns the tags that the update sets, and those that it removes with their present values.
func (p *Patch) Tags() (set, remove map[string]string) {
	set = map[string]string{}
	remove = map[string]string{}
	live := jsondoc.Map(p.live, tagsField)
	merged := jsondoc.Map(p.Merged, tagsField)
	for name, value := range merged {
		if old, exists := live[name]; !exists || !identical(old, value) {
			set[name], _ = value.(string)
		}
	}
	for name, value := range live {
		if _, stays := merged[name]; !stays {
			remove[name], _ = value.(string)
		}
	}
	return set, remove
}

// ownFields cuts a merged resource down to the fields that the plan has or the merge changed, at the top level
// and directly under properties. Each is sent whole, with what others have added inside it.
func (s *Schema) ownFields(merged, live, want jsondoc.Object, at position) jsondoc.Object {
	body := jsondoc.Object{}
	for name, value := range merged {
		wanted, planned := want[keyIn(want, name)]
		field := s.field(at, name)
		switch {
		case field.rulePath == propertiesField:
			mergedFields, _ := value.(jsondoc.Object)
			liveFields, _ := live[name].(jsondoc.Object)
			wantedFields, _ := wanted.(jsondoc.Object)
			body[name] = s.ownFields(mergedFields, liveFields, wantedFields, field)
		case field.rule.Send == Initial:
		case planned, !identical(value, live[name]):
			body[name] = value
		}
	}
	return body
}

// changedFields returns what differs between a merged resource and the live one, as the body of a PATCH.
func (s *Schema) changedFields(merged, live jsondoc.Object, at position) jsondoc.Object {
	body := jsondoc.Object{}
	for name, value := range merged {
		if identical(value, live[name]) {
			continue
		}
		field := s.field(at, name)
		mergedFields, isObject := value.(jsondoc.Object)
		liveFields, wasObject := live[name].(jsondoc.Object)
		whole := field.rule.Object == PatchWhole || field.rulePath == tagsField // a PATCH replaces all tags
		switch {
		case isObject && field.rule.Object == Atomic:
			body[name] = withNulls(mergedFields, liveFields)
		case isObject && wasObject && !whole:
			body[name] = s.changedFields(mergedFields, liveFields, field)
		default:
			body[name] = value
		}
	}
	return body
}

// withNulls returns next with a null for each field that only old has, because a PATCH keeps what it leaves out.
func withNulls(next, old jsondoc.Object) jsondoc.Object {
	body := maps.Clone(next)
	for name := range old {
		if _, stays := next[keyIn(next, name)]; !stays {
			body[name] = nil
		}
	}
	return body
}
