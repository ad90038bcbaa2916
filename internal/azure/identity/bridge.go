package identity

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
)

// listWith knows the gate only until the manager sets Options.AllIdentities.
func listWith(reader client.Reader) Lister {
	return func(ctx context.Context) ([]infrav1.AzureClusterIdentity, error) {
		var list infrav1.AzureClusterIdentityList
		err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy, gate.WithUndecodable)
		if unavailable, ok := errors.AsType[*gate.UnavailableError](err); ok && unavailable.State == gate.Absent {
			return nil, nil
		}
		return list.Items, err
	}
}

// StandIn is the former name of OperatorCredential.
type StandIn = OperatorCredential

// WakeWaiters is the former name of RequeueWaiters.
func (r *Resolver) WakeWaiters(identity *infrav1.AzureClusterIdentity, secrets SecretReader) {
	r.RequeueWaiters(identity, secrets)
}
