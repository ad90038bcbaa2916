// Package offline tells which Azure resources a manifest would create, with no cluster and no
// credentials. It plays Cluster API's part, and runs the manager's own gather and plans against an empty
// subscription.
package offline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/topology"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// NoSubscription stands for one that only the manager knows.
const NoSubscription = "00000000-0000-0000-0000-000000000000"

// Options are what the manager or Azure would tell.
type Options struct {
	Features features.Gates
	// Subscription is for specs that name none. It may be empty.
	Subscription string
	// Zones are those of every region.
	Zones []string
}

type planner struct {
	options Options
	set     *manifest.Set
	store   *store
	gather  *gather.Gatherer
	objects []*Object
	byKey   map[manifest.Key]*Object
	// creators has the object that creates each resource. It is by Cluster name, because two clusters of one name in
	// different namespaces cannot share a resource.
	creators map[string]map[string]*Object
}

// Of plans for every Cluster of the set, to which it adds what Cluster API would.
func Of(set *manifest.Set, o Options) Result {
	o.Subscription = cmp.Or(o.Subscription, NoSubscription)
	p := &planner{
		options:  o,
		set:      set,
		store:    newStore(set),
		byKey:    map[manifest.Key]*Object{},
		creators: map[string]map[string]*Object{},
	}
	p.gather = gather.New(p.store, o.Subscription, o.Features)
	checker := manifest.NewChecker()
	for _, obj := range set.Objects {
		for _, problem := range checker.Check(obj) {
			p.about(obj).fail(problem)
		}
	}
	p.expandTopologies(checker)
	p.reportStrays()
	p.store.addASOObjects()
	for _, obj := range set.Core("Cluster") {
		p.planCluster(context.Background(), obj) // gather reads only memory here
	}

	objects := slices.DeleteFunc(p.objects, func(o *Object) bool {
		return len(o.Azure)+len(o.Notes)+len(o.Problems) == 0
	})
	return Result{Objects: append([]*Object{}, objects...), Assumptions: p.assumptions(objects)}
}

func (p *planner) about(obj *unstructured.Unstructured) *Object {
	key := manifest.KeyOf(obj)
	if p.byKey[key] == nil {
		p.byKey[key] = &Object{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
		p.objects = append(p.objects, p.byKey[key])
	}
	return p.byKey[key]
}

func (p *planner) expandTopologies(checker manifest.Checker) {
	if len(p.set.Core("Cluster")) == 0 {
		for _, class := range p.set.Core("ClusterClass") {
			p.about(class).note("it creates nothing by itself; add a Cluster that uses it with -f")
		}
	}
	for _, cluster := range p.set.Core("Cluster") {
		// A Cluster that was read from a management cluster has been expanded there.
		if jsondoc.Get(cluster.Object, "spec.topology") == nil ||
			jsondoc.Get(cluster.Object, "spec.infrastructureRef") != nil {
			continue
		}
		given := len(p.set.Objects)
		report := p.about(cluster)
		if err := topology.Expand(p.set, cluster); errors.Is(err, topology.ErrUnknown) {
			report.note(err.Error())
		} else {
			report.fail(err)
		}
		for _, made := range p.set.Objects[given:] {
			if manifest.KeyOf(made).Azure() {
				p.about(made).fail(errors.Join(checker.Check(made)...)) // a patch can add any field
			}
		}
	}
}
