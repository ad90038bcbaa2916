package manager

import (
	"cmp"
	"context"
	"time"

	events "k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/aso"
	managedcluster "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/managed/controlplane"
	managedpool "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/pool"
	"github.com/capaz-project/capaz/v2/internal/controller/cloudconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/clusteridentity"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machine"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/keys"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

// Kubernetes is the management cluster, as the controllers reach it.
type Kubernetes struct {
	// Cache reads custom resources.
	Cache kinds.Cache
	// Client writes, and reads built-in kinds without a cache.
	Client  client.Client
	Events  events.EventRecorder
	Secrets *secrets.Store
}

// Controllers is all the work that capaz does. Nothing in it runs by itself.
type Controllers struct {
	// All are the controllers that the feature gates leave on.
	All      []gate.Controller
	Periodic []Periodic

	env *lifecycle.Env
}

// Periodic is work that belongs to no one object.
type Periodic struct {
	Every time.Duration
	Run   func(context.Context)
}

// NewControllers is the one list of capaz's controllers.
func NewControllers(k Kubernetes, c clock.Clock, o Options) *Controllers {
	env := newEnv(k, c, o)
	all := &Controllers{env: env}
	all.add(
		cluster.Controller(env),
		machine.Controller(env),
		clusteridentity.Controller(env),
		cloudconfig.TemplateController(env),
	)
	if !o.DisableMachineAzureJSON {
		all.add(cloudconfig.MachineController(env))
	}
	if o.Features.ASOAPI {
		controllers, releaseCredentials := aso.Controllers(env)
		all.add(controllers...)
		all.Periodic = append(all.Periodic, Periodic{Every: env.Pace.Soon() / 2, Run: releaseCredentials})
	}
	// As in CAPZ, the AzureManaged kinds go with the MachinePool feature gate.
	if o.Features.MachinePool {
		all.add(
			managedcluster.Controller(env),
			controlplane.Controller(env),
			managedpool.Controller(env),
			machinepool.Controller(env),
			poolmachine.Controller(env),
			cloudconfig.PoolController(env),
		)
	}
	return all
}

func (c *Controllers) add(controllers ...gate.Controller) { c.All = append(c.All, controllers...) }

func newEnv(k Kubernetes, c clock.Clock, o Options) *lifecycle.Env {
	var reservations client.Client
	if o.Preview == nil {
		reservations = k.Client
	}
	env := &lifecycle.Env{
		Gate: k.Cache, Client: k.Client, Secrets: k.Secrets, Clock: c, Pace: o.pace(), Events: k.Events,
		Identities: identity.NewResolver(identity.Options{
			Identities: k.Cache, Namespaces: k.Client, Clock: c,
			Connector: arm.NewConnector(arm.Options{
				Transport: o.Transport, Version: o.Version, ReadOnly: o.Preview != nil, Fence: o.Fence, Clock: c,
			}),
			FederatedTokenFile: o.FederatedTokenFile, ConfineSecrets: o.ConfineIdentitySecrets, CredentialDirs: o.CredentialDirs,
			ManagerNamespace: o.ManagerNamespace, StandIn: o.StandIn,
			SingleNamespace: o.Namespace != "", Reservations: reservations,
		}),
		Namespace: o.Namespace, WatchFilter: o.WatchFilter, DefaultSubscription: o.DefaultSubscription, Features: o.Features,
		ClusterWorkers: o.ClusterWorkers, MachineWorkers: o.MachineWorkers, PoolWorkers: o.PoolWorkers,
	}
	if o.Preview != nil {
		env.Preview, env.Client, env.Events = o.Preview, dryrun.Client(env.Client, k.Cache), &events.FakeRecorder{} // with no channel, it drops them
		env.SigningKey = func(context.Context) (record.Key, error) { return nil, nil }
	} else {
		env.Workload = o.Workload
		if env.Workload == nil {
			env.Workload = client.New
		}
		namespace := cmp.Or(o.ManagerNamespace, o.Namespace, identity.DefaultManagerNamespace)
		env.SigningKey = keys.NewSigning(env.Client, namespace).Key
	}
	if o.FailureDomainsAsList {
		env.FailureDomainsShape = infrav1.FailureDomainsList
	}
	return env
}
