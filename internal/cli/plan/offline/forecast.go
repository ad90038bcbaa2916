// Package offline tells which Azure resources a manifest would create, with no cluster and no
// credentials. It plays Cluster API's part, and runs the manager's plans against an empty subscription.
package offline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/topology"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// NoSubscription stands for one that only the manager knows.
const NoSubscription = "00000000-0000-0000-0000-000000000000"

// Options are what the manager or Azure would tell.
type Options struct {
	Features plan.Features
	// Subscription is for specs that name none. It may be empty.
	Subscription string
	// Zones are those of every region.
	Zones []string
}

// Forecast is what became of a manifest. Its JSON is the tool's output.
type Forecast struct {
	Objects     []*Object `json:"objects"`
	Assumptions []string  `json:"assumptions"`
}

// Object is one of which there is something to say.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Cluster   string `json:"cluster,omitempty"`
	// Replicas is set where Azure describes one of that many machines. They share an availability set.
	Replicas *int64            `json:"replicas,omitempty"`
	Azure    []converge.Change `json:"azure,omitempty"`
	// Notes tell what has no effect or cannot be known, and Problems what would be refused.
	Notes    []string `json:"notes,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Refused reports whether any object has a problem.
func (f Forecast) Refused() bool {
	return slices.ContainsFunc(f.Objects, func(o *Object) bool { return len(o.Problems) > 0 })
}

func (o *Object) note(text string) { o.Notes = with(o.Notes, text) }

// fail files an error, and reports whether there was one.
func (o *Object) fail(err error) bool {
	if err != nil {
		o.Problems = with(o.Problems, err.Error())
	}
	return err != nil
}

func with(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}

type forecaster struct {
	Options
	set     *manifest.Set
	env     *lifecycle.Env
	objects []*Object
	byKey   map[manifest.Key]*Object
	// makers is by Cluster name, since namesakes in two namespaces cannot share a resource.
	makers map[string]map[string]*Object
}

// Of plans for every Cluster of the set, to which it adds what Cluster API would.
func Of(set *manifest.Set, o Options) Forecast {
	f := &forecaster{
		Options: o, set: set, byKey: map[manifest.Key]*Object{}, makers: map[string]map[string]*Object{},
		env: &lifecycle.Env{Features: o.Features, DefaultSubscription: cmp.Or(o.Subscription, NoSubscription)},
	}
	checker := manifest.NewChecker()
	for _, obj := range set.Objects {
		for _, problem := range checker.Check(obj) {
			f.about(obj).fail(problem)
		}
	}
	f.expandTopologies(checker)
	f.reportStrays()
	for _, obj := range set.Core("Cluster") {
		f.planCluster(obj)
	}

	objects := slices.DeleteFunc(f.objects, func(o *Object) bool { return len(o.Azure)+len(o.Notes)+len(o.Problems) == 0 })
	return Forecast{Objects: append([]*Object{}, objects...), Assumptions: f.assumptions(objects)}
}

func (f *forecaster) about(obj *unstructured.Unstructured) *Object {
	key := manifest.KeyOf(obj)
	if f.byKey[key] == nil {
		f.byKey[key] = &Object{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
		f.objects = append(f.objects, f.byKey[key])
	}
	return f.byKey[key]
}

func (f *forecaster) expandTopologies(checker manifest.Checker) {
	if len(f.set.Core("Cluster")) == 0 {
		for _, class := range f.set.Core("ClusterClass") {
			f.about(class).note("it creates nothing by itself; add a Cluster that uses it with -f")
		}
	}
	for _, cluster := range f.set.Core("Cluster") {
		// A Cluster that was read from a management cluster has been expanded there.
		if manifest.At(cluster.Object, "spec.topology") == nil || manifest.At(cluster.Object, "spec.infrastructureRef") != nil {
			continue
		}
		given, report := len(f.set.Objects), f.about(cluster)
		if err := topology.Expand(f.set, cluster); errors.Is(err, topology.ErrUnknown) {
			report.note(err.Error())
		} else {
			report.fail(err)
		}
		for _, made := range f.set.Objects[given:] {
			if manifest.KeyOf(made).Azure() {
				f.about(made).fail(errors.Join(checker.Check(made)...)) // a patch can add any field
			}
		}
	}
}

// reportStrays tells of objects that no Cluster in the files would bring to life. An AzureCluster gets one.
func (f *forecaster) reportStrays() {
	claimed, clusters := map[manifest.Key]bool{}, map[[2]string]bool{}
	for _, obj := range f.set.Objects {
		for _, key := range manifest.Infrastructure(obj) {
			claimed[key] = true
		}
	}
	for _, obj := range f.set.Objects {
		switch key := manifest.KeyOf(obj); {
		case claimed[key] || !key.Azure() || strings.HasSuffix(key.Kind, "Template"):
		case key.Kind == infrav1.AzureClusterIdentityKind, key.Kind == infrav1.AzureMachinePoolMachineKind:
		case key.Kind == infrav1.AzureClusterKind && f.addClusterFor(obj):
		default:
			f.about(obj).fail(errors.New("no Cluster, Machine or MachinePool in these files refers to it; add that with -f, or correct its reference"))
		}
	}
	for _, cluster := range f.set.Core("Cluster") {
		clusters[[2]string{cluster.GetNamespace(), cluster.GetName()}] = true
	}
	for _, kind := range memberKinds {
		for _, obj := range f.set.Core(kind) {
			if name := manifest.Text(obj.Object, "spec.clusterName"); !clusters[[2]string{obj.GetNamespace(), name}] {
				f.about(obj).fail(fmt.Errorf("spec.clusterName is %q, and these files have no such Cluster; add its file with -f, or correct the name", name))
			}
		}
	}
}

func (f *forecaster) addClusterFor(obj *unstructured.Unstructured) bool {
	cluster := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": capi.Group + "/v1beta2", "kind": "Cluster",
		"metadata": map[string]any{"namespace": obj.GetNamespace(), "name": cmp.Or(capi.ClusterName(obj), obj.GetName())},
		"spec":     map[string]any{"infrastructureRef": map[string]any{"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind(), "name": obj.GetName()}},
	}}
	if f.set.Get(manifest.KeyOf(cluster)) != nil {
		return false
	}
	f.set.Add(cluster)
	f.about(obj).note("no Cluster in these files refers to it, so one named " + cluster.GetName() + " is assumed")
	return true
}

func (f *forecaster) assumptions(objects []*Object) []string {
	assumed := []string{}
	for _, o := range objects {
		for _, change := range o.Azure {
			assumed = with(assumed, "none of these resources exists yet")
			if o.Kind == infrav1.AzureClusterKind {
				assumed = with(assumed, "the region has the zones "+cmp.Or(strings.Join(f.Zones, ", "), "(none)")+" (see --zones), and offers every VM size with every feature")
			}
			if change.ID.Subscription() == NoSubscription {
				assumed = with(assumed, "the subscription that only the manager knows is "+NoSubscription+" (see --subscription)")
			}
			if strings.Contains(change.ID.Name(), manifest.Random) {
				assumed = with(assumed, manifest.Random+" stands for the random characters that Cluster API puts in a name")
			}
		}
	}
	return assumed
}
