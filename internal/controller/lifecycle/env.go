// Package lifecycle is what every reconciler with Azure resources has in common: pause, finalizer,
// record, conditions, patches, events and requeue. A kind supplies only its Steps.
package lifecycle

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	events "k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// Env is what all controllers of a process share.
type Env struct {
	// Gate reads custom resources. Client writes, and reads built-in kinds without a cache.
	Gate       kinds.Cache
	Client     client.Client
	Events     events.EventRecorder
	Secrets    *secrets.Store
	Identities *identity.Resolver
	// SigningKey gives the key with which records are signed. A preview's gives none.
	SigningKey func(context.Context) (record.Key, error)
	Clock      clock.PassiveClock
	Pace       outcome.Pace
	// Preview is nil unless the controllers only tell what they would do.
	Preview *dryrun.Board
	// Workload is the only way to a workload cluster. A preview has none.
	Workload client.NewClientFunc

	// Namespace, unless empty, is the only one that is watched.
	Namespace                      string
	WatchFilter                    string
	DefaultSubscription            string
	Features                       plan.Features
	ClusterWorkers, MachineWorkers int
	PoolWorkers                    int
	// FailureDomainsShape applies where the AzureCluster CRD may not be read.
	FailureDomainsShape infrav1.FailureDomainsShape
	// DisableMachineAzureJSON leaves machines without an azure.json Secret of their own.
	DisableMachineAzureJSON bool

	infrastructures infrastructures
}

// Handles reports whether obj passes the watch filter.
func (e *Env) Handles(obj metav1.Object) bool {
	return e.WatchFilter == "" || obj.GetLabels()[capi.WatchFilterLabel] == e.WatchFilter
}

// ClusterOf finds the Cluster that obj belongs to. It returns nil if there is none.
func (e *Env) ClusterOf(ctx context.Context, obj metav1.Object) (*capi.Cluster, error) {
	return find[capi.Cluster](ctx, e.Gate, obj.GetNamespace(), capi.ClusterName(obj))
}

// AzureClusterOf finds a Cluster's AzureCluster. It returns nil if there is none.
func (e *Env) AzureClusterOf(ctx context.Context, cluster *capi.Cluster) (*infrav1.AzureCluster, error) {
	ref := cluster.Spec.InfrastructureRef
	if !ref.Is(infrav1.GroupVersion.Group, "AzureCluster") {
		return nil, nil
	}
	return find[infrav1.AzureCluster](ctx, e.Gate, cluster.Namespace, ref.Name)
}

// MachineOf finds the Machine that owns obj. It returns nil if there is none.
func (e *Env) MachineOf(ctx context.Context, obj metav1.Object) (*capi.Machine, error) {
	return find[capi.Machine](ctx, e.Gate, obj.GetNamespace(), capi.OwnerName(obj, "Machine"))
}

// find returns nil for an object that does not exist, and an error if its kind cannot tell.
func find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	if err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return obj, nil
}

// Infrastructure is an AzureCluster as the objects that live in it see it. They share it, and must not change it.
type Infrastructure struct {
	Object   *infrav1.AzureCluster
	Place    record.Place
	Identity client.ObjectKey
	Plan     *plan.Cluster
	// Unready names the object that makes the network, for as long as that is not there to use.
	Unready string
}

// InfrastructureOf resolves the AzureCluster of a Cluster. Whatever stands in the way is a halt
// that names the AzureCluster.
func (e *Env) InfrastructureOf(ctx context.Context, cluster *capi.Cluster) (*Infrastructure, error) {
	obj, err := e.AzureClusterOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if obj == nil {
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for the AzureCluster that spec.infrastructureRef of Cluster %s names; create it, or correct the reference", cluster.Name)
	}
	infra, err := e.infrastructures.of(cluster, obj, e.resolve)
	if err != nil {
		return nil, fmt.Errorf("AzureCluster %s: %w", obj.Name, err)
	}
	return infra, nil
}

func (e *Env) resolve(cluster *capi.Cluster, obj *infrav1.AzureCluster) (*Infrastructure, error) {
	r, err := record.Read(obj)
	if err != nil {
		return nil, err
	}
	infra := &Infrastructure{Object: obj}
	if !obj.Status.Ready {
		infra.Unready = "AzureCluster " + obj.Name
	}
	if infra.Place, err = plan.PlaceOf(obj, e.DefaultSubscription); err != nil {
		return nil, err
	}
	if moved := r.Place().Moved(infra.Place); r.Pinned() && moved != "" {
		return nil, placeChanged(moved)
	}
	if infra.Identity, err = identity.RefOf(obj); err != nil {
		return nil, err
	}
	infra.Plan, err = plan.NewCluster(e.ClusterFacts(obj, cluster, r))
	return infra, err
}

// ClusterFacts are the inputs of an AzureCluster's plan. The Cluster may be gone.
func (e *Env) ClusterFacts(obj *infrav1.AzureCluster, cluster *capi.Cluster, r *record.Record) plan.ClusterFacts {
	facts := plan.ClusterFacts{
		Object: obj, ClusterName: capi.ClusterName(obj), Defaults: r.Defaults(), Zones: obj.Status.FailureDomains.Names(),
		DefaultSubscription: e.DefaultSubscription, Features: e.Features,
	}
	if cluster != nil {
		facts.ClusterName, facts.APIServerPort = cluster.Name, cluster.Spec.ClusterNetwork.APIServerPort
	}
	return facts
}
