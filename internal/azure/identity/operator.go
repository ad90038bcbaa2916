package identity

import (
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// OperatorCredential makes the credential of the person who runs a command. It replaces the identities that work only
// where the manager runs, because they need its token, its node or its files. With it, no file is read and no metadata
// address is asked.
type OperatorCredential func(tenantID string, options policy.ClientOptions) (azcore.TokenCredential, error)

const operatorRemedy = "Your own sign-in stands in for this identity: " +
	"run az login, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET."

// inManagerPod reports whether the manager's token, node and files are at hand.
func (r *Resolver) inManagerPod() bool { return r.options.OperatorCredential == nil }

// signsInAsOperator reports whether the operator's credential replaces this one. A certificate from a Secret has an
// origin, and works anywhere.
func (r *Resolver) signsInAsOperator(raw rawCredential) bool {
	switch raw.kind {
	case infrav1.WorkloadIdentity, infrav1.UserAssignedMSI,
		infrav1.UserAssignedIdentityCredential, infrav1.ServicePrincipalCertificate:
		return !r.inManagerPod() && raw.origin == ""
	default:
		return false
	}
}

func (r *Resolver) operatorFactory(tenantID string, options policy.ClientOptions) credentialFactory {
	return func() (azcore.TokenCredential, error) {
		credential, err := r.options.OperatorCredential(tenantID, options)
		if err != nil {
			return nil, outcome.Block(infrav1.SignInFailedReason,
				"your own sign-in cannot stand in for it: %s", arm.Summarize(err.Error()))
		}
		return credential, nil
	}
}
