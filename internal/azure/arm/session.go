package arm

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

// CachingCredential is a credential that keeps its tokens, and would give out again one that Azure has refused.
type CachingCredential interface {
	azcore.TokenCredential
	// WithoutTokens returns a credential for the same identity that has no token yet.
	WithoutTokens() (azcore.TokenCredential, error)
}

// renewalInterval is the least time between two sign-ins that refusals cause. Without it, every request would cause one
// for as long as Azure refuses new tokens too.
const renewalInterval = time.Minute

// session is a credential with its token. To drop the token, the whole session is replaced: a request that is under way
// could put it back into a cache that had only been emptied.
type session struct {
	credential azcore.TokenCredential
	pipeline   runtime.Pipeline
}

// sessions has the session that a client's requests use.
type sessions struct {
	connector *Connector
	cloud     Cloud

	mu     sync.Mutex
	active *session
	// renewed is when a session was last replaced.
	renewed time.Time
}

func newSessions(connector *Connector, cloud Cloud, credential azcore.TokenCredential) *sessions {
	s := &sessions{connector: connector, cloud: cloud}
	s.active = s.open(credential)
	return s
}

func (s *sessions) open(credential azcore.TokenCredential) *session {
	bearer := runtime.NewBearerTokenPolicy(safeCredential{credential}, []string{s.cloud.Audience + "/.default"}, nil)
	policies := runtime.PipelineOptions{PerRetry: []policy.Policy{bearer, s.connector.guard}}
	return &session{credential, runtime.NewPipeline("", "", policies, new(optionsFor(s.connector.http)))}
}

func (s *sessions) current() *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active
}

// renew returns the session that follows one whose token was refused. It is the same for all requests that were refused
// together, and nil if it is too soon for another.
func (s *sessions) renew(refused *session) *session {
	now := s.connector.clock.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active != refused {
		return s.active
	}
	if now.Sub(s.renewed) < renewalInterval {
		return nil
	}
	s.renewed = now
	credential := refused.credential
	if caching, ok := credential.(CachingCredential); ok {
		var err error
		if credential, err = caching.WithoutTokens(); err != nil {
			return nil
		}
	}
	s.active = s.open(credential)
	return s.active
}

// exchangeSignedIn sends a request, and sends it once more with a new token if Azure refuses the token. That is safe
// for a write too, because Resource Manager checks the token before anything else.
func (c *Client) exchangeSignedIn(ctx context.Context, r request) (answer, error) {
	used := c.sessions.current()
	a, err := c.exchange(ctx, used.pipeline, r)
	if err != nil || !a.refusesStaleToken() {
		return a, err
	}
	if next := c.sessions.renew(used); next != nil {
		return c.exchange(ctx, next.pipeline, r)
	}
	return a, nil
}

// refusesStaleToken reports whether another token of the same identity could get a different answer.
func (a answer) refusesStaleToken() bool {
	if a.status != http.StatusUnauthorized {
		return false
	}
	code := parseProblem(a.body).Code
	return code == "ExpiredAuthenticationToken" || code == "InvalidAuthenticationToken"
}

// explainStaleToken words a refusal that signing in again has not ended. Azure's own text has the present time in it,
// and a condition must stay the same while the problem does.
func (e *Error) explainStaleToken() {
	e.Message = "Azure refuses the identity's token, although capaz has signed in again."
	e.Remedy = "That is tried once a minute; if it lasts, check the clock of the manager's node, " +
		"and whatever caches tokens between it and Entra."
}

// safeCredential turns a panic into an error. After a panic, the SDK's token cache would keep all later requests
// waiting for ever.
type safeCredential struct{ inner azcore.TokenCredential }

// GetToken implements azcore.TokenCredential.
func (s safeCredential) GetToken(ctx context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return panics.Safely(func() (azcore.AccessToken, error) { return s.inner.GetToken(ctx, o) })
}
