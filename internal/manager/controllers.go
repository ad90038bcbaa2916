package manager

import (
	"context"
	"slices"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/aso"
	managedcluster "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/managed/controlplane"
	managedpool "github.com/capaz-project/capaz/v2/internal/controller/aks/managed/pool"
	"github.com/capaz-project/capaz/v2/internal/controller/cloudconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/clusteridentity"
	"github.com/capaz-project/capaz/v2/internal/controller/machine"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

// Controllers is all the work that capaz does. Nothing in it runs by itself.
type Controllers struct {
	// All are the controllers that the feature gates leave on.
	All      []gate.Controller
	Periodic []Periodic

	kube *reconcile.Kube
}

// Periodic is work that belongs to no one object.
type Periodic struct {
	Every time.Duration
	Run   func(context.Context)
}

// NewControllers is the one list of capaz's controllers.
func NewControllers(k Kubernetes, c clock.Clock, o Options) *Controllers {
	env := newEnv(k, c, o)
	holds := aso.NewHolds(env.Kube)
	all := []gate.Controller{
		cluster.Controller(env, o.ClusterWorkers),
		machine.Controller(env, o.MachineWorkers),
		clusteridentity.Controller(env.Kube, env.Identities, o.Features),
		cloudconfig.TemplateController(env, o.MachineWorkers),
	}
	if !o.DisableMachineAzureJSON {
		all = append(all, cloudconfig.MachineController(env, o.MachineWorkers))
	}
	all = append(all,
		aso.Controllers(env, holds, aso.Options{ClusterWorkers: o.ClusterWorkers, PoolWorkers: o.PoolWorkers})...)
	all = append(all,
		managedcluster.Controller(env, o.ClusterWorkers),
		controlplane.Controller(env, controlPlaneOptions(o)),
		managedpool.Controller(env, o.PoolWorkers),
		machinepool.Controller(env, o.PoolWorkers),
		poolmachine.Controller(env.Kube, o.PoolWorkers),
		cloudconfig.PoolController(env, o.MachineWorkers),
	)

	disabled := func(c gate.Controller) bool { return !kinds.Of(c.For).Enabled(o.Features) }
	controllers := &Controllers{All: slices.DeleteFunc(all, disabled), kube: env.Kube}
	if o.Features.ASOAPI {
		controllers.Periodic = []Periodic{{Every: o.pace().Soon() / 2, Run: holds.Release}}
	}
	return controllers
}

func controlPlaneOptions(o Options) controlplane.Options {
	options := controlplane.Options{Workers: o.ClusterWorkers}
	if o.DryRun == nil {
		options.Workload = client.New
	}
	return options
}
