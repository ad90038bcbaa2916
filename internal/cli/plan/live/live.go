// Package live plans for a running management cluster. It starts the real controllers outside that cluster, in a dry
// run, and reports what they would write.
package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
)

// workers is half the manager's default, since the two share Azure's limits.
const workers = 5

// Planner makes one plan. Create it with Connect.
type Planner struct {
	// Options are the manager's, as far as they change what it does.
	Options manager.Options
	// Namespaces are those to report on. Empty means all.
	Namespaces []string

	config  *rest.Config
	client  client.Client
	overlay overlay
	// gaps name what the plan cannot cover, besides what the dry run itself reports.
	gaps []string
}

// Connect returns a Planner none of whose requests can store anything.
func Connect(config *rest.Config) (*Planner, error) {
	config = rest.CopyConfig(config)
	config.Wrap(dryrun.ReadOnly)
	c, err := client.New(config, client.Options{Scheme: manager.Scheme()})
	if err != nil {
		return nil, err
	}
	return &Planner{
		Options: manager.Options{ClusterWorkers: workers, MachineWorkers: workers, PoolWorkers: workers},
		config:  config,
		client:  c,
		overlay: overlay{},
	}, nil
}

// Run reconciles every object once.
func (p *Planner) Run(ctx context.Context) (dryrun.Result, error) {
	if err := p.checkNamespaces(ctx); err != nil {
		return dryrun.Result{}, err
	}
	options := p.Options
	options.DryRun = &dryrun.Reports{Namespaces: p.Namespaces}
	if options.Namespace == "" && len(p.Namespaces) == 1 && p.limitedToNamespaces(ctx) {
		options.Namespace = p.Namespaces[0]
	}
	config := rest.CopyConfig(p.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return snapshot{next, p.overlay} })
	process := ctrlmanager.Options{Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"}}
	mgr, err := manager.New(config, process, options)
	if err != nil {
		return dryrun.Result{}, err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	for tick := time.Tick(100 * time.Millisecond); ; {
		result, complete := options.DryRun.Result(ctx)
		if complete {
			result.Gaps = append(result.Gaps, p.gaps...)
			return result, checkServed(mgr.Gate.Status())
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

// checkNamespaces makes sure that a namespace which is not examined does not look like one with nothing to change.
func (p *Planner) checkNamespaces(ctx context.Context) error {
	for _, name := range p.Namespaces {
		if err := p.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist; correct --namespace", name)
		}
		if watched := p.Options.Namespace; watched != "" && watched != name {
			p.gaps = append(p.gaps, fmt.Sprintf(
				"namespace %s, since the manager that was found handles only %s; plan it apart", name, watched))
		}
	}
	return nil
}

// limitedToNamespaces reports whether the user is forbidden to read all namespaces. Otherwise the controllers read
// them all, because an identity or a cluster of the same name can be in another namespace.
func (p *Planner) limitedToNamespaces(ctx context.Context) bool {
	return apierrors.IsForbidden(p.client.List(ctx, &infrav1.AzureClusterIdentityList{}, client.Limit(1)))
}

// checkServed fails if none of the controllers' kinds is served, which suggests that this is the wrong cluster.
func checkServed(status gate.Status) error {
	for _, controller := range status.Controllers {
		if status.Kind(controller.CRD).State != gate.Absent {
			return nil
		}
	}
	return errors.New("this cluster serves none of capaz's kinds; " +
		"choose the management cluster with --context, or plan a manifest with -f")
}
