package gather

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const bootstrapRole secrets.Role = "bootstrap"

// bootstrapKey is where Cluster API's contract puts the data in the Secret.
const bootstrapKey = "value"

// Bootstrap says where the data is that new VMs boot with. It is in a Secret that their owner names, so any bootstrap
// provider will do.
type Bootstrap struct {
	// owner and field say, for messages, where the Secret is named.
	owner, field string
	secret       string
}

// BootstrapOfMachine is the Bootstrap of an AzureMachine.
func BootstrapOfMachine(owner *capi.Machine) Bootstrap {
	return Bootstrap{
		owner:  "Machine " + owner.Name,
		field:  "spec.bootstrap.dataSecretName",
		secret: owner.Spec.Bootstrap.DataSecretName,
	}
}

// BootstrapOfPool is the Bootstrap of an AzureMachinePool.
func BootstrapOfPool(owner *capi.MachinePool) Bootstrap {
	return Bootstrap{
		owner:  "MachinePool " + owner.Name,
		field:  "spec.template.spec.bootstrap.dataSecretName",
		secret: owner.Spec.Template.Spec.Bootstrap.DataSecretName,
	}
}

// Read halts until there is data, and a network for the VMs to boot in. Changes to the Secret then requeue the user.
func (b Bootstrap) Read(
	ctx context.Context, from *secrets.Feed, user client.ObjectKey, cluster *capi.Cluster, infra *Infrastructure,
) ([]byte, error) {
	switch {
	case infra.Unready != "":
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for %s to be ready; its Ready condition says what it needs", infra.Unready)
	case !cluster.InfrastructureProvisioned():
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for Cluster API's manager to report the infrastructure of Cluster %s as provisioned", cluster.Name)
	case b.secret == "":
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"waiting for the bootstrap provider to set %s on %s", b.field, b.owner)
	}

	secret, err := from.GetAs(ctx, bootstrapRole, client.ObjectKey{Namespace: user.Namespace, Name: b.secret}, user)
	switch {
	case apierrors.IsNotFound(err):
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"Secret %s, which %s names as its bootstrap data, does not exist; "+
				"create it, or check the bootstrap provider", b.secret, b.owner)
	case apierrors.IsForbidden(err):
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"the manager may not read bootstrap Secret %s; grant it get on Secrets", b.secret)
	case err != nil:
		return nil, fmt.Errorf("reading bootstrap Secret %s: %w", b.secret, err)
	case len(secret.Data[bootstrapKey]) == 0:
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"bootstrap Secret %s has nothing under the key %q; put the bootstrap data there", b.secret, bootstrapKey)
	}
	return secret.Data[bootstrapKey], nil
}

// ForgetBootstrap stops changes to the bootstrap Secret from requeueing the user.
func ForgetBootstrap(from *secrets.Feed, user client.ObjectKey) { from.ReleaseAs(bootstrapRole, user) }
