package identity

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// RefOf names the identity that a cluster's spec asks for.
func RefOf(cluster *infrav1.AzureCluster) (types.NamespacedName, error) {
	return RefIn(infrav1.AzureClusterKind, cluster.Namespace, cluster.Spec.IdentityRef)
}

// RefIn is RefOf for the spec.identityRef of an object of any kind.
func RefIn(kind, namespace string, ref *infrav1.ObjectReference) (types.NamespacedName, error) {
	switch {
	case ref == nil || ref.Name == "":
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidSpecReason,
			"spec.identityRef.name of the %s is empty; name the AzureClusterIdentity to sign in with", kind)
	case ref.Kind != "" && ref.Kind != "AzureClusterIdentity":
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidSpecReason,
			"spec.identityRef.kind of the %s is %q; set it to AzureClusterIdentity", kind, shortName(ref.Kind))
	}
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}, nil
}
