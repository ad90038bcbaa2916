package takeover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// trialMark replaces the value of PausedByAnnotation on the first Cluster to be unpaused, until all are. A run that
// carries on then waits for the same Cluster, and does not put a second one at risk.
const trialMark = "takeover/trial"

func onTrial(cluster *object) bool {
	return cluster.GetAnnotations()[migrate.PausedByAnnotation] == trialMark
}

// toUnpause returns the Clusters that this command has paused, or would.
func (t *takeover) toUnpause(s *state) []*object {
	return slices.DeleteFunc(slices.Clone(s.clusters), func(c *object) bool {
		return !t.PausedHere(c) && !onTrial(c) && (migrate.Paused(c) || !s.handingOver())
	})
}

func (t *takeover) isFirst(cluster *object) bool {
	return client.ObjectKeyFromObject(cluster).String() == t.First
}

// checkFirst stops if --first names no Cluster that will be unpaused.
func (t *takeover) checkFirst(s *state) migrate.Stops {
	clusters := t.toUnpause(s)
	if t.First == "" || len(clusters) == 0 {
		return nil
	}
	if slices.ContainsFunc(clusters, t.isFirst) || slices.ContainsFunc(clusters, onTrial) {
		return nil
	}
	return stop(fmt.Sprintf("give NAMESPACE/NAME, such as %s", client.ObjectKeyFromObject(clusters[0])),
		"--first is %q, which is no Cluster on Azure, or one that you have paused", t.First)
}

// unpause unpauses one Cluster, waits until capaz has it ready, and only then unpauses the others.
func (t *takeover) unpause(_ context.Context, s *state) ([]migrate.Action, error) {
	clusters := t.toUnpause(s)
	var kept []string
	for _, cluster := range s.clusters {
		if migrate.Paused(cluster) && !slices.Contains(clusters, cluster) {
			kept = append(kept, migrate.Label(cluster))
		}
	}
	if len(kept) > 0 {
		t.note("these were paused already, and stay so: %s", text.Several(kept))
	}
	if len(clusters) == 0 {
		return nil, nil
	}

	first := t.chooseFirst(s, clusters)
	actions := []migrate.Action{t.awaitManager(s)}
	if !onTrial(first) {
		actions = append(actions, t.Edit("unpause "+migrate.Label(first), first, func(cluster *object) error {
			if t.PausedHere(cluster) {
				migrate.Annotate(cluster, migrate.PausedByAnnotation, trialMark)
				unstructured.RemoveNestedField(cluster.Object, "spec", "paused")
			}
			return nil
		}))
	}
	if !t.confirmed(first) {
		remedy := "`capaz doctor` says what they need. The other Clusters stay paused; " +
			"to go on as things are, add --confirm " + migrate.Quote(confirmation(first))
		notReady := t.awaitEach(s.activeIn(first), describeNotReady)
		actions = append(actions, t.Await("capaz has "+migrate.Label(first)+" ready", remedy, notReady))
	}
	for _, cluster := range clusters {
		if cluster != first {
			actions = append(actions, t.Unpause(cluster))
		}
	}
	what := "remove the takeover's mark from " + migrate.Label(first)
	return append(actions, t.annotate(what, first, migrate.PausedByAnnotation, "")), nil
}

// chooseFirst prefers, in this order, the Cluster that is on trial, the user's choice, one that has active objects and
// was healthy, and a small one.
func (t *takeover) chooseFirst(s *state, clusters []*object) *object {
	for _, chosen := range []func(*object) bool{onTrial, t.isFirst} {
		if i := slices.IndexFunc(clusters, chosen); i >= 0 {
			return clusters[i]
		}
	}
	isUnhealthy := func(obj *object) bool { return condition(obj, infrav1.ReadyCondition)["status"] == "False" }
	cost := map[*object]int{}
	for _, cluster := range clusters {
		members := s.activeIn(cluster)
		cost[cluster] = len(members)
		if len(members) == 0 || slices.ContainsFunc(members, isUnhealthy) {
			cost[cluster] += len(s.objects) + 1
		}
	}
	return slices.MinFunc(clusters, func(a, b *object) int { return cmp.Compare(cost[a], cost[b]) })
}

// activeIn returns the objects of a Cluster that capaz will work on once that is unpaused.
func (s *state) activeIn(cluster *object) []*object {
	return slices.DeleteFunc(s.membersOf(cluster), func(obj *object) bool {
		return managedElsewhere(obj) || beingDeleted(obj) || capi.Annotated(obj, capi.PausedAnnotation)
	})
}

// describeNotReady returns "" once capaz has made an object ready. A Ready condition alone may be one that CAPZ left.
// Only capaz writes the Paused condition, and it always writes Ready with it.
func describeNotReady(obj *object) string {
	ready := condition(obj, infrav1.ReadyCondition)
	switch {
	case condition(obj, infrav1.PausedCondition)["status"] != "False":
		return migrate.Label(obj) + " (not taken up yet)"
	case ready["status"] != "True":
		return fmt.Sprintf("%s (%v)", migrate.Label(obj), ready["message"])
	}
	return ""
}

func condition(obj *object, name string) map[string]any {
	for _, c := range jsondoc.Objects(obj.Object, "status.conditions[]") {
		if c["type"] == name {
			return c
		}
	}
	return nil
}

func (t *takeover) awaitManager(s *state) migrate.Action {
	deployment := migrate.Deployment(&metav1.ObjectMeta{Namespace: s.namespace(), Name: installation.Deployment})
	if s.manager != nil {
		deployment = migrate.Deployment(s.manager)
	}
	return t.awaitAvailable(installation.Capaz, deployment)
}

func (t *takeover) awaitAvailable(product installation.Product, deployment *object) migrate.Action {
	remedy := "see why it has no pod that is ready: " + migrate.Kubectl("describe", deployment)
	return t.Await(string(product)+" is available", remedy, func(ctx context.Context) ([]string, error) {
		d := &appsv1.Deployment{}
		if err := t.Client.Get(ctx, client.ObjectKeyFromObject(deployment), d); err != nil {
			return nil, err
		}
		status := d.Status
		isOutdated := status.ObservedGeneration < d.Generation || status.UpdatedReplicas < status.Replicas
		if isOutdated || status.AvailableReplicas == 0 {
			return []string{migrate.Label(deployment)}, nil
		}
		return nil, nil
	})
}
