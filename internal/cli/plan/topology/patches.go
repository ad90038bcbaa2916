package topology

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// role is what a template is used for.
type role struct {
	// selector is the field of a patch's matchResources that picks the role, and class the name that it must list.
	selector, class string
	overrides       []any
	builtin         object
}

func (r role) selectedBy(selector any, template *unstructured.Unstructured) bool {
	if manifest.Text(selector, "apiVersion") != template.GetAPIVersion() || manifest.Text(selector, "kind") != template.GetKind() {
		return false
	}
	match := manifest.At(selector, "matchResources."+r.selector)
	return match == true || slices.ContainsFunc(manifest.Items(match, "names"), func(listed any) bool {
		name, _ := listed.(string)
		suffix, anyStart := strings.CutPrefix(name, "*")
		prefix, anyEnd := strings.CutSuffix(name, "*")
		return name == r.class || anyStart && strings.HasSuffix(r.class, suffix) || anyEnd && strings.HasPrefix(r.class, prefix)
	})
}

// patched is a copy of a template with the class's patches applied.
func (e *expansion) patched(template *unstructured.Unstructured, as role) (*unstructured.Unstructured, error) {
	variables, err := e.variables(as)
	if err != nil {
		return nil, err
	}
	text, err := template.MarshalJSON()
	if err != nil {
		return nil, err
	}
	for _, patch := range manifest.Items(e.class.Object, "spec.patches") {
		var operations []any
		for _, definition := range manifest.Items(patch, "definitions") {
			if as.selectedBy(manifest.At(definition, "selector"), template) {
				operations = append(operations, manifest.Items(definition, "jsonPatches")...)
			}
		}
		if text, err = e.apply(patch, operations, variables, text); err != nil {
			return nil, fmt.Errorf("patch %s of ClusterClass %s: %w", manifest.Text(patch, "name"), e.class.GetName(), err)
		}
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(text)
}

func (e *expansion) apply(patch any, operations []any, variables object, document []byte) ([]byte, error) {
	external := manifest.At(patch, "external") != nil
	if len(operations) == 0 && !external {
		return document, nil
	}
	if condition := manifest.Text(patch, "enabledIf"); condition != "" {
		if enabled, err := e.render(condition, variables); err != nil || enabled != true {
			return document, err
		}
	}
	if external {
		return nil, fmt.Errorf("%w, since a runtime extension makes this patch", ErrUnknown)
	}

	var resolved []object
	for _, operation := range operations {
		op := manifest.Text(operation, "op")
		if !slices.Contains([]string{"add", "replace", "remove"}, op) {
			return nil, fmt.Errorf("it has the op %.20q, which Cluster API refuses; use add, replace or remove", op)
		}
		value, err := e.valueOf(operation, variables)
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, object{"op": op, "path": manifest.At(operation, "path"), "value": value})
	}
	if err := cmp.Or(e.spendOn(resolved), e.spendOn(string(document))); err != nil {
		return nil, err
	}
	text, err := json.Marshal(resolved)
	if err != nil {
		return nil, err
	}
	decoded, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return decoded.Apply(document)
}

func (e *expansion) valueOf(operation any, variables object) (any, error) {
	if text := manifest.Text(operation, "valueFrom.template"); text != "" {
		return e.render(text, variables)
	}
	name := manifest.Text(operation, "valueFrom.variable")
	if name == "" {
		return manifest.At(operation, "value"), nil
	}
	switch value := manifest.At(variables, name); {
	case value != nil:
		return value, nil
	case strings.HasPrefix(name, "builtin.") || strings.Contains(name, "["):
		return nil, fmt.Errorf("%w, since they depend on %s", ErrUnknown, name)
	}
	return nil, fmt.Errorf("variable %s has no value; set it in spec.topology.variables", name)
}
