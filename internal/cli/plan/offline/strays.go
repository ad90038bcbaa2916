package offline

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// reportStrays reports the objects that no Cluster in the files refers to, since no controller would reconcile them.
// An AzureCluster is planned all the same, with a Cluster that is made up for it.
func (p *planner) reportStrays() {
	claimed := map[manifest.Key]bool{}
	for _, obj := range p.set.Objects {
		for _, key := range manifest.Infrastructure(obj) {
			claimed[key] = true
		}
	}
	for _, obj := range p.set.Objects {
		switch key := manifest.KeyOf(obj); {
		case claimed[key] || !key.Azure() || strings.HasSuffix(key.Kind, "Template"):
		case key.Kind == infrav1.AzureClusterIdentityKind, key.Kind == infrav1.AzureMachinePoolMachineKind:
		case key.Kind == infrav1.AzureClusterKind && p.addClusterFor(obj):
		default:
			p.about(obj).fail(errors.New("no Cluster, Machine or MachinePool in these files refers to it; " +
				"add that with -f, or correct its reference"))
		}
	}
	clusters := map[[2]string]bool{}
	for _, cluster := range p.set.Core("Cluster") {
		clusters[[2]string{cluster.GetNamespace(), cluster.GetName()}] = true
	}
	for _, kind := range memberKinds {
		for _, obj := range p.set.Core(kind) {
			if name := jsondoc.String(obj.Object, "spec.clusterName"); !clusters[[2]string{obj.GetNamespace(), name}] {
				p.about(obj).fail(fmt.Errorf("spec.clusterName is %q, and these files have no such Cluster; "+
					"add its file with -f, or correct the name", name))
			}
		}
	}
}

func (p *planner) addClusterFor(obj *unstructured.Unstructured) bool {
	cluster := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": capi.Group + "/v1beta2", "kind": "Cluster",
		"metadata": map[string]any{
			"namespace": obj.GetNamespace(), "name": cmp.Or(capi.ClusterName(obj), obj.GetName()),
		},
		"spec": map[string]any{
			"infrastructureRef": map[string]any{
				"apiVersion": obj.GetAPIVersion(),
				"kind":       obj.GetKind(),
				"name":       obj.GetName(),
			},
		},
	}}
	if p.set.Get(manifest.KeyOf(cluster)) != nil {
		return false
	}
	p.set.Add(cluster)
	p.about(obj).note("no Cluster in these files refers to it, so one named " + cluster.GetName() + " is assumed")
	return true
}
