package handback

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// findManagers leaves out those that only observe.
func (h *handback) findManagers(ctx context.Context) ([]installation.Manager, error) {
	managers, err := installation.Managers(ctx, h.Client, "")
	return slices.DeleteFunc(managers, installation.Manager.Observes), err
}

func (h *handback) checkManagers() (stops migrate.Stops) {
	for _, m := range h.managers {
		name := migrate.Label(migrate.Deployment(m))
		switch {
		case m.Name == installation.HostedDeployment:
			stops = append(stops, migrate.Stop{
				Problem: "HyperShift runs " + name,
				Remedy:  "have HyperShift run CAPZ's image again; it has no webhooks, and needs no handback",
			})
		case m.Product() == "":
			stops = append(stops, migrate.StopAtUnknown(m)...)
		case m.Product() == installation.CAPZ && m.ScaledUp():
			stops = append(stops, migrate.Stop{
				Problem: name + " runs CAPZ",
				Remedy: "if the handback is done, unpause the Clusters. If CAPZ was installed without one, " +
					"scale it to 0, delete its two webhook configurations, and install it again afterwards",
			})
		}
	}
	return stops
}

// stopManagers comes before any cleaning, which a running manager would undo.
func (h *handback) stopManagers(ctx context.Context) (actions []migrate.Action, _ error) {
	for _, m := range h.managers {
		if !m.ScaledUp() {
			continue
		}
		deployment := migrate.Deployment(m)
		actions = append(actions, h.Edit("scale "+migrate.Label(deployment)+" to 0", deployment, scaleToZero))
	}
	running, err := h.stillRunning(ctx)
	if err != nil || len(actions) == 0 && len(running) == 0 {
		return nil, err
	}
	const remedy = "suspend what scales it up, such as GitOps or an operator, or stop the process that runs it"
	return append(actions, h.Await("capaz has stopped", remedy, h.stillRunning)), nil
}

func scaleToZero(deployment *migrate.Object) error {
	return unstructured.SetNestedField(deployment.Object, int64(0), "spec", "replicas")
}

func (h *handback) stillRunning(ctx context.Context) ([]string, error) {
	return installation.StillRunning(ctx, h.Client, h.managers...)
}
