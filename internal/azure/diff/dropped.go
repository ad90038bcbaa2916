package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// This file tracks the ordinary fields of a plan, and resets those that it drops.

func removablePaths(options Options) map[string]string {
	paths := make(map[string]string, len(options.Tracked))
	for _, path := range options.Tracked {
		paths[strings.ToLower(path)] = path
	}
	for _, path := range options.NeverRemove {
		delete(paths, strings.ToLower(path))
	}
	return paths
}

func (p *Patch) wasSet(path string) bool { return p.removable[strings.ToLower(path)] != "" }

// tracksOrdinary reports whether a field is tracked only because all of the plan's fields are.
func (p *Patch) tracksOrdinary(at position) bool {
	compared := at.rule.Send == WhenDifferent || at.rule.Send == Fixed
	ordinary := at.rule.Remove == IfAllTracked || at.rule.Remove == Reported
	return (p.options.TrackAll || p.schema.sendsPlanOnly()) && compared && ordinary && !at.isTag && !at.isEnvelope
}

func (p *Patch) trackOrdinary(at position) {
	if p.tracksOrdinary(at) {
		p.Tracked = append(p.Tracked, at.fullPath)
	}
}

// mergeDropped handles an ordinary field that the plan had set, and that Azure still has.
func (p *Patch) mergeDropped(parent jsondoc.Object, name string, at position) {
	hasDefault := at.rule.Default != nil
	cannotReset := at.rule.Send == Fixed || at.rule.Remove == Reported || !p.schema.canUpdate(at) ||
		p.schema.method == OwnFields && !hasDefault
	if (hasDefault || cannotReset) && isUnset(parent[name], at.rule.Default) {
		return
	}
	p.lingering = append(p.lingering, at.fullPath)
	switch {
	case cannotReset:
		p.Stuck = append(p.Stuck, at.path)
	case !p.noteDifference(at, nil):
	case hasDefault:
		parent[name] = at.rule.Default
	default:
		p.removeField(parent, name, at)
		p.Released = append(p.Released, at.fullPath)
	}
}

func isUnset(value, byDefault any) bool {
	if byDefault == nil {
		return isBlank(value)
	}
	return satisfies(value, byDefault)
}

// itemFields returns the paths of the fields in the items of a list without a merge key, such as
// "properties.flows[0].filter". Azure adds fields to such items, so only these paths show that the plan has
// dropped one.
func (p *Patch) itemFields(want any, at position) []string {
	if _, isList := want.([]any); !isList || !p.tracksOrdinary(at) {
		return nil
	}
	return fieldsIn(want, at.fullPath)
}

// fieldsIn returns the paths of the innermost fields in a value.
func fieldsIn(value any, path string) []string {
	var paths []string
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			paths = append(paths, fieldsIn(item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case jsondoc.Object:
		for name, field := range value {
			inner := fieldsIn(field, jsondoc.Join(path, name))
			if len(inner) == 0 {
				inner = []string{jsondoc.Join(path, name)}
			}
			paths = append(paths, inner...)
		}
	}
	return paths
}

// droppedItemFields returns the earlier results of itemFields that are not among the present ones.
func (p *Patch) droppedItemFields(present []string, at position) []string {
	if len(present) == 0 {
		return nil
	}
	dropped := maps.Clone(p.removable)
	for _, path := range present {
		delete(dropped, strings.ToLower(path))
	}
	prefix := strings.ToLower(at.fullPath) + "["
	maps.DeleteFunc(dropped, func(path, _ string) bool { return !strings.HasPrefix(path, prefix) })
	return slices.Sorted(maps.Values(dropped))
}
