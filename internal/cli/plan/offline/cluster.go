package offline

import (
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// memberKinds name their Cluster in spec.clusterName.
var memberKinds = []string{"MachineDeployment", "MachineSet", "Machine", "MachinePool"}

// site is one Cluster, and an Azure that has only what was planned for it so far.
type site struct {
	*forecaster
	object  *unstructured.Unstructured
	cluster *capi.Cluster
	azure   map[string]arm.Live
	makers  map[string]*Object
}

func (f *forecaster) planCluster(obj *unstructured.Unstructured) {
	if f.makers[obj.GetName()] == nil {
		f.makers[obj.GetName()] = map[string]*Object{}
	}
	s := &site{forecaster: f, object: obj, azure: map[string]arm.Live{}, makers: f.makers[obj.GetName()]}
	var err error
	if s.cluster, err = manifest.As[capi.Cluster](obj); f.about(obj).fail(err) {
		return
	}
	switch infrastructure := s.follow(obj, "spec.infrastructureRef"); {
	case infrastructure == nil:
	case infrastructure.GetKind() == infrav1.AzureClusterKind:
		s.planSelfManaged(infrastructure)
	case infrastructure.GetKind() == infrav1.AzureManagedClusterKind:
		s.planManaged()
	case infrastructure.GetKind() == infrav1.AzureASOManagedClusterKind:
		s.planInline(infrastructure)
	default:
		s.about(obj).fail(fmt.Errorf("spec.infrastructureRef names an %s; name an AzureCluster, or a cluster of AKS", infrastructure.GetKind()))
	}
}

func (s *site) about(obj *unstructured.Unstructured) *Object {
	report := s.forecaster.about(obj)
	report.Cluster = s.object.GetName()
	return report
}

// follow finds the object of ours that a reference names. One that is missing is a problem.
func (s *site) follow(from *unstructured.Unstructured, paths ...string) *unstructured.Unstructured {
	key := manifest.Target(from.GetNamespace(), manifest.At(from.Object, paths...))
	switch {
	case key.Azure():
		return s.need(from, key)
	case kinds.IsOurs(key.Kind):
		s.about(from).fail(fmt.Errorf("it refers to %s in API group %q; name the group %s", key, key.Group, infrav1.GroupVersion.Group))
	case key.Name != "":
		s.about(from).note(key.String() + " is another provider's, and is not planned")
	}
	return nil
}

func (s *site) need(from *unstructured.Unstructured, key manifest.Key) *unstructured.Unstructured {
	target := s.set.Get(key)
	if target == nil {
		s.about(from).fail(fmt.Errorf("it refers to %s, which is not in these files; add its file with -f, or correct the reference", key))
	}
	return target
}

// typed is nil for a missing object, and for one that is not of the kind or does not fit it, which is a problem.
func typed[T any](s *site, obj *unstructured.Unstructured, kind string) *T {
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
func (s *site) members(kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(s.set.Core(kind), func(obj *unstructured.Unstructured) bool {
		owner := metav1.GetControllerOf(obj)
		made := owner != nil && owner.Kind != "Cluster" &&
			s.set.Get(manifest.Target(obj.GetNamespace(), map[string]any{"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name})) != nil
		return made || obj.GetNamespace() != s.cluster.Namespace || manifest.Text(obj.Object, "spec.clusterName") != s.cluster.Name
	})
}

// pool is a MachinePool and its infrastructure.
type pool struct {
	owner  *capi.MachinePool
	object *unstructured.Unstructured
}

func (s *site) pools() (pools []pool) {
	for _, obj := range s.members("MachinePool") {
		owner, target := typed[capi.MachinePool](s, obj, "MachinePool"), s.follow(obj, "spec.template.spec.infrastructureRef")
		if owner != nil && target != nil {
			owner.Spec.Replicas = int32(s.replicasOf(obj))
			pools = append(pools, pool{owner, target})
		}
	}
	return pools
}

// replicasOf gives Cluster API's default where the spec has none.
func (s *site) replicasOf(obj *unstructured.Unstructured) int64 {
	if replicas, stated := manifest.At(obj.Object, "spec.replicas").(int64); stated {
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

// checkIdentity judges an identity only if it is in the files, and only by its list: they seldom have the namespace's labels.
func (s *site) checkIdentity(obj *unstructured.Unstructured, ref *infrav1.ObjectReference) {
	key, err := identity.RefIn(obj.GetKind(), obj.GetNamespace(), ref)
	if s.about(obj).fail(err) {
		return
	}
	kind := infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind).GroupKind()
	found := s.set.Get(manifest.Key{GroupKind: kind, Namespace: key.Namespace, Name: key.Name})
	if found == nil {
		return
	}
	if id, err := manifest.As[infrav1.AzureClusterIdentity](found); err == nil { // one that does not fit has been reported
		if _, err := identity.SelectorFor(id, obj.GetNamespace()); err != nil {
			s.about(obj).fail(fmt.Errorf("AzureClusterIdentity %s: %w", key, err))
		}
	}
}

// on reports whether a feature gate is. If not, the object has a problem.
func (s *site) on(enabled bool, gate string, obj *unstructured.Unstructured) bool {
	if !enabled {
		s.about(obj).fail(fmt.Errorf("no controller runs for it while feature gate %s is off; turn that on", gate))
	}
	return enabled
}

// Get implements converge.Observed.
func (s *site) Get(id arm.ID) arm.Live { return s.azure[id.Key()] }

// Owns implements converge.Observed.
func (s *site) Owns(id arm.ID) bool { return s.makers[id.Key()] != nil }

func (s *site) owner(member string) *converge.Owner {
	return &converge.Owner{Namespace: s.cluster.Namespace, Cluster: s.cluster.Name, Member: member}
}

// build runs a plan until it asks for nothing new: a role is assigned only once its VM exists.
// It returns the defaults that the record would hold, and false if the plan refused.
func (s *site) build(report *Object, owner *converge.Owner, plan converge.Plan) (map[string]string, bool) {
	for first := true; ; first = false {
		graph, err := plan(s)
		known := len(s.azure)
		if report.fail(err) {
			return nil, false
		}
		for _, r := range graph.Resources {
			if report.fail(s.create(report, owner, r)) {
				return nil, false
			}
		}
		if first {
			report.Notes = append(report.Notes, graph.Notes...)
		}
		if len(s.azure) == known {
			return graph.Defaults, true
		}
	}
}

func (s *site) create(report *Object, owner *converge.Owner, r converge.Resource) error {
	key := r.ID.Key()
	if maker := s.makers[key]; maker != nil && maker != report && !r.Borrowed && r.ID.Type() != arm.AvailabilitySets {
		return fmt.Errorf("%s belongs to %s %s/%s; give one of the two another name", r.ID.Label(), maker.Kind, maker.Namespace, maker.Name)
	}
	if s.azure[key].Exists() {
		return nil
	}
	change, live, err := converge.Foresee(r, owner)
	if err != nil {
		return err
	}
	if r.Awaits != nil {
		report.note(r.Awaits.Message)
	}
	if report.Azure, s.azure[key] = append(report.Azure, change), live; !r.Borrowed {
		s.makers[key] = report
	}
	return nil
}
