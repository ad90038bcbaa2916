package topology

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// usage says what a template is used for, which decides its patches and their variables.
type usage struct {
	// matches reports whether a patch's selector picks this use.
	matches   func(clusterv1.PatchSelectorMatch) bool
	overrides []clusterv1.ClusterVariable
	// builtin has the built-in variables of this use, besides the Cluster's.
	builtin object
}

// patched returns a copy of a template with the class's patches applied.
func (e *expansion) patched(template *unstructured.Unstructured, use usage) (*unstructured.Unstructured, error) {
	variables, err := e.variables(use)
	if err != nil {
		return nil, err
	}
	document, err := template.MarshalJSON()
	if err != nil {
		return nil, err
	}
	for _, patch := range e.class.Spec.Patches {
		document, err = e.apply(patch, selectOperations(patch, template, use), variables, document)
		if err != nil {
			return nil, fmt.Errorf("patch %s of ClusterClass %s: %w", patch.Name, e.class.Name, err)
		}
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(document)
}

func selectOperations(
	patch clusterv1.ClusterClassPatch, template *unstructured.Unstructured, use usage,
) []clusterv1.JSONPatch {
	var operations []clusterv1.JSONPatch
	for _, definition := range patch.Definitions {
		selector := definition.Selector
		isOfKind := selector.APIVersion == template.GetAPIVersion() && selector.Kind == template.GetKind()
		if isOfKind && use.matches(selector.MatchResources) {
			operations = append(operations, definition.JSONPatches...)
		}
	}
	return operations
}

func (e *expansion) apply(
	patch clusterv1.ClusterClassPatch, operations []clusterv1.JSONPatch, variables object, document []byte,
) ([]byte, error) {
	if len(operations) == 0 && patch.External == nil {
		return document, nil
	}
	if patch.EnabledIf != "" {
		if enabled, err := e.render(patch.EnabledIf, variables); err != nil || enabled != true {
			return document, err
		}
	}
	if patch.External != nil {
		return nil, fmt.Errorf("%w, since a runtime extension makes this patch", ErrUnknown)
	}

	var resolved []object
	for _, operation := range operations {
		if !slices.Contains([]string{"add", "replace", "remove"}, operation.Op) {
			return nil, fmt.Errorf("it has the op %.20q, which Cluster API refuses; use add, replace or remove",
				operation.Op)
		}
		value, err := e.valueOf(operation, variables)
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, object{"op": operation.Op, "path": optional(operation.Path), "value": value})
	}
	if err := e.spendOn(resolved); err != nil {
		return nil, err
	}
	if err := e.spendOn(string(document)); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(resolved)
	if err != nil {
		return nil, err
	}
	steps, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	return steps.Apply(document)
}

func (e *expansion) valueOf(operation clusterv1.JSONPatch, variables object) (any, error) {
	from := ptr.Deref(operation.ValueFrom, clusterv1.JSONPatchValue{})
	if from.Template != "" {
		return e.render(from.Template, variables)
	}
	if from.Variable == "" {
		return decoded(operation.Value), nil
	}
	if value := jsondoc.Get(variables, from.Variable); value != nil {
		return value, nil
	}
	// Cluster API has more built-in variables than this package, and can also index lists.
	if strings.HasPrefix(from.Variable, "builtin.") || strings.Contains(from.Variable, "[") {
		return nil, fmt.Errorf("%w, since they depend on %s", ErrUnknown, from.Variable)
	}
	return nil, fmt.Errorf("variable %s has no value; set it in spec.topology.variables", from.Variable)
}
