package identity

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// managedIdentity is the SDK's credential for a managed identity, made to start without a token as all others do. The
// SDK keeps the tokens of managed identities for the whole process, so a new credential would get the old token.
type managedIdentity struct {
	credential *azidentity.ManagedIdentityCredential
	signedIn   atomic.Bool
}

func newManagedIdentity(clientID string, options policy.ClientOptions) (*managedIdentity, error) {
	credential, err := azidentity.NewManagedIdentityCredential(
		&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(clientID)})
	return &managedIdentity{credential: credential}, err
}

// GetToken implements azcore.TokenCredential.
func (m *managedIdentity) GetToken(ctx context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if !m.signedIn.Load() {
		// A request for claims is the only way around the SDK's cache, and this one asks for none.
		o.Claims = cmp.Or(o.Claims, "{}")
	}
	token, err := m.credential.GetToken(ctx, o)
	if err == nil {
		m.signedIn.Store(true)
	}
	return token, err
}
