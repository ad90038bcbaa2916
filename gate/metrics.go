package gate

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	kindState = prometheus.NewDesc("capaz_kind_state",
		"1 for the state that a kind is in, and its reason.", []string{"crd", "state", "reason"}, nil)
	controllerState = prometheus.NewDesc("capaz_controller_state",
		"1 for the state that a controller is in.", []string{"controller", "state"}, nil)

	gauges = &collector{gates: sets.New[*Gate]()}
)

// collector reads the gauges off the running gates at each scrape, so that no
// series outlives its state. It is registered once, however many gates there are.
type collector struct {
	register sync.Once

	mu    sync.Mutex
	gates sets.Set[*Gate]
}

// publish adds a gate's series, and returns the function that removes them.
func (c *collector) publish(g *Gate) func() {
	c.register.Do(func() { metrics.Registry.MustRegister(c) })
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
	out <- kindState
	out <- controllerState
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
		out <- prometheus.MustNewConstMetric(kindState, prometheus.GaugeValue, 1, labels[:]...)
	}
	for labels := range controllers {
		out <- prometheus.MustNewConstMetric(controllerState, prometheus.GaugeValue, 1, labels[:]...)
	}
}
