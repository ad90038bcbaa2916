package topology

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

// variables are what patches see: the Cluster's values over the class's defaults, and the built-in ones.
func (e *expansion) variables(as role) (object, error) {
	values := object{}
	for _, stated := range slices.Concat(manifest.Items(e.topology, "variables"), as.overrides) {
		name := manifest.Text(stated, "name")
		if !e.mayDeclare(name) {
			return nil, fmt.Errorf("spec.topology sets variable %q, which ClusterClass %s lacks; correct the name, or remove it", name, e.class.GetName())
		}
		values[name] = runtime.DeepCopyJSONValue(manifest.At(stated, "value"))
	}
	added := 0
	for _, declared := range manifest.Items(e.class.Object, "spec.variables") {
		name := manifest.Text(declared, "name")
		value := defaulted(values[name], manifest.At(declared, "schema.openAPIV3Schema"), &added)
		if added > largestValue {
			return nil, fmt.Errorf("the default of variable %s of ClusterClass %s: %w", name, e.class.GetName(), errTooLarge)
		}
		if value != nil {
			values[name] = value
		} else if manifest.At(declared, "required") == true {
			return nil, fmt.Errorf("ClusterClass %s requires variable %s; set it in spec.topology.variables", e.class.GetName(), name)
		}
	}

	network := manifest.At(e.cluster.Object, "spec.clusterNetwork")
	builtin := object{"cluster": object{
		"name": e.cluster.GetName(), "namespace": e.cluster.GetNamespace(),
		"metadata": metadataOf(e.cluster.Object),
		"topology": object{
			"version": manifest.At(e.topology, "version"), "class": e.class.GetName(), "classNamespace": e.class.GetNamespace(),
			"classRef": object{"name": e.class.GetName(), "namespace": e.class.GetNamespace()},
		},
		"network": object{
			"serviceDomain": manifest.At(network, "serviceDomain"),
			"services":      manifest.At(network, "services.cidrBlocks"), "pods": manifest.At(network, "pods.cidrBlocks"),
		},
	}}
	maps.Copy(builtin, as.builtin)
	values["builtin"] = withoutEmpty(builtin)
	if err := e.spendOn(values); err != nil {
		return nil, fmt.Errorf("spec.topology.variables: %w", err)
	}
	return values, nil
}

// mayDeclare is true of any name if a runtime extension brings variables of its own.
func (e *expansion) mayDeclare(name string) bool {
	named := func(declared any) bool { return manifest.Text(declared, "name") == name }
	discovers := func(patch any) bool { return manifest.Text(patch, "external.discoverVariablesExtension") != "" }
	return slices.ContainsFunc(manifest.Items(e.class.Object, "spec.variables"), named) ||
		slices.ContainsFunc(manifest.Items(e.class.Object, "spec.patches"), discovers)
}

// metadataOf merges the labels and annotations of the parts, of which later ones prevail.
func metadataOf(parts ...any) object {
	merged := object{}
	for _, field := range []string{"labels", "annotations"} {
		all := object{}
		for _, part := range parts {
			stated, _ := manifest.At(part, "metadata."+field, "template.metadata."+field).(object)
			maps.Copy(all, stated)
		}
		merged[field] = all
	}
	return merged
}

// withoutEmpty leaves out what Cluster API would: a template can pass through a missing field, and not through a nil one.
func withoutEmpty(fields object) object {
	kept := object{}
	for name, value := range fields {
		switch value := value.(type) {
		case nil:
		case object:
			if nested := withoutEmpty(value); len(nested) > 0 {
				kept[name] = nested
			}
		default:
			kept[name] = value
		}
	}
	return kept
}

// defaulted fills a value, in place, from its schema. The defaults of lists in lists multiply, so it counts what
// it adds, and stops past largestValue.
func defaulted(value, schema any, added *int) any {
	if *added > largestValue {
		return value
	}
	if fallback := manifest.At(schema, "default"); value == nil && fallback != nil {
		value = runtime.DeepCopyJSONValue(fallback)
		*added += sizeOf(value)
	}
	switch value := value.(type) {
	case object:
		properties, _ := manifest.At(schema, "properties").(object)
		for name, property := range properties {
			if field := defaulted(value[name], property, added); field != nil {
				value[name] = field
			}
		}
	case []any:
		for i, item := range value {
			value[i] = defaulted(item, manifest.At(schema, "items"), added)
		}
	}
	return value
}
