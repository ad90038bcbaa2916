package gather

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Target says where in Azure a spec puts an object's resources, and as whom to sign in there.
type Target struct {
	Place    record.Place
	Identity client.ObjectKey
	// Paths are the fields that the place comes from.
	Paths plan.PlacePaths
}

// CheckUnmoved halts if a record has another place than the target.
func (t Target) CheckUnmoved(r *record.Record) error {
	if moved := t.Paths.Moved(r.Place(), t.Place); r.HasPlace() && moved != "" {
		return CannotMove(moved)
	}
	return nil
}

// CannotMove is the halt for a change of the spec that would move Azure resources.
func CannotMove(change string) error {
	return outcome.Block(infrav1.PlaceChangedReason,
		"%s, but Azure resources cannot move; restore the old value, or create a new cluster", change)
}

// IdentityOf is the AzureClusterIdentity that an object names. It is empty for a kind that names none.
func IdentityOf(obj client.Object) (client.ObjectKey, error) {
	switch obj := obj.(type) {
	case *infrav1.AzureCluster:
		return identity.RefOf(obj)
	case *infrav1.AzureManagedControlPlane:
		return identity.RefIn(infrav1.AzureManagedControlPlaneKind, obj.Namespace, obj.Spec.IdentityRef)
	}
	return client.ObjectKey{}, nil
}
