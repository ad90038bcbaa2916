package takeover

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// removeASO uninstalls the ASO that came with CAPZ, unless someone else has a use for it.
func (t *takeover) removeASO(ctx context.Context, s *state) ([]migrate.Action, error) {
	if s.usersOwnASO {
		t.note("ASO stays, because it did not come with CAPZ")
		return nil, nil
	}
	parts, err := t.partsOfASO(ctx, s)
	if err != nil {
		return nil, err
	}
	actions := t.labelASO(parts)
	switch {
	case s.keepsASO() && s.operator == nil:
		t.note("ASO's CRDs stay, but ASO is gone. "+
			"Install it by itself for these objects, which are not CAPZ's: %s", listOf(s.ofUser))
		return nil, nil
	case s.keepsASO():
		t.note("ASO stays, for objects that are not CAPZ's: %s. "+
			"It has the provider's label, so a clusterctl upgrade would remove it", listOf(s.ofUser))
		return actions, nil
	case !s.removesASO():
		return nil, nil
	}
	users, err := installation.ListASOManaged(ctx, t.Client, "")
	if err != nil {
		return nil, err
	}
	// ASO is deleted before its CRDs. Otherwise it would install them again, and it would delete the Azure resource of
	// any object that was created at the last moment.
	for _, l := range parts {
		isSecret := l.Kind == aso.SecretKind
		switch {
		case isSecret && l.Name == installation.ASOSettings:
			action, err := t.disposeOfSettings(ctx, l, len(users) > 0)
			if err != nil {
				return nil, err
			}
			actions = append(actions, action)
		case isSecret && users.SignsInWith(l):
		default:
			actions = append(actions, t.Delete(l.PartialObjectMetadata))
		}
	}
	for _, crd := range s.asoCRDs {
		if crd.DeletionTimestamp == nil {
			actions = append(actions, t.deleteIfEmpty(crd))
		}
	}
	return actions, nil
}

// partsOfASO returns ASO's leftovers. They lack its settings unless those have the provider's label, so it adds them.
func (t *takeover) partsOfASO(ctx context.Context, s *state) ([]installation.Leftover, error) {
	parts := s.leftoversOf(installation.ASO)
	if s.operator == nil || installation.HasProviderLabel(s.operator) {
		return parts, nil
	}
	settings, err := s.operator.Settings(ctx, t.Client)
	if err != nil || installation.HasProviderLabel(settings) {
		return parts, client.IgnoreNotFound(err)
	}
	return append(parts, settings), nil
}

// labelASO gives the provider's label to an ASO that kustomize installed, so that a later run finds its parts without
// the Deployment and without CAPZ. The Deployment comes last, because the others are found by their names until then.
func (t *takeover) labelASO(parts []installation.Leftover) []migrate.Action {
	var others, deployments []migrate.Action
	for _, l := range parts {
		isInstalled := strings.HasPrefix(l.Name, installation.ASOPrefix) || l.Name == installation.ASOSettings
		if !isInstalled || installation.HasProviderLabel(l) {
			continue
		}
		what := "give " + migrate.Label(l) + " the provider's label"
		action := t.Edit(what, migrate.Reference(l.GroupVersionKind(), l), func(obj *object) error {
			setLabel(obj, installation.ProviderLabel, installation.Provider)
			return nil
		})
		if l.Kind == installation.DeploymentKind.Kind {
			deployments = append(deployments, action)
		} else {
			others = append(others, action)
		}
	}
	return append(others, deployments...)
}

// disposeOfSettings deletes ASO's settings, unless inline manifests may sign in with them or they hold something of the
// user's, such as the cloud's endpoints. It then protects them from the next clusterctl upgrade.
func (t *takeover) disposeOfSettings(
	ctx context.Context, settings installation.Leftover, inUse bool,
) (migrate.Action, error) {
	secret := &corev1.Secret{}
	if err := t.Client.Get(ctx, client.ObjectKeyFromObject(settings), secret); client.IgnoreNotFound(err) != nil {
		return migrate.Action{}, fmt.Errorf("reading %s: %w", migrate.Label(settings), err)
	}
	if !inUse && !isCustomized(secret) {
		return t.Delete(settings.PartialObjectMetadata), nil
	}
	what := "keep " + migrate.Label(settings) + ", without the provider's labels"
	return t.Edit(what, migrate.Reference(installation.SecretKind, settings), func(obj *object) error {
		migrate.RemoveProviderLabels(obj)
		return nil
	}), nil
}

// isCustomized reports whether ASO's settings hold a value or a consent that installing CAPZ would not bring back.
func isCustomized(settings *corev1.Secret) bool {
	for key, value := range settings.Data {
		if len(value) > 0 && key != installation.ASOUserAgentKey {
			return true
		}
	}
	for name := range settings.Annotations {
		if strings.HasPrefix(name, infrav1.ConsentAnnotationPrefix) {
			return true
		}
	}
	return false
}

func (t *takeover) deleteIfEmpty(crd crd) migrate.Action {
	deletion := t.Delete(crd.PartialObjectMetadata)
	return migrate.Action{What: deletion.What, Do: func(ctx context.Context) error {
		objects, err := t.listStored(ctx, crd)
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			return stop("run the command again, which leaves ASO's CRDs to it",
				"%s has just been created", migrate.Label(objects[0]))
		}
		return deletion.Do(ctx)
	}}
}
