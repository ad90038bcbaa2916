package lifecycle

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The functions in this file keep a kind's Sync from creating something at the wrong moment.

// CheckNotDeleted halts if one of the object's owners is being deleted. Cluster API can take long to delete the object
// itself, and nothing is to be created meanwhile.
func CheckNotDeleted(kind *gate.Kind, owner metav1.Object) error {
	if owner.GetDeletionTimestamp().IsZero() {
		return nil
	}
	return outcome.Block(infrav1.DeletingReason,
		"%s %s is being deleted; waiting for Cluster API to delete this object too", kind.Name, owner.GetName())
}

// UnlessVanished guards a plan that was made for a resource which existed when it was read. If the resource vanishes
// during the reconcile, that plan would create it without what only a creation needs, such as bootstrap data.
func (r *Request) UnlessVanished(read arm.Live, plan graph.Plan) graph.Plan {
	return func(seen graph.Observed) (graph.Graph, error) {
		if read.Exists() && !seen.Get(read.ID).Exists() {
			return graph.Graph{}, outcome.Wait(infrav1.AzureBusyReason, r.env.Kube.Pace.Soon(),
				"%s was there a moment ago; looking again", read.ID.Label())
		}
		return plan(seen)
	}
}
