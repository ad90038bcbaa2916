package manager

import (
	"cmp"
	"net/http"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Options are what the manager's flags and environment decide.
type Options struct {
	// Namespace, unless empty, is the only one that is watched.
	Namespace   string
	WatchFilter string
	Version     string
	Features    features.Gates

	ClusterWorkers, MachineWorkers, PoolWorkers int
	SyncPeriod, ReconcileTimeout                time.Duration
	// Retry is how soon a new problem in Azure is retried. All other delays scale with it.
	Retry time.Duration

	// DisableMachineAzureJSON leaves machines without an azure.json Secret of their own.
	DisableMachineAzureJSON bool
	// AssumedContract applies where CRDs may not be read.
	AssumedContract capi.Contract

	DefaultSubscription string
	FederatedTokenFile  string
	// ManagerNamespace is where the manager runs, if that is known.
	ManagerNamespace       string
	ConfineIdentitySecrets bool
	CredentialDirs         []string

	// Transport, if set, carries all requests to Azure and Entra.
	Transport http.RoundTripper
	// Fence, if set, is asked before each write to Azure, and stops it with an error.
	Fence func() error

	// DryRun, if set, gets what the controllers would write, and they write nothing.
	DryRun *dryrun.Reports
	// OperatorCredential is for a dry run outside the manager's pod.
	OperatorCredential identity.OperatorCredential
}

func (o Options) pace() backoff.Pace { return cmp.Or(backoff.Pace(o.Retry), backoff.DefaultPace) }
