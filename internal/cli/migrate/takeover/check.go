package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// check finds everything that would stop a later step, before anything is changed.
func (t *takeover) check(ctx context.Context, s *state) ([]migrate.Action, error) {
	if stops := checkNotTurningBack(s); len(stops) > 0 {
		return nil, stops
	}
	stops, err := t.checkManager(ctx, s)
	if err != nil {
		return nil, err
	}
	unknown, err := t.checkSchema(ctx, s)
	if err != nil {
		return nil, err
	}
	stops = slices.Concat(stops, t.checkDeployer(s), checkASOWebhooks(s), t.checkFirst(s),
		t.checkContract(s), unknown)
	if s.handingOver() {
		f, err := t.inspect(ctx, s)
		if err != nil {
			return nil, err
		}
		stops = slices.Concat(stops, t.checkIdle(s), t.checkUsersObjects(s), f.stops, checkCAPZWebhooks(s, f))
	}
	refused, err := t.checkManifest(ctx, s)
	if err != nil {
		return nil, err
	}
	return nil, append(stops, refused...).Err()
}

// checkNotTurningBack stops at a Cluster that TurnBack has begun to give back. Its ASO objects may still be under the
// policy skip, which would be taken for the user's choice.
func checkNotTurningBack(s *state) migrate.Stops {
	for _, cluster := range s.clusters {
		if isTurningBack(cluster) && !migrate.Paused(cluster) && s.hasCAPZ() {
			return stop("finish that with: capaz turnback --apply", "%s is being turned back", migrate.Label(cluster))
		}
	}
	return nil
}

// checkASOWebhooks stops if ASO's objects must be changed and its webhooks would refuse that.
func checkASOWebhooks(s *state) migrate.Stops {
	down := s.operator == nil || s.operator.Status.AvailableReplicas == 0
	if hooks := s.webhooksOf(installation.ASO); down && len(hooks) > 0 && s.changesASOObjects() {
		return stop("start ASO. If it is gone for good, run: "+deleteCommand(hooks),
			"ASO has no pod that is available, and its webhooks refuse changes to its objects")
	}
	return nil
}

// checkCAPZWebhooks stops if CAPZ's objects must be given records and its webhooks would refuse that.
func checkCAPZWebhooks(s *state, f *findings) migrate.Stops {
	down := !s.runsCAPZ() || s.manager.Status.AvailableReplicas == 0
	if hooks := s.webhooksOf(installation.CAPZ); down && len(hooks) > 0 && len(f.records) > 0 {
		return stop("start CAPZ. If it is gone for good, run: "+deleteCommand(hooks),
			"CAPZ has no pod that is available, and its webhooks refuse changes to its objects")
	}
	return nil
}

func deleteCommand(leftovers []installation.Leftover) string {
	words := []string{"kubectl", "delete"}
	for _, l := range leftovers {
		words = append(words, migrate.Quote(strings.ToLower(l.Kind)+"/"+l.Name))
	}
	return strings.Join(words, " ")
}

// checkIdle stops at work that CAPZ or ASO has begun, so that they can finish it while they still run.
func (t *takeover) checkIdle(s *state) migrate.Stops {
	var stops migrate.Stops
	add := func(obj *object, work string) {
		const advice = "let that finish, with its Cluster unpaused. To leave it to capaz,"
		stops = append(stops, t.stopUnlessConfirmed(obj, advice, "%s %s", migrate.Label(obj), work)...)
	}
	for _, obj := range s.objects {
		switch {
		case !s.runsCAPZ():
		case beingDeleted(obj):
			add(obj, "is being deleted")
		case len(jsondoc.Objects(obj.Object, "status.longRunningOperationStates[]")) > 0:
			add(obj, "has an operation running in Azure")
		}
	}
	for _, o := range s.attached {
		if s.hasASO() && !beingDeleted(o.object) && capi.Annotated(o, operationAnnotation) {
			add(o.object, "has an operation running in Azure")
		}
	}
	return stops
}

// checkUsersObjects stops at resources that CAPZ leaves to an ASO object of the user's, but that capaz would adopt.
func (t *takeover) checkUsersObjects(s *state) migrate.Stops {
	var stops migrate.Stops
	for _, o := range s.ofUser {
		for _, obj := range s.objects {
			if !wouldAdopt(obj, o) {
				continue
			}
			advice := fmt.Sprintf("set its %s to skip, so that the two do not fight, "+
				"and to keep the resource annotate %s with %s=%s. Then",
				aso.PolicyAnnotation, migrate.Label(obj), infrav1.DeletionPolicyAnnotation,
				infrav1.DeletionPolicyKeepAll)
			stops = append(stops, t.stopUnlessConfirmed(o.object, advice,
				"%s is not CAPZ's, but capaz would take its resource for that of %s, to change and delete",
				migrate.Label(o), migrate.Label(obj))...)
		}
	}
	return stops
}

// wouldAdopt reports whether capaz would take an ASO object's resource for that of obj. It adopts an AKS cluster or
// pool by its name, and anything else by the cluster's tag.
func wouldAdopt(obj *object, o asoObject) bool {
	if obj.GetNamespace() != o.GetNamespace() {
		return false
	}
	sameName := o.GetName() == obj.GetName()
	switch obj.GetKind() {
	case infrav1.AzureClusterKind:
		return o.taggedFor(capi.ClusterName(obj))
	case infrav1.AzureManagedControlPlaneKind:
		return o.taggedFor(capi.ClusterName(obj)) || o.GetKind() == aso.ClusterKind && sameName
	case infrav1.AzureManagedMachinePoolKind:
		return o.GetKind() == aso.PoolKind && sameName
	}
	return false
}
