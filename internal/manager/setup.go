// Package manager assembles capaz's controllers on a manager.
package manager

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	events "k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	asocontroller "github.com/capaz-project/capaz/v2/internal/controller/aks/aso"
	"github.com/capaz-project/capaz/v2/internal/controller/cloudconfig"
	clustercontroller "github.com/capaz-project/capaz/v2/internal/controller/cluster"
	"github.com/capaz-project/capaz/v2/internal/controller/clusteridentity"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	machinecontroller "github.com/capaz-project/capaz/v2/internal/controller/machine"
	"github.com/capaz-project/capaz/v2/internal/kube/keys"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// Features are the feature gates that change what is built.
type Features = plan.Features

// Options are what the manager's flags and environment decide.
type Options struct {
	Namespace, WatchFilter, Version string
	ClusterWorkers, MachineWorkers  int
	PoolWorkers                     int
	SyncPeriod, ReconcileTimeout    time.Duration
	// Retry is how soon a new problem in Azure is looked at again. All other delays scale with it.
	Retry    time.Duration
	Features Features

	DisableMachineAzureJSON bool
	FailureDomainsAsList    bool

	DefaultSubscription, FederatedTokenFile string
	// ManagerNamespace is where the manager runs, if that is known.
	ManagerNamespace       string
	ConfineIdentitySecrets bool
	CredentialDirs         []string

	// Transport, if set, carries all requests to Azure and Entra.
	Transport http.RoundTripper
	// Fence, if set, is asked before each write to Azure, and stops it with an error.
	Fence func() error

	// Preview, if set, gets what the controllers would write, and they write nothing. Give the manager's
	// connection dryrun.ReadOnly as well.
	Preview *dryrun.Board
	// StandIn is for a preview that runs outside the manager's pod.
	StandIn identity.StandIn
}

// Setup adds every controller to a gate, and the gate to mgr.
func Setup(mgr manager.Manager, o Options) (*gate.Gate, error) {
	pace := cmp.Or(outcome.Pace(o.Retry), outcome.DefaultPace)
	g, err := gate.New(mgr, gate.Options{
		Namespace: o.Namespace, Version: o.Version, Resync: o.SyncPeriod, ReconcileTimeout: o.ReconcileTimeout,
		Poll: min(pace.Lag(), outcome.DefaultPace.Soon()),
	})
	if err != nil {
		return nil, err
	}
	store, err := secrets.New(mgr, o.Namespace)
	if err != nil {
		return nil, err
	}

	var reservations client.Client
	if o.Preview == nil {
		reservations = mgr.GetClient()
	}
	env := &lifecycle.Env{
		Gate: g, Client: mgr.GetClient(), Secrets: store, Clock: clock.RealClock{}, Pace: pace,
		//nolint:staticcheck // its successor writes to events.k8s.io, which existing roles for CAPZ do not grant
		Events: mgr.GetEventRecorderFor("capaz"),
		Identities: identity.NewResolver(identity.Options{
			Identities: g, Namespaces: mgr.GetAPIReader(), Clock: clock.RealClock{},
			Connector: arm.NewConnector(arm.Options{
				Transport: o.Transport, Version: o.Version, ReadOnly: o.Preview != nil, Fence: o.Fence,
			}),
			FederatedTokenFile: o.FederatedTokenFile, ConfineSecrets: o.ConfineIdentitySecrets, CredentialDirs: o.CredentialDirs,
			ManagerNamespace: o.ManagerNamespace, StandIn: o.StandIn,
			SingleNamespace: o.Namespace != "", Reservations: reservations,
		}),
		Namespace: o.Namespace, WatchFilter: o.WatchFilter, DefaultSubscription: o.DefaultSubscription, Features: o.Features,
		ClusterWorkers: o.ClusterWorkers, MachineWorkers: o.MachineWorkers, PoolWorkers: o.PoolWorkers,
		DisableMachineAzureJSON: o.DisableMachineAzureJSON,
	}
	if o.Preview != nil {
		env.Preview, env.Client, env.Events = o.Preview, dryrun.Client(env.Client, g), &events.FakeRecorder{} // with no channel, it drops them
		env.SigningKey = func(context.Context) (record.Key, error) { return nil, nil }
	} else {
		env.Workload = client.New
		namespace := cmp.Or(o.ManagerNamespace, o.Namespace, identity.DefaultManagerNamespace)
		env.SigningKey = keys.NewSigning(env.Client, namespace).Key
		g.OnUndecodable(env.ReportUndecodable)
	}
	if o.FailureDomainsAsList {
		env.FailureDomainsShape = infrav1.FailureDomainsList
	}

	return g, errors.Join(
		g.Add(clustercontroller.Controller(env)),
		g.Add(machinecontroller.Controller(env)),
		g.Add(clusteridentity.Controller(env)),
		cloudconfig.Add(env),
		asocontroller.Add(mgr, env),
		addManaged(env),
		addPools(env),
		addMetrics(mgr, env),
	)
}
