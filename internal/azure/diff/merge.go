package diff

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// mergeObject merges want into live, in place. A nil want means that the plan does not have the object.
func (p *Patch) mergeObject(live, want jsondoc.Object, at position) {
	replaced := false
	for _, name := range slices.Sorted(maps.Keys(want)) {
		field := p.schema.field(at, name)
		p.mergeField(live, keyIn(live, name), want[name], field)
		replaced = replaced || field.rule.Remove == IfReplaced
	}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if _, wanted := want[keyIn(want, name)]; wanted {
			continue
		}
		field := p.schema.field(at, name)
		if !replaced || field.rule.Remove != IfReplaced {
			p.mergeUnwanted(live, name, want != nil, field)
			continue
		}
		if !isBlank(live[name]) && p.noteDifference(field, nil) {
			delete(live, name)
		}
	}
}

// mergeField handles a field that the plan has.
func (p *Patch) mergeField(parent jsondoc.Object, name string, want any, at position) {
	switch at.rule.Send {
	case Initial:
	case Fixed:
		if satisfies(parent[name], want) {
			p.trackOrdinary(at)
		} else {
			p.Unmet = append(p.Unmet, at.path)
		}
	case IfShown:
		if parent[name] == nil {
			parent[name] = want
		}
		p.mergeCompared(parent, name, want, at)
	case WriteOnly:
		p.writeOnly = append(p.writeOnly, at.path)
		p.writable[at.path] = want
		parent[name] = want
	case WithUpdates:
		parent[name] = want
	case WhenDifferent:
		p.mergeCompared(parent, name, want, at)
	}
}

func (p *Patch) mergeCompared(parent jsondoc.Object, name string, want any, at position) {
	if at.isOptional() {
		p.Tracked = append(p.Tracked, at.path)
	}
	changesBefore := len(p.Changes)
	wantedFields, isObject := want.(jsondoc.Object)
	switch {
	case at.rule.MergeKey != "":
		items, _ := want.([]any)
		p.mergeList(parent, name, items, at)
	case isObject && at.rule.Object != Atomic:
		child, exists := parent[name].(jsondoc.Object)
		if !exists {
			child = jsondoc.Object{}
		}
		p.mergeObject(child, wantedFields, at)
		if len(child) > 0 {
			parent[name] = child
		}
	default:
		p.mergeValue(parent, name, want, at)
	}
	if len(p.Changes) > changesBefore {
		p.Introduced = append(p.Introduced, slices.DeleteFunc([]string{at.path, at.fullPath}, p.wasSet)...)
	}
}

func (p *Patch) mergeValue(parent jsondoc.Object, name string, want any, at position) {
	if p.schema.canUpdate(at) {
		p.writable[at.path] = want
	}
	same := satisfies
	if at.isLikeTag() || at.rule.Verbatim {
		same = identical
	}
	itemFields := p.itemFields(want, at)
	dropped := p.droppedItemFields(itemFields, at)
	if !same(parent[name], want) || len(dropped) > 0 {
		if !p.noteDifference(at, want) {
			// A value that was found in Azure, and that no plan has set, stays when the plan drops the field.
			if p.wasSet(at.fullPath) {
				p.trackOrdinary(at)
			}
			return
		}
		parent[name] = want
		p.Released = append(p.Released, dropped...)
	}
	p.trackOrdinary(at)
	p.Tracked = append(p.Tracked, itemFields...)
}

// mergeUnwanted handles a field that only Azure has.
func (p *Patch) mergeUnwanted(parent jsondoc.Object, name string, parentWanted bool, at position) {
	leftThePlan := at.isOptional() && !at.isEnvelope && p.wasSet(at.path)
	child, isObject := parent[name].(jsondoc.Object)
	switch {
	case leftThePlan, parentWanted && at.rule.Remove == Always:
		present := at.isLikeTag() || !isBlank(parent[name])
		if present && p.noteDifference(at, nil) {
			p.removeField(parent, name, at)
		}
	case at.rule.MergeKey != "":
		p.mergeList(parent, name, nil, at)
	case p.tracksOrdinary(at) && p.wasSet(at.fullPath):
		p.mergeDropped(parent, name, at)
	case isObject:
		released := len(p.Released)
		p.mergeObject(child, nil, at)
		if len(p.Released) > released && len(child) == 0 && !at.isEnvelope {
			delete(parent, name) // Azure refuses a reference without its ID
		}
	}
}

// removeField leaves a field out where the update replaces its parent. Elsewhere Azure would keep a field that is
// left out, so the field gets an empty value.
func (p *Patch) removeField(parent jsondoc.Object, name string, at position) {
	method := p.schema.method
	inPatchedList := method == PatchChanges && at.itemPath != ""
	if method == Overlay || method == Replace || at.isLikeTag() || at.inUserKey || inPatchedList {
		delete(parent, name)
		return
	}
	if _, isBool := parent[name].(bool); method == PatchChanges && !isBool {
		parent[name] = nil
		return
	}
	parent[name] = blankLike(parent[name])
}

// mergeList merges a list item by item. It removes only the items that the plan had set.
func (p *Patch) mergeList(parent jsondoc.Object, name string, want []any, at position) {
	keyOf := func(item any) string { return jsondoc.String(item, at.rule.MergeKey) }
	indexIn := func(items []any, key string) int {
		return slices.IndexFunc(items, func(item any) bool { return strings.EqualFold(keyOf(item), key) })
	}

	items, _ := parent[name].([]any)
	items = slices.DeleteFunc(items, func(item any) bool {
		itemAt := at.item(keyOf(item), nil)
		return indexIn(want, keyOf(item)) < 0 && p.wasSet(itemAt.path) && p.noteDifference(itemAt, nil)
	})
	for _, wanted := range want {
		itemAt := at.item(keyOf(wanted), wanted)
		if p.schema.canUpdate(itemAt) {
			p.Tracked = append(p.Tracked, itemAt.path)
		}
		var item any
		if i := indexIn(items, keyOf(wanted)); i >= 0 {
			item = items[i]
		} else {
			// A missing item is merged with itself, so that its fields count in Set and in the hashes.
			item = runtime.DeepCopyJSONValue(wanted)
			if p.noteDifference(itemAt, wanted) {
				items = append(items, item)
			}
		}
		liveFields, _ := item.(jsondoc.Object)
		wantedFields, _ := wanted.(jsondoc.Object)
		p.mergeObject(liveFields, wantedFields, itemAt)
	}
	if items != nil {
		parent[name] = items
	}
}

// noteDifference files a difference as a change or as unmet, and reports whether it is a change.
func (p *Patch) noteDifference(at position, want any) bool {
	if !p.schema.canUpdate(at) {
		p.Unmet = append(p.Unmet, at.path)
		return false
	}
	unit := at.path
	if at.itemPath != "" {
		unit = at.itemPath
		want = at.itemWant
	}
	wantHash := p.storedHash(want)
	if p.options.TolerateAll || p.options.Tolerated[unit] == wantHash {
		p.Tolerated[unit] = wantHash
		p.Unmet = append(p.Unmet, at.path)
		return false
	}
	p.changed[unit] = wantHash
	p.beyondTags = p.beyondTags || !at.isTag
	p.Changes = append(p.Changes, at.path)
	return true
}
