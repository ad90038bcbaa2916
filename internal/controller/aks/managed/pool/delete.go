package pool

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func (s steps) Deletion(_ context.Context, v *visit, homes lifecycle.Homes) (lifecycle.Deletion, error) {
	deletion := lifecycle.Deletion{
		Locate:     func(context.Context) (converge.Plan, error) { return nil, nil },
		AgentPools: &lifecycle.AgentPools{},
		Report:     func(result converge.Result) { v.Report(result, conditionTypes) },
	}
	plane := lifecycle.HomeOf[*infrav1.AzureManagedControlPlane](homes)
	if plane == nil {
		return deletion, nil
	}
	// With a record, even a control plane whose spec is invalid says enough.
	home, invalid := s.ManagedHomeOf(plane, v.Cluster)
	if invalid != nil && (aks.Going(v.Cluster) || aks.Going(plane)) {
		return deletion, nil // wherever the pool is, it goes with its AKS cluster
	}
	deletion.Identity = home.Identity
	deletion.Locate = func(context.Context) (converge.Plan, error) { return nil, locate(v, home, invalid) }
	for _, entry := range home.Record.Entries() {
		if entry.ID.Type() == arm.ManagedClusters && entry.Pending {
			deletion.AgentPools.InFlight = s.mayBeInFlight(v)
		}
	}
	return deletion, nil
}

// locate leaves on the record the agent pool that is the object's to delete, if there is one.
func locate(v *visit, home lifecycle.ManagedHome, invalid error) error {
	if !v.Record.Pinned() {
		if invalid != nil {
			return lifecycle.Unplaced("AzureManagedControlPlane " + home.Object.Name + " is invalid")
		}
		v.Record.Pin(lifecycle.ClusterNameOf(v.Object), home.Place)
		v.Record.Enter(plan.AgentPool{Object: v.Object, ControlPlane: home.ControlPlane}.ID(), record.Terms{Adopted: true})
		if len(v.Object.Spec.ProviderIDList) > 0 {
			v.Record.MarkProvisioned()
		}
	}
	if invalid == nil {
		v.Record.Verify(plan.AgentPool{Object: v.Object, ControlPlane: home.ControlPlane}.ID()) // the spec names it
	}
	for _, id := range v.Record.IDs() {
		if !home.Record.Has(id.Parent()) && !home.Object.Status.Initialized && !v.Record.Provisioned() {
			v.Record.Forget(id) // the control plane never made the cluster, so one of that name is someone else's
		}
	}
	return nil
}

// mayBeInFlight reports whether a request for the cluster that lists this pool could still take effect.
// No request made since the pool's deletion lists it.
func (s steps) mayBeInFlight(v *visit) bool {
	return s.Clock.Since(v.Object.DeletionTimestamp.Time) < 4*s.Pace.Lag()
}
