package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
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

// The keys of ASO's Secrets.
const (
	asoSubscription = "AZURE_SUBSCRIPTION_ID"
	asoTenant       = "AZURE_TENANT_ID"
	asoClient       = "AZURE_CLIENT_ID"
	asoClientSecret = "AZURE_CLIENT_SECRET"
	asoCertificate  = "AZURE_CLIENT_CERTIFICATE"
	asoPassword     = "AZURE_CLIENT_CERTIFICATE_PASSWORD"
	asoMode         = "AUTH_MODE"
	asoUseWorkload  = "USE_WORKLOAD_IDENTITY_AUTH"
	asoAuthority    = "AZURE_AUTHORITY_HOST"
	asoEndpoint     = "AZURE_RESOURCE_MANAGER_ENDPOINT"
	asoAudience     = "AZURE_RESOURCE_MANAGER_AUDIENCE"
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

// asoSecret is a Secret in ASO's format. One that does not exist has no data.
type asoSecret struct {
	key         types.NamespacedName
	data        map[string][]byte
	annotations map[string]string
	exists      bool
	// global Secrets choose the way to sign in by other rules.
	global bool
}

func newASOSecret(key types.NamespacedName, secret *corev1.Secret) asoSecret {
	return asoSecret{key: key, data: secret.Data, annotations: secret.Annotations, exists: secret.Name != ""}
}

func (s asoSecret) text(key string) string { return plain(s.data[key]) }

// ambient is zero also for a Secret that cannot be used.
func (s asoSecret) ambient() ambient {
	m, _ := s.material()
	return m.ambient
}

// consent checks a namespace's use of the global settings, which are open to all unless they are limited.
func (s asoSecret) consent(namespace string) error {
	if !limited(s.annotations) || namespace == s.key.Namespace || listed(s.annotations, namespace) {
		return nil
	}
	return &ConsentError{
		Cause: fmt.Sprintf("there is no Secret %s here, and %s is limited to other namespaces",
			ASONamespaceSecret, asoGlobalSecret),
		Secret: s.key, Namespaces: []string{namespace},
	}
}

// ResolveASO is Resolve for a manifest. A Secret that it names must exist: falling back on another
// credential could build the cluster in another subscription.
func (r *Resolver) ResolveASO(ctx context.Context, req ASORequest) (ASOLogin, error) {
	key := types.NamespacedName{Namespace: req.User.Namespace, Name: cmp.Or(req.Secret, ASONamespaceSecret)}
	secret, err := readASOSecret(ctx, req.Secrets, key, req.User)
	if err == nil && !secret.exists && req.Secret == "" {
		secret, err = r.asoSettings(ctx, req.Secrets, req.User)
		secret.exists = secret.text(asoClient) != "" // CAPZ installs it with empty IDs
	}
	switch {
	case apierrors.IsForbidden(err):
		return ASOLogin{}, outcome.Block(infrav1.CredentialNotAllowedReason, "the manager may not read Secret %s; grant it get on that Secret", short(key))
	case err != nil:
		return ASOLogin{}, err
	case !secret.exists:
		return ASOLogin{}, outcome.Block(infrav1.CredentialNotFoundReason,
			"Secret %s does not exist; create it with the keys %s, %s and %s (clusterctl move brings it only if it is labelled to move)",
			short(key), asoSubscription, asoTenant, asoClient)
	}

	m, err := r.loadASO(ctx, secret, req)
	if err == nil && m.kind == infrav1.WorkloadIdentity && !r.standsIn(m) {
		if _, err = r.federatedToken(); err != nil {
			err = fmt.Errorf("the credential in Secret %s is a workload identity: %w", short(secret.key), err)
		}
	}
	if err != nil {
		return ASOLogin{}, err
	}
	// No AzureClusterIdentity has a slash in its name, so the two never share a slot.
	login, err := r.loginOf(m, slot{types.NamespacedName{Namespace: secret.key.Namespace, Name: "secret/" + secret.key.Name}, req.Cloud})
	if err != nil {
		return ASOLogin{}, err
	}
	found := ASOLogin{Login: login, Subscription: secret.text(asoSubscription)}
	if !secret.global {
		found.Secret = key.Name
	}
	return found, nil
}

// loadASO gives a Secret's material if the user's namespace may have it. The global settings are an
// administrator's, so no reservation applies to them.
func (r *Resolver) loadASO(ctx context.Context, secret asoSecret, req ASORequest) (material, error) {
	namespace := req.User.Namespace
	if secret.global {
		if refusal := secret.consent(namespace); refusal != nil {
			return material{}, refusal
		}
		return secret.material()
	}
	m, err := secret.material()
	if err != nil {
		return material{}, err
	}
	u := use{
		askers: askers{namer: namespace, user: namespace}, object: req.User, feed: req.Secrets, inline: true,
		role: reservationRole + " of " + secret.key.Name,
	}
	if err := r.admitAmbient(ctx, m.ambient, u); err != nil {
		return material{}, fmt.Errorf("the credential in Secret %s: %w", clip(secret.key.Name, longestName), err)
	}
	return m, nil
}

func readASOSecret(ctx context.Context, feed SecretReader, key, user types.NamespacedName) (asoSecret, error) {
	secret, err := feed.Get(ctx, key, user)
	if apierrors.IsNotFound(err) {
		secret, err = &corev1.Secret{}, nil
	}
	if err != nil {
		return asoSecret{}, fmt.Errorf("reading Secret %s: %w", short(key), err)
	}
	return newASOSecret(key, secret), nil
}

func (r *Resolver) settingsKey() types.NamespacedName {
	return types.NamespacedName{Namespace: r.options.ManagerNamespace, Name: asoGlobalSecret}
}

// asoSettings reads the global Secret. A manager whose role ends at one namespace has none.
func (r *Resolver) asoSettings(ctx context.Context, feed SecretReader, user types.NamespacedName) (asoSecret, error) {
	key := r.settingsKey()
	settings, err := readASOSecret(ctx, feed, key, user)
	if apierrors.IsForbidden(err) {
		feed.Release(key, user)
		err = nil
	}
	settings.global = true
	return settings, err
}

// ASOCredential is what a Secret in ASO's format says of whom to sign in as.
type ASOCredential struct {
	Type                   infrav1.IdentityType
	ClientID, Subscription string
}

// DescribeASO reads such a Secret without signing in. The global one is ASO's own settings.
func DescribeASO(secret *corev1.Secret, global bool) (ASOCredential, error) {
	s := asoSecret{key: types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}, data: secret.Data, exists: true, global: global}
	m, err := s.material()
	return ASOCredential{Type: m.kind, ClientID: s.text(asoClient), Subscription: s.text(asoSubscription)}, err
}

// material does not quote a bad value, which may be a secret under the wrong key.
func (s asoSecret) material() (material, error) {
	for _, key := range []string{asoSubscription, asoTenant, asoClient} {
		if !wellFormedID.MatchString(s.text(key)) {
			return material{}, outcome.Block(infrav1.InvalidCredentialReason, "key %s of Secret %s is missing or malformed; store the ID there", key, short(s.key))
		}
	}
	m := material{kind: infrav1.WorkloadIdentity, tenantID: s.text(asoTenant), clientID: s.text(asoClient)}
	from := func(key string) {
		m.origin, m.content = fmt.Sprintf("key %s of Secret %s", key, short(s.key)), s.data[key]
	}
	// The global Secret has every key, and leaves those that it does not use empty.
	has := func(key string) bool {
		_, found := s.data[key]
		return s.text(key) != "" || found && !s.global && s.text(asoClientSecret)+s.text(asoCertificate)+s.text(asoMode) == ""
	}
	useWorkload, _ := strconv.ParseBool(s.text(asoUseWorkload))

	switch mode := strings.ToLower(s.text(asoMode)); {
	case s.global && useWorkload:
	case has(asoClientSecret):
		m.kind = infrav1.ServicePrincipal
		from(asoClientSecret)
	case has(asoCertificate):
		m.kind, m.password = infrav1.ServicePrincipalCertificate, s.data[asoPassword]
		from(asoCertificate)
	case s.global, mode == "podidentity":
		m.kind = infrav1.UserAssignedMSI
	case mode != "" && mode != "workloadidentity":
		from(asoMode)
		return material{}, m.invalid("is neither workloadidentity nor podidentity; correct it, or remove it")
	}
	m.ambient = ambientClient(m.kind, m.clientID)
	if signsInAsManager(m.kind) && m.ambient.isZero() {
		from(asoClient)
		return material{}, m.invalid("is malformed; store the client ID there, in the form %s", guidExample)
	}
	return m, nil
}

// ASOCloud is the cloud that ASO's global settings name. Only Azure's own are accepted, since
// every namespace's credentials are sent there.
func (r *Resolver) ASOCloud(ctx context.Context, feed SecretReader, user types.NamespacedName) (arm.Cloud, error) {
	settings, err := r.asoSettings(ctx, feed, user)
	if err != nil {
		return arm.Cloud{}, err
	}
	names := func(key string, addresses ...string) bool {
		given := strings.TrimSuffix(settings.text(key), "/")
		return given == "" || slices.ContainsFunc(addresses, func(a string) bool { return strings.EqualFold(given, strings.TrimSuffix(a, "/")) })
	}
	for _, cloud := range []arm.Cloud{arm.Public, arm.China, arm.USGovernment} {
		if endpoint := "https://" + cloud.Host; names(asoAuthority, cloud.Authority) && names(asoEndpoint, endpoint) && names(asoAudience, cloud.Audience, endpoint) {
			return cloud, nil
		}
	}
	return arm.Cloud{}, outcome.Block(infrav1.InvalidCredentialReason,
		"%s, %s and %s of Secret %s are not those of Azure's public, China or US Government cloud; correct them, or leave them empty",
		asoAuthority, asoEndpoint, asoAudience, short(settings.key))
}
