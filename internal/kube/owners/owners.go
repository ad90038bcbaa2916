// Package owners makes a Cluster a second owner of the objects that stand for nodes.
//
// Cluster API does not drain a node whose infrastructure object is already being deleted, and a foreground deletion of
// a Machine has the garbage collector delete that object at once. The collector spares an object that has another
// owner.
package owners

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Cluster is a reference to a Cluster that blocks no deletion.
func Cluster(cluster *capi.Cluster) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: cluster.APIVersion,
		Kind:       kinds.Cluster.Name,
		Name:       cluster.Name,
		UID:        cluster.UID,
	}
}

// With returns an object's owners, and those of the given ones that it lacks.
func With(obj metav1.Object, owners ...metav1.OwnerReference) []metav1.OwnerReference {
	refs := slices.Clone(obj.GetOwnerReferences())
	for _, owner := range owners {
		if i := slices.IndexFunc(refs, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID }); i >= 0 {
			// The collector cannot follow a reference to a version that is no longer served.
			refs[i].APIVersion = owner.APIVersion
		} else {
			refs = append(refs, owner)
		}
	}
	return refs
}

// OnlyCluster reports whether the Cluster is all that keeps the garbage collector from deleting the object.
func OnlyCluster(obj metav1.Object) bool {
	return len(obj.GetOwnerReferences()) == 1 && capi.OwnerName(obj, kinds.Cluster.Name) != ""
}
