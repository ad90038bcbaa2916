package identity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The keys of an identity's Secret.
const (
	clientSecretKey = "clientSecret"
	certificateKey  = "certificate"
	passwordKey     = "password"
)

const credentialRole = "credential"

func needsSecret(spec infrav1.AzureClusterIdentitySpec) bool {
	return spec.Type == infrav1.ServicePrincipal || spec.Type == infrav1.ManualServicePrincipal ||
		spec.Type == infrav1.ServicePrincipalCertificate && spec.CertPath == ""
}

// SecretOf names the Secret that the identity signs in with, if it has one that it may use.
func (r *Resolver) SecretOf(identity *infrav1.AzureClusterIdentity) (types.NamespacedName, bool) {
	if !needsSecret(identity.Spec) {
		return types.NamespacedName{}, false
	}
	key, err := r.secretKey(identity)
	return key, err == nil
}

func (r *Resolver) secretKey(identity *infrav1.AzureClusterIdentity) (types.NamespacedName, error) {
	ref := identity.Spec.ClientSecret
	key := types.NamespacedName{Namespace: cmp.Or(ref.Namespace, identity.Namespace), Name: ref.Name}
	switch {
	case len(validation.IsDNS1123Subdomain(key.Name)) > 0:
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidIdentityReason,
			"spec.clientSecret.name is empty or malformed; set it to the name of the Secret that holds the credential")
	case len(validation.IsDNS1123Label(key.Namespace)) > 0:
		return types.NamespacedName{}, outcome.Block(infrav1.InvalidIdentityReason,
			"spec.clientSecret.namespace is malformed; set it to the Secret's namespace, "+
				"or leave it out for the identity's own")
	case r.options.ConfineSecrets && key.Namespace != identity.Namespace:
		return types.NamespacedName{}, outcome.Block(infrav1.CredentialNotAllowedReason,
			"Secret %s is in another namespace, which --confine-identity-secrets forbids; move it to namespace %s",
			shortKey(key), identity.Namespace)
	}
	return key, nil
}

func (r *Resolver) loadSecret(
	ctx context.Context, raw *rawCredential, identity *infrav1.AzureClusterIdentity, req credentialRequest,
) error {
	key, err := r.secretKey(identity)
	if err != nil {
		req.secrets.ReleaseAs(credentialRole, req.object)
		return err
	}
	expected := []string{clientSecretKey}
	if raw.kind == infrav1.ServicePrincipalCertificate {
		expected = []string{certificateKey, clientSecretKey}
	}

	secret, err := req.secrets.GetAs(ctx, credentialRole, key, req.object)
	switch {
	case apierrors.IsNotFound(err):
		if refusal := secretConsent(key, nil, req.requesters); refusal != nil {
			return refusal
		}
		return outcome.Block(infrav1.CredentialNotFoundReason,
			"Secret %s does not exist; create it with the key %s "+
				"(clusterctl move brings it only if it is labelled to move)",
			shortKey(key), expected[0])
	case apierrors.IsForbidden(err):
		return outcome.Block(infrav1.CredentialNotAllowedReason,
			"the manager may not read Secret %s; grant it get on that Secret, "+
				"or move the Secret to a namespace that it reads", shortKey(key))
	case err != nil:
		return fmt.Errorf("reading Secret %s: %w", shortKey(key), err)
	}
	if refusal := secretConsent(key, secret.Annotations, req.requesters); refusal != nil {
		return refusal
	}

	for _, name := range expected {
		if content, found := secret.Data[name]; found {
			raw.origin = fmt.Sprintf("key %s of Secret %s", name, shortKey(key))
			raw.content = content
			if raw.kind == infrav1.ServicePrincipalCertificate {
				raw.password = secret.Data[passwordKey]
			}
			return nil
		}
	}
	found := cmp.Or(strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "), "none")
	return outcome.Block(infrav1.CredentialNotFoundReason,
		"Secret %s has no key %s (keys found: %s); store the credential under %s",
		shortKey(key), strings.Join(expected, " or "), shortName(found), expected[0])
}
