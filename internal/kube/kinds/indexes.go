package kinds

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

const (
	// ByResource selects by the key of a resource in the record, or of one that such a resource lies in.
	ByResource = "resource"
	// ByCluster selects by the name of an object's Cluster.
	ByCluster = "cluster"
	// ByIdentity selects by the namespace/name of an identity that an object names or last used.
	ByIdentity = "identity"
)

type indexes = map[string]client.IndexerFunc

var (
	clusterIndex  = indexes{ByCluster: clusterOf}
	recordIndexes = indexes{ByCluster: clusterOf, ByIdentity: identitiesOf, ByResource: resourcesOf}
)

// OfSameCluster selects, from a cache, the objects that belong to the same Cluster as obj.
func OfSameCluster(obj client.Object) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(obj.GetNamespace()),
		client.MatchingFields{ByCluster: ClusterNameOf(obj)},
	}
}

// ClusterNameOf names the Cluster of an object. One that has lost its owner and its label still has its record.
func ClusterNameOf(obj client.Object) string {
	if pool, ok := obj.(*capi.MachinePool); ok {
		return pool.Spec.ClusterName
	}
	return cmp.Or(capi.ClusterName(obj), record.HeadOf(obj).Cluster)
}

func resourcesOf(obj client.Object) []string { return record.HeadOf(obj).Keys }

func clusterOf(obj client.Object) []string {
	if name := capi.ClusterName(obj); name != "" {
		return []string{name}
	}
	if r := record.HeadOf(obj); r.HasPlace {
		return []string{r.Cluster}
	}
	return nil
}

func identitiesOf(obj client.Object) []string {
	var keys []string
	var ref *infrav1.ObjectReference
	switch obj := obj.(type) {
	case *infrav1.AzureCluster:
		ref = obj.Spec.IdentityRef
	case *infrav1.AzureManagedControlPlane:
		ref = obj.Spec.IdentityRef
	}
	if ref != nil {
		keys = append(keys,
			client.ObjectKey{Namespace: cmp.Or(ref.Namespace, obj.GetNamespace()), Name: ref.Name}.String())
	}
	if r := record.HeadOf(obj); r.HasPlace {
		keys = append(keys, r.Identity.Key().String())
	}
	return slices.Compact(keys)
}
