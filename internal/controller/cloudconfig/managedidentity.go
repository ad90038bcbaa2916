package cloudconfig

import (
	"context"
	"fmt"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// clientIDLife is how long it can go unnoticed that a managed identity was made anew, with another client ID.
const clientIDLife = time.Hour

type managedIdentity struct {
	id       arm.ID
	clientID string
	read     time.Time
}

// clientIDOf returns the client ID of a machine's first user-assigned identity, which is the one
// that the cloud provider signs in with.
func (s *syncer) clientIDOf(ctx context.Context, login *identity.Login, spec vmplan.Spec) (string, error) {
	if len(spec.UserAssignedIdentities) == 0 {
		return "", outcome.Block(infrav1.InvalidSpecReason,
			"identity is UserAssigned, but userAssignedIdentities is empty; list one")
	}
	id, err := arm.ParseID(spec.UserAssignedIdentities[0].ProviderID)
	if err != nil || id.Type() != arm.ManagedIdentities {
		return "", outcome.Block(infrav1.InvalidSpecReason,
			"userAssignedIdentities[0].providerID is not the ID of a managed identity; "+
				"use the form /subscriptions/<id>/resourceGroups/<group>/providers/%s/<name>", arm.ManagedIdentities)
	}
	if known := s.memory.managedIdentity; known.id.Is(id) && s.env.Kube.Clock.Since(known.read) < clientIDLife {
		return known.clientID, nil
	}

	if err := fair.TakeTurn(ctx, fair.TurnRequest{Login: login, Subscription: id.Subscription()}); err != nil {
		return "", err
	}
	live, err := login.Azure.Get(ctx, id)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", id.Label(), err)
	}
	found, err := arm.Decode[struct{ Properties struct{ ClientID string } }](live)
	if err != nil {
		return "", err
	}
	if found.Properties.ClientID == "" {
		return "", outcome.Block(infrav1.UserAssignedIdentityMissingReason,
			"%s does not exist in resource group %s; create it, or correct userAssignedIdentities[0].providerID",
			id.Label(), id.GroupName())
	}
	s.memory.managedIdentity = managedIdentity{
		id:       id,
		clientID: found.Properties.ClientID,
		read:     s.env.Kube.Clock.Now(),
	}
	return found.Properties.ClientID, nil
}
