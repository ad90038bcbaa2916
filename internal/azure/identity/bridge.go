package identity

import infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"

// StandIn is the former name of OperatorCredential.
type StandIn = OperatorCredential

// WakeWaiters is the former name of RequeueWaiters.
func (r *Resolver) WakeWaiters(identity *infrav1.AzureClusterIdentity, secrets SecretReader) {
	r.RequeueWaiters(identity, secrets)
}
