// Package watches declares which changes to other objects requeue a controller's own.
//
// A kind that cannot be read maps to no objects. That loses nothing, because the gate requeues every object when a kind
// changes state.
package watches

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Mapped makes a watch that requeues the objects that toRequests names, for each event that the predicates allow.
func Mapped(kind *gate.Kind, predicates []predicate.Predicate, toRequests handler.MapFunc) gate.Watch {
	return gate.Watch{Kind: kind, Predicates: predicates, Handler: handler.EnqueueRequestsFromMapFunc(toRequests)}
}

// Builder makes the watches of the controller of one kind.
type Builder struct {
	cache client.Reader
	kind  *gate.Kind
}

// For returns the Builder for the controller of a kind.
func For(cache client.Reader, kind *gate.Kind) Builder { return Builder{cache: cache, kind: kind} }

// Clusters requeues objects when their Cluster changes.
func (b Builder) Clusters() gate.Watch {
	members := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return b.inCluster(ctx, cluster.GetNamespace(), cluster.GetName())
	}
	return Mapped(kinds.Cluster, Changed((*capi.Cluster).Differs), members)
}

// MachinePools requeues an object when the MachinePool that refers to it changes.
func (b Builder) MachinePools() gate.Watch {
	return Mapped(kinds.MachinePool, Changed((*capi.MachinePool).Differs), b.ReferredTo)
}

// AzureClusters requeues objects when something that they read of their AzureCluster changes.
func (b Builder) AzureClusters() gate.Watch {
	return Mapped(kinds.AzureCluster, Changed(azureClusterDiffers), b.Siblings)
}

func azureClusterDiffers(a, b *infrav1.AzureCluster) bool {
	return a.Generation != b.Generation ||
		kinds.Provisioned(a) != kinds.Provisioned(b) ||
		capi.ClusterName(a) != capi.ClusterName(b) ||
		!maps.Equal(a.Annotations, b.Annotations) ||
		!slices.Equal(a.Status.FailureDomains.Names(), b.Status.FailureDomains.Names())
}

// ManagedControlPlanes requeues objects when something that they read of their AzureManagedControlPlane changes.
func (b Builder) ManagedControlPlanes() gate.Watch {
	return Mapped(kinds.AzureManagedControlPlane, Changed(controlPlaneDiffers), b.Siblings)
}

func controlPlaneDiffers(a, b *infrav1.AzureManagedControlPlane) bool {
	reasonDiffers := func(conditionType string) bool {
		return conditions.Get(a, conditionType).Reason != conditions.Get(b, conditionType).Reason
	}
	return a.Generation != b.Generation ||
		a.Status.Version != b.Status.Version ||
		capi.ClusterName(a) != capi.ClusterName(b) ||
		!maps.Equal(a.Annotations, b.Annotations) ||
		reasonDiffers(infrav1.ManagedClusterRunningCondition) ||
		reasonDiffers(infrav1.AvailableCondition)
}

// Identities requeues objects when the identity of their cluster, or the one that they last used, changes.
func (b Builder) Identities() gate.Watch {
	return Mapped(kinds.AzureClusterIdentity, []predicate.Predicate{predicate.GenerationChangedPredicate{}}, b.usersOf)
}

func (b Builder) usersOf(ctx context.Context, identity client.Object) []ctrl.Request {
	uses := client.MatchingFields{kinds.ByIdentity: client.ObjectKeyFromObject(identity).String()}
	var requests []ctrl.Request
	if b.kind.Indexes[kinds.ByIdentity] != nil {
		requests = b.Select(ctx, Any, uses)
	}
	for _, cluster := range kinds.ListBestEffort(ctx, b.cache, kinds.AzureCluster, uses) {
		requests = append(requests, b.Siblings(ctx, cluster)...)
	}
	return requests
}

// Siblings maps an object to those that belong to the same Cluster.
func (b Builder) Siblings(ctx context.Context, obj client.Object) []ctrl.Request {
	return b.inCluster(ctx, obj.GetNamespace(), capi.ClusterName(obj))
}

// SiblingsThat maps an object to the others of its Cluster that match.
func (b Builder) SiblingsThat(matches func(client.Object) bool) handler.MapFunc {
	return func(ctx context.Context, changed client.Object) []ctrl.Request {
		other := func(obj client.Object) bool { return obj.GetUID() != changed.GetUID() && matches(obj) }
		return b.Select(ctx, other, kinds.OfSameCluster(changed)...)
	}
}

// ReferredTo maps a Machine or a MachinePool to the object that it refers to.
func (b Builder) ReferredTo(_ context.Context, owner client.Object) []ctrl.Request {
	return Named(owner.GetNamespace(), kinds.Of(b.kind).NameIn(owner))
}

func (b Builder) inCluster(ctx context.Context, namespace, cluster string) []ctrl.Request {
	return b.Select(ctx, Any, client.InNamespace(namespace), client.MatchingFields{kinds.ByCluster: cluster})
}

// Select names the objects that the options select and that match.
func (b Builder) Select(
	ctx context.Context, matches func(client.Object) bool, opts ...client.ListOption,
) []ctrl.Request {
	var requests []ctrl.Request
	for _, obj := range kinds.ListBestEffort(ctx, b.cache, b.kind, opts...) {
		if matches(obj) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
		}
	}
	return requests
}

// Any matches every object.
func Any(client.Object) bool { return true }

// Named names one object, or none if the name is empty.
func Named(namespace, name string) []ctrl.Request {
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

// Changed passes every event but the updates for which differs is false.
func Changed[T client.Object](differs func(a, b T) bool) []predicate.Predicate {
	return []predicate.Predicate{predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, okBefore := e.ObjectOld.(T)
		after, okAfter := e.ObjectNew.(T)
		return !okBefore || !okAfter || differs(before, after)
	}}}
}
