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
	"github.com/capaz-project/capaz/v2/internal/manager/features"
)

// Imitate takes the options from the Deployment of the cluster's manager, be that capaz or CAPZ, and
// says which that was. The given gates and a subscription that is already set prevail.
func (s *Survey) Imitate(ctx context.Context, given features.Gates) (account string) {
	gates := features.Gates{}
	defer func() {
		maps.Copy(gates, given)
		s.Options.Features = gates.Features()
	}()
	const defaults = "so the manager's defaults are assumed; --feature-gates and --subscription change them"
	managers, err := installation.Managers(ctx, s.client, "")
	managers = slices.DeleteFunc(managers, func(m installation.Manager) bool { return m.Observes() || !s.within(m.Flag("namespace")) })
	switch {
	case err != nil:
		return "Deployments cannot be read, " + defaults
	case len(managers) == 0:
		return "No manager was found, " + defaults
	case len(managers) > 1:
		return "Several managers were found, " + defaults
	}

	m := managers[0]
	account = fmt.Sprintf("Using the settings of Deployment %s/%s", m.Namespace, m.Name)
	for _, list := range m.Flags("feature-gates") {
		for entry := range strings.SplitSeq(list, ",") {
			_ = gates.Set(entry) // one that this release does not know changes nothing that it does
		}
	}
	o := &s.Options
	o.Namespace, o.ManagerNamespace, o.WatchFilter = m.Flag("namespace"), m.Namespace, m.Flag("watch-filter")
	o.ConfineIdentitySecrets = m.Enabled("confine-identity-secrets")
	o.DisableMachineAzureJSON = strings.Contains(strings.Join(m.Flags("disable-controllers-or-webhooks"), ","), "DisableAzureJSONMachineController")
	if o.DefaultSubscription == "" {
		if o.DefaultSubscription, err = s.subscriptionOf(ctx, m); err != nil {
			account += ", but for its AZURE_SUBSCRIPTION_ID, which cannot be read; --subscription gives it"
		}
	}
	return account
}

// within reports whether a manager of one namespace, or of all if that is empty, looks after what is surveyed.
func (s *Survey) within(namespace string) bool {
	return namespace == "" || len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

func (s *Survey) subscriptionOf(ctx context.Context, m installation.Manager) (string, error) {
	for _, variable := range slices.Backward(m.Container().Env) {
		if variable.Name != "AZURE_SUBSCRIPTION_ID" {
			continue
		}
		if variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			return strings.TrimSpace(variable.Value), nil
		}
		from, secret := variable.ValueFrom.SecretKeyRef, &corev1.Secret{}
		err := s.client.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: from.Name}, secret)
		return strings.TrimSpace(string(secret.Data[from.Key])), client.IgnoreNotFound(err)
	}
	return "", nil
}
