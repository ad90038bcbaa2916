package reconcile

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// FollowContract restates the object's status for the contract by which Cluster API reads its kind. PatchStatus stores
// the change. It is needed even where nothing else is done, because CAPZ, an earlier release or an external manager
// wrote the status, and Cluster API fails to reconcile a Cluster whose failure domains have the other shape.
func (r *Request) FollowContract(ctx context.Context) error {
	labels, readable, err := r.kube.Cache.Labels(ctx, r.kind.Object)
	if err != nil {
		return err
	}
	switch {
	case readable:
		kinds.Restate(r.object, capi.ContractOf(labels))
	case r.kube.AssumedContract != capi.V1Beta2 && kinds.Of(r.kind).ManagedElsewhere(r.object):
		// The assumption may be a mere default, and a manager that brings its own CRDs knows them better.
	default:
		kinds.Restate(r.object, r.kube.AssumedContract)
	}
	return nil
}
