package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// InlineTemplate is the name in a decoded ClusterClass's reference to a template that is no object. From Cluster API
// 1.15 on, a class can give only a template's kind, and fill it with patches. No object can have this name.
const InlineTemplate = "(inline)"

// withInlineTemplatesAsRefs lets the types of Cluster API 1.14 decode such a class. It returns any other object as it
// is.
func withInlineTemplatesAsRefs(obj *unstructured.Unstructured) *unstructured.Unstructured {
	if obj.GroupVersionKind() != clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind) {
		return obj
	}
	class := obj.DeepCopy()
	for _, path := range []string{
		"spec.infrastructure",
		"spec.controlPlane",
		"spec.controlPlane.machineInfrastructure",
		"spec.workers.machineDeployments[].bootstrap",
		"spec.workers.machineDeployments[].infrastructure",
		"spec.workers.machinePools[].bootstrap",
		"spec.workers.machinePools[].infrastructure",
	} {
		for _, holder := range jsondoc.Objects(class.Object, path) {
			// Cluster API refuses a template beside a templateRef, so it stays as an unknown field.
			if inline := jsondoc.Map(holder, "template"); inline != nil && holder["templateRef"] == nil {
				inline["name"] = InlineTemplate
				holder["templateRef"] = inline
				delete(holder, "template")
			}
		}
	}
	return class
}
