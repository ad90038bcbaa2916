package aso

import (
	"maps"
	"path"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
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

// Node is the resource in a graph. It shares its body with r.
func (r *Resource) Node() graph.Resource {
	node := graph.Resource{
		ID:         r.ID,
		Want:       r.Body,
		APIVersion: r.APIVersion,
		Credential: r.Credential,
		Awaits:     outcome.Of(r.Missing),
	}
	if r.Policy == PolicySkip {
		node.Ownership = graph.Borrowed
	}
	if r.Policy != PolicyManage {
		node.OnRemove = graph.Keep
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

// notSent are the keys of a spec that are for the operator, and the ETag, which is out of date after one write.
var notSent = []string{"owner", "azureName", "operatorSpec", "etag"}

// Translate turns a manifest into a request, or refuses it.
func (ns Namespace) Translate(m *Manifest) (*Resource, error) {
	id, err := ns.ID(m)
	if err != nil {
		return nil, err
	}
	if err := m.checkListsNoChildren(); err != nil {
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

// checkListsNoChildren refuses a list such as a route table's routes, which ASO's schemas lack too. Azure would replace
// all children with it, and so delete those that other manifests, AKS or people have made.
func (m *Manifest) checkListsNoChildren() error {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		child := kinds[name]
		if list := path.Base(string(child.armType)); child.owner == m.Kind && m.Kind != groupKind && m.Has(list) {
			return m.Refuse(list, "is not a field of a manifest; give each item a manifest of kind "+name)
		}
	}
	return nil
}
