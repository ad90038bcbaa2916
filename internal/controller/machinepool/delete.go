package machinepool

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// Deletion drains the nodes, deletes the scale set whole, and only then lets the instances' objects go.
// It never lists the instances, so it cannot bring an object back.
func (s steps) Deletion(ctx context.Context, v *visit, homes lifecycle.Homes) (lifecycle.Deletion, error) {
	p := &pass{steps: s, visit: v, set: &plan.ScaleSet{}}
	v.Record.Pin(cmp.Or(v.Record.Cluster(), capi.ClusterName(v.Object)), v.Record.Place())
	deletion := lifecycle.Deletion{
		Locate: func(context.Context) (converge.Plan, error) { return p.remains(homes) },
		Drain:  p.drain,
		Report: func(result converge.Result) {
			v.Report(result, conditionTypes)
			v.Object.Status.ProvisioningState = infrav1.ProvisioningStateDeleting
		},
		Finish: p.dismiss,
	}
	// If the spec names no identity, the record may.
	if home := lifecycle.HomeOf[*infrav1.AzureCluster](homes); home != nil {
		deletion.Identity, _ = identity.RefOf(home)
	} else if plane := lifecycle.HomeOf[*infrav1.AzureManagedControlPlane](homes); plane != nil {
		deletion.Identity, _ = identity.RefIn(infrav1.AzureManagedControlPlaneKind, plane.Namespace, plane.Spec.IdentityRef)
	}
	return deletion, p.muster(ctx, p.Gate)
}

// drain halts until Cluster API has drained every node.
func (p *pass) drain(ctx context.Context) error {
	undrained := p.some(func(m *member) bool { return m.machine != nil && m.object != nil && !m.drained() })
	if len(undrained) == 0 {
		return nil
	}
	if err := p.remove(ctx, "belongs to the deleted pool", p.some(func(m *member) bool { return m.machine != nil && !m.draining() })...); err != nil {
		return err
	}
	return outcome.Wait(infrav1.DeletingReason, 0,
		"waiting for Cluster API to drain Machine %s, whose Deleting condition says what holds it up; to skip that, annotate it machine.%s/exclude-node-draining",
		namesOf(undrained), capi.Group)
}

// remains is what the spec suggests may exist, for a pool that has no verified record to tell. It starts a record
// for one that has none.
func (p *pass) remains(homes lifecycle.Homes) (converge.Plan, error) {
	if len(p.Record.Unverified()) > 0 {
		found, _ := p.whereabouts(homes) // the record has the place
		return plan.PoolRemains(p.Record.Place(), p.Object, found.Plan), nil
	}
	if p.Record.Pinned() {
		return nil, nil
	}
	found, err := p.whereabouts(homes)
	if err != nil {
		return nil, err
	}
	if found.Place == (record.Place{}) {
		p.Record.ReleaseAll("the pool has no record and no cluster") // CAPZ never stored where a pool is
		return nil, nil
	}
	p.Record.Pin(p.Record.Cluster(), found.Place)
	p.Record.Enter(plan.ScaleSetID(found.Place, p.Object), record.Terms{}) // its tags will tell whether it is ours
	return plan.PoolRemains(found.Place, p.Object, found.Plan), nil
}

// whereabouts has no place if nothing is left to tell it.
func (p *pass) whereabouts(homes lifecycle.Homes) (found lifecycle.Whereabouts, _ error) {
	home := lifecycle.HomeOf[*infrav1.AzureCluster](homes)
	plane := lifecycle.HomeOf[*infrav1.AzureManagedControlPlane](homes)
	if home != nil || plane == nil {
		return p.WhereaboutsIn(home)
	}
	managed, err := p.ManagedHomeOf(plane, p.Cluster)
	if err != nil {
		return found, lifecycle.Unplaced(err.Error())
	}
	found.Plan, found.Place = managed.ForScaleSets(p.Features)
	return found, nil
}

// dismiss removes the instances' objects, with no request to Azure, and their Machines unless the nodes are kept.
func (p *pass) dismiss(ctx context.Context, kept bool) error {
	err := parallel.Each(p.some(func(m *member) bool { return m.object != nil }), func(m *member) error {
		if err := poolmachine.Release(ctx, p.Client, m.object); err != nil || m.drained() {
			return err
		}
		return p.deleteObject(ctx, m)
	})
	if err != nil || kept {
		return err
	}
	return p.remove(ctx, "belonged to the pool", p.some(func(m *member) bool { return m.machine != nil && !m.draining() })...)
}
