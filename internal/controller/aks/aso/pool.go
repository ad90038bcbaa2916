package aso

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

type poolSteps struct {
	env   *lifecycle.Env
	holds *Holds
}

func (s poolSteps) Sync(ctx context.Context, r *lifecycle.Request, p *pool) error {
	owner, err := gather.MachinePool(ctx, s.env.Kube.Cache, p)
	if err != nil {
		return err
	}
	if owner == nil {
		return gather.NoOwner(p)
	}
	if err := checkPartners(r.Cluster); err != nil {
		return err
	}
	planned := aso.Pool{Settings: gather.ASOPoolSettings(owner)}
	spec, err := aso.ReadPool(p.Spec.Resources, planned.Settings)
	if err != nil {
		return err
	}
	m := newManifests(s.env, s.holds, r, p)
	if planned.Plan, err = m.prepare(ctx, spec, neverReached); err != nil {
		return err
	}
	planned.Tracked = r.Record.Entry(planned.Plan.Main.ID).Tracked
	plane, err := m.controlPlane(ctx)
	if err != nil {
		return err
	}
	policy := clusterPolicy(plane, m.pins())
	planned.Plan.Pins.SetClusterPolicy(policy)
	if err := m.expectFirstPool(ctx, planned.Plan.Main, policy); err != nil {
		return err
	}

	// A pool must stay out of another Cluster's AKS cluster, unless the control plane means to borrow that. The cluster
	// of another namespace has been refused already.
	checkCluster := func(seen graph.Observed) error {
		if live := seen.Get(planned.Plan.Main.ID.Parent()); live.Exists() && policy != aso.PolicySkip {
			return m.engine(ctx).CheckOwner(live)
		}
		return nil
	}
	result := m.apply(ctx, planned.Plan, func(seen graph.Observed) (graph.Graph, error) {
		if err := checkCluster(seen); err != nil {
			return graph.Graph{}, err
		}
		return planned.Graph(seen)
	})
	if err := checkCluster(result.Observed); err != nil {
		return err
	}
	reportErr := s.reportNodes(ctx, m, p, owner, planned, result)
	return outcome.First(result.Err, reportErr, result.Held.OrNil())
}

// expectFirstPool records a pool that its cluster's creation may be about to make. Otherwise a label that left the
// manifest during that creation would pass for someone else's, and stay.
func (m *manifests) expectFirstPool(ctx context.Context, pool *aso.Resource, ofCluster aso.Policy) error {
	if m.request.Record.Provisioned() || pool.Policy == aso.PolicySkip || ofCluster == aso.PolicySkip {
		return nil
	}
	if cluster, err := m.engine(ctx).Observe(ctx, pool.ID.Parent()); err != nil || cluster.Exists() {
		return err
	}
	return m.engine(ctx).Expect(ctx, pool.Node())
}

// reportNodes tells Cluster API what the pool is like in Azure.
func (s poolSteps) reportNodes(
	ctx context.Context, m *manifests, p *pool, owner *capi.MachinePool, planned aso.Pool, result converge.Result,
) error {
	cluster, live, err := planned.Read(result.Observed)
	if err != nil || cluster.Stopped() { // a stopped cluster's counts are zero, which is nobody's wish
		return err
	}
	if err := nodes.ASOMark.Follow(ctx, s.env.Kube.Client, owner, planned.AutoscaledByAKS(live), live); err != nil {
		return err
	}
	if owner.ReplicasManagedExternally() {
		m.request.Kube.RequeueWithin(4 * s.env.Kube.Pace.Lag()) // no watch sees an autoscaler at work
	}
	id := planned.Plan.Main.ID
	matches, _ := readiness(result, id)
	if changing := result.Observed.Get(id).Busy() && !matches; changing || !live.Exists() || cluster.GoneOrDeleting() {
		return nil
	}

	ids, err := nodes.ProviderIDs(ctx, m.clients.route(id), cluster, live)
	if err != nil {
		return err
	}
	p.Spec.ProviderIDList = ids
	p.Status.Replicas = new(int32(len(ids)))
	if result.Err == nil {
		p.Status.Ready = true
		p.Status.Initialization.Provisioned = true
	}
	return nil
}

// clusterPolicy is the reconcile policy of the control plane's AKS cluster or, if that has gone, what it last was.
func clusterPolicy(plane *controlPlane, earlier aso.Pins) aso.Policy {
	if plane != nil {
		if main, listed := mainHeadOf(plane); listed {
			return main.Policy
		}
	}
	return earlier.ClusterPolicy()
}

func (s poolSteps) Deletion(
	_ context.Context, r *lifecycle.Request, p *pool, parents lifecycle.Parents,
) (lifecycle.Deletion, error) {
	m := newManifests(s.env, s.holds, r, p)
	m.enterFirstPool()
	policy := clusterPolicy(lifecycle.ParentOf[*controlPlane](parents), m.pins())
	deletion := m.deletion()
	deletion.AgentPools = &lifecycle.AgentPools{
		Borrowed: policy == aso.PolicySkip,
		Detached: policy != aso.PolicySkip && policy != aso.PolicyManage,
	}
	return deletion, nil
}

// enterFirstPool puts a pool on record that the cluster's creation may have made, and that no reconcile has seen since.
// Its record may have only the pin, as those that v2.0.0 stored do.
func (m *manifests) enterFirstPool() {
	rec := m.request.Record
	id := m.pins().Main()
	if id == "" || rec.Provisioned() || rec.Deleting() || rec.IsLeft(id) {
		return
	}
	for _, head := range kinds.HeadsOf(m.object) {
		if id.Is(m.pins().Of(head.Name)) {
			rec.Inherit(record.Entry{ID: id, Unverified: true, Terms: record.Terms{Credential: head.Credential}})
			return
		}
	}
}
