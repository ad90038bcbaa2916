package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// giveConsents lets the objects keep the credentials that CAPZ and ASO gave them without asking. It gives none once
// capaz is installed, because a tenant could then name someone's credential and wait for the command to be run again.
func (t *takeover) giveConsents(ctx context.Context, s *state) ([]migrate.Action, error) {
	pending, err := installation.PendingConsents(ctx, t.Client, s.managerList(), "")
	if err != nil {
		return nil, fmt.Errorf("finding the credentials that need a consent: %w", err)
	}

	var commands, names []string
	var actions []migrate.Action
	for _, p := range pending {
		name := fmt.Sprintf("%s %s", p.Kind, p.ObjectKey)
		names = append(names, name)
		if command := p.Consent.Command(); !slices.Contains(commands, command) {
			commands = append(commands, command)
			actions = append(actions, t.giveConsent(p.Consent, fmt.Sprintf("%s uses %s", name, p.Credential)))
		}
	}
	if s.hasCapaz() && len(pending) > 0 {
		t.note("No consent is given, since capaz is installed and these may have come after CAPZ: %s. "+
			"capaz doctor has the command for each", text.Several(names))
		return nil, nil
	}
	return actions, nil
}

func (t *takeover) giveConsent(consent *identity.ConsentError, why string) migrate.Action {
	what := fmt.Sprintf("give consent to %s on Secret %s, as %s",
		strings.Join(consent.Namespaces, " and "), consent.Secret, why)
	secret := migrate.Reference(installation.SecretKind,
		&metav1.ObjectMeta{Namespace: consent.Secret.Namespace, Name: consent.Secret.Name})
	edit := t.Edit(what, secret, func(obj *object) error {
		consent.Give(obj)
		return nil
	})
	return migrate.Action{What: what, Do: func(ctx context.Context) error {
		if consent.Create {
			if err := t.Client.Create(ctx, secret.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}
		return edit.Do(ctx)
	}}
}
