package diff

import (
	"maps"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Body returns the body of the update, in the form that the schema's method takes. It has no read-only field. If
// ChangesOnlyTags, use Tags.
func (p *Patch) Body() jsondoc.Object {
	if p.schema.method != PatchChanges {
		return p.PutBody()
	}
	return p.schema.changedFields(p.withoutReadOnly(p.Merged), p.withoutReadOnly(p.live), position{}, false)
}

// PutBody is Body for a PUT, with which a failed resource of any type is written again.
func (p *Patch) PutBody() jsondoc.Object {
	merged := p.withoutReadOnly(p.Merged)
	for _, path := range p.heldBack() {
		jsondoc.Set(merged, path, jsondoc.Get(p.live, path))
	}
	if !p.schema.sendsPlanOnly() {
		return merged
	}
	return p.schema.plannedFields(merged, p.withoutReadOnly(p.live), p.want, position{})
}

// heldBack returns the rules' paths of the fields that keep their live values in this update, because their changes
// must wait for those of others.
func (p *Patch) heldBack() []string {
	changes := func(path string) bool { return !identical(jsondoc.Get(p.Merged, path), jsondoc.Get(p.live, path)) }
	var paths []string
	for path, rule := range p.schema.fields {
		if rule.After != "" && changes(rule.After) && jsondoc.Get(p.live, path) != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// ChangesOnlyTags reports whether the update is better made through the Tags API. That spares a body with others'
// settings in it, for which Azure would ask for rights on all that they refer to.
func (p *Patch) ChangesOnlyTags() bool {
	return p.schema.method == TagsOnly || p.schema.method == Overlay && !p.beyondTags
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

// plannedFields cuts a merged resource down to the fields that the plan has or the merge changed.
func (s *Schema) plannedFields(merged, live, want jsondoc.Object, at position) jsondoc.Object {
	body := jsondoc.Object{}
	for name, value := range merged {
		field := s.field(at, name)
		wanted, planned := want[keyIn(want, name)]
		wouldBeErased := s.method == Replace && field.rule.Object == Whole
		needed := planned || wouldBeErased || field.isEnvelope || !identical(value, live[name])
		keptIfLeftOut := s.method == OwnFields && field.rule.Send == Initial
		if !needed || keptIfLeftOut {
			continue
		}
		mergedFields, isObject := value.(jsondoc.Object)
		if !isObject || field.rule.Object != ByField {
			body[name] = value
			continue
		}
		liveFields, _ := live[name].(jsondoc.Object)
		wantedFields, _ := wanted.(jsondoc.Object)
		fields := s.plannedFields(mergedFields, liveFields, wantedFields, field)
		switch {
		case len(fields) == 0 && s.method == Replace && !isBlank(wanted):
			body[name] = value // all that the plan has here is tolerated, so what Azure has in its place must stay
		case len(fields) > 0, planned, field.isEnvelope:
			body[name] = fields
		}
	}
	return body
}

// changedFields returns what differs between a merged resource and the live one, as the body of a PATCH. Inside an
// object that goes whole, it also returns what does not differ.
func (s *Schema) changedFields(merged, live jsondoc.Object, at position, whole bool) jsondoc.Object {
	body := jsondoc.Object{}
	for name, value := range merged {
		field := s.field(at, name)
		if field.rule.NoPatch || !whole && identical(value, live[name]) {
			continue
		}
		mergedFields, isObject := value.(jsondoc.Object)
		liveFields, wasObject := live[name].(jsondoc.Object)
		switch {
		case isObject && field.rule.Object == Atomic:
			body[name] = withNulls(mergedFields, liveFields)
		case isObject && wasObject:
			body[name] = s.changedFields(mergedFields, liveFields, field, whole || field.rule.Object == Whole)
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
