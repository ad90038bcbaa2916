package topology

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// variables returns what patches see: the Cluster's values over the class's defaults, and the built-in variables.
func (e *expansion) variables(use usage) (object, error) {
	values := object{}
	for _, stated := range slices.Concat(e.cluster.Spec.Topology.Variables, use.overrides) {
		if !e.mayDeclare(stated.Name) {
			return nil, fmt.Errorf("spec.topology sets variable %q, which ClusterClass %s lacks; "+
				"correct the name, or remove it", stated.Name, e.class.Name)
		}
		values[stated.Name] = decoded(&stated.Value)
	}
	var defaults defaulter
	for _, declared := range e.class.Spec.Variables {
		value := defaults.apply(values[declared.Name], &declared.Schema.OpenAPIV3Schema)
		switch {
		case defaults.added > largestValue:
			return nil, fmt.Errorf("the default of variable %s of ClusterClass %s: %w",
				declared.Name, e.class.Name, errTooLarge)
		case value != nil:
			values[declared.Name] = value
		case ptr.Deref(declared.Required, false):
			return nil, fmt.Errorf("ClusterClass %s requires variable %s; set it in spec.topology.variables",
				e.class.Name, declared.Name)
		}
	}

	builtin := object{"cluster": e.clusterVariables()}
	maps.Copy(builtin, use.builtin)
	values["builtin"] = withoutEmpty(builtin)
	if err := e.spendOn(values); err != nil {
		return nil, fmt.Errorf("spec.topology.variables: %w", err)
	}
	return values, nil
}

// clusterVariables returns builtin.cluster.
func (e *expansion) clusterVariables() object {
	network := e.cluster.Spec.ClusterNetwork
	return object{
		"name":      e.cluster.Name,
		"namespace": e.cluster.Namespace,
		"metadata":  mergeMetadata(clusterv1.ObjectMeta{Labels: e.cluster.Labels, Annotations: e.cluster.Annotations}),
		"topology": object{
			"version":        e.version(),
			"class":          e.class.Name,
			"classNamespace": e.class.Namespace,
			"classRef":       object{"name": e.class.Name, "namespace": e.class.Namespace},
		},
		"network": object{
			"serviceDomain": optional(network.ServiceDomain),
			"services":      optionalList(network.Services.CIDRBlocks),
			"pods":          optionalList(network.Pods.CIDRBlocks),
		},
	}
}

// mayDeclare reports whether the class may have a variable. If a runtime extension adds variables, it may have any.
func (e *expansion) mayDeclare(name string) bool {
	isNamed := func(declared clusterv1.ClusterClassVariable) bool { return declared.Name == name }
	addsVariables := func(patch clusterv1.ClusterClassPatch) bool {
		return patch.External != nil && patch.External.DiscoverVariablesExtension != ""
	}
	return slices.ContainsFunc(e.class.Spec.Variables, isNamed) ||
		slices.ContainsFunc(e.class.Spec.Patches, addsVariables)
}

// withoutEmpty leaves out nil fields and empty objects, as Cluster API does. The difference shows in a template, which
// can follow a path through a missing field but fails at a nil one.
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

// defaulter fills in values from their schemas. The defaults of nested lists multiply, so it counts the size of what
// it adds, and stops once that is over largestValue.
type defaulter struct{ added int }

// apply changes the value in place, and returns it or its default.
func (d *defaulter) apply(value any, props *clusterv1.JSONSchemaProps) any {
	if props == nil || d.added > largestValue {
		return value
	}
	if value == nil && props.Default != nil {
		value = decoded(props.Default)
		d.added += sizeOf(value)
	}
	switch value := value.(type) {
	case object:
		for name, property := range props.Properties {
			if field := d.apply(value[name], &property); field != nil {
				value[name] = field
			}
		}
	case []any:
		for i, item := range value {
			value[i] = d.apply(item, props.Items)
		}
	}
	return value
}
