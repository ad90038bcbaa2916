package offline

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// memberKinds name their Cluster in spec.clusterName.
var memberKinds = []string{"MachineDeployment", "MachineSet", "Machine", "MachinePool"}

// clusterPlanner plans one Cluster and all that belongs to it.
type clusterPlanner struct {
	planner *planner
	object  *unstructured.Unstructured
	cluster *capi.Cluster
	azure   *subscription
}

func (p *planner) planCluster(ctx context.Context, obj *unstructured.Unstructured) {
	if p.creators[obj.GetName()] == nil {
		p.creators[obj.GetName()] = map[string]*Object{}
	}
	s := &clusterPlanner{planner: p, object: obj, azure: newSubscription(p.creators[obj.GetName()])}
	var err error
	s.cluster, err = manifest.As[capi.Cluster](obj)
	if p.about(obj).fail(err) {
		return
	}
	switch infrastructure := s.follow(obj, "spec.infrastructureRef"); {
	case infrastructure == nil:
	case infrastructure.GetKind() == infrav1.AzureClusterKind:
		s.planSelfManaged(ctx, infrastructure)
	case infrastructure.GetKind() == infrav1.AzureManagedClusterKind:
		s.planManaged(ctx)
	case infrastructure.GetKind() == infrav1.AzureASOManagedClusterKind:
		s.planASO(ctx, infrastructure)
	default:
		s.about(obj).fail(fmt.Errorf("spec.infrastructureRef names an %s; name an AzureCluster, or a cluster of AKS",
			infrastructure.GetKind()))
	}
}

func (s *clusterPlanner) about(obj *unstructured.Unstructured) *Object {
	report := s.planner.about(obj)
	report.Cluster = s.object.GetName()
	return report
}

// checkIdentity judges an identity only if it is in the files, and only by its list: they seldom have the
// namespace's labels.
func (s *clusterPlanner) checkIdentity(obj *unstructured.Unstructured, user client.Object) {
	key, err := gather.IdentityOf(user)
	if s.about(obj).fail(err) {
		return
	}
	kind := infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind).GroupKind()
	found := s.planner.set.Get(manifest.Key{GroupKind: kind, Namespace: key.Namespace, Name: key.Name})
	if found == nil {
		return
	}
	// One that does not fit has been reported.
	if id, err := manifest.As[infrav1.AzureClusterIdentity](found); err == nil {
		if _, err := identity.SelectorFor(id, obj.GetNamespace()); err != nil {
			s.about(obj).fail(fmt.Errorf("AzureClusterIdentity %s: %w", key, err))
		}
	}
}

// enabled reports whether the feature gates leave a kind's controller on. If not, the object has a problem.
func (s *clusterPlanner) enabled(kind *gate.Kind, obj *unstructured.Unstructured) bool {
	info := kinds.Of(kind)
	if info.Enabled(s.planner.options.Features) {
		return true
	}
	s.about(obj).fail(fmt.Errorf("no controller runs for it while feature gate %s is off; turn that on", info.Feature))
	return false
}

// admit does what Cluster API would do to an object of the Cluster, and lets gather see it.
func (s *clusterPlanner) admit(obj client.Object, owner *capi.MachinePool) {
	makeNew(obj)
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{capi.ClusterNameLabel: s.cluster.Name}))
	if owner != nil {
		obj.SetOwnerReferences([]metav1.OwnerReference{
			{APIVersion: owner.APIVersion, Kind: kinds.MachinePool.Name, Name: owner.Name},
		})
		makeNew(owner)
		s.planner.store.add(owner)
	}
	s.planner.store.add(obj)
}

// create plans an object's resources. It returns the defaults that the record would hold, and false if the
// plan refused.
func (s *clusterPlanner) create(report *Object, obj client.Object, plan graph.Plan) (map[string]string, bool) {
	kind := kinds.OfObject(obj)
	var policy graph.Policy
	if slices.Contains(kinds.ASO, kind) {
		policy = graph.ManifestPolicy()
	}
	defaults, err := s.azure.create(report, lifecycle.OwnerOf(kind, obj, s.cluster.Name), policy, plan)
	return defaults, !report.fail(err)
}

// writeRecord gives an object the record that the manager would have written, for its siblings to read.
func (s *clusterPlanner) writeRecord(
	obj client.Object, place record.Place, defaults map[string]string, ids ...arm.ID,
) error {
	r := &record.Record{}
	r.SetPlace(s.cluster.Name, place)
	r.SetDefaults(defaults)
	for _, id := range ids {
		r.Enter(id, record.Terms{})
	}
	return record.Write(obj, r)
}

// inputs reads the Secrets and ConfigMaps that are in the files.
func (s *clusterPlanner) inputs(ctx context.Context, user client.Object) aso.Inputs {
	files := s.planner.store
	return gather.Inputs(ctx, files, secrets.NewUnwatched(files).Subscribe(), client.ObjectKeyFromObject(user))
}
