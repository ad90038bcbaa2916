package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func (s steps) Deletion(_ context.Context, v *visit, _ lifecycle.Homes) (lifecycle.Deletion, error) {
	named, _ := identity.RefOf(v.Object) // if the spec names none, the record may
	return lifecycle.Deletion{
		Locate:   func(context.Context) (converge.Plan, error) { return s.remains(v) },
		Identity: named,
		Report:   func(result converge.Result) { v.Report(result, conditionTypes) },
	}, nil
}

// remains is what the spec suggests may exist besides what the record lists. It starts a record for
// an object that has none.
func (s steps) remains(v *visit) (converge.Plan, error) {
	facts := s.ClusterFacts(v.Object, v.Cluster, v.Record)
	place, err := plan.PlaceOf(v.Object, s.DefaultSubscription)
	switch {
	case v.Record.Pinned() && (err != nil || v.Record.Place().Moved(place) != ""):
		return nil, nil //nolint:nilerr // the spec speaks of another place, or of none
	case v.Record.Pinned():
		facts.ClusterName = v.Record.Cluster()
	case err != nil:
		return nil, lifecycle.Unplaced(err.Error())
	case facts.ClusterName == "":
		return nil, lifecycle.Unplaced("it has no Cluster as owner and no label " + capi.ClusterNameLabel)
	default:
		v.Record.Pin(facts.ClusterName, place)
	}
	return plan.ClusterRemains(facts), nil
}

// noteBalancers gathers the proof that deleting the cloud provider's load balancers takes in a shared group,
// while there are still nodes to give it. A failure holds nothing up: without proof they stay, and are named.
func (s steps) noteBalancers(ctx context.Context, v *visit) {
	if !v.Record.Provisioned() {
		return
	}
	azure, err := s.open(ctx, v)
	if err == nil {
		err = azure.NoteBalancers(ctx)
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not look at the cloud provider's load balancers", "cause", err.Error())
	}
}
