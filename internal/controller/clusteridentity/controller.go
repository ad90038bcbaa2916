// Package clusteridentity reports whether an identity can be used, and keeps it and its Secret
// for as long as deleting their users may need them. It never talks to Azure.
package clusteridentity

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

type reconciler struct {
	env       *lifecycle.Env
	secrets   *secrets.Feed
	userKinds []userKind
	memories  memories
}

// Controller reconciles every identity, whatever the watch filter: clusters of all filters share them.
func Controller(env *lifecycle.Env) gate.Controller {
	r := &reconciler{env: env, secrets: env.Secrets.Subscribe(), userKinds: []userKind{azureClusters, azureMachines}}
	if env.Features.MachinePool {
		r.userKinds = append(r.userKinds, managedControlPlanes, azureMachinePools)
	}
	watches := []gate.Watch{{Kind: kinds.Cluster}}
	for _, kind := range r.userKinds {
		watches = append(watches, kind.watch(env.Gate))
	}
	return gate.Controller{
		Name: "azureclusteridentity", For: kinds.AzureClusterIdentity, Predicates: lifecycle.Changed(differs),
		Watches: watches, Sources: []source.Source{r.secrets}, Reconciler: r,
	}
}

// differs overlooks a rewritten status. Two managers that see different files would otherwise
// correct each other without pause.
func differs(a, b *infrav1.AzureClusterIdentity) bool {
	return a.UID != b.UID || a.Generation != b.Generation || len(b.Status.Conditions) == 0 ||
		!slices.Equal(a.Finalizers, b.Finalizers) || !maps.Equal(a.Annotations, b.Annotations)
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	after, err := r.reconcile(ctx, req.NamespacedName)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		after, err = min(r.env.Pace.Soon(), time.Second), nil // a lost race
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: after}, nil
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	p := &pass{reconciler: r, key: key, memory: r.memories.of(key), identity: &infrav1.AzureClusterIdentity{}}
	err := r.env.Gate.Get(ctx, key, p.identity)
	if err == nil && p.memory.isAheadOf(p.identity) {
		err = r.env.Gate.Live().Get(ctx, key, p.identity)
	}
	switch {
	case apierrors.IsNotFound(err):
		return 0, p.forget(ctx)
	case err != nil:
		return 0, err
	}
	err = p.run(ctx)
	return p.after, err
}
