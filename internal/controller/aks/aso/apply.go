package aso

import (
	"cmp"
	"context"
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// work is an object's manifests, translated and checked.
type work struct {
	resources []*aso.Resource
	// main is nil for a kind that has no main manifest.
	main *aso.Resource
	pins map[string]string
}

// prepare does all that can refuse a spec. It writes nothing to Azure, so a manifest that cannot be
// translated is never taken for one that was removed. With built, what cannot be rebuilt is known to have existed.
func (p *pass[T]) prepare(ctx context.Context, built bool) (*work, error) {
	w := &work{}
	for _, m := range p.manifests {
		r, err := p.namespace(ctx).Translate(m)
		if err != nil {
			return nil, err
		}
		if err := p.admit(ctx, r, w.resources); err != nil {
			return nil, err
		}
		if w.resources = append(w.resources, r); m == p.main {
			w.main = r
		}
	}
	for _, r := range w.resources {
		if p.inherited && r.Policy != aso.PolicySkip {
			vital := r.Type() == arm.Groups || r.Type() == arm.ManagedClusters
			p.Record.Inherit(record.Entry{ID: r.ID, Unverified: true, Found: true, Seen: built && vital})
		}
		// The engine notes these only of a resource that it gets to compare.
		if p.Record.Has(r.ID) {
			terms := p.Record.Entry(r.ID).Terms
			terms.Keep, terms.Credential, terms.APIVersion = r.Policy != aso.PolicyManage, r.Credential, r.APIVersion
			p.Record.Enter(r.ID, terms)
		}
		if err := p.connect(ctx, r.ID, r.Credential, r.APIVersion); err != nil {
			return nil, err
		}
	}
	if err := p.connectRecorded(ctx); err != nil {
		return nil, err
	}
	if err := p.holdCredentials(ctx); err != nil {
		return nil, err
	}
	if err := p.checkBorrowed(ctx, w); err != nil {
		return nil, err
	}

	var err error
	w.pins, err = p.pin(ctx, w)
	return w, err
}

// admit refuses a resource that two manifests would fight over.
func (p *pass[T]) admit(ctx context.Context, r *aso.Resource, earlier []*aso.Resource) error {
	if err := checkAmong(r, earlier, p.main); err != nil {
		return err
	}
	if r.Policy == aso.PolicySkip || p.Record.Verified(r.ID) {
		return nil
	}
	if r.Type() != arm.ManagedClusters && r.Type() != arm.AgentPools {
		return p.checkShared(ctx, r)
	}
	holder, err := p.OtherHolder(ctx, r.ID)
	if holder == "" {
		return err
	}
	what := "belongs to"
	if r.Type() == arm.ManagedClusters {
		what = "belongs to another control plane,"
	}
	return outcome.Block(infrav1.NotOwnedReason, "%s: %s %s %s, so nothing is written; use another name",
		r.Name, r.ID.Label(), what, holder)
}

// checkAmong refuses a resource that does not go with the others of its object.
func checkAmong(r *aso.Resource, earlier []*aso.Resource, main *aso.Manifest) error {
	if i := slices.IndexFunc(earlier, func(other *aso.Resource) bool { return other.ID.Is(r.ID) }); i >= 0 {
		return r.Refuse("azureName", "leads to the same resource as "+earlier[i].String()+"; remove or rename one")
	}
	if slices.ContainsFunc(r.Outputs, isKubeconfig) && r.Manifest != main {
		return r.Refuse("operatorSpec.secrets", "is supported only in the first ManagedCluster of a control plane; remove it")
	}
	return nil
}

// connectRecorded reaches what has left the spec in the way that it was last reached.
func (p *pass[T]) connectRecorded(ctx context.Context) error {
	for _, entry := range p.Record.Entries() {
		if !entry.Keep && !p.connected[entry.ID.Key()] {
			if err := p.connect(ctx, entry.ID, entry.Credential, entry.APIVersion); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass[T]) holdCredentials(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(p.logins)) {
		if err := p.holds.hold(ctx, p.Object.GetNamespace(), p.logins[name].Secret); err != nil {
			return err
		}
	}
	return nil
}

// shape completes the main resource from what is in Azure. It may run more than once.
type shape func(converge.Observed, *converge.Resource) error

// apply moves Azure toward the manifests, and reports on each of them.
func (p *pass[T]) apply(ctx context.Context, w *work, complete shape) converge.Result {
	if !p.Record.Pinned() {
		return converge.Result{} // there are no manifests, and never were
	}
	result := p.open().Apply(ctx, func(observed converge.Observed) (converge.Graph, error) {
		graph := converge.Graph{Defaults: w.pins}
		for _, r := range w.resources {
			node, exists := r.Node(), observed.Get(r.ID).Exists()
			if !exists && deleted(p.Cluster) {
				node.Awaits = outcome.Wait(infrav1.DeletingReason, 0, "%s is not created, because Cluster %s is being deleted", r.Name, p.Cluster.Name)
			}
			if !exists {
				p.awaitOthers(&node, r.Needs)
			}
			if r == w.main {
				if err := complete(observed, &node); err != nil {
					return graph, err
				}
			}
			graph.Resources = append(graph.Resources, node)
		}
		return graph, nil
	})
	p.writeOutputs(ctx, w, &result)
	p.report(result)
	return result
}

// awaitOthers holds up a creation until other objects report what it needs as ready. An update is
// not held up, since it can bear a neighbour that is busy or has failed.
func (p *pass[T]) awaitOthers(node *converge.Resource, needs []aso.Need) {
	for _, need := range needs {
		if lister := p.listers[need.Name]; lister != nil && !isReady(lister, need.Name) {
			node.Awaits = cmp.Or(node.Awaits, awaiting(lister, need.Name))
		}
	}
}

func isReady(obj object, name aso.Name) bool {
	_, status := obj.Inline()
	return capi.Annotated(obj, capi.ManagedByAnnotation) || slices.ContainsFunc(status.Resources, func(r infrav1.ResourceStatus) bool {
		return r.Ready && r.Resource.Kind == name.Kind && r.Resource.Name == name.Name
	})
}

func awaiting(lister object, name aso.Name) *outcome.Halt {
	halt := outcome.Wait(infrav1.WaitingForInputReason, 0, "waiting for %s; the Ready condition of %s says how that stands", name, label(lister))
	switch lister.(type) {
	case *cluster:
		halt.State, halt.Reason = outcome.Blocked, infrav1.WaitingForClusterInfrastructureReason
	case *controlPlane:
		halt.State, halt.Reason = outcome.Blocked, infrav1.WaitingForControlPlaneReason
	}
	return halt
}
