package live

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

// UserCredential signs in as the user of this tool: as the service principal in the environment, or else through the
// Azure CLI. Unlike the SDK's default chain, it never asks a metadata address. It calls announce with the name of the
// credential the first time that one is used.
func UserCredential(announce func(name string)) identity.OperatorCredential {
	var once sync.Once
	announced := func(credential azcore.TokenCredential, name string) azcore.TokenCredential {
		return notifyingCredential{credential, func() { once.Do(func() { announce(name) }) }}
	}
	return func(tenantID string, options policy.ClientOptions) (azcore.TokenCredential, error) {
		if os.Getenv("AZURE_CLIENT_SECRET") == "" && os.Getenv("AZURE_CLIENT_CERTIFICATE_PATH") == "" {
			cli, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: tenantID})
			return announced(cli, "the account of `az login`"), err
		}
		// An object names its own cloud, and must not be able to choose where the user's password is sent.
		own := cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), arm.Public.Authority)
		asked := options.Cloud.ActiveDirectoryAuthorityHost
		if !strings.EqualFold(strings.TrimSuffix(own, "/"), strings.TrimSuffix(asked, "/")) {
			return nil, fmt.Errorf("the object is in another cloud than your service principal; "+
				"give one of that cloud, and set AZURE_AUTHORITY_HOST to %s", asked)
		}
		principal, err := azidentity.NewEnvironmentCredential(
			&azidentity.EnvironmentCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
		return announced(principal, "the service principal in AZURE_CLIENT_ID"), err
	}
}

// notifyingCredential calls onUse when it is asked for a token. It does not do so when it is created, because a
// credential is also created just to check an identity.
type notifyingCredential struct {
	credential azcore.TokenCredential
	onUse      func()
}

// GetToken implements azcore.TokenCredential.
func (c notifyingCredential) GetToken(
	ctx context.Context, options policy.TokenRequestOptions,
) (azcore.AccessToken, error) {
	c.onUse()
	return c.credential.GetToken(ctx, options)
}
