package identity

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Audit tells the operator's tool which consents the manager would ask for, whichever manager runs now. It writes
// nothing, and reads each Secret once. Its methods return a *ConsentError, nil, or what kept them from knowing.
// It is not safe for concurrent use.
type Audit struct {
	rules         *Resolver
	reader        client.Reader
	identities    Lister
	metadataByKey map[types.NamespacedName]*corev1.Secret
	contents      map[types.NamespacedName]asoSecret
}

// NewAudit needs only the options that say where the manager runs and what it serves. It lists the identities
// only if a credential can be reserved.
func NewAudit(reader client.Reader, o Options, identities Lister) *Audit {
	o.Namespaces = reader
	return &Audit{
		rules:         NewResolver(o),
		reader:        reader,
		identities:    identities,
		metadataByKey: map[types.NamespacedName]*corev1.Secret{},
		contents:      map[types.NamespacedName]asoSecret{},
	}
}

// Identity checks a namespace's use of an identity. One that could not sign in with any consent needs none.
func (a *Audit) Identity(ctx context.Context, identity *infrav1.AzureClusterIdentity, namespace string) error {
	who := requesters{referrer: identity.Namespace, user: namespace}
	err := a.ambient(ctx, ambientOf(identity.Spec, false), who)
	if key, hasSecret := a.rules.SecretOf(identity); hasSecret && key.Namespace != identity.Namespace {
		secret, readErr := a.metadata(ctx, key)
		if readErr != nil || secret.Name == "" {
			return readErr
		}
		err = secretConsent(key, secret.Annotations, who)
	}
	if _, lacks := errors.AsType[*ConsentError](err); lacks {
		if allowed, err := a.rules.Allows(ctx, identity, namespace); !allowed {
			return err
		}
	}
	return err
}

// ASO checks the credential of an ASO manifest, which names a Secret of its namespace or none.
func (a *Audit) ASO(ctx context.Context, namespace, named string) error {
	key := types.NamespacedName{Namespace: namespace, Name: cmp.Or(named, ASONamespaceSecret)}
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil // It names no Secret, so no consent would help.
	}
	found, err := a.metadata(ctx, key)
	if err != nil || found.Name == "" && named != "" {
		return err
	}
	settings, err := a.settings(ctx)
	if err != nil {
		return err
	}
	if found.Name == "" {
		return settings.consent(namespace)
	}

	// Only the Secret's data tells its client ID, and that is left unread while no identity reserves one.
	if a.rules.options.SingleNamespace {
		return nil
	}
	identities, err := a.identities(ctx)
	reserves := func(id infrav1.AzureClusterIdentity) bool { return signsInAsManager(id.Spec.Type) && !allowsAll(&id) }
	if err != nil || !slices.ContainsFunc(identities, reserves) && !limited(settings.annotations) {
		return err
	}
	secret, err := a.content(ctx, key)
	if err != nil {
		return err
	}
	return a.ambient(ctx, secret.ambient(), requesters{referrer: namespace, user: namespace})
}

func (a *Audit) ambient(ctx context.Context, credential ambient, who requesters) error {
	if credential.isZero() || a.rules.options.SingleNamespace {
		return nil
	}
	secret, err := a.metadata(ctx, a.rules.reservationKey(credential))
	if err != nil {
		return err
	}
	check := reservationCheck{
		Resolver:   a.rules,
		requesters: who,
		credential: credential,
		identities: a.identities,
		settings:   a.settings,
	}
	d, err := check.decide(ctx, secret)
	if err != nil {
		return err
	}
	d.writeTo(&secret.ObjectMeta) // The next check starts from this reservation, as it would in the manager.
	if d.refusal == nil {
		return nil
	}
	d.refusal.Create = secret.Name == ""
	return d.refusal
}

// settings returns ASO's global settings if they are limited. Otherwise they need no consent, and are left unread.
func (a *Audit) settings(ctx context.Context) (asoSecret, error) {
	key := a.rules.settingsKey()
	found, err := a.metadata(ctx, key)
	if err != nil || !limited(found.Annotations) {
		return asoSecret{}, err
	}
	settings, err := a.content(ctx, key)
	settings.global = true
	return settings, err
}

// metadata returns a Secret without its data. The result is empty if there is none.
func (a *Audit) metadata(ctx context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	if a.metadataByKey[key] == nil {
		found := &metav1.PartialObjectMetadata{}
		found.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		if err := a.reader.Get(ctx, key, found); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		a.metadataByKey[key] = &corev1.Secret{ObjectMeta: found.ObjectMeta}
	}
	return a.metadataByKey[key], nil
}

func (a *Audit) content(ctx context.Context, key types.NamespacedName) (asoSecret, error) {
	if _, read := a.contents[key]; !read {
		secret := &corev1.Secret{}
		if err := a.reader.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
			return asoSecret{}, err
		}
		a.contents[key] = newASOSecret(key, secret)
	}
	return a.contents[key], nil
}
