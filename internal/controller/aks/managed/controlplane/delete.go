package controlplane

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func (s steps) Deletion(_ context.Context, v *visit, _ lifecycle.Homes) (lifecycle.Deletion, error) {
	controllerutil.RemoveFinalizer(v.Object, infrav1.ClusterFinalizer) // early releases of CAPZ put it here
	named, _ := identityOf(v.Object)                                   // if the spec names none, the record may
	return lifecycle.Deletion{
		Locate:   func(context.Context) (converge.Plan, error) { return s.remains(v) },
		Identity: named,
		Report: func(result converge.Result) {
			v.Report(result, conditionTypes)
			going := outcome.Wait(infrav1.DeletingReason, 0, "the cluster is being deleted")
			s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.AvailableCondition, going))
		},
	}, nil
}

// remains is what the spec suggests may exist besides what the record lists. It starts a record for an
// object that has none.
func (s steps) remains(v *visit) (converge.Plan, error) {
	facts := s.ControlPlaneFacts(v.Object, v.Cluster, v.Record)
	place, err := facts.Place()
	switch {
	case v.Record.Pinned() && (err != nil || v.Record.Place().Moved(place) != ""):
		return nil, nil //nolint:nilerr // the spec speaks of another place, or of none
	case v.Record.Pinned():
		facts.ClusterName = v.Record.Cluster()
		return facts.Remains(v.Record.Has(facts.ID())), nil
	case facts.ClusterName == "":
		return nil, lifecycle.Unplaced("it has no Cluster as owner and no label " + capi.ClusterNameLabel)
	case err != nil:
		return nil, lifecycle.Unplaced(err.Error())
	}
	v.Record.Pin(facts.ClusterName, place)
	return facts.Remains(true), nil
}
