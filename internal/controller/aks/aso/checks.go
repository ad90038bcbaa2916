package aso

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// checkPartners refuses a Cluster that mixes the ASO kinds with others.
func checkPartners(c *capi.Cluster) error {
	for _, partner := range []struct {
		field string
		kind  *gate.Kind
	}{
		{"spec.infrastructureRef", kinds.ASOCluster},
		{"spec.controlPlaneRef", kinds.ASOControlPlane},
	} {
		ref := kinds.Of(partner.kind).RefIn(c)
		if ref.Is(partner.kind.Group, partner.kind.Name) {
			continue
		}
		reason := infrav1.InvalidSpecReason
		if ref.Name == "" {
			reason = infrav1.WaitingForOwnerReason // a ClusterClass fills it in shortly
		}
		return outcome.Block(reason, "%s of Cluster %s names no %s, without which this kind cannot work; set it to one",
			partner.field, c.Name, partner.kind.Name)
	}
	return nil
}

// checkUnclaimed refuses to start managing a resource that another object has on record. These resources get no tags
// that would show it.
func (m *manifests) checkUnclaimed(ctx context.Context, resource *aso.Resource) error {
	if resource.Policy == aso.PolicySkip || m.request.Record.Verified(resource.ID) {
		return nil
	}
	switch resource.Type() {
	case arm.Groups:
		return nil // a group can be shared, because it has no setting that another depends on
	case arm.ManagedClusters:
		return m.checkNoOtherHolder(ctx, resource, "belongs to another control plane,")
	case arm.AgentPools:
		return m.checkNoOtherHolder(ctx, resource, "belongs to")
	}
	held, err := m.request.Claims().HeldElsewhere(ctx, resource.ID)
	if !held {
		return err
	}
	return outcome.Block(infrav1.NotOwnedReason,
		"%s: %s belongs to another namespace, so nothing is written; use another name, or the reconcile policy %s",
		resource.Name, resource.ID.Label(), aso.PolicySkip)
}

// checkReach refuses a manifest that would reconfigure another namespace's resource, or read its keys.
func (m *manifests) checkReach(ctx context.Context, resource *aso.Resource) error {
	var reached arm.ID
	var remedy string
	switch {
	case slices.ContainsFunc(resource.Outputs, aso.Output.IsSharedKey):
		reached, remedy = resource.ID, "remove spec.operatorSpec.secrets"
	case resource.ChangesOwner() && resource.Policy != aso.PolicySkip && !m.request.Record.Verified(resource.ID):
		reached, remedy = resource.ID.Parent(), "name another spec.owner, or list the manifest in that namespace"
	default:
		return nil
	}
	held, err := m.request.Claims().HeldElsewhere(ctx, reached)
	if !held {
		return err
	}
	return outcome.Block(infrav1.NotOwnedReason, "%s: %s belongs to another namespace, so nothing is written; %s",
		resource.Name, reached.Label(), remedy)
}

func (m *manifests) checkNoOtherHolder(ctx context.Context, resource *aso.Resource, belongsTo string) error {
	holder, err := m.request.Claims().OtherHolder(ctx, resource.ID, m.request.Record)
	if holder == "" {
		return err
	}
	return outcome.Block(infrav1.NotOwnedReason, "%s: %s %s %s, so nothing is written; use another name",
		resource.Name, resource.ID.Label(), belongsTo, holder)
}

// checkBorrowedClusters refuses a manifest that names another namespace's AKS cluster, or would put something in it.
// Its kubeconfig, an agent pool and an extension each give control of that cluster.
func (m *manifests) checkBorrowedClusters(ctx context.Context, planned *aso.Plan) error {
	for _, resource := range planned.Resources {
		id := rules.ServiceAround(resource.ID)
		if id == "" {
			continue
		}
		if own := planned.At(id); own != nil && own.Policy != aso.PolicySkip {
			continue // the engine refuses to manage a cluster that is any other Cluster's
		}
		live, err := m.engine(ctx).Observe(ctx, id)
		if err != nil {
			return err
		}
		if err := m.engine(ctx).CheckNamespace(live); err != nil {
			return err
		}
	}
	return nil
}
