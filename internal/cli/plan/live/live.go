// Package live runs one preview of a management cluster from outside it, for the operator's tool.
package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
)

// workers is half the manager's default, since the two share Azure's limits.
const workers = 5

// Survey is one run. Connect makes it.
type Survey struct {
	// Options are the manager's, as far as they change what it does.
	Options manager.Options
	// Namespaces, unless empty, are those to report on.
	Namespaces []string

	config  *rest.Config
	client  client.Client
	overlay overlay
	gaps    []string
}

// Connect prepares a survey, none of whose requests can store anything.
func Connect(config *rest.Config) (*Survey, error) {
	s := &Survey{config: rest.CopyConfig(config), overlay: overlay{}}
	s.config.Wrap(dryrun.ReadOnly)
	s.Options.ClusterWorkers, s.Options.MachineWorkers, s.Options.PoolWorkers = workers, workers, workers
	var err error
	s.client, err = client.New(s.config, client.Options{Scheme: manager.Scheme()})
	return s, err
}

// Run visits every object once.
func (s *Survey) Run(ctx context.Context) (dryrun.Result, error) {
	if err := s.checkNamespaces(ctx); err != nil {
		return dryrun.Result{}, err
	}
	config := rest.CopyConfig(s.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return snapshot{next, s.overlay} })
	mgr, err := ctrlmanager.New(config, ctrlmanager.Options{
		Logger: logr.Discard(), Scheme: manager.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"},
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return manager.RESTMapper(), nil },
		NewClient: func(config *rest.Config, options client.Options) (client.Client, error) {
			options.Cache = nil
			return client.New(config, options)
		},
	})
	if err != nil {
		return dryrun.Result{}, err
	}
	options := s.Options
	options.Preview = &dryrun.Board{Namespaces: s.Namespaces}
	if options.Namespace == "" && len(s.Namespaces) == 1 && s.confined(ctx) {
		options.Namespace = s.Namespaces[0]
	}
	g, err := manager.Setup(mgr, options)
	if err != nil {
		return dryrun.Result{}, err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	for tick := time.Tick(100 * time.Millisecond); ; {
		result, complete := options.Preview.Result(ctx)
		if complete {
			result.Gaps = append(result.Gaps, s.gaps...)
			return result, served(g.Status())
		}
		select {
		case <-tick:
		case err := <-ended:
			if ctx.Err() == nil {
				return result, err
			}
			return result, fmt.Errorf("%w: %s", context.Cause(ctx), strings.Join(result.Gaps, "; "))
		}
	}
}

// checkNamespaces keeps a namespace that is not looked into from showing as one with nothing to change.
func (s *Survey) checkNamespaces(ctx context.Context) error {
	for _, name := range s.Namespaces {
		if err := s.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist; correct --namespace", name)
		}
		if watched := s.Options.Namespace; watched != "" && watched != name {
			s.gaps = append(s.gaps, fmt.Sprintf("namespace %s, since the manager that was found handles only %s; plan it apart", name, watched))
		}
	}
	return nil
}

// confined reports whether the user may not look into all namespaces. One who may should: an identity, or
// a cluster of the same name, can be in another.
func (s *Survey) confined(ctx context.Context) bool {
	return apierrors.IsForbidden(s.client.List(ctx, &infrav1.AzureClusterIdentityList{}, client.Limit(1)))
}

func served(status gate.Status) error {
	if slices.ContainsFunc(status.Controllers, func(c gate.ControllerStatus) bool { return status.Kind(c.CRD).State != gate.Absent }) {
		return nil
	}
	return errors.New("this cluster serves none of capaz's kinds; choose the management cluster with --context, or plan a manifest with -f")
}
