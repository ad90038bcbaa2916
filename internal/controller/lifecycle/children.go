package lifecycle

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// childrenOf are the enabled kinds that follow the deletion policy of a kind.
func (e *Env) childrenOf(kind *gate.Kind) []*gate.Kind {
	return kinds.Select(func(i kinds.Info) bool { return i.Enabled(e.Features) && slices.Contains(i.Parents, kind) })
}

// childrenRemain halts while the objects that follow this one's policy still need it.
func (d *deletion) childrenRemain(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	r := d.request
	options := append(kinds.OfSameCluster(r.object), client.UnsafeDisableDeepCopy, gate.WithUndecodable)
	for _, kind := range r.env.childrenOf(r.kind.Kind) {
		children, err := kinds.List(ctx, r.env.Kube.Cache, kind, options...)
		if err != nil {
			return err
		}
		children = slices.DeleteFunc(children, func(child client.Object) bool {
			return len(child.GetFinalizers()) == 0
		})
		for _, child := range children {
			if err := d.awaitChild(kind, child); err != nil {
				return err
			}
		}
		if err := d.awaitCache(ctx, kind, children); err != nil {
			return err
		}
	}
	return nil
}

func (d *deletion) awaitChild(kind *gate.Kind, child client.Object) error {
	r := d.request
	reason := infrav1.WaitingForMachinesReason
	if kinds.Of(kind).ControlPlane {
		reason = infrav1.WaitingForControlPlaneReason
	}
	theirs, _ := record.Read(child) // one that cannot be read is empty
	// A machine without a record needs this object to find its VM, even when the Cluster is being deleted.
	needed := !capi.GoneOrDeleting(r.Cluster) || !theirs.HasPlace()
	switch {
	case r.kind.Waits == kinds.WaitsForAll, r.kind.Waits == kinds.WaitsWhileClusterLives && needed:
		return outcome.Block(reason, "waiting until the cluster's %ss are gone; deleting Cluster %s removes them",
			kind.Name, kinds.ClusterNameOf(r.object))
	case claims.KeepsAll(r.object) && !theirs.KeptWithCluster() && r.env.Kube.Handles(child):
		return outcome.Block(reason,
			"waiting until %s %s has taken note of the deletion policy, or is gone; see its Ready condition",
			kind.Name, child.GetName())
	}
	return nil
}

// awaitCache halts until the cache shows the children's policies as the API server has them. The engine goes by the
// cache when it spares what a kept machine or pool needs.
func (d *deletion) awaitCache(ctx context.Context, kind *gate.Kind, cached []client.Object) error {
	if len(cached) == 0 || d.policy == infrav1.DeletionPolicyKeepAll {
		return nil
	}
	r := d.request
	live, err := kinds.List(ctx, r.env.Kube.Cache.Live(), kind,
		client.InNamespace(r.object.GetNamespace()),
		client.MatchingLabels{capi.ClusterNameLabel: kinds.ClusterNameOf(r.object)},
		gate.WithUndecodable)
	if err != nil {
		return err
	}
	keeping := map[string]bool{}
	for _, child := range live {
		keeping[child.GetName()] = claims.KeepsAll(child)
	}
	for _, child := range cached {
		// A child that has just gone may have been given keep-all a moment before.
		keeps, exists := keeping[child.GetName()]
		labelled := child.GetLabels()[capi.ClusterNameLabel] != ""
		if labelled && (!exists || keeps != claims.KeepsAll(child)) {
			return outcome.Wait(infrav1.DeletingReason, r.env.Kube.Pace.Soon(),
				"waiting for the latest state of the cluster's %ss", kind.Name)
		}
	}
	return nil
}

// watchChildren requeues an object that is being deleted when a child that it may be waiting for changes or goes.
func (e *Env) watchChildren(kind *gate.Kind) []gate.Watch {
	changes := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return !maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations()) ||
				!slices.Equal(e.ObjectOld.GetFinalizers(), e.ObjectNew.GetFinalizers())
		},
	}
	deleted := func(parent client.Object) bool { return parent.GetDeletionTimestamp() != nil }
	var all []gate.Watch
	for _, child := range e.childrenOf(kind) {
		waiting := watches.For(e.Kube.Cache, kind).SiblingsThat(deleted)
		all = append(all, watches.Mapped(child, []predicate.Predicate{changes}, waiting))
	}
	return all
}
