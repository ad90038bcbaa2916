package installation

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// UnderstoodContracts returns those of the installed Cluster API. It goes by the served versions, because Cluster API
// gains and drops each contract together with the API version of that name.
func UnderstoodContracts(serves func(kind schema.GroupKind, version string) bool) []capi.Contract {
	cluster := schema.GroupKind{Group: capi.Group, Kind: kinds.Cluster.Name}
	return slices.DeleteFunc(slices.Clone(capi.Contracts), func(contract capi.Contract) bool {
		return !serves(cluster, string(contract))
	})
}

// MappedContracts is UnderstoodContracts by what a mapper finds.
func MappedContracts(mapper meta.RESTMapper) []capi.Contract {
	return UnderstoodContracts(func(kind schema.GroupKind, version string) bool {
		_, err := mapper.RESTMapping(kind, version)
		return err == nil
	})
}
