// Package clusteridentity reports whether an AzureClusterIdentity can be used, and keeps it and its Secret for as long
// as deleting their users may need them. It never talks to Azure.
package clusteridentity

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/controller/credentials"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

type reconciler struct {
	kube       *reconcile.Kube
	identities *identity.Resolver
	userKinds  []userKind
}

// memory is what is kept of an identity between reconciles.
type memory struct {
	// announced is the generation of the spec for which those who wait for a consent have been requeued.
	announced int64
	// held is the Secret with our finalizer, in case the identity goes without warning.
	held  client.ObjectKey
	grace credentials.Grace
}

// Controller declares the controller of AzureClusterIdentities.
func Controller(kube *reconcile.Kube, identities *identity.Resolver, gates features.Gates) gate.Controller {
	c := &reconciler{kube: kube, identities: identities}
	all := []gate.Watch{{Kind: kinds.Cluster}}
	for _, kind := range userKinds {
		if kinds.Of(kind.kind).Enabled(gates) {
			c.userKinds = append(c.userKinds, kind)
			all = append(all, kind.watch(kube.Cache))
		}
	}
	return reconcile.Controller(kube, reconcile.Config[*infrav1.AzureClusterIdentity, memory]{
		Name:       "azureclusteridentity",
		Kind:       kinds.AzureClusterIdentity,
		Predicates: watches.Changed(differs),
		Watches:    all,
		Reconcile:  c.reconcile,
		Gone:       c.gone,
	})
}

// differs overlooks a rewritten status. Two managers that see different files would otherwise correct each other
// without pause.
func differs(a, b *infrav1.AzureClusterIdentity) bool {
	return a.UID != b.UID ||
		a.Generation != b.Generation ||
		len(b.Status.Conditions) == 0 ||
		!slices.Equal(a.Finalizers, b.Finalizers) ||
		!maps.Equal(a.Annotations, b.Annotations)
}

func (c *reconciler) reconcile(
	ctx context.Context, r *reconcile.Request, obj *infrav1.AzureClusterIdentity, m *memory,
) error {
	r.RequeueWithin(backoff.Longest) // no watch sees files, or the labels of namespaces
	s := &syncer{
		kube:       c.kube,
		identities: c.identities,
		userKinds:  c.userKinds,
		request:    r,
		identity:   obj,
		memory:     m,
	}
	return s.sync(ctx)
}

func (c *reconciler) gone(ctx context.Context, key client.ObjectKey, from *secrets.Feed, m *memory) error {
	if err := releaseSecret(ctx, c.kube.Client, from, key, m.held); err != nil {
		return err
	}
	c.identities.Forget(key)
	return nil
}
