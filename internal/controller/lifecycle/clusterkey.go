package lifecycle

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/keys"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/owners"
)

// ClusterKey protects the hashes of the cluster's passwords. The Cluster owns the key's Secret, so that a move takes
// the key along with the records.
func (r *Request) ClusterKey(ctx context.Context) (_ record.Key, err error) {
	if r.clusterKey == nil {
		r.clusterKey, err = r.readOrCreateClusterKey(ctx)
	}
	return r.clusterKey, err
}

func (r *Request) readOrCreateClusterKey(ctx context.Context) (record.Key, error) {
	name := client.ObjectKey{Namespace: r.Cluster.Namespace, Name: r.Cluster.Name + "-capaz-key"}
	secret, err := r.Kube.Secrets.Get(ctx, name, r.Kube.Key())
	if err == nil {
		return keys.In(secret)
	}
	if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	// While the Cluster is being deleted, the garbage collector would remove each new key, and each would have the
	// passwords sent again.
	if err := CheckNotDeleted(kinds.Cluster, r.Cluster); err != nil {
		return nil, err
	}
	return keys.Create(ctx, r.env.Kube.Client, metav1.ObjectMeta{
		Namespace:       name.Namespace,
		Name:            name.Name,
		Labels:          map[string]string{capi.ClusterNameLabel: r.Cluster.Name},
		OwnerReferences: []metav1.OwnerReference{owners.Cluster(r.Cluster)},
	})
}
