package identity

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/safepkcs12"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// DefaultFederatedTokenFile is where the manager's Deployment mounts its service account token.
const DefaultFederatedTokenFile = "/var/run/secrets/azure/tokens/azure-identity-token"

// DefaultManagerNamespace is where capaz and CAPZ are installed unless the user chooses otherwise.
const DefaultManagerNamespace = "capz-system"

// Options configure a Resolver.
type Options struct {
	// Identities reads AzureClusterIdentities. Its errors are passed on, wrapped.
	Identities client.Reader
	// AllIdentities lists them, to find out who has reserved a credential. Default: a list through Identities.
	AllIdentities Lister
	// Namespaces is asked only for identities that allow namespaces by a selector.
	Namespaces client.Reader
	Connector  *arm.Connector
	// FederatedTokenFile is what workload identities sign in with. Default: DefaultFederatedTokenFile.
	FederatedTokenFile string
	// ConfineSecrets refuses a Secret that is not in its identity's namespace, whatever consent it gives.
	ConfineSecrets bool
	// CredentialDirs, unless empty, are the only folders in which an identity may name a file.
	CredentialDirs []string
	// ManagerNamespace has the reservations, and ASO's global settings. Default: DefaultManagerNamespace.
	ManagerNamespace string
	// SingleNamespace is set if the manager serves one namespace, and so has nobody to reserve a credential against.
	SingleNamespace bool
	// Reservations writes the Secrets that hold reservations. It is nil where nothing may be written.
	Reservations client.Client
	// OperatorCredential is set only where the controllers run outside the manager's pod.
	OperatorCredential OperatorCredential
	Clock              clock.PassiveClock
}

// Resolver loads credentials and keeps their clients. It is safe for concurrent use.
type Resolver struct {
	options Options
	logins  loginCache
	pkcs12  *safepkcs12.Decoder
}

// NewResolver makes the one Resolver of a process.
func NewResolver(o Options) *Resolver {
	o.FederatedTokenFile = cmp.Or(trim(o.FederatedTokenFile), DefaultFederatedTokenFile)
	o.ManagerNamespace = cmp.Or(o.ManagerNamespace, DefaultManagerNamespace)
	if o.AllIdentities == nil {
		o.AllIdentities = listWith(o.Identities)
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return &Resolver{
		options: o,
		logins:  loginCache{clock: o.Clock, entries: map[loginKey]*cachedLogin{}},
		pkcs12:  safepkcs12.NewDecoder(safepkcs12.DefaultTimeLimit),
	}
}

// Request asks for an identity on behalf of the object that is being reconciled.
type Request struct {
	Identity, User types.NamespacedName
	Cloud          arm.Cloud
	// Secrets belongs to the user's controller, which then learns when the identity's Secret changes.
	Secrets SecretReader
}

// Resolve returns the login of an identity, if the user's namespace may have it. It makes no request
// to Entra: signing in happens, and fails, with the first request to Azure.
func (r *Resolver) Resolve(ctx context.Context, req Request) (*Login, error) {
	identity := &infrav1.AzureClusterIdentity{}
	err := r.options.Identities.Get(ctx, req.Identity, identity)
	if apierrors.IsNotFound(err) {
		r.Forget(req.Identity)
		req.Secrets.ReleaseAs(credentialRole, req.User)
		return nil, outcome.Block(infrav1.IdentityNotFoundReason,
			"AzureClusterIdentity %s does not exist; create it, or correct spec.identityRef of the cluster",
			shortKey(req.Identity))
	}
	if err != nil {
		return nil, fmt.Errorf("reading AzureClusterIdentity %s: %w", shortKey(req.Identity), err)
	}
	login, err := r.loginFor(ctx, identity, req)
	if err != nil {
		return nil, fmt.Errorf("AzureClusterIdentity %s: %w", shortKey(req.Identity), err)
	}
	return login, nil
}

func (r *Resolver) loginFor(ctx context.Context, identity *infrav1.AzureClusterIdentity, req Request) (*Login, error) {
	if err := r.Admit(ctx, identity, req.User.Namespace); err != nil {
		req.Secrets.ReleaseAs(credentialRole, req.User)
		return nil, err
	}
	raw, err := r.load(ctx, identity, credentialRequest{
		requesters: requesters{referrer: identity.Namespace, user: req.User.Namespace},
		object:     req.User,
		secrets:    req.Secrets,
		role:       reservationRole,
	})
	if err != nil {
		return nil, err
	}
	return r.loginOf(ctx, raw, loginKey{req.Identity, req.Cloud})
}

func (r *Resolver) loginOf(ctx context.Context, raw rawCredential, key loginKey) (*Login, error) {
	entry := r.logins.entry(key, raw.digest())
	return entry.get(ctx, func() (*Login, error) { return r.newLogin(ctx, raw, key.cloud) })
}

// Check reports what would keep any namespace from using the identity, without asking Entra. For a
// certificate that can be used, it also says how long that lasts. It reads Secrets with the identity as their user.
func (r *Resolver) Check(
	ctx context.Context, identity *infrav1.AzureClusterIdentity, secrets SecretReader,
) (time.Duration, error) {
	key := client.ObjectKeyFromObject(identity)
	raw, err := r.load(ctx, identity, requestOfIdentity(identity, secrets))
	if err != nil {
		return 0, err
	}
	login := &Login{}
	// The operator's credential says nothing about the identity, and may be for another cloud.
	if !r.signsInAsOperator(raw) {
		login, err = r.loginOf(ctx, raw, loginKey{key, arm.Public})
		if err != nil {
			return 0, err
		}
	}
	if _, err := selectorOf(identity.Spec.AllowedNamespaces); err != nil {
		return 0, outcome.Block(infrav1.InvalidIdentityReason,
			"spec.allowedNamespaces.selector matches nothing, as it is malformed (%s); correct it",
			text.ShortenName(err.Error(), 200))
	}
	if login.expires.IsZero() {
		return 0, nil
	}
	if left := login.expires.Sub(r.options.Clock.Now()); left > 0 {
		return left, nil
	}
	return 0, raw.invalid("holds a certificate that expired on %s; replace it, also in Entra",
		login.expires.UTC().Format(time.DateOnly))
}

// requestOfIdentity is the request with which an identity checks its own credential.
func requestOfIdentity(identity *infrav1.AzureClusterIdentity, secrets SecretReader) credentialRequest {
	return credentialRequest{
		requesters: requesters{referrer: identity.Namespace, user: identity.Namespace},
		object:     client.ObjectKeyFromObject(identity),
		secrets:    secrets,
		role:       reservationRole,
		checking:   true,
	}
}

// Forget drops the clients of an identity that is gone.
func (r *Resolver) Forget(identity types.NamespacedName) { r.logins.forget(identity) }
