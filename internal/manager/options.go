package manager

import (
	"cmp"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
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
	// Workload, if set, makes the clients of workload clusters.
	Workload client.NewClientFunc
	// Fence, if set, is asked before each write to Azure, and stops it with an error.
	Fence func() error

	// Preview, if set, gets what the controllers would write, and they write nothing. Give the manager's
	// connection dryrun.ReadOnly as well.
	Preview *dryrun.Board
	// StandIn is for a preview that runs outside the manager's pod.
	StandIn identity.StandIn
}

func (o Options) pace() outcome.Pace { return cmp.Or(outcome.Pace(o.Retry), outcome.DefaultPace) }
