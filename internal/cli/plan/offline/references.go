package offline

import (
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// follow finds the object of ours that a reference names. One that is missing is a problem.
func (s *clusterPlanner) follow(from *unstructured.Unstructured, paths ...string) *unstructured.Unstructured {
	key := manifest.Target(from.GetNamespace(), jsondoc.Get(from.Object, paths...))
	switch {
	case key.Azure():
		return s.need(from, key)
	case kinds.IsOurs(key.Kind):
		s.about(from).fail(fmt.Errorf("it refers to %s in API group %q; name the group %s",
			key, key.Group, infrav1.GroupVersion.Group))
	case key.Name != "":
		s.about(from).note(key.String() + " is another provider's, and is not planned")
	}
	return nil
}

func (s *clusterPlanner) need(from *unstructured.Unstructured, key manifest.Key) *unstructured.Unstructured {
	target := s.planner.set.Get(key)
	if target == nil {
		s.about(from).fail(fmt.Errorf(
			"it refers to %s, which is not in these files; add its file with -f, or correct the reference", key))
	}
	return target
}

// decoded is nil for a missing object, and for one that is not of the kind or does not fit it, which is a problem.
func decoded[T any](s *clusterPlanner, obj *unstructured.Unstructured, kind string) *T {
	if obj == nil {
		return nil
	}
	value, err := manifest.As[T](obj)
	if obj.GetKind() != kind {
		err = fmt.Errorf("it is referred to where Cluster %s needs kind %s; use that kind", s.cluster.Name, kind)
	}
	if s.about(obj).fail(err) {
		return nil
	}
	return value
}

// members leaves out those that another in the files makes, as a dump of a cluster has them.
func (s *clusterPlanner) members(kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(s.planner.set.Core(kind), func(obj *unstructured.Unstructured) bool {
		owner := metav1.GetControllerOf(obj)
		made := owner != nil && owner.Kind != "Cluster" &&
			s.planner.set.Get(manifest.Target(obj.GetNamespace(),
				map[string]any{"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name})) != nil
		return made || obj.GetNamespace() != s.cluster.Namespace ||
			jsondoc.String(obj.Object, "spec.clusterName") != s.cluster.Name
	})
}

// pool is a MachinePool and its infrastructure.
type pool struct {
	owner  *capi.MachinePool
	object *unstructured.Unstructured
}

func (s *clusterPlanner) pools() (pools []pool) {
	for _, obj := range s.members("MachinePool") {
		owner := decoded[capi.MachinePool](s, obj, "MachinePool")
		target := s.follow(obj, "spec.template.spec.infrastructureRef")
		if owner != nil && target != nil {
			owner.Spec.Replicas = int32(s.replicasOf(obj))
			pools = append(pools, pool{owner, target})
		}
	}
	return pools
}

// replicasOf gives Cluster API's default where the spec has none.
func (s *clusterPlanner) replicasOf(obj *unstructured.Unstructured) int64 {
	if replicas, stated := jsondoc.Get(obj.Object, "spec.replicas").(int64); stated {
		if replicas < 0 {
			s.about(obj).fail(fmt.Errorf("spec.replicas is %d; set it to 0 or more", replicas))
		}
		return max(replicas, 0)
	}
	annotations := obj.GetAnnotations()
	least, err := strconv.ParseUint(annotations[clusterv1.AutoscalerMinSizeAnnotation], 10, 31)
	if err != nil || annotations[clusterv1.AutoscalerMaxSizeAnnotation] == "" {
		return 1
	}
	return int64(least)
}
