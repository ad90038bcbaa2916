// Package manager wires capaz together: the controllers, the gate that starts and stops them, and the metrics.
package manager

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/manager/metrics"
)

const defaultReconcileTimeout = 10 * time.Minute

// Manager is a manager of controller-runtime's that runs capaz's controllers.
type Manager struct {
	ctrlmanager.Manager
	Gate *gate.Gate
}

// New sends no request, so it succeeds whatever state the API server is in. The process options are for logging,
// serving and leader election; New sets the scheme, the mapper, the client and the cache.
func New(config *rest.Config, process ctrlmanager.Options, o Options) (*Manager, error) {
	if o.DryRun != nil {
		config = rest.CopyConfig(config)
		config.Wrap(dryrun.ReadOnly)
	}
	process.Scheme = Scheme()
	process.Controller.ReconciliationTimeout = cmp.Or(o.ReconcileTimeout, defaultReconcileTimeout)
	process.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return RESTMapper(), nil }
	// The gate owns every informer. One in the manager's cache would wait for its CRD for ever.
	process.Cache = cache.Options{ReaderFailOnMissingInformer: true}
	process.NewClient = func(config *rest.Config, options client.Options) (client.Client, error) {
		options.Cache = nil
		return client.New(config, options)
	}
	mgr, err := ctrlmanager.New(config, process)
	if err != nil {
		return nil, fmt.Errorf("creating the manager: %w", err)
	}
	g, err := setup(mgr, o)
	if err != nil {
		return nil, fmt.Errorf("setting up the controllers: %w", err)
	}
	return &Manager{Manager: mgr, Gate: g}, nil
}

// setup adds every controller to a gate, and the gate to mgr.
func setup(mgr ctrlmanager.Manager, o Options) (*gate.Gate, error) {
	g := gate.New(mgr, gate.Options{
		Namespaces:   []string{o.Namespace},
		Transform:    cache.TransformStripManagedFields(),
		LeaderOnly:   true, // capaz has no webhooks, so a standby has no use for the objects.
		MetricPrefix: "capaz",
		Version:      o.Version,
		Timing:       gate.Timing{Resync: o.SyncPeriod, Poll: min(o.pace().Lag(), backoff.DefaultPace.Soon())},
	})
	store, err := secrets.New(mgr, o.Namespace)
	if err != nil {
		return nil, err
	}
	controllers := NewControllers(Kubernetes{
		Cache:  g,
		Client: mgr.GetClient(),
		//nolint:staticcheck // its successor writes to events.k8s.io, which existing roles for CAPZ do not grant
		Events:  mgr.GetEventRecorderFor("capaz"),
		Secrets: store,
	}, clock.RealClock{}, o)

	kube := controllers.kube
	if o.DryRun == nil {
		g.OnUndecodable(kube.ReportUndecodable)
	}
	for _, c := range controllers.All {
		if o.DryRun == nil {
			c = takingTurns(c, o.pace())
		} else {
			c = o.DryRun.Observe(g, kube, c)
		}
		if err := g.Add(c); err != nil {
			return nil, err
		}
	}
	for _, job := range controllers.Periodic {
		err := mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error {
			wait.UntilWithContext(ctx, job.Run, job.Every)
			return nil
		}))
		if err != nil {
			return nil, err
		}
	}
	return g, metrics.Add(mgr, kube, o.DryRun)
}

// takingTurns keeps a server that hangs for one tenant from occupying the controller's workers.
func takingTurns(c gate.Controller, pace backoff.Pace) gate.Controller {
	scheduler := fair.New(c.Reconciler, fair.Options{
		Workers:  c.Options.MaxConcurrentReconciles,
		Patience: pace.Patience(),
		Silence:  pace.Silence(),
	})
	c.Reconciler = scheduler
	c.Sources = append(c.Sources, scheduler)
	c.Drain = scheduler.Drain
	return c
}
