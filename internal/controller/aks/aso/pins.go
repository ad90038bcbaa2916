package aso

import (
	"context"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// The record's defaults pin each manifest to an ID, under its ManifestKey and under these.
const (
	// mainPin is for the main manifest, whatever its name.
	mainPin = "main"
	// removedPin prefixes the key of a manifest that has left the spec, until its resource is gone.
	removedPin = "removed/"
)

// These defaults keep what deleting an object must know of the control plane, which may go first.
const (
	// policyPin is, in a pool, the reconcile policy of the AKS cluster.
	policyPin = "clusterPolicy"
	// clusterPin is, in an AzureASOManagedCluster, the ID of the AKS cluster unless that is only borrowed.
	clusterPin = "cluster"
)

// replaceable types are settings, which hold nothing that deleting one would lose.
var replaceable = []arm.Type{arm.MaintenanceConfigurations, arm.RoleAssignments, arm.FederatedCredentials}

// pinned is the ID that the record has under a key, or empty.
func (p *pass[T]) pinned(key string) arm.ID { return arm.ID(p.Record.Defaults()[key]) }

// pin returns the next pins. It halts rather than let an edit delete what it did not plainly remove.
func (p *pass[T]) pin(ctx context.Context, w *work) (map[string]string, error) {
	next := map[string]string{}
	for _, r := range w.resources {
		next[kinds.ManifestKey(r.Name)] = r.ID.String()
	}
	if w.main != nil {
		next[mainPin] = w.main.ID.String()
	}

	for _, key := range slices.Sorted(maps.Keys(p.Record.Defaults())) {
		was := p.pinned(key)
		entry := p.Record.Entry(was)
		is, listed := next[key]
		if !p.Record.Has(was) || was.Is(arm.ID(is)) || !listed && w.plans(was.Is) {
			continue
		}
		if entry.Pending && !entry.Keep {
			// While nothing exists there, a typo can still be corrected.
			if live, err := p.open().Observe(ctx, was); err != nil {
				return nil, err
			} else if !live.Exists() {
				continue
			}
		}
		if listed {
			return nil, moved(key, was, arm.ID(is))
		}
		if err := p.mayRemove(ctx, w, key, entry); err != nil {
			return nil, err
		}
		next[removedPin+strings.TrimPrefix(key, removedPin)] = was.String()
	}
	return next, nil
}

func (w *work) plans(matches func(arm.ID) bool) bool {
	return slices.ContainsFunc(w.resources, func(r *aso.Resource) bool { return matches(r.ID) })
}

func moved(key string, was, is arm.ID) error {
	subject := "the first manifest of kind " + aso.ClusterKind
	if key != mainPin {
		subject = nameIn(key).String()
	} else if was.Type() == arm.AgentPools {
		subject = "the first manifest of kind " + aso.PoolKind
	}
	// The first difference on the way down is the one that was made.
	for !was.Parent().Is(is.Parent()) && was.Parent() != "" && is.Parent() != "" {
		was, is = was.Parent(), is.Parent()
	}
	from, to := was.Label(), is.Label()
	if strings.EqualFold(from, to) {
		from, to = "subscription "+was.Subscription(), "subscription "+is.Subscription()
	}
	return outcome.Block(infrav1.PlaceChangedReason,
		"%s has changed from %s to %s, but Azure resources cannot move or be renamed; restore its name, azureName, owner or subscription", subject, from, to)
}

func nameIn(key string) aso.Name {
	kind, name, _ := strings.Cut(strings.TrimPrefix(key, removedPin), "/")
	return aso.Name{Kind: kind, Name: name}
}

// mayRemove vets an edit that takes a manifest out of the spec. The engine's guard then vets the deletion.
func (p *pass[T]) mayRemove(ctx context.Context, w *work, key string, entry record.Entry) error {
	name := nameIn(key)
	listers, err := p.listersOf(ctx, name)
	if err != nil {
		return err
	}
	if entry.Keep || len(listers) > 0 { // it was detached, or is another object's now
		entry.Keep = true
		p.Record.Enter(entry.ID, entry.Terms)
		return nil
	}
	for _, r := range w.resources {
		added := p.pinned(kinds.ManifestKey(r.Name)) == ""
		if added && r.Kind == name.Kind && !slices.Contains(replaceable, r.Type()) && !strings.HasPrefix(key, removedPin) {
			return outcome.Block(infrav1.PlaceChangedReason,
				"%s took the place of %s, and Azure cannot rename a resource; restore the name or set azureName to %q. To delete %s, remove it in an edit of its own",
				r.Name, name.Name, entry.ID.Name(), entry.ID.Label())
		}
	}
	return nil
}
