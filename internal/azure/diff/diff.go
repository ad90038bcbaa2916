// Package diff compares an Azure resource with what a plan wants of it, and builds the body of the update.
//
// It is a three-way merge of the live resource, the wanted one, and the list of fields that the plan set
// earlier. What others have added to a resource survives, and what the plan no longer wants is removed. The
// package is pure, and knows no resource type: a Schema says how the fields of a type behave.
package diff

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Options are what Diff needs to know of a resource's history. The zero value is for a resource without one.
type Options struct {
	// Tracked lists the paths that the plan set earlier. Only these are removed when the plan no longer has them.
	Tracked []string
	// TrackAll tracks the ordinary fields too, for a plan that can set any field. A schema whose updates have only the
	// plan's fields implies it.
	TrackAll bool
	// NeverRemove lists paths that are not removed even if Tracked has them, such as those of the ownership tags.
	NeverRemove []string
	// Tolerated has the differences that are tolerated, each with a hash of what the plan wanted at that path.
	// A difference is corrected once the plan wants something else there.
	Tolerated map[string]string
	// TolerateAll tolerates every difference, as for a resource that has just been adopted.
	TolerateAll bool
	// Protect, if set, is applied to each hash that is meant to be stored.
	Protect func(hash string) string
}

// Patch is the result of Diff. Its paths look like "securityRules[allow_ssh].priority".
type Patch struct {
	// Merged is the live resource with the changes made.
	Merged jsondoc.Object
	// Changes are the paths that an update would change. Without any, no update is needed.
	Changes []string
	// Unmet are the paths that differ and are not changed, because they are fixed or tolerated.
	Unmet []string
	// Stuck are the paths that have left the plan, and whose values Azure keeps.
	Stuck []string
	// Tracked lists what the plan has of all that is removed when it leaves, in order.
	Tracked []string
	// Released are the tracked paths that the update resets by leaving them out. Azure may then show a default there,
	// which no read can tell from the plan's old value, so they must be forgotten once it has taken the update.
	Released []string
	// Introduced are the paths that the update would be the first to set. If Azure refuses it, what Azure has there
	// is still not the plan's, and they must not stay tracked.
	Introduced []string
	// Tolerated is the next value of Options.Tolerated.
	Tolerated map[string]string

	schema     *Schema
	options    Options
	live, want jsondoc.Object
	// removable has the paths that are removed if the plan lacks them, by their spelling in lower case.
	removable map[string]string
	// lingering are the tracked paths of the ordinary fields that the plan has dropped, and that Azure still has.
	lingering []string
	// beyondTags is set if a change is not to a tag.
	beyondTags bool
	// changed has the changes in the form of Tolerated.
	changed map[string]string
	// writable has what the plan wants at each path that an update can change.
	writable map[string]any
	// writeOnly are the paths of the WriteOnly fields that the plan has.
	writeOnly []string
}

// Diff merges want into a copy of live. Both must come from Decode or Encode, and neither is changed.
func Diff(live, want jsondoc.Object, schema *Schema, options Options) *Patch {
	p := &Patch{
		Merged:    runtime.DeepCopyJSON(live),
		Tolerated: map[string]string{},
		schema:    schema,
		options:   options,
		live:      live,
		want:      want,
		removable: removablePaths(options),
		changed:   map[string]string{},
		writable:  map[string]any{},
	}
	p.mergeObject(p.Merged, want, position{})
	slices.Sort(p.Tracked)
	return p
}

// Created returns the patch for a resource that is exactly as wanted. Its Tracked and its hashes are those of a
// creation.
func Created(want jsondoc.Object, schema *Schema, options Options) *Patch {
	return Diff(want, want, schema, Options{TrackAll: options.TrackAll, Protect: options.Protect})
}

// ResendWriteOnly counts the WriteOnly fields as changed. No read shows them, so only a stored WriteOnlyHash
// can tell the caller that they have.
func (p *Patch) ResendWriteOnly() {
	paths := p.writeOnly
	if len(paths) == 0 && p.schema.method == Replace {
		// The last of them has left the plan, and an update without it removes it.
		paths = p.schema.secretPaths()
	}
	p.Changes = append(p.Changes, paths...)
	p.beyondTags = p.beyondTags || len(paths) > 0
}

// TolerateChanges tolerates every difference that the update was to change. One that it held back has not been asked
// for, so the next diff finds it again.
func (p *Patch) TolerateChanges() {
	for _, held := range p.heldBack() {
		path := patchPath(held)
		delete(p.changed, path)
		p.Changes = slices.DeleteFunc(p.Changes, func(change string) bool { return change == path })
	}
	maps.Copy(p.Tolerated, p.changed)
	p.Unmet = append(p.Unmet, p.Changes...)
	p.Changes = nil
}

// SettledPaths is the next value of Options.Tracked for a patch without changes. Besides Tracked, it has the paths that
// the plan has dropped and that are stuck or tolerated in Azure, so that they are still reported or removed later.
func (p *Patch) SettledPaths() []string {
	paths := slices.Concat(p.Tracked, p.lingering)
	for _, path := range p.options.Tracked {
		if p.Tolerated[path] != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// PlanHash identifies what the plan wants of all the fields that an update can change.
func (p *Patch) PlanHash() string { return p.storedHash(p.writable) }

// WriteOnlyHash identifies the values of the WriteOnly fields, and is empty if the plan has none. It is separate
// from PlanHash so that a change to another field is no reason to send a password again. The salt keeps two
// resources with the same password from having the same hash.
func (p *Patch) WriteOnlyHash(salt string) string {
	if len(p.writeOnly) == 0 {
		return ""
	}
	values := []any{salt}
	for _, path := range p.writeOnly {
		values = append(values, path, p.writable[path])
	}
	return p.storedHash(values)
}

// Fingerprint identifies the update. It is not protected, so it must stay in memory.
func (p *Patch) Fingerprint() string { return Hash([]any{p.Changes, p.writable}) }

func (p *Patch) storedHash(value any) string {
	if p.options.Protect == nil {
		return Hash(value)
	}
	return p.options.Protect(Hash(value))
}
