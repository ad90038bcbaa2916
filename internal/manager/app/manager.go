package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
	"github.com/capaz-project/capaz/v2/internal/version"
)

const (
	// The API server derives the field manager from this. With CAPZ's name, the
	// fields that CAPZ wrote stay ours.
	userAgent = "cluster-api-provider-azure-manager"

	defaultFederatedTokenFile = "/var/run/secrets/azure/tokens/azure-identity-token"
)

// newManager wires the process together. It sends no request, so it succeeds
// whatever state the API server is in.
func newManager(log logr.Logger, s *settings) (ctrlmanager.Manager, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
	lock := &lease.Lock{RenewDeadline: s.election.renewDeadline}
	mgr, err := ctrlmanager.New(config, ctrlmanager.Options{
		Logger:         withQuietStop(log),
		Scheme:         manager.Scheme(),
		MapperProvider: staticMapper,
		// The gate owns every informer. One in the manager's cache would wait for its CRD for ever.
		NewClient: liveClient,
		Cache:     cache.Options{ReaderFailOnMissingInformer: true},

		Metrics:          s.diagnostics.Server(),
		PprofBindAddress: s.profilerAddress,

		LeaderElection:                s.election.enabled,
		LeaderElectionID:              s.election.name,
		LeaseDuration:                 &s.election.leaseDuration,
		RenewDeadline:                 &s.election.renewDeadline,
		RetryPeriod:                   &s.election.retryPeriod,
		LeaderElectionReleaseOnCancel: true,
		GracefulShutdownTimeout:       new(workerGrace),

		LeaderElectionResourceLockInterface: lock,
	})
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}

	options := s.controllers
	options.Version = version.String()
	options.DefaultSubscription = strings.TrimSpace(os.Getenv("AZURE_SUBSCRIPTION_ID"))
	options.ManagerNamespace = strings.TrimSpace(os.Getenv("POD_NAMESPACE"))
	options.FederatedTokenFile = cmp.Or(strings.TrimSpace(os.Getenv("AZURE_FEDERATED_TOKEN_FILE")), defaultFederatedTokenFile)
	if s.election.enabled {
		if err := s.election.connect(lock, mgr); err != nil {
			return nil, err
		}
		options.Fence = lock.Check
	}
	if s.observeOnly {
		if options.Preview, err = observe(log, mgr, s); err != nil {
			return nil, err
		}
	}
	gate, err := manager.Setup(mgr, options)
	if err != nil {
		return nil, fmt.Errorf("setting up the controllers: %w", err)
	}
	if isOff(s.healthAddress) {
		return mgr, nil
	}
	return mgr, mgr.Add(diagnostics.Probes(s.healthAddress, gate.StatusHandler()))
}

// observe serves the reports only to those whom RBAC admits, since they tell of resources and their settings.
func observe(log logr.Logger, mgr ctrlmanager.Manager, s *settings) (*dryrun.Board, error) {
	log.Info("Observing only: nothing is written to Kubernetes or to Azure")
	board := &dryrun.Board{}
	if s.diagnostics.Insecure || isOff(s.diagnostics.Address) {
		return board, nil
	}
	return board, mgr.AddMetricsServerExtraHandler("/preview", board)
}

func (s *settings) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no API server: run in a pod with a service account token, or set --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent = userAgent
	if s.observeOnly {
		config.Wrap(dryrun.ReadOnly)
	}
	// To client-go, 0 means five requests a second and -1 no limit.
	config.QPS, config.Burst = cmp.Or(s.qps, -1), s.burst
	// The API server warns of the same thing, such as the names of CAPZ's finalizers, for every object.
	config.WarningHandlerWithContext = ctrllog.NewKubeAPIWarningLogger(ctrllog.KubeAPIWarningLoggerOptions{Deduplicate: true})
	return config, nil
}

// staticMapper spares the manager the discovery of every kind in the cluster.
func staticMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	return manager.RESTMapper(), nil
}

func liveClient(config *rest.Config, options client.Options) (client.Client, error) {
	options.Cache = nil
	return client.New(config, options)
}
