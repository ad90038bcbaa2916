package takeover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// turningBackAnnotation is on a Cluster from the first write of TurnBack until CAPZ has all of it again.
const turningBackAnnotation = "infrastructure.cluster.x-k8s.io/capaz-turning-back"

func isTurningBack(cluster *object) bool { return capi.Annotated(cluster, turningBackAnnotation) }

// TurnBack undoes a takeover that has not installed capaz, or only lists the steps. Confirmed names the Clusters that
// it is not to wait for. The session must have the takeover's Command, which marks the Clusters that it paused.
//
// To pause an inline manifest, CAPZ applies it without the counts and versions that come from Cluster API. ASO would
// send that to Azure, so an object stays under the policy skip until CAPZ has resumed it.
func TurnBack(ctx context.Context, session *migrate.Session, confirmed []string) (migrate.Report, error) {
	t := &takeover{Session: session, Options: Options{Confirmed: confirmed}}
	report, err := t.Run(ctx, []migrate.Step{
		t.step("check", "Check that CAPZ and ASO are installed", t.checkTurnBack),
		t.step("prepare", "Mark the Clusters, and make way for what ASO writes", t.prepareTurnBack),
		t.step("start", "Start CAPZ", t.startCAPZ),
		t.step("unpause", "Unpause the Clusters", t.unpauseAll),
		t.step("wait", "Wait until CAPZ has resumed ASO's objects", t.awaitResumed),
		t.step("attach", "Attach ASO's objects to Azure again", t.attach),
	})
	report.Notes = t.notes
	return report, err
}

// checkTurnBack stops unless there is a whole CAPZ to go back to.
func (t *takeover) checkTurnBack(ctx context.Context, s *state) ([]migrate.Action, error) {
	if s.hasCapaz() {
		return nil, stop("run capaz handback", "capaz is installed, so it is too late to turn back")
	}
	if slices.ContainsFunc(t.crds.capz, crd.changedContract) {
		return nil, stop("finish the takeover, and then run capaz handback",
			"capaz's CRDs are installed, so it is too late to turn back")
	}
	if stops, err := t.checkManager(ctx, s); err != nil || len(stops) > 0 {
		return nil, cmp.Or(err, stops.Err())
	}
	// A takeover deletes the mutating webhooks of CAPZ or ASO before any other part of it.
	isWhole := func(product installation.Product) bool {
		return slices.ContainsFunc(s.leftoversOf(product), func(l installation.Leftover) bool {
			return l.Kind == "MutatingWebhookConfiguration"
		})
	}
	if !s.hasCAPZ() || !isWhole(installation.CAPZ) || !s.usersOwnASO && !isWhole(installation.ASO) {
		return nil, stop("apply the manifest of your release of CAPZ again, without the Secrets that still exist",
			"parts of CAPZ or of its ASO have been removed")
	}
	return nil, nil
}

// toTurnBack returns the Clusters that a takeover has touched.
func (t *takeover) toTurnBack(s *state) []*object {
	stopped := s.hasCAPZ() && capi.Annotated(s.manager, replicasAnnotation)
	return slices.DeleteFunc(slices.Clone(s.clusters), func(cluster *object) bool {
		hasDetached := slices.ContainsFunc(s.asoObjectsOf(cluster), func(o asoObject) bool {
			return capi.Annotated(o, installation.DetachedAnnotation)
		})
		return !stopped && !hasDetached && !t.PausedHere(cluster) && !isTurningBack(cluster)
	})
}

// prepareTurnBack marks the Clusters, since the later steps remove the takeover's own marks. It also deletes the
// outputs that were taken from ASO, which writes one only if it is missing or its own.
func (t *takeover) prepareTurnBack(ctx context.Context, s *state) ([]migrate.Action, error) {
	var actions []migrate.Action
	namespaces := sets.New[string]()
	clusters := t.toTurnBack(s)
	for _, cluster := range clusters {
		namespaces.Insert(cluster.GetNamespace())
		if !isTurningBack(cluster) {
			actions = append(actions,
				t.annotate("mark "+migrate.Label(cluster), cluster, turningBackAnnotation, "true"))
		}
	}
	err := t.eachOutput(ctx, namespaces, func(output *metav1.PartialObjectMetadata) {
		cluster := find(clusters, "Cluster", output.Namespace, output.Labels[capi.ClusterNameLabel])
		if cluster != nil && capi.Annotated(output, takenFromAnnotation) {
			actions = append(actions, t.Delete(output))
		}
	})
	return actions, err
}

// startCAPZ gives CAPZ the pods that it had, and waits for it and for ASO, whose webhooks the later steps need.
func (t *takeover) startCAPZ(_ context.Context, s *state) ([]migrate.Action, error) {
	if !s.hasCAPZ() {
		return nil, nil
	}
	var actions []migrate.Action
	deployment := migrate.Deployment(s.manager)
	if saved, stopped := s.manager.Annotations[replicasAnnotation]; stopped {
		replicas, _ := strconv.ParseInt(saved, 10, 32) // What is no number counts as one.
		replicas = max(replicas, 1)
		what := fmt.Sprintf("scale %s to %d", migrate.Label(deployment), replicas)
		actions = append(actions, t.Edit(what, deployment, func(d *object) error {
			migrate.Annotate(d, replicasAnnotation, "")
			return unstructured.SetNestedField(d.Object, replicas, "spec", "replicas")
		}))
	}
	if len(t.toTurnBack(s)) == 0 {
		return actions, nil
	}
	actions = append(actions, t.awaitAvailable(installation.CAPZ, deployment))
	if s.operator != nil {
		actions = append(actions, t.awaitAvailable(installation.ASO, migrate.Deployment(s.operator)))
	}
	if t.Apply {
		t.crds = nil // An ASO that has been installed again creates its CRDs as it starts.
	}
	return actions, nil
}

// unpauseAll unpauses the Clusters that the takeover paused.
func (t *takeover) unpauseAll(_ context.Context, s *state) ([]migrate.Action, error) {
	var actions []migrate.Action
	var kept []string
	for _, cluster := range t.toTurnBack(s) {
		if t.PausedHere(cluster) {
			actions = append(actions, t.Unpause(cluster))
		} else if t.staysPaused(s, cluster) {
			kept = append(kept, migrate.Label(cluster))
		}
	}
	if len(kept) > 0 {
		t.note("you have paused these, or objects of theirs, so they are not finished: %s. "+
			"Run the command again once you have unpaused them", text.Several(kept))
	}
	return actions, nil
}

// staysPaused reports whether the user has paused a Cluster or one of its objects.
func (t *takeover) staysPaused(s *state, cluster *object) bool {
	isPaused := func(obj *object) bool { return capi.Annotated(obj, capi.PausedAnnotation) }
	return migrate.Paused(cluster) && !t.PausedHere(cluster) || slices.ContainsFunc(s.membersOf(cluster), isPaused)
}
