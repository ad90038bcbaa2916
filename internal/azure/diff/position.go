package diff

import (
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

const (
	tagsField       = "tags"
	propertiesField = "properties"
)

// TagPath returns the path of a tag, as a Patch and the record spell it.
func TagPath(name string) string { return jsondoc.Join(tagsField, name) }

// ItemPath returns the path of an item of the list at listPath, as a Patch and the record spell it. A key that
// is the ID of a network resource is shortened, to save room in the record.
func ItemPath(listPath, key string) string {
	if _, short, isID := strings.Cut(strings.ToLower(key), "/providers/microsoft.network/"); isID {
		key = short
	}
	return listPath + "[" + key + "]"
}

// IsOrdinaryProperty reports whether a tracked path is that of an ordinary field among a resource's properties.
func IsOrdinaryProperty(path string) bool { return strings.HasPrefix(path, propertiesField+".") }

// patchPath returns how a Patch spells the path of a rule that passes through no list or map.
func patchPath(rulePath string) string { return strings.TrimPrefix(rulePath, propertiesField+".") }

// position is a place in a resource. The zero value is the resource itself.
type position struct {
	// path is for people and the record. It leaves out "properties", and names list items by their keys.
	path string
	// fullPath is path with "properties". Ordinary fields are tracked by it, because a resource can have fields of one
	// name inside and outside its properties, as an agent pool has two types.
	fullPath string
	// rulePath is the path as FieldRules spell it.
	rulePath string
	rule     FieldRule

	isTag bool
	// isEnvelope marks a "properties" object, which has the same path as its parent.
	isEnvelope bool
	// inUserKey marks what lies below a key of a map whose keys users choose.
	inUserKey bool

	// itemPath and itemWant describe the outermost list item that the position lies in, if any. An item is kept
	// or changed as a whole, because its fields depend on each other.
	itemPath string
	itemWant any
}

// field returns the position of a field of the object at parent.
func (s *Schema) field(parent position, name string) position {
	at := parent
	at.fullPath = jsondoc.Join(parent.fullPath, name)
	at.isTag = parent.rulePath == tagsField
	at.isEnvelope = name == propertiesField && !at.isTag
	if !at.isEnvelope {
		at.path = jsondoc.Join(parent.path, name)
	}

	anyKey := jsondoc.Join(parent.rulePath, "*")
	at.rulePath = jsondoc.Join(parent.rulePath, name)
	if s.userKeyed[parent.rulePath] {
		at.rulePath = anyKey
	}
	at.inUserKey = strings.Contains(at.rulePath, ".*.")

	var hasRow bool
	at.rule, hasRow = s.fields[at.rulePath]
	if !hasRow {
		at.rule = s.fields[anyKey]
	}
	return at
}

// item returns the position of an item of the list at p.
func (p position) item(key string, want any) position {
	at := position{
		path:     ItemPath(p.path, key),
		fullPath: ItemPath(p.fullPath, key),
		rulePath: p.rulePath + "[]",
		itemPath: p.itemPath,
		itemWant: p.itemWant,
	}
	if at.itemPath == "" {
		at.itemPath = at.path
		at.itemWant = want
	}
	return at
}

func (p position) isLikeTag() bool { return p.isTag || p.rule.Remove == LikeTag }

// isOptional reports whether the field is removed when it leaves any plan. Options.Tracked has no effect on other
// fields unless the plan could set them all, so that a forged record can do no more than a spec.
func (p position) isOptional() bool { return p.isLikeTag() || p.rule.Remove == IfSet }
