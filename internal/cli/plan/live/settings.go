package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/features"
)

// UseManagerSettings takes the options from the Deployment of the cluster's manager, which may be capaz or CAPZ. The
// given gates, and a subscription that is already set, prevail. It returns a sentence that says what it used.
func (p *Planner) UseManagerSettings(ctx context.Context, given features.Flag) string {
	m, problem := p.findManager(ctx)
	if problem != "" {
		p.Options.Features = given.Gates()
		return problem + ", so the manager's defaults are assumed; --feature-gates and --subscription change them"
	}

	gates := m.FeatureGates()
	maps.Copy(gates, given)
	disabled := strings.Join(m.Flags("disable-controllers-or-webhooks"), ",")
	p.Options.Features = gates.Gates()
	p.Options.Namespace = m.Flag("namespace")
	p.Options.ManagerNamespace = m.Namespace
	p.Options.WatchFilter = m.Flag("watch-filter")
	p.Options.ConfineIdentitySecrets = m.Enabled("confine-identity-secrets")
	p.Options.DisableMachineAzureJSON = strings.Contains(disabled, "DisableAzureJSONMachineController")

	summary := fmt.Sprintf("Using the settings of Deployment %s/%s", m.Namespace, m.Name)
	if p.Options.DefaultSubscription != "" {
		return summary
	}
	subscription, err := p.subscriptionOf(ctx, m)
	if err != nil {
		return summary + ", but for its AZURE_SUBSCRIPTION_ID, which cannot be read; --subscription gives it"
	}
	p.Options.DefaultSubscription = subscription
	return summary
}

// findManager returns the one manager that handles the planned namespaces, or else says why there is none.
func (p *Planner) findManager(ctx context.Context) (_ installation.Manager, problem string) {
	managers, err := installation.Managers(ctx, p.client, "")
	managers = slices.DeleteFunc(managers, func(m installation.Manager) bool { return m.Observes() || !p.handledBy(m) })
	switch {
	case err != nil:
		return installation.Manager{}, "Deployments cannot be read"
	case len(managers) == 0:
		return installation.Manager{}, "No manager was found"
	case len(managers) > 1:
		return installation.Manager{}, "Several managers were found"
	}
	return managers[0], ""
}

// handledBy reports whether a manager handles any of the planned namespaces.
func (p *Planner) handledBy(m installation.Manager) bool {
	namespace := m.Flag("namespace")
	return namespace == "" || len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, namespace)
}

func (p *Planner) subscriptionOf(ctx context.Context, m installation.Manager) (string, error) {
	for _, variable := range slices.Backward(m.Container().Env) {
		if variable.Name != "AZURE_SUBSCRIPTION_ID" {
			continue
		}
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			return strings.TrimSpace(variable.Value), nil
		}
		from := variable.ValueFrom.SecretKeyRef
		secret := &corev1.Secret{}
		err := p.client.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: from.Name}, secret)
		return strings.TrimSpace(string(secret.Data[from.Key])), client.IgnoreNotFound(err)
	}
	return "", nil
}
