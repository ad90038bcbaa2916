package cloudconfig

import (
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// cloudConfig is an azure.json, and what its owner should know about it.
type cloudConfig struct {
	text    []byte
	warning *warning
}

type warning struct{ reason, message string }

// cloudConfig lets the nodes sign in with their VM's identity, or else with the cluster's.
func (s *syncer) cloudConfig(ctx context.Context, spec vmplan.Spec) (config cloudConfig, err error) {
	infra, login, err := s.signIn(ctx)
	if err != nil {
		return config, err
	}
	credential := azurejson.Credential{TenantID: login.TenantID}
	switch spec.Identity {
	case infrav1.VMIdentitySystemAssigned:
		credential.SystemAssigned = true
	case infrav1.VMIdentityUserAssigned:
		if credential.UserAssignedClientID, err = s.clientIDOf(ctx, login, spec); err != nil {
			return config, err
		}
	default:
		credential.ClientID = login.ClientID
		credential.ClientSecret = login.ClientSecret()
		config.warning = withoutVMIdentity(login)
	}
	config.text, err = azurejson.Render(infra.Network.AzureJSON(), credential, s.env.Features.MachinePool)
	return config, err
}

func withoutVMIdentity(login *identity.Login) *warning {
	const remedy = "set identity to UserAssigned or SystemAssigned"
	if login.ClientSecret() != "" {
		return &warning{infrav1.VMIdentityNoneReason,
			"the VMs have no identity, so azure.json holds the cluster's client secret, " +
				"which will be written to the nodes' disks; " + remedy}
	}
	return &warning{infrav1.NodeCredentialMissingReason, fmt.Sprintf(
		"the VMs have no identity and the cluster's is a %s, so azure.json holds nothing to sign in with; "+
			"unless the cloud provider has a credential of its own, %s",
		login.Type, remedy)}
}
