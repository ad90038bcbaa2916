package identity

import (
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Caveat returns a warning if an identity limits its allowedNamespaces, but other namespaces can still use its
// credential. Otherwise it returns "". The identity must have passed Check.
func (r *Resolver) Caveat(
	ctx context.Context, identity *infrav1.AzureClusterIdentity, secrets SecretReader,
) (string, error) {
	if r.options.SingleNamespace || r.options.Reservations == nil || allowsAll(identity) {
		return "", nil
	}
	credential := ambientOf(identity.Spec, true)
	if credential.isZero() {
		return "", nil
	}
	secret, err := r.readReservation(ctx, credential, requestOfIdentity(identity, secrets))
	if err != nil {
		return "", err
	}
	key := r.reservationKey(credential)
	stored, settled := reservationIn(secret.Annotations)
	if !settled {
		return fmt.Sprintf(
			"the manager cannot write Secret %s, so the credential is reserved only until this identity "+
				"is deleted or gets a rival; "+
				"see that the namespace exists, and grant list, create and patch on Secrets there", key), nil
	}
	if !stored.ownedBy(identity.Namespace, key.Namespace) {
		return "", nil
	}
	shared, err := r.isShared(ctx, identity, stored)
	if err != nil {
		return "", err
	}
	if !shared {
		return r.settingsCaveat(ctx, credential, requestOfIdentity(identity, secrets))
	}
	return fmt.Sprintf("namespaces that this identity does not allow can use its credential, "+
		"since that is or was open to all; "+
		"an administrator decides whose it is, in annotation %s of Secret %s", infrav1.OwnersAnnotation, key), nil
}

// isShared reports whether a namespace that the identity does not allow can use its credential.
func (r *Resolver) isShared(
	ctx context.Context, identity *infrav1.AzureClusterIdentity, stored reservation,
) (bool, error) {
	if !stored.reserved {
		return true, nil
	}
	for _, owner := range stored.owners {
		if owner == identity.Namespace || owner == r.options.ManagerNamespace {
			continue
		}
		allowed, err := r.Allows(ctx, identity, owner)
		if err != nil {
			return false, err
		}
		if !allowed {
			return true, nil
		}
	}
	return false, nil
}

// settingsCaveat is the Caveat for a client ID that is also in the global settings, which no reservation applies to.
func (r *Resolver) settingsCaveat(ctx context.Context, credential ambient, req credentialRequest) (string, error) {
	if credential.file != "" {
		return "", nil
	}
	settings, err := r.asoSettings(ctx, req.secrets, req.object)
	if err != nil || limited(settings.annotations) || settings.ambient() != credential {
		return "", err
	}
	return fmt.Sprintf("inline manifests of all namespaces can use its client ID, since that is also in Secret %s; "+
		"an administrator limits that Secret by listing namespaces in its annotation %sallowed",
		settings.key, infrav1.ConsentAnnotationPrefix), nil
}
