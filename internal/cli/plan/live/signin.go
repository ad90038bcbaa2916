package live

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

// OwnSignIn is the operator's: a service principal in the environment, or else the Azure CLI. Unlike the
// SDK's default chain, it never asks a metadata address. It tells using which of them asks for a token.
func OwnSignIn(using func(string)) identity.StandIn {
	return func(tenantID string, options policy.ClientOptions) (azcore.TokenCredential, error) {
		if os.Getenv("AZURE_CLIENT_SECRET") == "" && os.Getenv("AZURE_CLIENT_CERTIFICATE_PATH") == "" {
			cli, err := azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: tenantID})
			return announced{cli, "the account of `az login`", using}, err
		}
		// An object names its cloud, and must not choose who is sent the operator's password.
		own, asked := cmp.Or(os.Getenv("AZURE_AUTHORITY_HOST"), arm.Public.Authority), options.Cloud.ActiveDirectoryAuthorityHost
		if !strings.EqualFold(strings.TrimSuffix(own, "/"), strings.TrimSuffix(asked, "/")) {
			return nil, fmt.Errorf("the object is in another cloud than your service principal; give one of that cloud, and set AZURE_AUTHORITY_HOST to %s", asked)
		}
		principal, err := azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
		return announced{principal, "the service principal in AZURE_CLIENT_ID", using}, err
	}
}

// announced is silent until it is used, since a credential is also made just to check an identity.
type announced struct {
	credential azcore.TokenCredential
	name       string
	using      func(string)
}

// GetToken implements azcore.TokenCredential.
func (a announced) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	a.using(a.name)
	return a.credential.GetToken(ctx, options)
}
