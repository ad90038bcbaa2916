// Package topology expands a Cluster and its ClusterClass into the objects that Cluster API would create, as far as
// they affect Azure. It is for planning without a cluster.
package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// ErrUnknown marks an error that is no fault of the manifest: the result depends on something outside it.
var ErrUnknown = errors.New("its resources cannot be known offline")

type object = jsondoc.Object

// expansion is the work on one Cluster.
type expansion struct {
	*renderer
	set     *manifest.Set
	cluster *clusterv1.Cluster
	class   *clusterv1.ClusterClass
	// created joins the set only once the whole expansion has succeeded.
	created []*unstructured.Unstructured
}

// Expand adds a Cluster's objects to the set, and its references to the Cluster. Their names have
// manifest.RandomSuffix where Cluster API's would have random characters.
func Expand(set *manifest.Set, cluster *unstructured.Unstructured) error {
	e, err := newExpansion(set, cluster)
	if err != nil {
		return err
	}
	name, err := e.nameBy(e.class.Spec.Infrastructure.Naming.Template, e.name(), nil)
	if err != nil {
		return err
	}
	infrastructure, err := e.instantiate(e.class.Spec.Infrastructure.TemplateRef, name, usage{
		matches: func(m clusterv1.PatchSelectorMatch) bool { return ptr.Deref(m.InfrastructureCluster, false) },
	})
	if err != nil {
		return err
	}
	controlPlane, err := e.addControlPlane()
	if err != nil {
		return err
	}
	for _, stated := range e.cluster.Spec.Topology.Workers.MachineDeployments {
		if err := e.addMachineDeployment(stated); err != nil {
			return err
		}
	}
	for _, stated := range e.cluster.Spec.Topology.Workers.MachinePools {
		if err := e.addMachinePool(stated); err != nil {
			return err
		}
	}

	for _, obj := range e.created {
		set.Add(obj)
	}
	jsondoc.Set(cluster.Object, "spec.infrastructureRef", referenceTo(infrastructure))
	jsondoc.Set(cluster.Object, "spec.controlPlaneRef", referenceTo(controlPlane))
	return nil
}

func newExpansion(set *manifest.Set, obj *unstructured.Unstructured) (*expansion, error) {
	cluster, err := manifest.AsCluster(obj)
	if err != nil {
		return nil, err
	}
	ref := cluster.Spec.Topology.ClassRef
	key := manifest.Key{
		GroupKind: schema.GroupKind{Group: capi.Group, Kind: clusterv1.ClusterClassKind},
		Namespace: cmp.Or(ref.Namespace, cluster.Namespace),
		Name:      ref.Name,
	}
	found := set.Get(key)
	if found == nil {
		return nil, fmt.Errorf("%w without %s of namespace %s; add its file with -f", ErrUnknown, key, key.Namespace)
	}
	class, err := manifest.AsClusterClass(found)
	if err != nil {
		return nil, err
	}
	return &expansion{renderer: newRenderer(), set: set, cluster: cluster, class: class}, nil
}

func (e *expansion) version() any { return optional(e.cluster.Spec.Topology.Version) }

func (e *expansion) addControlPlane() (*unstructured.Unstructured, error) {
	class := e.class.Spec.ControlPlane
	stated := e.cluster.Spec.Topology.ControlPlane
	name, err := e.nameBy(class.Naming.Template, e.name(), nil)
	if err != nil {
		return nil, err
	}
	use := usage{
		matches:   func(m clusterv1.PatchSelectorMatch) bool { return ptr.Deref(m.ControlPlane, false) },
		overrides: stated.Variables.Overrides,
		builtin: object{"controlPlane": object{
			"name":            name,
			"version":         e.version(),
			"replicas":        optionalCount(stated.Replicas),
			"metadata":        mergeMetadata(class.Metadata, stated.Metadata),
			"machineTemplate": object{"infrastructureRef": object{"name": e.name()}},
		}},
	}
	controlPlane, err := e.instantiate(class.TemplateRef, name, use)
	if err != nil {
		return nil, err
	}
	jsondoc.Set(controlPlane.Object, "spec.version", e.version())
	if !class.MachineInfrastructure.TemplateRef.IsDefined() {
		return controlPlane, nil
	}
	machines, err := e.clone(class.MachineInfrastructure.TemplateRef, e.name(), use)
	if err != nil {
		return nil, err
	}
	jsondoc.Set(controlPlane.Object, "spec.replicas", optionalCount(stated.Replicas))
	jsondoc.Set(controlPlane.Object, "spec.machineTemplate", object{"infrastructureRef": referenceTo(machines)})
	return controlPlane, nil
}

// clone adds a patched copy of one of the class's templates.
func (e *expansion) clone(
	ref clusterv1.ClusterClassTemplateReference, name string, use usage,
) (*unstructured.Unstructured, error) {
	template, err := e.template(ref, use)
	if err != nil {
		return nil, err
	}
	return e.add(template.GetAPIVersion(), template.GetKind(), name, template.Object["spec"]), nil
}

// instantiate adds the object that one of the class's templates describes, once it is patched.
func (e *expansion) instantiate(
	ref clusterv1.ClusterClassTemplateReference, name string, use usage,
) (*unstructured.Unstructured, error) {
	template, err := e.template(ref, use)
	if err != nil {
		return nil, err
	}
	kind := strings.TrimSuffix(template.GetKind(), "Template")
	obj := e.add(template.GetAPIVersion(), kind, name, jsondoc.Get(template.Object, "spec.template.spec"))
	annotations := object{clusterv1.TemplateClonedFromNameAnnotation: template.GetName()}
	maps.Copy(annotations, jsondoc.Map(template.Object, "spec.template.metadata.annotations"))
	return obj, unstructured.SetNestedMap(obj.Object, annotations, "metadata", "annotations")
}

// template finds one of the class's templates. It patches only capaz's, because no other affects Azure.
func (e *expansion) template(
	ref clusterv1.ClusterClassTemplateReference, use usage,
) (*unstructured.Unstructured, error) {
	key := manifest.Key{GroupKind: ref.GroupVersionKind().GroupKind(), Namespace: e.class.Namespace, Name: ref.Name}
	template := e.set.Get(key)
	if ref.Name == manifest.InlineTemplate {
		template = &unstructured.Unstructured{Object: object{"apiVersion": ref.APIVersion, "kind": ref.Kind}}
	}
	if template == nil {
		return nil, fmt.Errorf("ClusterClass %s names %s, which is not in these files; "+
			"add its file with -f, or correct the name", e.class.Name, key)
	}
	if key.Azure() {
		var err error
		if template, err = e.patched(template, use); err != nil {
			return nil, err
		}
	}
	// Each use of a template makes a copy of it.
	if err := e.spendOn(template.Object["spec"]); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return template, nil
}

// add creates an object with a copy of the spec.
func (e *expansion) add(apiVersion, kind, name string, spec any) *unstructured.Unstructured {
	fields, ok := runtime.DeepCopyJSONValue(spec).(object)
	if !ok {
		fields = object{}
	}
	obj := &unstructured.Unstructured{Object: object{
		"apiVersion": apiVersion,
		"kind":       kind,
		"metadata":   object{"namespace": e.cluster.Namespace, "name": name},
		"spec":       fields,
	}}
	e.created = append(e.created, obj)
	return obj
}

func referenceTo(obj *unstructured.Unstructured) object {
	return object{"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind(), "name": obj.GetName()}
}
