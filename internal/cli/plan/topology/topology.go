// Package topology makes, from a Cluster and its ClusterClass, the objects that Cluster API would, as
// far as they bear on Azure. It is for planning without a cluster.
package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// ErrUnknown marks what is no fault of the manifest, and cannot be worked out from it.
var ErrUnknown = errors.New("its resources cannot be known offline")

type object = map[string]any

type expansion struct {
	*renderer
	set            *manifest.Set
	cluster, class *unstructured.Unstructured
	topology       any
	made           []*unstructured.Unstructured
}

// Expand adds a Cluster's objects to the set, and its references to the Cluster. Their names have
// manifest.Random where Cluster API's would have random characters.
func Expand(set *manifest.Set, cluster *unstructured.Unstructured) error {
	e := &expansion{
		renderer: newRenderer(), set: set, cluster: cluster, topology: manifest.At(cluster.Object, "spec.topology"),
	}
	class := manifest.Key{
		GroupKind: schema.GroupKind{Group: capi.Group, Kind: "ClusterClass"},
		Namespace: cmp.Or(manifest.Text(e.topology, "classRef.namespace", "classNamespace"), cluster.GetNamespace()),
		Name:      manifest.Text(e.topology, "classRef.name", "class"),
	}
	if e.class = set.Get(class); e.class == nil {
		return fmt.Errorf("%w without %s of namespace %s; add its file with -f", ErrUnknown, class, class.Namespace)
	}
	infrastructure, err := e.instance(manifest.At(e.class.Object, "spec.infrastructure"), e.name(), role{selector: "infrastructureCluster"})
	if err != nil {
		return err
	}
	plane, err := e.controlPlane()
	if err := cmp.Or(err, e.workers("MachineDeployment"), e.workers("MachinePool")); err != nil {
		return err
	}
	for _, obj := range e.made {
		set.Add(obj)
	}
	return errors.Join(
		unstructured.SetNestedMap(cluster.Object, infrastructure, "spec", "infrastructureRef"),
		unstructured.SetNestedMap(cluster.Object, plane, "spec", "controlPlaneRef"),
	)
}

func (e *expansion) name(parts ...string) string {
	return strings.Join(slices.Concat([]string{e.cluster.GetName()}, parts, []string{manifest.Random}), "-")
}

func (e *expansion) controlPlane() (object, error) {
	class, stated := manifest.At(e.class.Object, "spec.controlPlane"), manifest.At(e.topology, "controlPlane")
	as := role{
		selector: "controlPlane", overrides: manifest.Items(stated, "variables.overrides"),
		builtin: object{"controlPlane": object{
			"name": e.name(), "version": manifest.At(e.topology, "version"), "replicas": manifest.At(stated, "replicas"),
			"metadata": metadataOf(class, stated), "machineTemplate": object{"infrastructureRef": object{"name": e.name()}},
		}},
	}
	ref, err := e.instance(class, e.name(), as)
	if err != nil {
		return nil, err
	}
	spec, _ := e.last().Object["spec"].(object)
	spec["version"] = manifest.At(e.topology, "version")
	if machines := manifest.At(class, "machineInfrastructure"); machines != nil {
		template, err := e.clone(machines, e.name(), as)
		if err != nil {
			return nil, err
		}
		spec["replicas"], spec["machineTemplate"] = manifest.At(stated, "replicas"), object{"infrastructureRef": template}
	}
	return ref, nil
}

// workers makes the MachineDeployments or the MachinePools.
func (e *expansion) workers(kind string) error {
	field := "m" + kind[1:]
	classes := manifest.Items(e.class.Object, "spec.workers."+field+"s")
	for _, stated := range manifest.Items(e.topology, "workers."+field+"s") {
		className, name := manifest.Text(stated, "class"), e.name(manifest.Text(stated, "name"))
		i := slices.IndexFunc(classes, func(class any) bool { return manifest.Text(class, "class") == className })
		if i < 0 {
			return fmt.Errorf("spec.topology.workers.%ss names class %q, which ClusterClass %s lacks; use one that it has", field, className, e.class.GetName())
		}
		version, replicas, metadata := manifest.At(e.topology, "version"), manifest.At(stated, "replicas"), metadataOf(classes[i], stated)
		as := role{selector: field + "Class", class: className, overrides: manifest.Items(stated, "variables.overrides"), builtin: object{field: object{
			"name": name, "class": className, "topologyName": manifest.At(stated, "name"), "version": version, "replicas": replicas,
			"metadata": metadata, "infrastructureRef": object{"name": name}, "bootstrap": object{"configRef": object{"name": name}},
		}}}
		either := func(field string) any {
			return manifest.At(object{"stated": stated, "class": classes[i]}, "stated."+field, "class."+field)
		}
		machine := object{"version": version, "failureDomain": either("failureDomain")}
		spec, build := object{"clusterName": e.cluster.GetName(), "replicas": replicas, "template": object{"spec": machine}}, e.clone
		if kind == "MachinePool" {
			spec["failureDomains"], build = either("failureDomains"), e.instance
		}
		ref, err := build(manifest.At(classes[i], "infrastructure", "template.infrastructure"), name, as)
		if err != nil {
			return err
		}
		machine["infrastructureRef"] = ref
		e.add(clusterv1.GroupVersion.String(), kind, name, spec)
		if err := unstructured.SetNestedField(e.last().Object, metadata["annotations"], "metadata", "annotations"); err != nil {
			return err
		}
	}
	return nil
}

// clone copies the template that a part of the class refers to, and returns a reference to the copy.
func (e *expansion) clone(part any, name string, as role) (object, error) {
	template, err := e.template(part, as)
	if err != nil {
		return nil, err
	}
	return e.add(template.GetAPIVersion(), template.GetKind(), name, template.Object["spec"]), nil
}

// instance is clone for the object that the template describes.
func (e *expansion) instance(part any, name string, as role) (object, error) {
	template, err := e.template(part, as)
	if err != nil {
		return nil, err
	}
	ref := e.add(template.GetAPIVersion(), strings.TrimSuffix(template.GetKind(), "Template"), name, manifest.At(template.Object, "spec.template.spec"))
	annotations := object{clusterv1.TemplateClonedFromNameAnnotation: template.GetName()}
	stated, _ := manifest.At(template.Object, "spec.template.metadata.annotations").(object)
	maps.Copy(annotations, stated)
	return ref, unstructured.SetNestedMap(e.last().Object, annotations, "metadata", "annotations")
}

func (e *expansion) template(part any, as role) (*unstructured.Unstructured, error) {
	key := manifest.Target(e.class.GetNamespace(), manifest.At(part, "templateRef", "ref"))
	template := e.set.Get(key)
	switch {
	case template == nil:
		return nil, fmt.Errorf("ClusterClass %s names %s, which is not in these files; add its file with -f, or correct the name", e.class.GetName(), key)
	case key.Azure():
		var err error
		if template, err = e.patched(template, as); err != nil {
			return nil, err
		}
	}
	if err := e.spendOn(template.Object["spec"]); err != nil { // each use makes a copy
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return template, nil
}

func (e *expansion) last() *unstructured.Unstructured { return e.made[len(e.made)-1] }

func (e *expansion) add(apiVersion, kind, name string, spec any) (ref object) {
	fields, ok := runtime.DeepCopyJSONValue(spec).(object)
	if !ok {
		fields = object{}
	}
	e.made = append(e.made, &unstructured.Unstructured{Object: object{
		"apiVersion": apiVersion, "kind": kind, "metadata": object{"namespace": e.cluster.GetNamespace(), "name": name}, "spec": fields,
	}})
	return object{"apiVersion": apiVersion, "kind": kind, "name": name}
}
