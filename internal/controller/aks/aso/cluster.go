package aso

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

type clusterSteps struct{ shared }

func (s clusterSteps) Sync(ctx context.Context, v *lifecycle.Visit[*cluster]) error {
	c, p := v.Object, newPass(s.shared, v)
	if capi.OwnerName(c, "Cluster") == "" {
		return lifecycle.NoOwner("Cluster")
	}
	if err := cmp.Or(checkPartners(v.Cluster), p.read("")); err != nil {
		return err
	}
	w, err := p.prepare(ctx, c.Status.Ready || c.Spec.ControlPlaneEndpoint.Host != "")
	if err != nil {
		return err
	}
	cp, err := p.controlPlane(ctx)
	if err != nil {
		return err
	}
	if id := ownedCluster(cp, v.Record); id != "" {
		w.pins[clusterPin] = id.String()
	}
	if result := p.apply(ctx, w, nil); result.Err != nil {
		return result.Err
	}

	if cp != nil {
		c.Spec.ControlPlaneEndpoint = cmp.Or(cp.Status.ControlPlaneEndpoint, c.Spec.ControlPlaneEndpoint)
	}
	if c.Spec.ControlPlaneEndpoint.Host == "" {
		return outcome.Block(infrav1.WaitingForControlPlaneReason, "waiting for the endpoint of %s %s, whose Ready condition says how that stands",
			infrav1.AzureASOManagedControlPlaneKind, v.Cluster.Spec.ControlPlaneRef.Name)
	}
	c.Status.Ready, c.Status.Initialization.Provisioned = true, true
	return nil
}

// checkPartners refuses a Cluster that mixes the inline kinds with others.
func checkPartners(c *capi.Cluster) error {
	for _, partner := range []struct {
		field, kind string
		ref         capi.Ref
	}{
		{"spec.infrastructureRef", infrav1.AzureASOManagedClusterKind, c.Spec.InfrastructureRef},
		{"spec.controlPlaneRef", infrav1.AzureASOManagedControlPlaneKind, c.Spec.ControlPlaneRef},
	} {
		if partner.ref.Is(infrav1.GroupVersion.Group, partner.kind) {
			continue
		}
		reason := infrav1.InvalidSpecReason
		if partner.ref.Name == "" {
			reason = infrav1.WaitingForOwnerReason // a ClusterClass fills it in shortly
		}
		return outcome.Block(reason, "%s of Cluster %s names no %s, without which this kind cannot work; set it to one", partner.field, c.Name, partner.kind)
	}
	return nil
}

func (s clusterSteps) Deletion(_ context.Context, v *lifecycle.Visit[*cluster], _ lifecycle.Homes) (lifecycle.Deletion, error) {
	deletion := newPass(s.shared, v).deletion()
	deletion.NeededBy = arm.ID(v.Record.Defaults()[clusterPin])
	return deletion, nil
}

// ownedCluster is the AKS cluster that the control plane has, or had when it went. A borrowed one does not count.
func ownedCluster(cp *controlPlane, r *record.Record) arm.ID {
	if cp == nil {
		return arm.ID(r.Defaults()[clusterPin])
	}
	if id := arm.ID(recordOf(cp).Defaults()[mainPin]); recordOf(cp).Has(id) {
		return id
	}
	return ""
}
