package identity

import (
	"context"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	// failureMemory is how long a failure is repeated, so that workers which need a token together cause one request.
	failureMemory = 3 * time.Second
	signInTimeout = 30 * time.Second
)

// signIn is a credential whose failures are an *arm.Error, and are not repeated at once.
type signIn struct {
	credential azcore.TokenCredential
	// secret gives the text that must not be quoted back.
	secret func() string
	clock  clock.PassiveClock
	// asOperator is set if the credential is the operator's, so that a failure is not the identity's fault.
	asOperator bool
	// another makes a credential like this one.
	another credentialFactory

	mu      sync.Mutex
	failure arm.Error
	retryAt time.Time
}

// WithoutTokens implements arm.CachingCredential.
func (s *signIn) WithoutTokens() (azcore.TokenCredential, error) { return s.another() }

// GetToken implements azcore.TokenCredential.
func (s *signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if left := s.retryAt.Sub(s.clock.Now()); left > 0 {
		repeated := s.failure
		repeated.RetryAfter = min(repeated.RetryAfter, left)
		return azcore.AccessToken{}, &repeated
	}

	var last exchange
	attempt, cancel := context.WithTimeout(context.WithValue(ctx, exchangeRecorder{}, &last), signInTimeout)
	defer cancel()
	token, err := s.credential.GetToken(attempt, options)
	if err == nil {
		return token, nil
	}
	if ctx.Err() != nil {
		return azcore.AccessToken{}, ctx.Err() // A cancelled call says nothing about the credential.
	}
	failure := last.explain(err, s.secret())
	if s.asOperator && failure.Class == arm.Credential {
		failure.Remedy = operatorRemedy
	}
	s.failure = *failure
	s.retryAt = s.clock.Now().Add(max(failureMemory, failure.RetryAfter))
	return azcore.AccessToken{}, failure
}
