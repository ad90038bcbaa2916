package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// operationAnnotation is on an ASO object while an operation on its resource runs in Azure.
const operationAnnotation = "serviceoperator.azure.com/poller-resume-token"

// check finds, before anything is changed, all that would stop a later step.
func (t *takeover) check(ctx context.Context, w *world) ([]migrate.Action, error) {
	stops := slices.Concat(t.checkManager(w), checkOperator(w), t.checkFirst(w))
	if w.runsCAPZ() {
		crds, err := t.readCRDs(ctx, t.crds.capz)
		if err != nil {
			return nil, err
		}
		stops = append(stops, checkStoredVersions(crds)...)
	}
	if w.handingOver() {
		heritage, err := t.inherit(ctx, w)
		if err != nil {
			return nil, err
		}
		stops = slices.Concat(stops, t.checkAtRest(w), t.checkForeign(w), heritage.stops, checkWritable(w, heritage))
	}
	unfit, err := t.checkManifest(ctx, w)
	if err != nil {
		return nil, err
	}
	return nil, append(stops, unfit...).Err()
}

func (t *takeover) checkManager(w *world) migrate.Stops {
	if w.manager == nil {
		if len(t.crds.capz) == 0 {
			return stop("check the kubeconfig and its context", "this cluster has neither CAPZ nor capaz")
		}
		return nil
	}
	var names []string
	for _, m := range append([]installation.Manager{*w.manager}, w.rivals...) {
		names = append(names, m.Namespace+"/"+m.Name)
	}
	deployment := migrate.Deployment(w.manager)
	switch keeper := keeperOf(w.manager); {
	case slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "/"+installation.HostedDeployment) }):
		return stop("have HyperShift run capaz's image instead; its clusters have no ASO objects, and need no takeover",
			"HyperShift runs the managers here: %s", text.Several(names))
	case len(names) > 1:
		return stop("remove all but one. A manager with --observe-only may stay", "there are several managers: %s", text.Several(names))
	case keeper != "" && w.runsCAPZ():
		return t.doubt(deployment, "suspend it until it has been pointed at capaz, and", "%s keeps up %s, and would start CAPZ again", keeper, migrate.Label(deployment))
	}
	return nil
}

// keeperOf names the program that would undo changes to an object, if one has left its mark.
func keeperOf(obj metav1.Object) string {
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		return "the operator of " + owners[0].Kind + " " + owners[0].Name
	}
	labels := obj.GetLabels()
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"]+labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case labels["argocd.argoproj.io/instance"]+obj.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "":
		return "Argo CD"
	}
	return ""
}

// checkOperator stops if ASO's objects must be changed and its webhooks would refuse that.
func checkOperator(w *world) migrate.Stops {
	down := w.operator == nil || w.operator.Status.AvailableReplicas == 0
	if hooks := w.webhooksOf(installation.ASO); down && len(hooks) > 0 && w.changesASOObjects() {
		return stop("start ASO. If it is gone for good, run: "+deletion(hooks), "ASO has no pod that is available, and its webhooks refuse changes to its objects")
	}
	return nil
}

// checkWritable is the same for CAPZ's objects.
func checkWritable(w *world, h *heritage) migrate.Stops {
	down := !w.runsCAPZ() || w.manager.Status.AvailableReplicas == 0
	if hooks := w.webhooksOf(installation.CAPZ); down && len(hooks) > 0 && len(h.records) > 0 {
		return stop("start CAPZ. If it is gone for good, run: "+deletion(hooks), "CAPZ has no pod that is available, and its webhooks refuse changes to its objects")
	}
	return nil
}

func deletion(leftovers []installation.Leftover) string {
	words := []string{"kubectl", "delete"}
	for _, l := range leftovers {
		words = append(words, quote(strings.ToLower(l.Kind)+"/"+l.Name))
	}
	return strings.Join(words, " ")
}

// checkAtRest lets CAPZ and ASO finish what they have begun, while they still can.
func (t *takeover) checkAtRest(w *world) (stops migrate.Stops) {
	const advice = "let that finish, with its Cluster unpaused. To leave it to capaz,"
	for _, obj := range w.objects {
		switch {
		case !w.runsCAPZ():
		case deleting(obj):
			stops = append(stops, t.doubt(obj, advice, "%s is being deleted", migrate.Label(obj))...)
		case len(items(obj.Object, "status", "longRunningOperationStates")) > 0:
			stops = append(stops, t.doubt(obj, advice, "%s has an operation running in Azure", migrate.Label(obj))...)
		}
	}
	for _, o := range w.attached {
		if w.asoIsAtWork() && !deleting(o.object) && capi.Annotated(o, operationAnnotation) {
			stops = append(stops, t.doubt(o.object, advice, "%s has an operation running in Azure", migrate.Label(o))...)
		}
	}
	return stops
}

// adoptedByName are the ASO kinds whose resources the typed AKS API takes whatever their tags.
var adoptedByName = map[string]string{infrav1.AzureManagedControlPlaneKind: aso.ClusterKind, infrav1.AzureManagedMachinePoolKind: aso.PoolKind}

// checkForeign finds resources that CAPZ leaves to a user's own ASO object, and capaz would take for a cluster's.
func (t *takeover) checkForeign(w *world) (stops migrate.Stops) {
	for _, o := range w.foreign {
		for _, obj := range w.objects {
			kind := obj.GetKind()
			if obj.GetNamespace() != o.GetNamespace() {
				continue
			}
			adopted := adoptedByName[kind] == o.GetKind() && o.GetName() == obj.GetName()
			if adopted || (kind == infrav1.AzureClusterKind || kind == infrav1.AzureManagedControlPlaneKind) && o.taggedFor(capi.ClusterName(obj)) {
				advice := fmt.Sprintf("set its %s to skip, so that the two do not fight, and to keep the resource annotate %s with %s=%s. Then",
					aso.PolicyAnnotation, migrate.Label(obj), infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
				stops = append(stops, t.doubt(o.object, advice,
					"%s is not CAPZ's, but capaz would take its resource for that of %s, to change and delete", migrate.Label(o), migrate.Label(obj))...)
			}
		}
	}
	return stops
}
