package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Method is how resources of a type are updated.
type Method int

const (
	// Overlay sends a PUT of the plan's fields and of the settings that others have made, which the PUT would erase.
	Overlay Method = iota
	// Replace sends a PUT of the plan's fields only. Azure gives all other fields their defaults.
	Replace
	// OwnFields sends a PUT of the plan's fields only, to a service that keeps what a PUT leaves out.
	OwnFields
	// PatchChanges sends a PATCH of what has changed.
	PatchChanges
	// TagsOnly changes tags through the Tags API. All other fields are fixed.
	TagsOnly
	// NoUpdate never changes a resource after its creation.
	NoUpdate
)

// FieldRules has one row for each field that is not ordinary. An ordinary field is compared without regard to
// case or order, and is updated when it differs. IfAllTracked says what becomes of it when it leaves the plan.
//
// The keys are dotted paths. "[]" stands for each item of a list and "*" for each key of a map, as in
// "properties.securityRules[].properties.description" and "properties.nodeLabels.*".
type FieldRules map[string]FieldRule

// FieldRule is everything that is special about one field.
type FieldRule struct {
	Send   Send
	Remove Remove
	Object ObjectMerge
	// Default is the JSON value that Azure gives a field that was never set. It is sent when the field leaves the plan,
	// to a service that would keep a field that is left out.
	Default any
	// After, if set, is the path of a field that cannot change in the same PUT as this one, and that changes first.
	After string
	// NoPatch marks a field that a PUT takes and a PATCH does not.
	NoPatch bool
	// MergeKey, if set, merges a list item by item, matched by this field, so that others' items survive.
	MergeKey string
	// Verbatim compares the value with its case and its order.
	Verbatim bool
	// Secret marks a value that must not be guessed from a hash. WriteOnly implies it.
	Secret bool
}

// Send says when a field is sent to Azure.
type Send int

const (
	// WhenDifferent sends the field whenever Azure has another value.
	WhenDifferent Send = iota
	// IfShown is WhenDifferent for a field that Azure may accept and not return. Its absence is no difference.
	IfShown
	// Fixed sends the field at creation only, and reports a later difference.
	Fixed
	// Initial sends the plan's value at creation only, and never compares it.
	Initial
	// WriteOnly is for a secret that can change and that Azure never returns. It is sent with every update,
	// and a change of its hash causes one.
	WriteOnly
	// WithUpdates sends the field with every update, and never causes one.
	WithUpdates
)

// Remove says when a field that the plan does not have is removed from Azure.
type Remove int

const (
	// IfAllTracked resets a field that has left the plan, or reports that Azure keeps it, where all of a plan's
	// fields are tracked. Elsewhere it is Never.
	IfAllTracked Remove = iota
	// Reported is IfAllTracked for a field that Azure does not reset. Its Default is never sent.
	Reported
	// Never leaves the field to Azure and to others.
	Never
	// IfSet removes the field if the plan had set it.
	IfSet
	// LikeTag is IfSet for a key of a map that is shared with others. Its value is compared verbatim, and an
	// empty value is not the same as a missing key.
	LikeTag
	// Always removes the field whenever the plan has its parent.
	Always
	// IfReplaced is for sibling fields of which Azure takes only one. Planning any of them removes the others.
	IfReplaced
)

// ObjectMerge says whether the fields of an object are treated one by one.
type ObjectMerge int

const (
	// ByField merges and patches each field by itself.
	ByField ObjectMerge = iota
	// Whole merges each field by itself, but sends all or none of them, because Azure would erase those left out.
	Whole
	// Atomic replaces the object, because its fields make sense only together.
	Atomic
)

// commonFields apply to every type that has no row of its own for them.
var commonFields = FieldRules{
	"location":         {Send: Fixed},
	"extendedLocation": {Send: Fixed},
	tagsField:          {Object: Whole},
}

// Schema says how the resources of one type are compared and updated.
type Schema struct {
	method Method
	fields FieldRules
	// readOnly are the paths of what a read shows and a write must not have.
	readOnly []string
	// secrets are the paths of the secret fields.
	secrets []string
	// userKeyed has the paths of the maps whose keys a row's path passes through with a star.
	userKeyed map[string]bool
}

// NewSchema prepares the rules of a type for use. The read-only paths are spelled like the keys of FieldRules.
func NewSchema(method Method, fields FieldRules, readOnly ...string) *Schema {
	s := &Schema{
		method:    method,
		fields:    maps.Clone(commonFields),
		readOnly:  slices.Concat(commonReadOnly, readOnly),
		userKeyed: map[string]bool{},
	}
	for path, rule := range fields {
		s.fields[path] = rule
		if rule.Secret || rule.Send == WriteOnly {
			s.secrets = append(s.secrets, path)
		}
		if parent, _, found := strings.Cut(path, ".*."); found {
			s.userKeyed[parent] = true
		}
	}
	return s
}

// HasSecret reports whether a resource has a value in any secret field.
func (s *Schema) HasSecret(resource jsondoc.Object) bool {
	return slices.ContainsFunc(s.secrets, func(path string) bool {
		return slices.ContainsFunc(jsondoc.All(resource, path), func(value any) bool { return value != nil })
	})
}

// secretPaths returns the paths of the secret fields, as a Patch spells them.
func (s *Schema) secretPaths() []string {
	var paths []string
	for _, path := range slices.Sorted(slices.Values(s.secrets)) {
		paths = append(paths, patchPath(path))
	}
	return paths
}

func (s *Schema) canUpdate(at position) bool {
	return s.method != NoUpdate && (s.method != TagsOnly || at.isTag)
}

// sendsPlanOnly reports whether an update leaves out what others have set.
func (s *Schema) sendsPlanOnly() bool { return s.method == Replace || s.method == OwnFields }
