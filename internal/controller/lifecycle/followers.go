package lifecycle

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// followersRemain halts while the objects that follow this one's policy still need it.
func (d *deletion[T]) followersRemain(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	for _, kind := range d.v.env.followersOf(d.config.Kind) {
		followers, err := kinds.List(ctx, d.v.env.Gate, kind,
			append(OfSameCluster(d.v.Object), client.UnsafeDisableDeepCopy, gate.WithUndecodable)...)
		if err != nil {
			return err
		}
		followers = slices.DeleteFunc(followers, func(f client.Object) bool { return len(f.GetFinalizers()) == 0 })
		for _, follower := range followers {
			if err := d.awaitFollower(kind, follower); err != nil {
				return err
			}
		}
		if err := d.awaitCache(ctx, kind, followers); err != nil {
			return err
		}
	}
	return nil
}

func (d *deletion[T]) awaitFollower(kind *gate.Kind, follower client.Object) error {
	reason := infrav1.WaitingForMachinesReason
	if relationOf(kind).controlPlane {
		reason = infrav1.WaitingForControlPlaneReason
	}
	theirs, _ := record.Read(follower) // one that cannot be read is empty
	waits := relationOf(d.config.Kind).waits
	// A machine without a record needs this object to find its VM.
	needed := waits == waitsWhileClusterLives && (!aks.Going(d.v.Cluster) || !theirs.Pinned())
	switch {
	case waits == waitsForAll, needed:
		return outcome.Block(reason, "waiting until the cluster's %ss are gone; deleting Cluster %s removes them",
			kind.Name, ClusterNameOf(d.v.Object))
	case claims.KeepsAll(d.v.Object) && !theirs.KeptWithCluster() && d.v.env.Handles(follower):
		return outcome.Block(reason, "waiting until %s %s has taken note of the deletion policy, or is gone; see its Ready condition",
			kind.Name, follower.GetName())
	}
	return nil
}

// awaitCache halts until the cache shows the followers' policies as they are. The guard goes by the cache
// when it leaves a kept machine or pool what it needs.
func (d *deletion[T]) awaitCache(ctx context.Context, kind *gate.Kind, cached []client.Object) error {
	if len(cached) == 0 || d.policy == infrav1.DeletionPolicyKeepAll {
		return nil
	}
	live, err := kinds.List(ctx, d.v.env.Gate.Live(), kind, client.InNamespace(d.v.Object.GetNamespace()),
		client.MatchingLabels{capi.ClusterNameLabel: ClusterNameOf(d.v.Object)}, gate.WithUndecodable)
	keeping := map[string]bool{}
	for _, follower := range live {
		keeping[follower.GetName()] = claims.KeepsAll(follower)
	}
	for _, follower := range cached {
		// One that has just gone may have been kept a moment before.
		keeps, exists := keeping[follower.GetName()]
		labelled := follower.GetLabels()[capi.ClusterNameLabel] != ""
		if err == nil && labelled && (!exists || keeps != claims.KeepsAll(follower)) {
			return outcome.Wait(infrav1.DeletingReason, d.v.env.Pace.Soon(), "waiting for the latest state of the cluster's %ss", kind.Name)
		}
	}
	return err
}

// watchFollowers wakes an object that is being deleted when one that it may be waiting for changes or goes.
func (e *Env) watchFollowers(kind *gate.Kind) (watches []gate.Watch) {
	changes := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return !maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations()) ||
				!slices.Equal(e.ObjectOld.GetFinalizers(), e.ObjectNew.GetFinalizers())
		},
	}
	waitingHomes := func(ctx context.Context, follower client.Object) (requests []reconcile.Request) {
		e.Each(ctx, kind, func(home client.Object) {
			if home.GetDeletionTimestamp() != nil {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(home)})
			}
		}, append(OfSameCluster(follower), client.UnsafeDisableDeepCopy)...)
		return requests
	}
	for _, follower := range e.followersOf(kind) {
		watches = append(watches, gate.Watch{Kind: follower, Predicates: []predicate.Predicate{changes}, Map: waitingHomes})
	}
	return watches
}
