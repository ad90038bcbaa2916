package lifecycle

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// WatchClusters wakes the objects of kind when their Cluster changes.
func (e *Env) WatchClusters(kind *gate.Kind) gate.Watch {
	return gate.Watch{
		Kind: kinds.Cluster, Predicates: Changed((*capi.Cluster).Differs),
		Map: func(ctx context.Context, cluster client.Object) []reconcile.Request {
			return e.Members(ctx, kind, cluster.GetNamespace(), cluster.GetName())
		},
	}
}

// WatchAzureClusters wakes the objects of kind when something that they read of their AzureCluster changes.
func (e *Env) WatchAzureClusters(kind *gate.Kind) gate.Watch {
	return gate.Watch{Kind: kinds.AzureCluster, Predicates: Changed(azureClusterDiffers), Map: e.Siblings(kind)}
}

func azureClusterDiffers(a, b *infrav1.AzureCluster) bool {
	return a.Generation != b.Generation || a.Status.Ready != b.Status.Ready || capi.ClusterName(a) != capi.ClusterName(b) ||
		!maps.Equal(a.Annotations, b.Annotations) || !slices.Equal(a.Status.FailureDomains.Names(), b.Status.FailureDomains.Names())
}

// WatchIdentities wakes the objects of kind when the identity of their cluster, or the one they last used, changes.
func (e *Env) WatchIdentities(kind *gate.Kind) gate.Watch {
	return gate.Watch{
		Kind: kinds.AzureClusterIdentity, Predicates: []predicate.Predicate{predicate.GenerationChangedPredicate{}},
		Map: func(ctx context.Context, id client.Object) []reconcile.Request {
			uses := client.MatchingFields{kinds.ByIdentity: client.ObjectKeyFromObject(id).String()}
			var requests []reconcile.Request
			if kind.Indexes[kinds.ByIdentity] != nil {
				requests = e.Select(ctx, kind, uses)
			}
			e.Each(ctx, kinds.AzureCluster, func(cluster client.Object) {
				requests = append(requests, e.Siblings(kind)(ctx, cluster)...)
			}, uses)
			return requests
		},
	}
}

// Siblings maps an object to those of kind that belong to the same Cluster.
func (e *Env) Siblings(kind *gate.Kind) handler.MapFunc {
	return func(ctx context.Context, obj client.Object) []reconcile.Request {
		return e.Members(ctx, kind, obj.GetNamespace(), capi.ClusterName(obj))
	}
}

// Members names the objects of kind that belong to a Cluster.
func (e *Env) Members(ctx context.Context, kind *gate.Kind, namespace, cluster string) []reconcile.Request {
	return e.Select(ctx, kind, client.InNamespace(namespace), client.MatchingFields{kinds.ByCluster: cluster})
}

// Select names objects for a watch. An unavailable kind selects none, which loses nothing: the
// gate wakes every object when a kind changes state.
func (e *Env) Select(ctx context.Context, kind *gate.Kind, opts ...client.ListOption) []reconcile.Request {
	var requests []reconcile.Request
	e.Each(ctx, kind, func(obj client.Object) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
	}, opts...)
	return requests
}

// Each visits the cached objects of a kind, and none if the kind is unavailable. Of an undecodable object it
// gives what decodes. No deletion may rest on it.
func (e *Env) Each(ctx context.Context, kind *gate.Kind, visit func(client.Object), opts ...client.ListOption) {
	objects, _ := kinds.List(ctx, e.Gate, kind, append(slices.Clip(opts), gate.WithUndecodable)...)
	for _, obj := range objects {
		visit(obj)
	}
}

// Changed passes every event but the updates for which differs is false.
func Changed[T client.Object](differs func(a, b T) bool) []predicate.Predicate {
	return []predicate.Predicate{predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, okBefore := e.ObjectOld.(T)
		after, okAfter := e.ObjectNew.(T)
		return !okBefore || !okAfter || differs(before, after)
	}}}
}
