package identity

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// SecretReader reads Secrets on behalf of a user, which is the object that is being reconciled. It may cache them,
// and queue the user when one of them changes. *secrets.Feed implements it.
type SecretReader interface {
	// Get returns a copy of the Secret, or the API server's error. Release ends the user's interest in it.
	Get(ctx context.Context, secret, user types.NamespacedName) (*corev1.Secret, error)
	Release(secret, user types.NamespacedName)

	// GetAs and ReleaseAs do the same for a Secret whose name can change. A user has one Secret in each role.
	GetAs(ctx context.Context, role string, secret, user types.NamespacedName) (*corev1.Secret, error)
	ReleaseAs(role string, user types.NamespacedName)

	// Invalidate drops the cached copy of a Secret.
	Invalidate(secret types.NamespacedName)
	// Announce queues all users of a Secret.
	Announce(secret types.NamespacedName)
}

// Lister returns the identities of all namespaces. The caller must not change them.
type Lister func(context.Context) ([]infrav1.AzureClusterIdentity, error)

func listWith(reader client.Reader) Lister {
	return func(ctx context.Context) ([]infrav1.AzureClusterIdentity, error) {
		var list infrav1.AzureClusterIdentityList
		err := reader.List(ctx, &list)
		return list.Items, err
	}
}
