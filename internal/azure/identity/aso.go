package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The Secrets in which Azure Service Operator (ASO) looks for a credential that no manifest names.
const (
	ASONamespaceSecret = "aso-credential"
	asoGlobalSecret    = "aso-controller-settings"
)

// ASORequest asks for the credential of a manifest.
type ASORequest struct {
	// Secret is the one that the manifest names in the user's namespace, or empty.
	Secret  string
	User    types.NamespacedName
	Cloud   arm.Cloud
	Secrets SecretReader
}

// ASOLogin is a login from a Secret in ASO's format, which also decides the subscription.
type ASOLogin struct {
	*Login
	Subscription string
	// Secret is where in the user's namespace it came from. It is empty for the global credential.
	Secret string
}

// ResolveASO is Resolve for a manifest. A Secret that it names must exist: falling back on another
// credential could build the cluster in another subscription.
func (r *Resolver) ResolveASO(ctx context.Context, req ASORequest) (ASOLogin, error) {
	key := types.NamespacedName{Namespace: req.User.Namespace, Name: cmp.Or(req.Secret, ASONamespaceSecret)}
	secret, err := readASOSecret(ctx, req.Secrets, key, req.User)
	if err == nil && !secret.exists && req.Secret == "" {
		secret, err = r.asoSettings(ctx, req.Secrets, req.User)
		secret.exists = secret.text(asoClient) != "" // CAPZ installs it with empty IDs.
	}
	switch {
	case apierrors.IsForbidden(err):
		return ASOLogin{}, outcome.Block(infrav1.CredentialNotAllowedReason,
			"the manager may not read Secret %s; grant it get on that Secret", shortKey(key))
	case err != nil:
		return ASOLogin{}, err
	case !secret.exists:
		return ASOLogin{}, outcome.Block(infrav1.CredentialNotFoundReason,
			"Secret %s does not exist; create it with the keys %s, %s and %s "+
				"(clusterctl move brings it only if it is labelled to move)",
			shortKey(key), asoSubscription, asoTenant, asoClient)
	}

	raw, err := r.loadASO(ctx, secret, req)
	if err != nil {
		return ASOLogin{}, err
	}
	if raw.kind == infrav1.WorkloadIdentity && !r.signsInAsOperator(raw) {
		if _, err := r.federatedToken(); err != nil {
			return ASOLogin{}, fmt.Errorf("the credential in Secret %s is a workload identity: %w",
				shortKey(secret.key), err)
		}
	}
	// No AzureClusterIdentity has a slash in its name, so the two never share a key in the cache.
	name := types.NamespacedName{Namespace: secret.key.Namespace, Name: "secret/" + secret.key.Name}
	login, err := r.loginOf(ctx, raw, loginKey{name, req.Cloud})
	if err != nil {
		return ASOLogin{}, err
	}
	found := ASOLogin{Login: login, Subscription: secret.text(asoSubscription)}
	if !secret.global {
		found.Secret = key.Name
	}
	return found, nil
}

// loadASO returns a Secret's credential if the user's namespace may have it. The global settings are an
// administrator's, so no reservation applies to them.
func (r *Resolver) loadASO(ctx context.Context, secret asoSecret, req ASORequest) (rawCredential, error) {
	namespace := req.User.Namespace
	if secret.global {
		if refusal := secret.consent(namespace); refusal != nil {
			return rawCredential{}, refusal
		}
		return secret.credential()
	}
	raw, err := secret.credential()
	if err != nil {
		return rawCredential{}, err
	}
	request := credentialRequest{
		requesters:    requesters{referrer: namespace, user: namespace},
		object:        req.User,
		secrets:       req.Secrets,
		fromASOSecret: true,
		role:          reservationRole + " of " + secret.key.Name,
	}
	if err := r.admitAmbient(ctx, raw.ambient, request); err != nil {
		return rawCredential{}, fmt.Errorf("the credential in Secret %s: %w", shortName(secret.key.Name), err)
	}
	return raw, nil
}

func readASOSecret(ctx context.Context, secrets SecretReader, key, user types.NamespacedName) (asoSecret, error) {
	secret, err := secrets.Get(ctx, key, user)
	if apierrors.IsNotFound(err) {
		return asoSecret{key: key}, nil
	}
	if err != nil {
		return asoSecret{}, fmt.Errorf("reading Secret %s: %w", shortKey(key), err)
	}
	return newASOSecret(key, secret), nil
}

func (r *Resolver) settingsKey() types.NamespacedName {
	return types.NamespacedName{Namespace: r.options.ManagerNamespace, Name: asoGlobalSecret}
}

// asoSettings reads the global Secret. It counts as missing if the manager may not read it.
func (r *Resolver) asoSettings(
	ctx context.Context, secrets SecretReader, user types.NamespacedName,
) (asoSecret, error) {
	key := r.settingsKey()
	settings, err := readASOSecret(ctx, secrets, key, user)
	if apierrors.IsForbidden(err) {
		secrets.Release(key, user)
		err = nil
	}
	settings.global = true
	return settings, err
}

// ASOCloud is the cloud that ASO's global settings name. Only Azure's own are accepted, since
// every namespace's credentials are sent there.
func (r *Resolver) ASOCloud(ctx context.Context, secrets SecretReader, user types.NamespacedName) (arm.Cloud, error) {
	settings, err := r.asoSettings(ctx, secrets, user)
	if err != nil {
		return arm.Cloud{}, err
	}
	fits := func(key string, addresses ...string) bool {
		given := strings.TrimSuffix(settings.text(key), "/")
		return given == "" || slices.ContainsFunc(addresses, func(a string) bool {
			return strings.EqualFold(given, strings.TrimSuffix(a, "/"))
		})
	}
	for _, cloud := range arm.Clouds {
		endpoint := "https://" + cloud.Host
		if fits(asoAuthority, cloud.Authority) && fits(asoEndpoint, endpoint) &&
			fits(asoAudience, cloud.Audience, endpoint) {
			return cloud, nil
		}
	}
	return arm.Cloud{}, outcome.Block(infrav1.InvalidCredentialReason,
		"%s, %s and %s of Secret %s are not those of Azure's public, China or US Government cloud; correct them, "+
			"or leave them empty",
		asoAuthority, asoEndpoint, asoAudience, shortKey(settings.key))
}
