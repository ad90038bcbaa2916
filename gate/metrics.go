package gate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// collector reads the gauges off the running gates at each scrape, so that no series outlives its state.
type collector struct {
	kindState, controllerState *prometheus.Desc

	mu    sync.Mutex
	gates sets.Set[*Gate]
}

var metricPrefix = regexp.MustCompile(`^[a-zA-Z]\w*$`)

// registerGauges returns the collector for a registry and a prefix. Gates that have the same share one.
func registerGauges(o Options) (*collector, error) {
	prefix := cmp.Or(o.MetricPrefix, "gate")
	if !metricPrefix.MatchString(prefix) {
		return nil, fmt.Errorf("Options.MetricPrefix is %q; use a letter, then letters, digits and underscores", prefix)
	}
	c := &collector{
		kindState: prometheus.NewDesc(prefix+"_kind_state",
			"1 for the state that a kind is in, and its reason.", []string{"crd", "state", "reason"}, nil),
		controllerState: prometheus.NewDesc(prefix+"_controller_state",
			"1 for the state that a controller is in.", []string{"controller", "state"}, nil),
		gates: sets.New[*Gate](),
	}
	registry := o.Metrics
	if registry == nil {
		registry = metrics.Registry
	}
	err := registry.Register(c)
	if err == nil {
		return c, nil
	}
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if shared, ok := taken.ExistingCollector.(*collector); ok {
			return shared, nil
		}
	}
	return nil, fmt.Errorf("the gauges cannot be registered; choose another Options.MetricPrefix: %w", err)
}

// publish adds a gate's series, and returns the function that removes them.
func (c *collector) publish(g *Gate) func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gates.Insert(g)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.gates.Delete(g)
	}
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	out <- c.kindState
	out <- c.controllerState
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	gates := c.gates.UnsortedList()
	c.mu.Unlock()

	// A series sent twice fails the whole scrape.
	kinds := sets.New[[3]string]()
	controllers := sets.New[[2]string]()
	for _, g := range gates {
		status := g.Status()
		for _, k := range status.Kinds {
			kinds.Insert([3]string{k.CRD, string(k.State), k.Reason})
		}
		for _, controller := range status.Controllers {
			controllers.Insert([2]string{controller.Name, string(controller.State)})
		}
	}
	for labels := range kinds {
		out <- prometheus.MustNewConstMetric(c.kindState, prometheus.GaugeValue, 1, labels[:]...)
	}
	for labels := range controllers {
		out <- prometheus.MustNewConstMetric(c.controllerState, prometheus.GaugeValue, 1, labels[:]...)
	}
}
