package lifecycle

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// TakeTurn must come before a reconcile's first request to Azure. Its error must end the reconcile.
func (r *Request) TakeTurn(ctx context.Context, login *identity.Login, subscription string) error {
	err := fair.TakeTurn(ctx, fair.TurnRequest{Login: login, Subscription: subscription, Routine: r.atRest()})
	if err != nil {
		r.postponed = true
	}
	return err
}

// awaitTurn concludes a reconcile that got no turn. It has learned nothing, so at most Ready changes. The object is
// requeued before its turn only to see whether the reconciles ahead of it have begun to hang.
func (r *Request) awaitTurn(ctx context.Context, postponed *fair.PostponedError) error {
	r.Kube.DiscardStatus()
	if postponed.Hanging && !needsNoHangReport(r.object) {
		r.Kube.SetReady(conditions.For(infrav1.ReadyCondition, outcome.Of(postponed)))
		if err := r.Kube.PatchStatus(ctx); err != nil {
			return err
		}
	}
	r.Kube.RequeueWithin(r.env.Kube.Pace.Poll(postponed.Waited))
	return reconcile.ErrPostponed
}
