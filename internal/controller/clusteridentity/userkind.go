package clusteridentity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/pages"
)

// userKind is a kind whose objects sign in with an identity.
type userKind struct {
	kind *gate.Kind
	// prefix, with a slash, begins every finalizer that holds an identity for this kind.
	prefix string
	// shared, if set, is the one finalizer for all objects of the kind.
	shared string
}

// Machines and pools can outlive their AzureCluster, and are too many for a finalizer each.
var userKinds = []userKind{
	{kind: kinds.AzureCluster, prefix: infrav1.ClusterFinalizer},
	{kind: kinds.AzureMachine, prefix: infrav1.MachineFinalizer, shared: infrav1.MachinesIdentityFinalizer},
	{kind: kinds.AzureManagedControlPlane, prefix: infrav1.ManagedControlPlaneFinalizer},
	{
		kind:   kinds.AzureMachinePool,
		prefix: path.Dir(infrav1.MachinePoolsIdentityFinalizer),
		shared: infrav1.MachinePoolsIdentityFinalizer,
	},
}

// finalizerOf is the finalizer that holds an identity for one user, as CAPZ spells it.
func (k userKind) finalizerOf(user client.Object) string {
	if k.shared != "" {
		return k.shared
	}
	return fmt.Sprintf("%s/%x", k.prefix, sha256.Sum224([]byte(user.GetNamespace()+"-"+user.GetName())))
}

// owns also matches CAPZ's older form, which has the user's name in place of the hash.
func (k userKind) owns(finalizer string) bool { return strings.HasPrefix(finalizer, k.prefix+"/") }

// identitiesOf gives the namespace/name of each identity that a user names or last used.
func (k userKind) identitiesOf(user client.Object) []string {
	return k.kind.Indexes[kinds.ByIdentity](user)
}

// alreadyHolds reports whether one more user of the kind would change nothing about an identity. Listing all users for
// each new machine would make the cost grow with the square of their number. If the finalizer is just being removed,
// the event of that removal requeues the identity.
func (k userKind) alreadyHolds(cache client.Reader, key string) bool {
	var id infrav1.AzureClusterIdentity
	if k.shared == "" || cache.Get(context.Background(), parseKey(key), &id) != nil {
		return false
	}
	return id.DeletionTimestamp.IsZero() && slices.Contains(id.Finalizers, k.shared)
}

func (k userKind) watch(cache client.Reader) gate.Watch {
	return gate.Watch{
		Kind: k.kind,
		Predicates: watches.Changed(func(a, b client.Object) bool {
			was := k.identitiesOf(a)
			is := k.identitiesOf(b)
			if len(was) == 0 && len(is) == 1 {
				return !k.alreadyHolds(cache, is[0])
			}
			return !slices.Equal(was, is)
		}),
		Handler: handler.EnqueueRequestsFromMapFunc(k.requestsFor),
	}
}

func (k userKind) requestsFor(_ context.Context, user client.Object) (requests []ctrl.Request) {
	for _, id := range k.identitiesOf(user) {
		requests = append(requests, ctrl.Request{NamespacedName: parseKey(id)})
	}
	return requests
}

// lister finds the objects of a kind that refer to an identity. They must not be changed. An object that does not
// decode counts too, and does not keep the others from being counted.
type lister func(context.Context, kinds.Cache, userKind, client.ObjectKey) ([]client.Object, error)

func listCached(ctx context.Context, cache kinds.Cache, k userKind, id client.ObjectKey) ([]client.Object, error) {
	list := kinds.NewList(k.kind)
	uses := client.MatchingFields{kinds.ByIdentity: id.String()}
	if err := cache.List(ctx, list, uses, client.UnsafeDisableDeepCopy, gate.WithUndecodable); err != nil {
		return nil, err
	}
	return kinds.Items(list)
}

func listLive(ctx context.Context, cache kinds.Cache, k userKind, id client.ObjectKey) ([]client.Object, error) {
	var found []client.Object
	err := pages.Each(ctx, cache.Live(), k.kind.List, func(obj client.Object) error {
		if slices.Contains(k.identitiesOf(obj), id.String()) {
			found = append(found, obj)
		}
		return nil
	}, gate.WithUndecodable)
	if err != nil {
		return nil, err
	}
	return found, nil
}

func parseKey(key string) client.ObjectKey {
	namespace, name, _ := strings.Cut(key, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}
