package aso

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Resource is a manifest in Resource Manager's terms.
type Resource struct {
	*Manifest
	ID   arm.ID
	Body Body
	// Needs are the manifests that it names as its owner or refers to.
	Needs []Need
	// Missing is the first input that does not exist yet. Body is then incomplete, and must not be sent.
	Missing error
	Outputs []Output
}

// Need is a manifest that another depends on.
type Need struct {
	Name
	ID arm.ID
}

// Body is what a PUT sends. Its paths are dotted, such as properties.mode.
type Body map[string]any

// Text is the value at a path, or empty.
func (b Body) Text(path string) string { return textAt(b, path) }

// IsTrue reports whether the value at a path is true.
func (b Body) IsTrue(path string) bool { return at(b, path) == true }

// Count is the whole number at a path, or nil.
func (b Body) Count(path string) *int32 {
	var count *int32
	if text, err := json.Marshal(at(b, path)); err != nil || json.Unmarshal(text, &count) != nil {
		return nil
	}
	return count
}

// Texts is the list of strings at a path, or nil.
func (b Body) Texts(path string) []string {
	var texts []string
	if list, err := json.Marshal(at(b, path)); err != nil || json.Unmarshal(list, &texts) != nil {
		return nil
	}
	return texts
}

// Set stores a value at a path. An empty value leaves the field out.
func (b Body) Set(path string, value any) {
	if !unset(value) {
		put(b, path, value)
		return
	}
	removal := object{}
	put(removal, path, nil)
	merge(b, removal)
}

// Node is the resource in a graph. It shares its body with r.
func (r *Resource) Node() converge.Resource {
	node := converge.Resource{
		ID: r.ID, Want: r.Body, APIVersion: r.APIVersion, Credential: r.Credential,
		Borrowed: r.Policy == PolicySkip, Keep: r.Policy != PolicyManage, Awaits: outcome.Of(r.Missing),
	}
	for _, need := range r.Needs {
		node.After = append(node.After, need.ID)
	}
	return node
}

// Profile is an agent pool as its cluster's creation lists it.
func (r *Resource) Profile() Body {
	profile := Body{"name": r.ID.Name()}
	properties, _ := r.Body["properties"].(object)
	maps.Copy(profile, properties)
	return profile
}

// notSent are the keys of a spec that are for the operator.
var notSent = []string{"owner", "azureName", "operatorSpec"}

// Translate turns a manifest into a request, or refuses it.
func (ns Namespace) Translate(m *Manifest) (*Resource, error) {
	id, err := ns.ID(m)
	if err != nil {
		return nil, err
	}
	t := &translation{ns: ns, Resource: &Resource{Manifest: m, ID: id}}
	if owner := m.owner(); m.Kind != groupKind && owner.armID == "" {
		t.Needs = []Need{{owner.target, id.Parent()}}
	}
	spec := maps.Clone(m.spec)
	maps.DeleteFunc(spec, func(key string, _ any) bool { return slices.Contains(notSent, key) })
	if t.Body, err = t.body(spec); err != nil {
		return nil, err
	}
	t.Outputs, err = m.outputs()
	return t.Resource, err
}
