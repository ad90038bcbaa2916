package aso

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// deletion is what the three kinds have in common when they are deleted.
func (m *manifests) deletion() lifecycle.Deletion {
	return lifecycle.Deletion{
		Locate: m.locate,
		Open: func(ctx context.Context) (*converge.Engine, error) {
			if err := m.clients.connectRecorded(ctx); err != nil {
				return nil, err
			}
			return m.engine(ctx), nil
		},
		Report: m.report,
	}
}

// locate brings the record up to date with the spec, which may have changed since the last reconcile that applied it.
func (m *manifests) locate(ctx context.Context) (graph.Plan, error) {
	rec := m.request.Record
	if !rec.HasPlace() {
		if err := m.startRecord(ctx); err != nil {
			return nil, err
		}
	}
	for _, head := range kinds.HeadsOf(m.object) {
		id := m.pins().Of(head.Name)
		if !rec.Has(id) {
			continue
		}
		if err := head.CheckPolicy(); err != nil {
			return nil, err
		}
		terms := rec.Entry(id).Terms
		terms.Keep = head.Policy != aso.PolicyManage
		if head.Credential != terms.Credential {
			if _, err := m.clients.login(ctx, head.Credential); err == nil {
				terms.Credential = head.Credential
			}
		}
		rec.Enter(id, terms)
	}
	return m.confirmUnverified(ctx)
}

// confirmUnverified plans the unverified entries that a manifest would delete. The engine leaves the others in Azure.
func (m *manifests) confirmUnverified(ctx context.Context) (graph.Plan, error) {
	rec := m.request.Record
	if len(rec.Unverified()) == 0 {
		return nil, nil
	}
	var confirmed []graph.Resource
	spec, _ := m.object.Inline()
	for _, raw := range spec.Resources {
		manifest, id, err := m.resolve(ctx, raw)
		if _, leadsNowhere := errors.AsType[*outcome.Halt](err); leadsNowhere {
			continue
		}
		if err != nil {
			return nil, err
		}
		entry := rec.Entry(id)
		if !entry.Unverified || manifest.Policy != aso.PolicyManage {
			continue
		}
		outOfReach, err := m.changesAnotherNamespace(ctx, manifest, id)
		if err != nil {
			return nil, err
		}
		if !outOfReach {
			confirmed = append(confirmed,
				graph.Resource{ID: id, APIVersion: entry.APIVersion, Credential: entry.Credential})
		}
	}
	return func(graph.Observed) (graph.Graph, error) {
		// The deletion may have left some since, such as a pool that goes with its cluster.
		left := func(r graph.Resource) bool { return !rec.Has(r.ID) }
		return graph.Graph{Resources: slices.DeleteFunc(slices.Clone(confirmed), left)}, nil
	}, nil
}

// resolve says where a manifest's resource is.
func (m *manifests) resolve(ctx context.Context, raw runtime.RawExtension) (*aso.Manifest, arm.ID, error) {
	manifest, err := aso.Parse(raw)
	if err != nil {
		return nil, "", err
	}
	id, err := m.namespace(ctx).ID(manifest)
	return manifest, id, err
}

// startRecord makes a record from the spec, for an object that CAPZ built. What cannot be resolved stays in Azure.
func (m *manifests) startRecord(ctx context.Context) error {
	rec := m.request.Record
	rec.SetPlace(kinds.ClusterNameOf(m.object), record.Place{})
	pins := aso.Pins{}
	spec, _ := m.object.Inline()
	for _, raw := range spec.Resources {
		head := aso.HeadOf(raw)
		if head.Policy == aso.PolicySkip {
			continue
		}
		manifest, id, err := m.resolve(ctx, raw)
		switch {
		case err == nil:
			terms := record.Terms{Credential: manifest.Credential, APIVersion: manifest.APIVersion}
			rec.Inherit(record.Entry{ID: id, Unverified: true, Terms: terms})
			pins.Set(manifest.Name, id)
		case outcome.Of(err).Reason == infrav1.InvalidSpecReason, head.Policy == aso.PolicyDetachOnDelete:
			rec.LeaveUnplaced(head.String(),
				"the object has no record, and its spec does not say where everything is")
		default:
			return err
		}
	}
	rec.SetDefaults(pins)
	return nil
}
