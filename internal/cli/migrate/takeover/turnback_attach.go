package takeover

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// This file has the steps of TurnBack that give ASO's objects their reconcile policies back.

// awaitResumed waits until CAPZ has resumed the ASO objects that stayed, and has made the others anew.
func (t *takeover) awaitResumed(_ context.Context, s *state) ([]migrate.Action, error) {
	clusters := slices.DeleteFunc(t.toTurnBack(s), func(cluster *object) bool {
		return t.confirmed(cluster) || migrate.Paused(cluster) && !t.PausedHere(cluster)
	})
	if len(clusters) == 0 {
		return nil, nil
	}
	pending := func(ctx context.Context) (left []string, _ error) {
		now := *s
		now.asoState = asoState{}
		if err := t.readASO(ctx, &now); err != nil {
			return nil, err
		}
		for _, cluster := range clusters {
			for _, owner := range now.activeIn(cluster) {
				left = append(left, now.notResumed(owner)...)
			}
		}
		return left, nil
	}
	const remedy = "the logs of CAPZ and ASO say why they have not. To go on without a Cluster, and leave what is " +
		"not resumed under the policy skip, add --confirm Cluster/NAMESPACE/NAME"
	return []migrate.Action{t.Await("CAPZ has resumed ASO's objects", remedy, pending)}, nil
}

// notResumed names the ASO objects that CAPZ has still to resume or to make for one of its own.
func (s *state) notResumed(owner *object) (names []string) {
	made := slices.DeleteFunc(slices.Clone(s.ofCAPZ), func(o asoObject) bool { return o.owner != owner })
	if isASOManaged(owner) {
		for i, m := range installation.Manifests(owner) {
			isResumed := func(o asoObject) bool {
				return installation.ManifestIndex(owner, o.object) == i && o.resumed()
			}
			if !slices.ContainsFunc(made, isResumed) {
				names = append(names, m.GetKind()+" "+owner.GetNamespace()+"/"+m.GetName())
			}
		}
		return names
	}
	for _, o := range made {
		if !o.resumed() {
			names = append(names, migrate.Label(o))
		}
	}
	for _, id := range unrecognized(owner) {
		if !slices.ContainsFunc(made, func(o asoObject) bool { return o.id().Is(id) }) {
			names = append(names, "the object for "+id.Label()+" of "+migrate.Label(owner))
		}
	}
	return names
}

// resumed reports whether CAPZ has reconciled an object since the pause. It becomes the controller of an inline
// manifest's object in the write that restores its spec. It restores the policy of any other object by itself.
func (o asoObject) resumed() bool {
	return metav1.IsControlledBy(o, o.owner) && (isASOManaged(o.owner) || !capi.Annotated(o, prePauseAnnotation))
}

// unrecognized lists the resources in an owner's record that CAPZ made, but takes for the user's when it finds them in
// Azure. It leaves a new ASO object for one under the policy skip, and so would never delete the resource.
//
// After a handback they were under skip already, and stay so. ASO would give them the security group and route table
// that the spec names, which may not exist.
func unrecognized(owner *object) []arm.ID {
	r, _ := record.Read(owner) // A record that cannot be read is empty.
	if migrate.IsHandedBack(r) {
		return nil
	}
	return slices.DeleteFunc(r.IDs(), func(id arm.ID) bool {
		return !slices.Contains([]arm.Type{arm.Subnets, arm.NATGateways, arm.FleetMembers}, id.Type())
	})
}

// attach gives the resumed ASO objects the policies that they had, and removes the marks.
func (t *takeover) attach(_ context.Context, s *state) ([]migrate.Action, error) {
	var actions []migrate.Action
	for _, cluster := range t.toTurnBack(s) {
		for _, o := range s.asoObjectsOf(cluster) {
			// A listing comes before the wait, so it counts on that.
			willResume := !t.Apply && !t.staysPaused(s, cluster)
			if (willResume || o.resumed()) && (capi.Annotated(o, installation.DetachedAnnotation) || o.isDisowned()) {
				actions = append(actions, t.attachObject(o))
			}
		}
		if !t.staysPaused(s, cluster) {
			what := "remove the mark from " + migrate.Label(cluster)
			actions = append(actions, t.annotate(what, cluster, turningBackAnnotation, ""))
		}
	}
	return actions, nil
}

// isDisowned reports whether CAPZ has made an object anew, and has taken its own resource for the user's.
func (o asoObject) isDisowned() bool {
	return o.GetAnnotations()[aso.PolicyAnnotation] == string(aso.PolicySkip) &&
		!capi.Annotated(o, writtenAnnotation) &&
		slices.ContainsFunc(unrecognized(o.owner), o.id().Is)
}

func (t *takeover) attachObject(o asoObject) migrate.Action {
	return t.Edit("restore the reconcile policy of "+migrate.Label(o), o.DeepCopy(), func(obj *object) error {
		o := asoObject{obj, o.owner}
		switch {
		case !o.resumed():
			return stop("run the command again once its Cluster is unpaused", "CAPZ has paused %s again",
				migrate.Label(o))
		case isASOManaged(o.owner):
			migrate.Annotate(obj, aso.PolicyAnnotation, inlinePolicyOf(o))
		case o.isDisowned():
			migrate.Annotate(obj, aso.PolicyAnnotation, string(aso.PolicyManage))
		}
		for _, mark := range []string{
			prePauseAnnotation, installation.DetachedAnnotation, installation.MadeForAnnotation,
		} {
			migrate.Annotate(obj, mark, "")
		}
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", adoptionLabel)
		return nil
	})
}

// inlinePolicyOf returns the policy that an inline manifest's object stated before it was detached, or "". If the
// manifest states one, CAPZ has just applied that.
func inlinePolicyOf(o asoObject) string {
	if _, m := manifestOf(o); m != nil && m.GetAnnotations()[aso.PolicyAnnotation] != "" {
		return m.GetAnnotations()[aso.PolicyAnnotation]
	}
	return o.GetAnnotations()[prePauseAnnotation]
}
