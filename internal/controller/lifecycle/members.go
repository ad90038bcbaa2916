package lifecycle

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// What machines and pools have in common, as members of a cluster.

const bootstrapRole secrets.Role = "bootstrap"

const bootstrapKey = "value"

// BootstrapData is what new VMs boot with, once there is a network for them to boot in. It is read
// from the Secret that the owner names, so any bootstrap provider will do.
func (v *Visit[T]) BootstrapData(ctx context.Context, infra *Infrastructure, owner, field, name string) ([]byte, error) {
	switch {
	case infra.Unready != "":
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for %s to be ready; its Ready condition says what it needs", infra.Unready)
	case !v.Cluster.InfrastructureProvisioned():
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for Cluster API's manager to report the infrastructure of Cluster %s as provisioned", v.Cluster.Name)
	case name == "":
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason, "waiting for the bootstrap provider to set %s on %s", field, owner)
	}

	secret, err := v.Secrets.GetAs(ctx, bootstrapRole, client.ObjectKey{Namespace: v.Object.GetNamespace(), Name: name}, v.Key())
	switch {
	case apierrors.IsNotFound(err):
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"Secret %s, which %s names as its bootstrap data, does not exist; create it, or check the bootstrap provider", name, owner)
	case apierrors.IsForbidden(err):
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason, "the manager may not read bootstrap Secret %s; grant it get on Secrets", name)
	case err != nil:
		return nil, fmt.Errorf("reading bootstrap Secret %s: %w", name, err)
	case len(secret.Data[bootstrapKey]) == 0:
		return nil, outcome.Block(infrav1.WaitingForBootstrapDataReason,
			"bootstrap Secret %s has nothing under the key %q; put the bootstrap data there", name, bootstrapKey)
	}
	return secret.Data[bootstrapKey], nil
}

// ForgetBootstrapData stops changes to that Secret from waking the object.
func (v *Visit[T]) ForgetBootstrapData() { v.Secrets.ReleaseAs(bootstrapRole, v.Key()) }

// Whereabouts is what a cluster tells of its members, for deleting one that has no verified record of its own.
type Whereabouts struct {
	ClusterName string
	Place       record.Place
	// Plan is nil if the cluster's spec is invalid. Inbound NAT rules and the roles on subnets are then missed.
	Plan *plan.Cluster
}

// WhereaboutsIn is zero if the AzureCluster is nil. With an error, it still has all but the place.
func (v *Visit[T]) WhereaboutsIn(home *infrav1.AzureCluster) (Whereabouts, error) {
	if home == nil {
		return Whereabouts{}, nil
	}
	theirs, err := record.Read(home) // one that cannot be read is empty
	facts := v.env.ClusterFacts(home, v.Cluster, theirs)
	found := Whereabouts{ClusterName: facts.ClusterName, Place: theirs.Place()}
	found.Plan, _ = plan.NewCluster(facts)
	if err != nil || theirs.Pinned() {
		return found, err
	}
	if found.Place, err = plan.PlaceOf(home, v.env.DefaultSubscription); err != nil {
		return found, Unplaced("AzureCluster " + home.Name + " is invalid")
	}
	return found, nil
}
