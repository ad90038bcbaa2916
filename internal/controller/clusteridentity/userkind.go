package clusteridentity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// userKind is a kind whose objects sign in with an identity.
type userKind struct {
	*gate.Kind
	// prefix, with a slash, begins every finalizer that holds an identity for this kind.
	prefix string
	// shared, if set, is the one finalizer for all objects of the kind.
	shared string
}

var (
	azureClusters        = userKind{Kind: kinds.AzureCluster, prefix: infrav1.ClusterFinalizer}
	managedControlPlanes = userKind{Kind: kinds.AzureManagedControlPlane, prefix: infrav1.ManagedControlPlaneFinalizer}
	// Machines can outlive their AzureCluster, and are too many for a finalizer each.
	azureMachines = userKind{Kind: kinds.AzureMachine, prefix: infrav1.MachineFinalizer, shared: infrav1.MachinesIdentityFinalizer}
	// The same goes for pools.
	azureMachinePools = userKind{Kind: kinds.AzureMachinePool, prefix: path.Dir(infrav1.MachinePoolsIdentityFinalizer), shared: infrav1.MachinePoolsIdentityFinalizer}
)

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
func (k userKind) identitiesOf(user client.Object) []string { return k.Indexes[kinds.ByIdentity](user) }

// alreadyHolds reports whether one more user of the kind would change nothing about an identity.
// Counting them all for each new machine would make a fleet's cost grow with its square. Should the
// finalizer be on its way out, that event brings a count.
func (k userKind) alreadyHolds(cache client.Reader, key string) bool {
	var identity infrav1.AzureClusterIdentity
	return k.shared != "" && cache.Get(context.Background(), parseKey(key), &identity) == nil &&
		identity.DeletionTimestamp.IsZero() && slices.Contains(identity.Finalizers, k.shared)
}

func (k userKind) watch(cache client.Reader) gate.Watch {
	return gate.Watch{
		Kind: k.Kind,
		Predicates: lifecycle.Changed(func(a, b client.Object) bool {
			was, is := k.identitiesOf(a), k.identitiesOf(b)
			if len(was) == 0 && len(is) == 1 {
				return !k.alreadyHolds(cache, is[0])
			}
			return !slices.Equal(was, is)
		}),
		Map: func(_ context.Context, user client.Object) (requests []reconcile.Request) {
			for _, identity := range k.identitiesOf(user) {
				requests = append(requests, reconcile.Request{NamespacedName: parseKey(identity)})
			}
			return requests
		},
	}
}

// lister finds the objects of a kind that refer to an identity. They must not be changed.
type lister func(context.Context, kinds.Cache, userKind, client.ObjectKey) ([]client.Object, error)

func listCached(ctx context.Context, g kinds.Cache, k userKind, identity client.ObjectKey) ([]client.Object, error) {
	users, _, err := k.list(ctx, g, client.MatchingFields{kinds.ByIdentity: identity.String()}, client.UnsafeDisableDeepCopy)
	return users, err
}

func listLive(ctx context.Context, g kinds.Cache, k userKind, identity client.ObjectKey) (users []client.Object, err error) {
	const pageSize = 250
	for next := ""; ; {
		var page []client.Object
		if page, next, err = k.list(ctx, g.Live(), client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}
		for _, obj := range page {
			if slices.Contains(k.identitiesOf(obj), identity.String()) {
				users = append(users, obj)
			}
		}
		if next == "" {
			return users, nil
		}
	}
}

func (k userKind) list(ctx context.Context, from client.Reader, opts ...client.ListOption) (objects []client.Object, next string, err error) {
	list, _ := k.List.DeepCopyObject().(client.ObjectList)
	// An undecodable object uses its identity too, and must not keep the identities of others from being counted.
	if err := from.List(ctx, list, append(opts, gate.WithUndecodable)...); err != nil {
		return nil, "", err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok {
			objects = append(objects, obj)
		}
		return nil
	})
	return objects, list.GetContinue(), err
}

func parseKey(text string) client.ObjectKey {
	namespace, name, _ := strings.Cut(text, "/")
	return client.ObjectKey{Namespace: namespace, Name: name}
}
