package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// worker is what a MachineDeployment and a MachinePool of a topology have in common.
type worker struct {
	// field is the name of its kind in paths and in the built-in variables, such as machinePool.
	field string
	// name is the one in the topology, which is only a part of the object's.
	name, class string
	objectName  string
	replicas    *int32
	metadata    object
	overrides   []clusterv1.ClusterVariable
}

func (e *expansion) nameWorker(w *worker, template string) (err error) {
	w.objectName, err = e.nameBy(template, e.name(w.name), object{w.field: object{"topologyName": w.name}})
	return err
}

func (e *expansion) addMachineDeployment(stated clusterv1.MachineDeploymentTopology) error {
	classes := e.class.Spec.Workers.MachineDeployments
	i := slices.IndexFunc(classes, func(c clusterv1.MachineDeploymentClass) bool { return c.Class == stated.Class })
	if i < 0 {
		return e.unknownWorkerClass("machineDeployment", stated.Class)
	}
	class := classes[i]
	w := worker{
		field:     "machineDeployment",
		name:      stated.Name,
		class:     stated.Class,
		replicas:  stated.Replicas,
		metadata:  mergeMetadata(class.Metadata, stated.Metadata),
		overrides: stated.Variables.Overrides,
	}
	if err := e.nameWorker(&w, class.Naming.Template); err != nil {
		return err
	}
	use := e.usageBy(w, func(m clusterv1.PatchSelectorMatch) bool {
		return m.MachineDeploymentClass != nil && matchesAny(m.MachineDeploymentClass.Names, w.class)
	})
	infrastructure, err := e.clone(class.Infrastructure.TemplateRef, e.name(w.name), use)
	if err != nil {
		return err
	}
	deployment := e.addWorker("MachineDeployment", w, infrastructure)
	failureDomain := cmp.Or(stated.FailureDomain, class.FailureDomain)
	jsondoc.Set(deployment.Object, "spec.template.spec.failureDomain", optional(failureDomain))
	return nil
}

func (e *expansion) addMachinePool(stated clusterv1.MachinePoolTopology) error {
	classes := e.class.Spec.Workers.MachinePools
	i := slices.IndexFunc(classes, func(c clusterv1.MachinePoolClass) bool { return c.Class == stated.Class })
	if i < 0 {
		return e.unknownWorkerClass("machinePool", stated.Class)
	}
	class := classes[i]
	w := worker{
		field:     "machinePool",
		name:      stated.Name,
		class:     stated.Class,
		replicas:  stated.Replicas,
		metadata:  mergeMetadata(class.Metadata, stated.Metadata),
		overrides: stated.Variables.Overrides,
	}
	if err := e.nameWorker(&w, class.Naming.Template); err != nil {
		return err
	}
	use := e.usageBy(w, func(m clusterv1.PatchSelectorMatch) bool {
		return m.MachinePoolClass != nil && matchesAny(m.MachinePoolClass.Names, w.class)
	})
	infrastructure, err := e.instantiate(class.Infrastructure.TemplateRef, e.name(w.name), use)
	if err != nil {
		return err
	}
	pool := e.addWorker("MachinePool", w, infrastructure)
	failureDomains := stated.FailureDomains
	if failureDomains == nil {
		failureDomains = class.FailureDomains
	}
	jsondoc.Set(pool.Object, "spec.failureDomains", optionalList(failureDomains))
	return nil
}

func (e *expansion) unknownWorkerClass(field, class string) error {
	return fmt.Errorf("spec.topology.workers.%ss names class %q, which ClusterClass %s lacks; use one that it has",
		field, class, e.class.Name)
}

func (e *expansion) usageBy(w worker, matches func(clusterv1.PatchSelectorMatch) bool) usage {
	name := e.name(w.name)
	return usage{
		matches:   matches,
		overrides: w.overrides,
		builtin: object{w.field: object{
			"name":              w.objectName,
			"class":             w.class,
			"topologyName":      optional(w.name),
			"version":           e.version(),
			"replicas":          optionalCount(w.replicas),
			"metadata":          w.metadata,
			"infrastructureRef": object{"name": name},
			"bootstrap":         object{"configRef": object{"name": name}},
		}},
	}
}

func (e *expansion) addWorker(
	kind string, w worker, infrastructure *unstructured.Unstructured,
) *unstructured.Unstructured {
	machine := object{"version": e.version(), "infrastructureRef": referenceTo(infrastructure)}
	obj := e.add(clusterv1.GroupVersion.String(), kind, w.objectName, object{
		"clusterName": e.cluster.Name,
		"replicas":    optionalCount(w.replicas),
		"template":    object{"spec": machine},
	})
	jsondoc.Set(obj.Object, "metadata.annotations", w.metadata["annotations"])
	return obj
}

// matchesAny reports whether a patch's selector names a worker class. A name may begin or end with a wildcard.
func matchesAny(names []string, class string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		suffix, anyStart := strings.CutPrefix(name, "*")
		prefix, anyEnd := strings.CutSuffix(name, "*")
		return name == class ||
			anyStart && strings.HasSuffix(class, suffix) ||
			anyEnd && strings.HasPrefix(class, prefix)
	})
}
