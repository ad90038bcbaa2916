package pool

import (
	"context"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
)

func (s steps) Deletion(
	_ context.Context, r *lifecycle.Request, p *pool, parents lifecycle.Parents,
) (lifecycle.Deletion, error) {
	deletion := lifecycle.Deletion{
		Locate:     func(context.Context) (graph.Plan, error) { return nil, nil },
		AgentPools: &lifecycle.AgentPools{},
		Report:     func(result converge.Result) { r.Report(result, conditionTypes) },
	}
	parent := lifecycle.ParentOf[*infrav1.AzureManagedControlPlane](parents)
	if parent == nil {
		return deletion, nil
	}
	// With a record, even a control plane whose spec is invalid says enough.
	plane, invalid := s.env.Gather.ControlPlane(parent, r.Cluster)
	if invalid != nil && (capi.GoneOrDeleting(r.Cluster) || capi.GoneOrDeleting(parent)) {
		return deletion, nil // wherever the pool is, it goes with its AKS cluster
	}
	deletion.Locate = func(context.Context) (graph.Plan, error) { return nil, locate(r, p, plane, invalid) }
	deletion.AgentPools.InFlight = s.mayBeInFlight(p, plane.Record)
	return deletion, nil
}

// locate leaves on the record the agent pool that is the object's to delete, if there is one.
func locate(r *lifecycle.Request, p *pool, plane gather.ControlPlane, invalid error) error {
	parent := plane.Facts.Object
	switch {
	case invalid != nil && !r.Record.HasPlace():
		return lifecycle.Unplaced("AzureManagedControlPlane " + parent.Name + " is invalid")
	case invalid == nil:
		named := managedplan.AgentPool{Object: p, ControlPlane: plane.Facts}.ID()
		if !r.Record.HasPlace() {
			r.Record.SetPlace(kinds.ClusterNameOf(p), plane.Target.Place)
			r.Record.Enter(named, record.Terms{ByName: true})
			if len(p.Spec.ProviderIDList) > 0 {
				r.Record.MarkProvisioned()
			}
		}
		r.Record.Verify(named) // an agent pool has no tags, so only the spec can confirm what the record lists
	}
	for _, id := range r.Record.IDs() {
		if !plane.Record.Has(id.Parent()) && !parent.Status.Initialized && !r.Record.Provisioned() {
			r.Record.Forget(id) // the control plane never created the cluster, so one of that name is someone else's
		}
	}
	return nil
}

// mayBeInFlight reports whether a request that creates the cluster with this pool could still take effect. No request
// since the pool's deletion lists it.
func (s steps) mayBeInFlight(p *pool, ofControlPlane *record.Record) bool {
	creating := slices.ContainsFunc(ofControlPlane.Entries(), func(entry record.Entry) bool {
		return entry.ID.Type() == arm.ManagedClusters && entry.Pending
	})
	return creating && s.env.Kube.Clock.Since(p.DeletionTimestamp.Time) < 4*s.env.Kube.Pace.Lag()
}
