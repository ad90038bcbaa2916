package azuresim

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// TokenPrefix starts every access token, so that a test can look for leaked ones.
const TokenPrefix = "azuresim-token-"

// Principal is an application or managed identity, and the ways in which it may sign in. It may do anything in any
// subscription of its tenant; a missing role is a fault to inject.
type Principal struct {
	TenantID string // the constant TenantID unless set
	ClientID string

	Secrets        []string
	ExpiredSecrets []string
	Certificates   []*x509.Certificate
	// FederatedTokens are the assertions, compared byte for byte, that workload identity may present.
	FederatedTokens []string

	// ManagedIdentity lets it sign in at IdentityEndpoint by its client ID, or by ResourceID if that is set.
	ManagedIdentity bool
	ResourceID      string
	// SystemAssigned makes it the managed identity of a request that names none.
	SystemAssigned bool

	// ClusterToken, if set, is every token that it gets for AKSAudience, so that a real API server can accept it.
	ClusterToken string
}

// SignInMethod is what a client proved itself with.
type SignInMethod string

// The ways to sign in.
const (
	WithSecret          SignInMethod = "secret"
	WithCertificate     SignInMethod = "certificate"
	WithFederatedToken  SignInMethod = "federated token"
	WithManagedIdentity SignInMethod = "managed identity"
)

// SignIn is a request for a token.
type SignIn struct {
	Time               time.Time
	Host               string
	TenantID, ClientID string
	Method             SignInMethod
	Resource           string // what the token is for
	Status             int    // 0 if the connection was lost
	Code               string // such as AADSTS7000215
}

type directory struct {
	principals    map[string]Principal
	tenants       map[string]bool
	subscriptions map[string]string // to their tenant
	tokens        map[string]*token
	objects       map[string]time.Time // principal IDs of identities, and when they have replicated
}

type token struct {
	tenant, client, resource string
	expires                  time.Time
}

func newDirectory() directory {
	return directory{
		principals:    map[string]Principal{},
		tenants:       map[string]bool{TenantID: true},
		subscriptions: map[string]string{},
		tokens:        map[string]*token{}, objects: map[string]time.Time{},
	}
}

// SetPrincipal registers a principal, or replaces the one with its client ID. Its tenant exists from then on.
func (s *Simulator) SetPrincipal(p Principal) {
	defer s.enter()()
	p.TenantID = key(cmp.Or(p.TenantID, TenantID))
	s.directory.principals[key(p.ClientID)] = p
	s.directory.tenants[p.TenantID] = true
}

// RemovePrincipal ends a principal's sign-ins. As in Azure, the tokens that it has stay good: see ExpireTokens.
func (s *Simulator) RemovePrincipal(clientID string) {
	defer s.enter()()
	delete(s.directory.principals, key(clientID))
}

// ExpireTokens makes Resource Manager refuse the tokens that a principal has been given so far.
func (s *Simulator) ExpireTokens(clientID string) {
	defer s.enter()()
	for _, t := range s.directory.tokens {
		if strings.EqualFold(t.client, clientID) {
			t.expires = time.Time{}
		}
	}
}

// SetTenant puts a subscription in a tenant. Until then it takes the tokens of any.
func (s *Simulator) SetTenant(subscription, tenant string) {
	defer s.enter()()
	s.directory.subscriptions[key(subscription)] = key(tenant)
	s.directory.tenants[key(tenant)] = true
}

// SignIns is a client's requests for a token, or everyone's if clientID is "".
func (s *Simulator) SignIns(clientID string) []SignIn {
	defer s.enter()()
	var found []SignIn
	for _, signIn := range s.journal.signIns {
		if clientID == "" || strings.EqualFold(signIn.ClientID, clientID) {
			found = append(found, signIn)
		}
	}
	return found
}

// Credential gives tokens in the name of a client, registered or not, without signing in. It is for tests that are not
// about identity.
func (s *Simulator) Credential(clientID string) azcore.TokenCredential {
	return shortcut{s, clientID}
}

type shortcut struct {
	simulator *Simulator
	client    string
}

func (c shortcut) GetToken(_ context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	if len(options.Scopes) != 1 {
		return azcore.AccessToken{}, errors.New("azuresim: a token is for exactly one scope")
	}
	s := c.simulator
	defer s.enter()()
	tenant := cmp.Or(s.directory.principals[key(c.client)].TenantID, TenantID)
	value, lifetime := s.issueToken(tenant, c.client, strings.TrimSuffix(options.Scopes[0], "/.default"))
	return azcore.AccessToken{Token: value, ExpiresOn: time.Now().Add(lifetime)}, nil
}

func (s *Simulator) issueToken(tenant, client, resource string) (value string, lifetime time.Duration) {
	value = TokenPrefix + s.newGUID()
	lifetime = cmp.Or(s.options.TokenLifetime, 3599*time.Second)
	if fixed := s.directory.principals[key(client)].ClusterToken; fixed != "" && resource == AKSAudience {
		value = fixed
	}
	s.directory.tokens[value] = &token{
		tenant:   tenant,
		client:   client,
		resource: resource,
		expires:  time.Now().Add(lifetime),
	}
	return value, lifetime
}

// Token is what an access token stands for.
type Token struct {
	ClientID, Resource string
	Expires            time.Time
}

// LookUpToken tells whether Entra has issued a token, and what for.
func (s *Simulator) LookUpToken(value string) (Token, bool) {
	defer s.enter()()
	if t := s.directory.tokens[value]; t != nil {
		return Token{ClientID: t.client, Resource: t.resource, Expires: t.expires}, true
	}
	return Token{}, false
}

// authenticate is the client that an Authorization header stands for.
func (s *Simulator) authenticate(authorization string, cloud Cloud, subscription string) (string, *Error) {
	refuse := func(code, format string, args ...any) (string, *Error) {
		return "", gatewayError(http.StatusUnauthorized, code, format, args...)
	}
	t := s.directory.tokens[strings.TrimPrefix(authorization, "Bearer ")]
	switch tenant := s.directory.subscriptions[key(subscription)]; {
	case !strings.HasPrefix(authorization, "Bearer "):
		return refuse("AuthenticationFailed",
			"Authentication failed. The 'Authorization' header is missing or malformed.")
	case t == nil:
		return refuse("InvalidAuthenticationToken", "The access token is invalid.")
	case time.Now().After(t.expires):
		return refuse("ExpiredAuthenticationToken",
			"The access token expiry UTC time is earlier than current UTC time.")
	case !cloud.accepts(t.resource):
		return refuse("InvalidAuthenticationTokenAudience",
			"The access token has been obtained for wrong audience or resource "+
				"'%s'. It should exactly match with one of the allowed audiences 'https://%s/'.",
			t.resource, cloud.Audience)
	case tenant != "" && tenant != t.tenant:
		return refuse("InvalidAuthenticationTokenTenant",
			"The access token is from the wrong issuer 'https://sts.windows.net/%s/'. "+
				"It must match the tenant 'https://sts.windows.net/%s/' associated with this subscription.",
			t.tenant, tenant)
	}
	return t.client, nil
}

func (s *Simulator) tenantOf(subscription string) string {
	return cmp.Or(s.directory.subscriptions[key(subscription)], TenantID)
}

// newPrincipalID is the object ID of a new managed identity.
func (s *Simulator) newPrincipalID() string {
	id := s.newGUID()
	s.directory.objects[id] = s.now.Add(s.options.PrincipalLag)
	return id
}
