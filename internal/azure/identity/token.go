package identity

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// NewToken asks Entra for a token to hand to another program. It goes around the SDK's cache, which
// would give out the same token until its last five minutes.
func (l *Login) NewToken(ctx context.Context, scope string) (azcore.AccessToken, error) {
	credential, err := l.uncached()
	if err != nil {
		return azcore.AccessToken{}, err
	}
	defer stall.Begin(ctx, stall.Azure)()
	return credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
}
