package aso

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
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
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"%s has %d patches, and at most %d are supported; join some", p.Field, len(p.Texts), mostPatches)
	}
	body, err := json.Marshal(model)
	if err != nil {
		return nil, fmt.Errorf("encoding the body to patch: %w", err)
	}
	// The patches share their limits, as they make one request.
	converter := safeyaml.NewConverter(largestText)
	t := &translation{ns: Namespace{Inputs: p.Inputs}, patch: true}
	for i, text := range p.Texts {
		name := Name{Kind: "patch", Name: fmt.Sprintf("%s[%d]", p.Field, i)}
		spec, err := specOfPatch(name, text, converter)
		if err != nil {
			return nil, err
		}
		t.Resource = &Resource{Manifest: &Manifest{Head: Head{Name: name}, kind: kinds[p.Kind]}}
		patch, err := t.body(spec)
		if err != nil {
			return nil, err
		}
		if t.Missing != nil {
			return nil, t.Missing
		}
		if body, err = merged(body, patch); err != nil {
			return nil, fmt.Errorf("applying %s: %w", name, err)
		}
	}
	return jsondoc.Decode(body)
}

func specOfPatch(name Name, text string, converter *safeyaml.Converter) (object, error) {
	if len(text) > largestText {
		return nil, refuse(name, "its text", "has more than %d KiB; shorten it", largestText>>10)
	}
	asJSON, err := converter.ToJSON([]byte(text))
	if limit, ok := errors.AsType[safeyaml.LimitError](err); ok {
		return nil, refuse(name, "its text", "%s", limit)
	}
	whole, notObject := jsondoc.Decode(asJSON)
	if err != nil || notObject != nil {
		return nil, refuse(name, "its text",
			`is not a JSON or YAML object%s; write it like {"spec": {"key": "value"}}`, whereIn(err))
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
	return spec, nil
}

var lineOfError = regexp.MustCompile(`^yaml: (line \d+):`)

// whereIn takes only the line from the parser's error, whose other words can quote a password.
func whereIn(err error) string {
	if found := lineOfError.FindStringSubmatch(fmt.Sprint(err)); found != nil {
		return " (see " + found[1] + ")"
	}
	return ""
}

// merged applies a JSON merge patch. To ASO the user-assigned identities are a list, so they are replaced as a whole.
func merged(body []byte, patch object) ([]byte, error) {
	if jsondoc.Get(patch, "identity.userAssignedIdentities") != nil {
		var err error
		if body, err = jsonpatch.MergePatch(body, []byte(`{"identity":{"userAssignedIdentities":null}}`)); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(body, text)
}
