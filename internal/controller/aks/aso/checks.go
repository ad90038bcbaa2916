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
	return ofAnotherNamespace(resource, resource.ID,
		"use another name, or the reconcile policy "+string(aso.PolicySkip))
}

// checkOwnerInReach refuses a manifest that would reconfigure another namespace's resource.
func (m *manifests) checkOwnerInReach(ctx context.Context, resource *aso.Resource) error {
	changes, err := m.changesAnotherNamespace(ctx, resource.Manifest, resource.ID)
	if !changes {
		return err
	}
	return ofAnotherNamespace(resource, resource.ID.Parent(),
		"name another spec.owner, or list the manifest in that namespace")
}

// changesAnotherNamespace reports whether writing or deleting a manifest's resource would reconfigure a resource of
// another namespace. What the object has had from before stays its own.
func (m *manifests) changesAnotherNamespace(ctx context.Context, manifest *aso.Manifest, id arm.ID) (bool, error) {
	if !manifest.ChangesOwner() || manifest.Policy == aso.PolicySkip || m.request.Record.Verified(id) {
		return false, nil
	}
	return m.request.Claims().HeldElsewhere(ctx, id.Parent())
}

// checkKeysInReach refuses a manifest that asks for the keys of another namespace's workspace.
func (m *manifests) checkKeysInReach(ctx context.Context, resource *aso.Resource) error {
	if !slices.ContainsFunc(resource.Outputs, aso.Output.IsSharedKey) {
		return nil
	}
	held, err := m.request.Claims().HeldElsewhere(ctx, resource.ID)
	if !held {
		return err
	}
	return ofAnotherNamespace(resource, resource.ID, "remove spec.operatorSpec.secrets")
}

func ofAnotherNamespace(resource *aso.Resource, theirs arm.ID, remedy string) error {
	return outcome.Block(infrav1.NotOwnedReason, "%s: %s belongs to another namespace, so nothing is written; %s",
		resource.Name, theirs.Label(), remedy)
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
