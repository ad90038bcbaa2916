package aso

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// history says whether an object's group or AKS cluster is known to have existed, though no record says so.
type history bool

const (
	wasBuilt     history = true
	neverReached history = false
)

// prepare translates a spec, and does all that can refuse it. It writes nothing to Azure.
func (m *manifests) prepare(ctx context.Context, spec aso.Spec, h history) (*aso.Plan, error) {
	planned, err := m.namespace(ctx).Plan(spec)
	if err != nil {
		return nil, err
	}
	for _, resource := range planned.Resources {
		if err := m.checkUnclaimed(ctx, resource); err != nil {
			return nil, err
		}
		if err := m.checkOwnerInReach(ctx, resource); err != nil {
			return nil, err
		}
		if err := m.checkKeysInReach(ctx, resource); err != nil {
			return nil, err
		}
	}
	for _, resource := range planned.Resources {
		m.updateRecord(resource, h)
		if err := m.clients.connect(ctx, resource.ID, resource.Credential, resource.APIVersion); err != nil {
			return nil, err
		}
	}
	if err := m.clients.connectRecorded(ctx); err != nil {
		return nil, err
	}
	for _, secret := range m.clients.secrets() {
		err := m.holds.addFinalizer(ctx, client.ObjectKey{Namespace: m.object.GetNamespace(), Name: secret})
		if err != nil {
			return nil, err
		}
	}
	if err := m.checkBorrowedClusters(ctx, planned); err != nil {
		return nil, err
	}
	return planned, m.checkPins(ctx, planned)
}

// updateRecord enters an inherited resource, and keeps the terms of a recorded one current. The engine does that only
// for a resource that it gets to compare.
func (m *manifests) updateRecord(resource *aso.Resource, h history) {
	rec := m.request.Record
	if m.inherited && resource.Policy != aso.PolicySkip {
		neverRebuilt := resource.Type() == arm.Groups || resource.Type() == arm.ManagedClusters
		rec.Inherit(record.Entry{
			ID:           resource.ID,
			Unverified:   true,
			AsFound:      true,
			NeverRebuild: h == wasBuilt && neverRebuilt,
		})
	}
	if rec.Has(resource.ID) {
		terms := rec.Entry(resource.ID).Terms
		terms.Keep = resource.Policy != aso.PolicyManage
		terms.Credential = resource.Credential
		terms.APIVersion = resource.APIVersion
		rec.Enter(resource.ID, terms)
	}
}

// apply moves Azure toward the manifests, and reports on each of them. Complete is the graph of planned, or of the plan
// that wraps it.
func (m *manifests) apply(ctx context.Context, planned *aso.Plan, complete graph.Plan) converge.Result {
	r := m.request
	if !r.Record.HasPlace() {
		return converge.Result{} // there are no manifests, and never were
	}
	planned.Unready = m.around.Unready()
	if capi.GoneOrDeleting(r.Cluster) {
		planned.DeletedCluster = r.Cluster.Name
	}
	result := m.engine(ctx).Apply(ctx, complete)
	if result.Err == nil {
		result.Err = m.forgetDeletedPins(ctx)
	}
	m.writeOutputs(ctx, planned, &result)
	m.report(result)
	return result
}
