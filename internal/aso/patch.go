package aso

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const mostPatches = 128

// Patches are JSON merge patches, in JSON or YAML, that were written for an ASO object.
type Patches struct {
	// Kind is ClusterKind or PoolKind.
	Kind string
	// Field is where the patches come from, such as spec.asoManagedClusterPatches.
	Field string
	Texts []string
	// Inputs, if set, lets a patch take values from Secrets and ConfigMaps.
	Inputs Inputs
}

// Apply lays the patches, in order, over a request body such as a model of the Azure SDK. What
// they say of metadata has no bearing on Azure, and is passed over.
func (p Patches) Apply(model any) (Body, error) {
	if len(p.Texts) > mostPatches {
		return nil, outcome.Block(infrav1.InvalidSpecReason, "%s has %d patches, and at most %d are supported; join some", p.Field, len(p.Texts), mostPatches)
	}
	text, err := json.Marshal(model)
	if err != nil {
		return nil, fmt.Errorf("encoding the body to patch: %w", err)
	}
	body, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("decoding the body to patch: %w", err)
	}
	for i, text := range p.Texts {
		patch, err := p.translate(Name{Kind: "patch", Name: fmt.Sprintf("%s[%d]", p.Field, i)}, text)
		if err != nil {
			return nil, err
		}
		if identity, ok := body["identity"].(object); ok && at(patch, "identity.userAssignedIdentities") != nil {
			delete(identity, "userAssignedIdentities") // a list to ASO, so it is replaced and not merged
		}
		body = merge(body, patch)
	}
	return body, nil
}

func (p Patches) translate(name Name, text string) (object, error) {
	if len(text) > largestText {
		return nil, refuse(name, "its text", "has more than %d KiB; shorten it", largestText>>10)
	}
	asJSON, err := yaml.YAMLToJSON([]byte(text))
	whole, notObject := decode(asJSON)
	if err != nil || notObject != nil {
		return nil, refuse(name, "its text", `is not a JSON or YAML object; write it like {"spec": {"key": "value"}}`)
	}
	spec, isObject := whole["spec"].(object)
	for _, key := range slices.Sorted(maps.Keys(whole)) {
		if key == "spec" && !isObject || !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, key) {
			return nil, refuse(name, key, "cannot be patched like that; put the fields to change under spec")
		}
	}
	for _, key := range notSent {
		if spec[key] != nil {
			return nil, refuse(name, "spec."+key, "is not supported in a patch; remove it")
		}
		delete(spec, key)
	}

	m := &Manifest{Head: Head{Name: name}, kind: kinds[p.Kind]}
	t := &translation{ns: Namespace{Inputs: p.Inputs}, Resource: &Resource{Manifest: m}, patch: true}
	patch, err := t.body(spec)
	if err != nil {
		return nil, err
	}
	return patch, t.Missing
}

// merge is RFC 7386. It changes doc, which may be nil.
func merge(doc, patch object) object {
	if doc == nil {
		doc = object{}
	}
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(doc, key)
		case object:
			child, _ := doc[key].(object)
			doc[key] = merge(child, value)
		default:
			doc[key] = value
		}
	}
	return doc
}
