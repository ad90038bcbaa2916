package handback

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// checkConsents stops at an object that is refused its credential. CAPZ asks for no consent, and a later takeover gives
// one for whatever CAPZ has used.
func (h *handback) checkConsents(ctx context.Context) (stops migrate.Stops, _ error) {
	pending, err := installation.PendingConsents(ctx, h.Client, h.managers, "")
	if err != nil {
		return nil, fmt.Errorf("finding the credentials that need a consent: %w", err)
	}
	for _, p := range pending {
		stops = append(stops, migrate.Stop{
			Problem: fmt.Sprintf("%s %s has no consent to use %s, and CAPZ would sign in with it all the same",
				p.Kind, p.ObjectKey, p.Credential),
			Remedy: "give it another credential, or delete it. If it may have this one, run: " + p.Consent.Command(),
		})
	}
	return stops, nil
}
