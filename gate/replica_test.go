package gate_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

const (
	poll = 100 * time.Millisecond
	// never is a period that does not pass during a spec.
	never = time.Hour
)

var quick = gate.Timing{Poll: poll, Settle: 500 * time.Millisecond, Warmup: never}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// replica is a manager with a gate and the widget controller, behind a proxy.
// Change its settings between newReplica and start.
type replica struct {
	*widgetReconciler
	fixture *fixture

	// user is whom the proxy signs in as. With direct there is no proxy.
	user       *rest.Config
	direct     bool
	options    gate.Options
	manager    manager.Options
	controller gate.Controller
	others     []gate.Controller
	report     gate.Reporter
	// setUp adds controller and others, unless a spec replaces it.
	setUp func(manager.Manager, *gate.Gate) error
	// warnings gets those that the server sends to the manager's own clients.
	warnings rest.WarningHandler
	// noisy allows error lines in the log.
	noisy bool

	proxy       *faultproxy.Proxy
	log         logBuffer
	activations counters
	cancel      context.CancelFunc
	exited      chan struct{}
	exitError   error
}

func (f *fixture) newReplica() *replica {
	r := &replica{
		widgetReconciler: &widgetReconciler{widgets: f.widgets, owners: f.owners},
		fixture:          f,
		user:             f.server.Config,
		options:          gate.Options{Timing: quick, Version: "v2.3.4"},
		manager:          managerOptions(f.scheme()),
		exited:           make(chan struct{}),
	}
	r.controller = gate.Controller{
		Name: "widget-" + f.namespace, For: f.widgets, Reconciler: r.widgetReconciler,
		Options: controller.Options{MaxConcurrentReconciles: 4},
		Watches: []gate.Watch{{Kind: f.owners, Handler: handler.EnqueueRequestsFromMapFunc(r.widgetsOf)}},
		Sources: []source.Source{source.Func(func(context.Context, queue) error {
			r.activations.add("", 1)
			return nil
		})},
	}
	r.setUp = func(_ manager.Manager, g *gate.Gate) (err error) {
		for _, c := range append(r.others, r.controller) {
			err = errors.Join(err, g.Add(c))
		}
		return err
	}
	return r
}

func managerOptions(scheme *apiruntime.Scheme) manager.Options {
	return manager.Options{
		Scheme:     scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	}
}

// asTenant gives the replica one namespaced Role and no access to CRDs.
func (r *replica) asTenant(ctx context.Context) *replica {
	r.user = r.fixture.tenant(ctx, "*")
	r.options.Namespaces = []string{r.fixture.namespace}
	return r
}

// connect starts the proxy early, for faults that must precede the gate.
func (r *replica) connect() *faultproxy.Proxy {
	GinkgoHelper()
	if r.proxy == nil {
		var err error
		r.proxy, err = faultproxy.Start(r.user)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(r.proxy.Close)
	}
	return r.proxy
}

func (r *replica) start() *replica {
	GinkgoHelper()
	connection := rest.CopyConfig(r.user)
	if !r.direct {
		connection = rest.CopyConfig(r.connect().Config)
	}
	connection.WarningHandler = r.warnings
	r.manager.Logger = r.log.logger()
	mgr, err := manager.New(connection, r.manager)
	Expect(err).NotTo(HaveOccurred())
	Expect(mgr.AddReadyzCheck("ping", healthz.Ping)).To(Succeed())
	r.gate = gate.New(mgr, r.options)
	Expect(r.setUp(mgr, r.gate)).To(Succeed())
	Expect(r.gate.Err()).To(Succeed())
	r.gate.OnUndecodable(r.report)
	r.writer = dynamic.NewForConfigOrDie(r.user)

	var ctx context.Context
	ctx, r.cancel = context.WithCancel(context.Background())
	go func() {
		defer close(r.exited)
		r.exitError = mgr.Start(ctx)
	}()
	DeferCleanup(func() {
		r.stop()
		Expect(r.overlaps.count("")).To(BeZero(), "objects that had two workers")
		if !r.noisy {
			Expect(r.exitError).NotTo(HaveOccurred())
			Expect(r.log.errors()).To(BeEmpty())
		}
	})
	return r
}

// stop waits as long as a pod of the manager is given to end.
func (r *replica) stop() {
	GinkgoHelper()
	r.cancel()
	Eventually(r.exited).WithTimeout(10 * time.Second).Should(BeClosed())
}

// withProbes gives the replica a probe port, and returns a check of its readiness.
func (r *replica) withProbes(ctx context.Context) func(context.Context) error {
	GinkgoHelper()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	Expect(listener.Close()).To(Succeed())
	r.manager.HealthProbeBindAddress = listener.Addr().String()
	return func(context.Context) error {
		response, err := http.Get("http://" + listener.Addr().String() + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}
}

func (r *replica) status(k *gate.Kind) func() gate.KindStatus {
	return func() gate.KindStatus { return r.gate.Status().Kind(k.CRD()) }
}

func (r *replica) await(k *gate.Kind, state gate.State, reason string) {
	GinkgoHelper()
	Eventually(r.status(k)).Should(beIn(state, reason))
}

func (r *replica) awaitReady(kinds ...*gate.Kind) {
	GinkgoHelper()
	for _, k := range kinds {
		r.await(k, gate.Ready, gate.ReasonWatching)
	}
}

func beIn(state gate.State, reason string) types.GomegaMatcher {
	return And(HaveField("State", state), HaveField("Reason", reason))
}

func (r *replica) controllerStatus() gate.ControllerStatus {
	return r.gate.Status().Controller(r.controller.Name)
}

func (r *replica) awaitController(state gate.ControllerState) {
	GinkgoHelper()
	Eventually(r.controllerStatus).Should(HaveField("State", state))
}

// finding is what the last reconcile of a widget found.
func (r *replica) finding(name string) func() string {
	return func() string { return r.reconciles.noted(name) }
}

func (r *replica) reconcileCount(name string) func() int {
	return func() int { return r.reconciles.count(name) }
}

// quiet waits until a widget is no longer being reconciled, and returns its reconciles.
func (r *replica) quiet(name string) int {
	GinkgoHelper()
	return settled(r.reconcileCount(name))
}

// settled waits until a count no longer changes, and returns it.
func settled(count func() int) int {
	GinkgoHelper()
	last := -1
	Eventually(func() bool {
		previous := last
		last = count()
		return last == previous
	}).WithPolling(3 * poll).Should(BeTrue())
	return last
}

func (r *replica) history(k *gate.Kind) []string {
	return r.log.states("Kind changed state", "crd", k.CRD())
}

func (r *replica) cachedWidgets(opts ...client.ListOption) ([]string, error) {
	var list widgetList
	if err := r.gate.List(context.Background(), &list, opts...); err != nil {
		return nil, err
	}
	return list.names(), nil
}

// beUnavailable matches an error that no caller can take for "not found".
func beUnavailable(k *gate.Kind, reason string) types.GomegaMatcher {
	return And(
		MatchError(gate.IsUnavailable, "IsUnavailable"),
		MatchError(ContainSubstring(k.CRD())),
		Not(MatchError(apierrors.IsNotFound, "IsNotFound")),
		WithTransform(func(err error) *gate.UnavailableError {
			unavailable, _ := errors.AsType[*gate.UnavailableError](err)
			return unavailable
		}, HaveField("Reason", reason)),
	)
}

// series returns the gauges of a name that have a label, keyed by their other labels.
func series(name, label, value string) map[string]float64 {
	GinkgoHelper()
	families, err := metrics.Registry.Gather()
	Expect(err).NotTo(HaveOccurred())
	found := map[string]float64{}
	for _, family := range families {
		if family.GetName() != name {
			continue
		}
		for _, metric := range family.GetMetric() {
			var others []string
			for _, pair := range metric.GetLabel() {
				if pair.GetName() != label || pair.GetValue() != value {
					others = append(others, fmt.Sprintf("%s=%s", pair.GetName(), pair.GetValue()))
				}
			}
			if len(others) < len(metric.GetLabel()) {
				found[strings.Join(others, ",")] = metric.GetGauge().GetValue()
			}
		}
	}
	return found
}

// goroutines counts those of gates, controllers and their queues. The proxy and
// the HTTP clients keep pools, so their watches are counted at the proxy.
func goroutines() int {
	stacks := make([]byte, 16<<20)
	count := 0
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "capaz/gate.") || strings.Contains(stack, "capaz/gate/metawatch.") ||
			strings.Contains(stack, "controller-runtime/pkg/") {
			count++
		}
	}
	return count
}

func liveHeap() int64 {
	// The second collection empties what the first left in sync.Pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
