package takeover

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// replicasAnnotation keeps, while CAPZ is stopped, how many pods it had.
const replicasAnnotation = "infrastructure.cluster.x-k8s.io/capaz-replicas"

func (t *takeover) pause(_ context.Context, w *world) ([]migrate.Action, error) {
	if !w.handingOver() {
		return nil, nil
	}
	actions := t.Pause(w.clusters...)
	var blockers []*object
	for _, cluster := range w.clusters {
		blockers = append(blockers, slices.DeleteFunc(w.membersOf(cluster), func(obj *object) bool { return !t.showsPause(obj) })...)
	}
	if !w.runsCAPZ() || len(blockers) == 0 {
		return actions, nil
	}
	remedy := "CAPZ removes the annotation " + capi.BlockMoveAnnotation + " from a paused object; its log says why it has not. " +
		"To go on without one, add --confirm KIND/NAMESPACE/NAME"
	return append(actions, t.Await("CAPZ has heeded the pause", remedy, t.until(blockers, func(obj *object) string {
		if capi.Annotated(obj, capi.BlockMoveAnnotation) {
			return migrate.Label(obj)
		}
		return ""
	}))), nil
}

// showsPause reports whether CAPZ will tell that it has paused an object. It never can if a manifest
// states a policy other than the skip that it wants to set.
func (t *takeover) showsPause(obj *object) bool {
	return capi.Annotated(obj, capi.BlockMoveAnnotation) && !deleting(obj) && !external(obj) && !t.confirmed(obj) &&
		!slices.ContainsFunc(items(obj.Object, "spec", "resources"), func(fields map[string]any) bool {
			policy := stringAt(&object{Object: fields}, "metadata", "annotations", aso.PolicyAnnotation)
			return policy != "" && policy != string(aso.PolicySkip)
		})
}

// until polls objects, each until it has gone or lacks says nothing of it.
func (t *takeover) until(objects []*object, lacks func(*object) string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) (left []string, _ error) {
		var pending []*object
		for _, obj := range objects {
			fresh := migrate.Reference(obj.GroupVersionKind(), obj)
			if err := t.get(ctx, fresh); client.IgnoreNotFound(err) != nil {
				return nil, err
			} else if err == nil && lacks(fresh) != "" {
				pending, left = append(pending, obj), append(left, lacks(fresh))
			}
		}
		objects = pending
		return left, nil
	}
}

func (t *takeover) stopCAPZ(ctx context.Context, w *world) ([]migrate.Action, error) {
	if !w.hasCAPZ() {
		return nil, nil
	}
	deployment := migrate.Deployment(w.manager)
	pods := func(ctx context.Context) ([]string, error) { return w.manager.Pods(ctx, t.Client) }
	wait := t.Await("CAPZ's pods are gone", "see what scales it up, or holds its pods: "+kubectl("describe", deployment), pods)
	if !w.runsCAPZ() {
		left, err := pods(ctx)
		if len(left) == 0 {
			return nil, err
		}
		return []migrate.Action{wait}, nil
	}
	return append(t.unmark(w), t.Edit(fmt.Sprintf("scale %s to 0", migrate.Label(deployment)), deployment, func(d *object) error {
		migrate.Annotate(d, replicasAnnotation, strconv.Itoa(int(ptr.Deref(w.manager.Spec.Replicas, 1))))
		return unstructured.SetNestedField(d.Object, int64(0), "spec", "replicas")
	}), wait), nil
}
