package handback

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

func scaledUp(m installation.Manager) bool { return ptr.Deref(m.Spec.Replicas, 1) > 0 }

// findManagers leaves out those that only observe.
func (h *handback) findManagers(ctx context.Context) error {
	managers, err := installation.Managers(ctx, h.Client, "")
	h.managers = slices.DeleteFunc(managers, installation.Manager.Observes)
	return err
}

func (h *handback) checkManagers() (stops migrate.Stops) {
	for _, m := range h.managers {
		switch name := migrate.Label(migrate.Deployment(m)); {
		case m.Name == installation.HostedDeployment:
			stops = append(stops, migrate.Stop{Problem: "HyperShift runs " + name, Remedy: "have HyperShift run CAPZ's image again; it has no webhooks, and needs no handback"})
		case m.Product() == installation.CAPZ && scaledUp(m):
			stops = append(stops, migrate.Stop{
				Problem: name + " runs CAPZ",
				Remedy:  "if the handback is done, unpause the Clusters. If CAPZ was installed without one, scale it to 0, delete its two webhook configurations, and install it again afterwards",
			})
		}
	}
	return stops
}

// stopManagers comes before any cleaning, which a running manager would undo.
func (h *handback) stopManagers(ctx context.Context) (actions []migrate.Action, _ error) {
	for _, m := range h.managers {
		if deployment := migrate.Deployment(m); scaledUp(m) {
			actions = append(actions, h.Edit("scale "+migrate.Label(deployment)+" to 0", deployment, func(d *migrate.Object) error {
				return unstructured.SetNestedField(d.Object, int64(0), "spec", "replicas")
			}))
		}
	}
	if alive, err := h.signsOfLife(ctx); err != nil || len(actions)+len(alive) == 0 {
		return nil, err
	}
	return append(actions, h.Await("capaz has stopped", "suspend what scales it up, such as GitOps or an operator, or stop the process that runs it", h.signsOfLife)), nil
}

// signsOfLife include the lease, for a manager that no Deployment runs.
func (h *handback) signsOfLife(ctx context.Context) (signs []string, _ error) {
	for _, m := range h.managers {
		pods, err := m.Pods(ctx, h.Client)
		if err != nil {
			return nil, err
		}
		signs = append(signs, pods...)
	}
	err := installation.Each(ctx, h.Client, coordinationv1.SchemeGroupVersion.WithKind("Lease"), func(lease *coordinationv1.Lease) {
		spec := lease.Spec
		if ptr.Deref(spec.HolderIdentity, "") != "" && spec.RenewTime != nil &&
			time.Since(spec.RenewTime.Time) < time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second {
			signs = append(signs, migrate.Label(lease))
		}
	}, client.MatchingFields{"metadata.name": installation.Lease})
	return signs, err
}
