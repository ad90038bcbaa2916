package aso

import (
	"context"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// checkBorrowed refuses a manifest that names another namespace's AKS cluster, or would put something in it.
// Its kubeconfig, an agent pool and an extension each give control of that cluster.
func (p *pass[T]) checkBorrowed(ctx context.Context, w *work) error {
	for _, r := range w.resources {
		id := converge.AKSClusterAround(r.ID)
		if id == "" || w.manages(id) {
			continue // the engine refuses to manage one that is any other Cluster's
		}
		live, err := p.open().Observe(ctx, id)
		if err != nil {
			return err
		}
		if err := p.open().TakenByAnotherNamespace(live); err != nil {
			return err
		}
	}
	return nil
}

// checkShared refuses to start managing what another namespace has, whose tags need not show that. A group can be
// shared, since it has no setting that the other depends on.
func (p *pass[T]) checkShared(ctx context.Context, r *aso.Resource) error {
	if r.Type() == arm.Groups {
		return nil
	}
	held, err := p.HeldElsewhere(ctx, r.ID)
	if !held {
		return err
	}
	return outcome.Block(infrav1.NotOwnedReason,
		"%s: %s belongs to another namespace, so nothing is written; use another name, or the reconcile policy %s",
		r.Name, r.ID.Label(), aso.PolicySkip)
}

func (w *work) manages(id arm.ID) bool {
	return slices.ContainsFunc(w.resources, func(r *aso.Resource) bool {
		return r.ID.Is(id) && r.Policy != aso.PolicySkip
	})
}
