package aso

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

type clusterSteps struct {
	env   *lifecycle.Env
	holds *Holds
}

func (s clusterSteps) Sync(ctx context.Context, r *lifecycle.Request, c *cluster) error {
	if capi.OwnerName(c, kinds.Cluster.Name) == "" {
		return gather.NoOwner(c)
	}
	if err := checkPartners(r.Cluster); err != nil {
		return err
	}
	spec, err := aso.ReadSpec(c.Spec.Resources, "")
	if err != nil {
		return err
	}
	m := newManifests(s.env, s.holds, r, c)
	planned, err := m.prepare(ctx, spec, history(c.Status.Ready || c.Spec.ControlPlaneEndpoint.Host != ""))
	if err != nil {
		return err
	}
	plane, err := m.controlPlane(ctx)
	if err != nil {
		return err
	}
	planned.Pins.SetCluster(ownedCluster(plane, m.pins()))
	if result := m.apply(ctx, planned, planned.Graph); result.Err != nil {
		return result.Err
	}

	if plane != nil {
		c.Spec.ControlPlaneEndpoint = cmp.Or(plane.Status.ControlPlaneEndpoint, c.Spec.ControlPlaneEndpoint)
	}
	if c.Spec.ControlPlaneEndpoint.Host == "" {
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"waiting for the endpoint of %s %s, whose Ready condition says how that stands",
			kinds.ASOControlPlane.Name, r.Cluster.Spec.ControlPlaneRef.Name)
	}
	c.Status.Ready = true
	c.Status.Initialization.Provisioned = true
	return nil
}

// ownedCluster is the AKS cluster that the control plane has, or had when it went. A borrowed one does not count.
func ownedCluster(plane *controlPlane, earlier aso.Pins) arm.ID {
	if plane == nil {
		return earlier.Cluster()
	}
	theirs, _ := record.Read(plane) // one that cannot be read is empty
	if id := aso.Pins(theirs.Defaults()).Main(); theirs.Has(id) {
		return id
	}
	return ""
}

func (s clusterSteps) Deletion(
	_ context.Context, r *lifecycle.Request, c *cluster, _ lifecycle.Parents,
) (lifecycle.Deletion, error) {
	m := newManifests(s.env, s.holds, r, c)
	deletion := m.deletion()
	deletion.NeededBy = m.pins().Cluster()
	return deletion, nil
}
