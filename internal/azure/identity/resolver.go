// Package identity turns an AzureClusterIdentity into a signed-in client of Azure.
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
	"github.com/capaz-project/capaz/v2/internal/outcome"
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
	// Reservations stores them. It is nil where nothing may be written.
	Reservations client.Client
	// StandIn is nil in the manager.
	StandIn StandIn
	Clock   clock.PassiveClock
}

// Resolver loads credentials and keeps their clients. It is safe for concurrent use.
type Resolver struct {
	options Options
	logins  loginCache
}

// NewResolver makes the one Resolver of a process.
func NewResolver(o Options) *Resolver {
	o.FederatedTokenFile = cmp.Or(plain([]byte(o.FederatedTokenFile)), DefaultFederatedTokenFile)
	o.ManagerNamespace = cmp.Or(o.ManagerNamespace, DefaultManagerNamespace)
	if o.AllIdentities == nil {
		o.AllIdentities = listWith(o.Identities)
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return &Resolver{options: o, logins: loginCache{clock: o.Clock, entries: map[slot]*cachedLogin{}}}
}

// Request asks for an identity on behalf of the object that is being reconciled.
type Request struct {
	Identity, User types.NamespacedName
	Cloud          arm.Cloud
	// Secrets is the feed of the user's controller, which then learns when the identity's Secret changes.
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
			"AzureClusterIdentity %s does not exist; create it, or correct spec.identityRef of the cluster", short(req.Identity))
	}
	if err != nil {
		return nil, fmt.Errorf("reading AzureClusterIdentity %s: %w", short(req.Identity), err)
	}
	login, err := r.loginFor(ctx, identity, req)
	if err != nil {
		return nil, fmt.Errorf("AzureClusterIdentity %s: %w", short(req.Identity), err)
	}
	return login, nil
}

func (r *Resolver) loginFor(ctx context.Context, identity *infrav1.AzureClusterIdentity, req Request) (*Login, error) {
	if err := r.Admit(ctx, identity, req.User.Namespace); err != nil {
		req.Secrets.ReleaseAs(credentialRole, req.User)
		return nil, err
	}
	m, err := r.load(ctx, identity, use{
		askers: askers{namer: identity.Namespace, user: req.User.Namespace},
		object: req.User, feed: req.Secrets, role: reservationRole,
	})
	if err != nil {
		return nil, err
	}
	return r.loginOf(m, slot{req.Identity, req.Cloud})
}

func (r *Resolver) loginOf(m material, s slot) (*Login, error) {
	return r.logins.get(s, m.digest(), func() (*Login, error) { return r.newLogin(m, s.cloud) })
}

// Check reports what would keep any namespace from using the identity, without asking Entra. For a
// certificate that can be used, it also says how long that lasts. The identity is the feed's user.
func (r *Resolver) Check(ctx context.Context, identity *infrav1.AzureClusterIdentity, feed SecretReader) (time.Duration, error) {
	key := client.ObjectKeyFromObject(identity)
	m, err := r.load(ctx, identity, checkOf(identity, feed))
	if err != nil {
		return 0, err
	}
	login := &Login{}
	if !r.standsIn(m) { // a stand-in says nothing of the identity, and may be of another cloud
		if login, err = r.loginOf(m, slot{key, arm.Public}); err != nil {
			return 0, err
		}
	}
	if _, err := selectorOf(identity.Spec.AllowedNamespaces); err != nil {
		return 0, outcome.Block(infrav1.InvalidIdentityReason,
			"spec.allowedNamespaces.selector matches nothing, as it is malformed (%s); correct it", clip(err.Error(), 200))
	}
	if login.expires.IsZero() {
		return 0, nil
	}
	if left := login.expires.Sub(r.options.Clock.Now()); left > 0 {
		return left, nil
	}
	return 0, m.invalid("holds a certificate that expired on %s; replace it, also in Entra", login.expires.UTC().Format(time.DateOnly))
}

func checkOf(identity *infrav1.AzureClusterIdentity, feed SecretReader) use {
	return use{
		askers: askers{namer: identity.Namespace, user: identity.Namespace}, object: client.ObjectKeyFromObject(identity),
		feed: feed, role: reservationRole, checking: true,
	}
}

// Forget drops the clients of an identity that is gone.
func (r *Resolver) Forget(identity types.NamespacedName) { r.logins.forget(identity) }

// RefOf names the identity that a cluster's spec asks for.
func RefOf(cluster *infrav1.AzureCluster) (types.NamespacedName, error) {
	return RefIn(infrav1.AzureClusterKind, cluster.Namespace, cluster.Spec.IdentityRef)
}

// RefIn is RefOf for the spec.identityRef of an object of any kind.
func RefIn(kind, namespace string, ref *infrav1.ObjectReference) (types.NamespacedName, error) {
	switch {
	case ref == nil || ref.Name == "":
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidSpecReason,
			"spec.identityRef.name of the %s is empty; name the AzureClusterIdentity to sign in with", kind)
	case ref.Kind != "" && ref.Kind != "AzureClusterIdentity":
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidSpecReason,
			"spec.identityRef.kind of the %s is %q; set it to AzureClusterIdentity", kind, clip(ref.Kind, longestName))
	}
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, namespace), Name: ref.Name}, nil
}
