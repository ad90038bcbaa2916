package app

import (
	"os"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/logging"
	"github.com/capaz-project/capaz/v2/internal/version"
)

// newManager wires the process together. It sends no request, so it succeeds whatever state the API server is in.
func newManager(log logr.Logger, s *Settings, config *rest.Config) (*manager.Manager, error) {
	process := ctrlmanager.Options{
		Logger:                  logging.WithQuietStop(log),
		Metrics:                 s.Diagnostics.Server(),
		PprofBindAddress:        s.ProfilerAddress,
		GracefulShutdownTimeout: new(workerGrace),
	}
	lock := s.Election.Configure(&process)

	options := s.Controllers
	options.Version = version.String()
	options.DefaultSubscription = getenv("AZURE_SUBSCRIPTION_ID")
	options.ManagerNamespace = getenv("POD_NAMESPACE")
	options.FederatedTokenFile = getenv("AZURE_FEDERATED_TOKEN_FILE")
	if s.Election.Enabled {
		options.Fence = lock.Check
	}
	if s.ObserveOnly {
		log.Info("Observing only: nothing is written to Kubernetes or to Azure")
		options.DryRun = &dryrun.Reports{}
	}

	mgr, err := manager.New(config, process, options)
	if err != nil {
		return nil, err
	}
	if s.Election.Enabled {
		if err := s.Election.Connect(lock, mgr); err != nil {
			return nil, err
		}
	}
	// The reports name resources and their settings, so they are served only where RBAC guards the endpoint.
	if s.ObserveOnly && !s.Diagnostics.Insecure && !isOff(s.Diagnostics.Address) {
		if err := mgr.AddMetricsServerExtraHandler("/preview", options.DryRun); err != nil {
			return nil, err
		}
	}
	if !isOff(s.HealthAddress) {
		status := func() diagnostics.Status {
			return diagnostics.Status{Status: mgr.Gate.Status(), LeaseError: lock.Failure()}
		}
		if err := mgr.Add(diagnostics.Probes(s.HealthAddress, status)); err != nil {
			return nil, err
		}
	}
	return mgr, nil
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }
