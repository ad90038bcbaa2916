package takeover

import (
	"context"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// replicasAnnotation keeps, while CAPZ is stopped, how many pods it had.
const replicasAnnotation = "infrastructure.cluster.x-k8s.io/capaz-replicas"

// stopCAPZ scales CAPZ to zero, and waits until its pods have ended and its lease is free. The lease reveals a second
// manager that has no Deployment to be found by.
func (t *takeover) stopCAPZ(ctx context.Context, s *state) ([]migrate.Action, error) {
	if !s.hasCAPZ() {
		return nil, nil
	}
	deployment := migrate.Deployment(s.manager)
	running := func(ctx context.Context) ([]string, error) {
		return installation.StillRunning(ctx, t.Client, *s.manager)
	}
	remedy := "stop any other manager that holds the lease. See what scales CAPZ up, or holds its pods: " +
		migrate.Kubectl("describe", deployment)
	wait := t.Await("CAPZ has stopped", remedy, running)
	actions := t.removeOutdatedMarks(s)
	if !s.runsCAPZ() {
		left, err := running(ctx)
		if len(left) > 0 {
			actions = append(actions, wait)
		}
		return actions, err
	}
	scale := t.Edit(fmt.Sprintf("scale %s to 0", migrate.Label(deployment)), deployment, func(d *object) error {
		migrate.Annotate(d, replicasAnnotation, strconv.Itoa(int(ptr.Deref(s.manager.Spec.Replicas, 1))))
		return unstructured.SetNestedField(d.Object, int64(0), "spec", "replicas")
	})
	return append(actions, scale, wait), nil
}

// removeOutdatedMarks removes the marks of a takeover that the user has turned back from. Once CAPZ has stopped, they
// could no longer be told from this takeover's own.
func (t *takeover) removeOutdatedMarks(s *state) []migrate.Action {
	var actions []migrate.Action
	for _, o := range s.ofCAPZ {
		if !s.hasOutdatedMark(o) {
			continue
		}
		what := "remove the mark of an earlier takeover from " + migrate.Label(o)
		actions = append(actions, t.annotate(what, o.DeepCopy(), installation.DetachedAnnotation, ""))
	}
	for _, cluster := range s.clusters {
		if isTurningBack(cluster) {
			what := "remove the mark of an earlier turnback from " + migrate.Label(cluster)
			actions = append(actions, t.annotate(what, cluster, turningBackAnnotation, ""))
		}
	}
	return actions
}
