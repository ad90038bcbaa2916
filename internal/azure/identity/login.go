package identity

import (
	"context"
	"fmt"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// Login is an identity that is ready for use in one cloud. It is shared, so do not change it.
type Login struct {
	Azure *arm.Client
	Type  infrav1.IdentityType
	// TenantID and ClientID are as the identity states them, less surrounding white space.
	TenantID, ClientID string

	// secret is a function so that no printer or encoder can reach the value.
	secret func() string
	// expires is when the certificate expires, if there is one.
	expires time.Time
	// newCredential makes a credential that has no token yet.
	newCredential credentialFactory
}

// ClientSecret returns the password of a service principal, and is empty for every other sort of credential.
func (l *Login) ClientSecret() string {
	if l.secret == nil {
		return ""
	}
	return l.secret()
}

// String describes the login without its credential.
func (l *Login) String() string { return fmt.Sprintf("%s %s", l.Type, l.ClientID) }

// NewToken asks Entra for a token to hand to another program. It goes around the SDK's cache, which would give out
// the same token until its last five minutes.
func (l *Login) NewToken(ctx context.Context, scope string) (azcore.AccessToken, error) {
	credential, err := l.newCredential()
	if err != nil {
		return azcore.AccessToken{}, err
	}
	defer stall.Begin(ctx, stall.Azure)()
	return credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
}

func (r *Resolver) newLogin(ctx context.Context, raw rawCredential, cloud arm.Cloud) (*Login, error) {
	login := &Login{Type: raw.kind, TenantID: raw.tenantID, ClientID: raw.clientID}
	newSDKCredential, err := r.decode(ctx, login, raw, cloud)
	if err != nil {
		return nil, err
	}
	asOperator := r.signsInAsOperator(raw)
	login.newCredential = func() (azcore.TokenCredential, error) {
		credential, err := newSDKCredential()
		if err != nil {
			return nil, err
		}
		return &signIn{
			credential: credential,
			secret:     login.ClientSecret,
			clock:      r.options.Clock,
			asOperator: asOperator,
			another:    login.newCredential,
		}, nil
	}
	credential, err := login.newCredential()
	if err != nil {
		return nil, err
	}
	login.Azure = r.options.Connector.Client(cloud, credential)
	return login, nil
}
