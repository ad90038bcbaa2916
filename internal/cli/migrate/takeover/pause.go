package takeover

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// pause pauses the Clusters, and waits until CAPZ has paused their ASO objects too.
func (t *takeover) pause(_ context.Context, s *state) ([]migrate.Action, error) {
	if !s.handingOver() {
		return nil, nil
	}
	actions := t.Pause(s.clusters...)
	var awaited []*object
	for _, cluster := range s.clusters {
		for _, obj := range s.membersOf(cluster) {
			if t.willConfirmPause(obj) {
				awaited = append(awaited, obj)
			}
		}
	}
	if !s.runsCAPZ() || len(awaited) == 0 {
		return actions, nil
	}
	remedy := "CAPZ removes the annotation " + capi.BlockMoveAnnotation + " from a paused object; " +
		"its log says why it has not. To go on without one, add --confirm KIND/NAMESPACE/NAME"
	return append(actions, t.Await("CAPZ has paused", remedy, t.awaitEach(awaited, describeUnpaused))), nil
}

func describeUnpaused(obj *object) string {
	if capi.Annotated(obj, capi.BlockMoveAnnotation) {
		return migrate.Label(obj)
	}
	return ""
}

// willConfirmPause reports whether CAPZ will show that it has paused an object, by removing an annotation. It never
// does if a manifest states a policy other than the skip that CAPZ wants to set.
func (t *takeover) willConfirmPause(obj *object) bool {
	isSkipped := beingDeleted(obj) || managedElsewhere(obj) || t.confirmed(obj)
	if isSkipped || !capi.Annotated(obj, capi.BlockMoveAnnotation) {
		return false
	}
	return !slices.ContainsFunc(installation.Manifests(obj), func(m *object) bool {
		policy, _, _ := unstructured.NestedString(m.Object, "metadata", "annotations", aso.PolicyAnnotation)
		return policy != "" && policy != string(aso.PolicySkip)
	})
}
