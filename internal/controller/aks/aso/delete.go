package aso

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// deletion is what the three kinds have in common when they are deleted.
func (p *pass[T]) deletion() lifecycle.Deletion {
	return lifecycle.Deletion{
		Locate: func(ctx context.Context) (converge.Plan, error) {
			if err := p.locate(ctx); err != nil {
				return nil, err
			}
			return p.remains(ctx)
		},
		Open: func(ctx context.Context) (*converge.Pass, error) {
			if err := p.connectRecorded(ctx); err != nil {
				return nil, err
			}
			return p.open(), nil
		},
		Report: p.report,
	}
}

// locate brings the record up to date with the spec, which may have changed since the last pass that got that far.
func (p *pass[T]) locate(ctx context.Context) error {
	if !p.Record.Pinned() {
		if err := p.recall(ctx); err != nil {
			return err
		}
	}
	for _, head := range kinds.HeadsOf(p.Object) {
		id := p.pinned(kinds.ManifestKey(head.Name))
		if !p.Record.Has(id) {
			continue
		}
		if err := head.CheckPolicy(); err != nil {
			return err
		}
		terms := p.Record.Entry(id).Terms
		terms.Keep = head.Policy != aso.PolicyManage
		if head.Credential != terms.Credential {
			if _, err := p.login(ctx, head.Credential); err == nil {
				terms.Credential = head.Credential
			}
		}
		p.Record.Enter(id, terms)
	}
	return nil
}

// remains lists the unverified entries that a manifest would delete. The engine leaves the others in Azure.
func (p *pass[T]) remains(ctx context.Context) (converge.Plan, error) {
	if len(p.Record.Unverified()) == 0 {
		return nil, nil
	}
	var graph converge.Graph
	spec, _ := p.Object.Inline()
	for _, raw := range spec.Resources {
		m, id, err := p.place(ctx, raw)
		if _, leadsNowhere := errors.AsType[*outcome.Halt](err); leadsNowhere {
			continue
		} else if err != nil {
			return nil, err
		}
		if entry := p.Record.Entry(id); entry.Unverified && m.Policy == aso.PolicyManage {
			graph.Resources = append(graph.Resources,
				converge.Resource{ID: id, APIVersion: entry.APIVersion, Credential: entry.Credential})
		}
	}
	return func(converge.Observed) (converge.Graph, error) {
		// The deletion may have let go of some since, such as a pool that goes with its cluster.
		gone := func(r converge.Resource) bool { return !p.Record.Has(r.ID) }
		return converge.Graph{Resources: slices.DeleteFunc(slices.Clone(graph.Resources), gone)}, nil
	}, nil
}

// place says where a manifest's resource is.
func (p *pass[T]) place(ctx context.Context, raw runtime.RawExtension) (*aso.Manifest, arm.ID, error) {
	m, err := aso.Parse(raw)
	if err != nil {
		return nil, "", err
	}
	id, err := p.namespace(ctx).ID(m)
	return m, id, err
}

// recall starts a record from the spec, for an object that CAPZ has left. What cannot be placed stays.
func (p *pass[T]) recall(ctx context.Context) error {
	spec, _ := p.Object.Inline()
	p.Record.Pin(lifecycle.ClusterNameOf(p.Object), record.Place{})
	pins := map[string]string{}
	for _, raw := range spec.Resources {
		head := aso.HeadOf(raw)
		if head.Policy == aso.PolicySkip {
			continue
		}
		switch m, id, err := p.place(ctx, raw); {
		case err == nil:
			terms := record.Terms{Credential: m.Credential, APIVersion: m.APIVersion}
			p.Record.Inherit(record.Entry{ID: id, Unverified: true, Terms: terms})
			pins[kinds.ManifestKey(m.Name)] = id.String()
		case outcome.Of(err).Reason == infrav1.InvalidSpecReason, head.Policy == aso.PolicyDetachOnDelete:
			p.Record.ReleaseUnplaced(head.String(), "the object has no record, and its spec does not say where everything is")
		default:
			return err
		}
	}
	p.Record.PinDefaults(pins)
	return nil
}
