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
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// trialMark replaces the mark of the first Cluster to be unpaused, until all are. A run that carries
// on then waits for the same one, rather than exposing another.
const trialMark = "takeover/trial"

func onTrial(cluster *object) bool {
	return cluster.GetAnnotations()[migrate.PausedByAnnotation] == trialMark
}

// toUnpause are the Clusters that this command has paused, or would.
func (t *takeover) toUnpause(w *world) []*object {
	return slices.DeleteFunc(slices.Clone(w.clusters), func(c *object) bool {
		return !t.PausedHere(c) && !onTrial(c) && (migrate.Paused(c) || !w.handingOver())
	})
}

func (t *takeover) isFirst(cluster *object) bool {
	return client.ObjectKeyFromObject(cluster).String() == t.First
}

func (t *takeover) checkFirst(w *world) migrate.Stops {
	if clusters := t.toUnpause(w); t.First != "" && len(clusters) > 0 && !slices.ContainsFunc(clusters, t.isFirst) && !slices.ContainsFunc(clusters, onTrial) {
		return stop(fmt.Sprintf("give NAMESPACE/NAME, such as %s", client.ObjectKeyFromObject(clusters[0])),
			"--first is %q, which is no Cluster on Azure, or one that you have paused", t.First)
	}
	return nil
}

func (t *takeover) unpause(_ context.Context, w *world) ([]migrate.Action, error) {
	clusters := t.toUnpause(w)
	var kept []string
	for _, cluster := range w.clusters {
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

	first := t.choose(w, clusters)
	actions := []migrate.Action{t.awaitManager(w)}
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
		remedy := "`capaz doctor` says what they need. The other Clusters stay paused; to go on as things are, add --confirm " + quote(confirmation(first))
		actions = append(actions, t.Await("capaz has "+migrate.Label(first)+" ready", remedy, t.until(w.activeIn(first), unready)))
	}
	for _, cluster := range clusters {
		if cluster != first {
			actions = append(actions, t.Unpause(cluster))
		}
	}
	return append(actions, t.Edit("remove the takeover's mark from "+migrate.Label(first), first, func(cluster *object) error {
		migrate.Annotate(cluster, migrate.PausedByAnnotation, "")
		return nil
	})), nil
}

// choose prefers, in this order, the Cluster that is on trial, the user's choice, one that has
// something to show and was in good health, and a small one.
func (t *takeover) choose(w *world, clusters []*object) *object {
	for _, chosen := range []func(*object) bool{onTrial, t.isFirst} {
		if i := slices.IndexFunc(clusters, chosen); i >= 0 {
			return clusters[i]
		}
	}
	cost := map[*object]int{}
	for _, cluster := range clusters {
		members := w.activeIn(cluster)
		cost[cluster] = len(members)
		if len(members) == 0 || slices.ContainsFunc(members, func(obj *object) bool { return condition(obj, infrav1.ReadyCondition)["status"] == "False" }) {
			cost[cluster] += len(w.objects) + 1
		}
	}
	return slices.MinFunc(clusters, func(a, b *object) int { return cmp.Compare(cost[a], cost[b]) })
}

// activeIn are the objects of a Cluster that capaz will work on once that is unpaused.
func (w *world) activeIn(cluster *object) []*object {
	return slices.DeleteFunc(w.membersOf(cluster), func(obj *object) bool {
		return external(obj) || deleting(obj) || capi.Annotated(obj, capi.PausedAnnotation)
	})
}

// unready does not believe a Ready condition that CAPZ left. Only capaz writes Paused, and along with Ready.
func unready(obj *object) string {
	switch ready := condition(obj, infrav1.ReadyCondition); {
	case condition(obj, infrav1.PausedCondition)["status"] != "False":
		return migrate.Label(obj) + " (not taken up yet)"
	case ready["status"] != "True":
		return fmt.Sprintf("%s (%v)", migrate.Label(obj), ready["message"])
	}
	return ""
}

func condition(obj *object, name string) map[string]any {
	for _, c := range items(obj.Object, "status", "conditions") {
		if c["type"] == name {
			return c
		}
	}
	return nil
}

func (t *takeover) awaitManager(w *world) migrate.Action {
	deployment := migrate.Deployment(&metav1.ObjectMeta{Namespace: installation.Namespace, Name: installation.Deployment})
	if w.manager != nil {
		deployment = migrate.Deployment(w.manager)
	}
	return t.Await("capaz is available", "see why it has no pod that is ready: "+kubectl("describe", deployment), func(ctx context.Context) ([]string, error) {
		d := &appsv1.Deployment{}
		if err := t.Client.Get(ctx, client.ObjectKeyFromObject(deployment), d); err != nil {
			return nil, err
		}
		if s := d.Status; s.ObservedGeneration < d.Generation || s.AvailableReplicas == 0 || s.UpdatedReplicas < s.Replicas {
			return []string{migrate.Label(deployment)}, nil
		}
		return nil, nil
	})
}
