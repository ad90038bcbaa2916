package takeover

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// checkManager stops unless there is at most one manager, which is known to be CAPZ or capaz.
func (t *takeover) checkManager(ctx context.Context, s *state) (migrate.Stops, error) {
	if s.manager == nil {
		return t.checkNoManager(ctx)
	}
	var names []string
	hosted := false
	for _, m := range slices.Concat(s.managerList(), s.otherManagers) {
		names = append(names, m.Namespace+"/"+m.Name)
		hosted = hosted || m.Name == installation.HostedDeployment
	}
	switch {
	case hosted:
		return stop("have HyperShift run capaz's image instead; its clusters have no ASO objects, and need no takeover",
			"HyperShift runs the managers here: %s", text.Several(names)), nil
	case len(names) > 1:
		return stop("remove all but one. A manager with --observe-only may stay",
			"there are several managers: %s", text.Several(names)), nil
	case s.manager.Product() == "":
		return migrate.StopAtUnknown(*s.manager), nil
	}
	return nil, nil
}

// checkNoManager stops at a manager that has no Deployment to be found by, and so cannot be stopped.
func (t *takeover) checkNoManager(ctx context.Context) (migrate.Stops, error) {
	if len(t.crds.capz) == 0 {
		return stop("check the kubeconfig and its context", "this cluster has neither CAPZ nor capaz"), nil
	}
	leases, err := installation.HeldLeases(ctx, t.Client)
	if err != nil || len(leases) == 0 {
		return nil, err
	}
	remedy := fmt.Sprintf("stop it, or give its Deployment the label %s=%s",
		installation.ProviderLabel, installation.Provider)
	return stop(remedy, "a manager that cannot be identified holds %s", text.Several(leases)), nil
}

// checkDeployer stops if something would start CAPZ again once it is stopped.
func (t *takeover) checkDeployer(s *state) migrate.Stops {
	if !s.runsCAPZ() || deployerOf(s.manager) == "" {
		return nil
	}
	deployment := migrate.Deployment(s.manager)
	return t.stopUnlessConfirmed(deployment, "suspend it until it has been pointed at capaz, and",
		"%s keeps up %s, and would start CAPZ again", deployerOf(s.manager), migrate.Label(deployment))
}

// deployerOf names the operator or GitOps tool that would undo changes to an object, or returns "".
func deployerOf(obj metav1.Object) string {
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		return "the operator of " + owners[0].Kind + " " + owners[0].Name
	}
	labels := obj.GetLabels()
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"] != "", labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case labels["argocd.argoproj.io/instance"] != "", obj.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "":
		return "Argo CD"
	}
	return ""
}
