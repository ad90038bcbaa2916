package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/logging"
	"github.com/capaz-project/capaz/v2/internal/version"
)

// userAgent is CAPZ's. The API server derives the field manager from it, so capaz owns the fields that CAPZ wrote.
const userAgent = "cluster-api-provider-azure-manager"

// newManager wires the process together. It sends no request, so it succeeds whatever state the API server is in.
func newManager(log logr.Logger, s *Settings) (*manager.Manager, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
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
		if err := mgr.Add(diagnostics.Probes(s.HealthAddress, mgr.Gate.StatusHandler())); err != nil {
			return nil, err
		}
	}
	return mgr, nil
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func (s *Settings) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.Kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New(
			"found no API server: run in a pod with a service account token, or set --kubeconfig or KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent = userAgent
	config.QPS = cmp.Or(s.QPS, -1) // To client-go, 0 means five requests a second and -1 no limit.
	config.Burst = s.Burst
	// The API server repeats some warnings for every object, such as those about the names of CAPZ's finalizers.
	warnings := ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true}
	config.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(warnings)
	return config, nil
}
