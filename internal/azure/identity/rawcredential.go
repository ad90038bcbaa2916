package identity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// rawCredential is everything that a credential is made of, read but not yet decoded.
type rawCredential struct {
	kind                          infrav1.IdentityType
	tenantID, clientID, cloudType string
	// namespace is that of the identity, or of the Secret in ASO's format.
	namespace string
	// origin names the Secret key or the file that content came from.
	origin            string
	content, password []byte
	ambient           ambient
	// unmounted is set if the path of its file leads nowhere.
	unmounted bool
}

type digest [sha256.Size]byte

func (raw rawCredential) digest() digest {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %x %x",
		raw.kind, raw.tenantID, raw.clientID, raw.cloudType, raw.origin, raw.content, raw.password))
}

// invalid says what is wrong with the content. The format continues a sentence about its origin.
func (raw rawCredential) invalid(format string, args ...any) error {
	return outcome.Block(infrav1.InvalidCredentialReason, "%s %s", raw.origin, fmt.Sprintf(format, args...))
}

// load reads what the identity's type needs, if the requesters may have it.
func (r *Resolver) load(
	ctx context.Context, identity *infrav1.AzureClusterIdentity, req credentialRequest,
) (rawCredential, error) {
	spec := identity.Spec
	raw := rawCredential{
		kind:      spec.Type,
		tenantID:  trim(spec.TenantID),
		clientID:  trim(spec.ClientID),
		namespace: identity.Namespace,
	}
	raw.ambient = ambientClient(raw.kind, raw.clientID)
	if !needsSecret(spec) {
		req.secrets.ReleaseAs(credentialRole, req.object)
	}
	err := raw.checkIDs()
	switch {
	case err != nil:
	case needsSecret(spec):
		err = r.loadSecret(ctx, &raw, identity, req)
	case r.signsInAsOperator(raw):
		raw.ambient = ambientOf(spec, false)
	case spec.Type == infrav1.ServicePrincipalCertificate:
		err = r.loadFile(&raw, "spec.certPath", spec.CertPath)
	case spec.Type == infrav1.UserAssignedIdentityCredential:
		raw.cloudType = trim(spec.UserAssignedIdentityCredentialsCloudType)
		err = r.loadFile(&raw, "spec.userAssignedIdentityCredentialsPath", spec.UserAssignedIdentityCredentialsPath)
	case spec.Type == infrav1.WorkloadIdentity:
		// The token is not kept, because the kubelet renews it. Each sign-in reads it again.
		_, err = r.federatedToken()
	}
	req.unmounted = raw.unmounted
	// A refusal goes before err, because only those who may use a credential are told what is wrong with it.
	if refusal := r.admitAmbient(ctx, raw.ambient, req); refusal != nil {
		return rawCredential{}, refusal
	}
	return raw, err
}

// wellFormedID admits UUIDs and domain names, and nothing that could leave its place in a URL.
var wellFormedID = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.-]*$`)

// checkIDs does not quote a bad value, which may be a secret in the wrong field.
func (raw rawCredential) checkIDs() error {
	if raw.kind == infrav1.UserAssignedIdentityCredential {
		return nil // Its file has both IDs.
	}
	if raw.clientID == "" {
		return outcome.Block(infrav1.InvalidIdentityReason,
			"spec.clientID is empty; set it to the client ID of the application or managed identity")
	}
	if signsInAsManager(raw.kind) && raw.ambient.isZero() {
		return outcome.Block(infrav1.InvalidIdentityReason,
			"spec.clientID is malformed; set it to the client ID, in the form %s", guidExample)
	}
	if raw.kind != infrav1.UserAssignedMSI && !wellFormedID.MatchString(raw.tenantID) {
		return outcome.Block(infrav1.InvalidIdentityReason,
			"spec.tenantID is empty or malformed; set it to the ID or domain name of the Entra tenant")
	}
	return nil
}
