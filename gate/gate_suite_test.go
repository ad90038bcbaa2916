package gate_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestGate(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(5 * poll)
	RunSpecs(t, "Gate")
}

var (
	// server is shared by the specs, each of which has an API group of its own.
	server *env.Server
	// libraries holds what client-go and controller-runtime log globally.
	libraries journal
)

var _ = BeforeSuite(func(ctx SpecContext) {
	klog.SetLoggerWithOptions(libraries.logger(), klog.ContextualLogger(true))
	logf.SetLogger(libraries.logger())
	server = startServer(ctx)
})

var _ = BeforeEach(func() {
	libraries.clear()
	DeferCleanup(func() {
		noise := libraries.where(func(l line) bool {
			// The event for a lease that was given up is sent in the background, and can outlast its spec.
			event, _ := l["event"].(string)
			return l["name"] != "health probe" && !strings.Contains(event, "Kind:Lease")
		})
		Expect(noise).To(BeEmpty(), "the libraries' own logs")
	})
})

func startServer(ctx SpecContext, flags ...string) *env.Server {
	GinkgoHelper()
	s, err := env.Start(ctx, flags...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(s.Stop)
	return s
}

// journal keeps the lines that would be logged at the default verbosity.
type journal struct {
	mu    sync.Mutex
	lines []line
}

type line map[string]any

func (j *journal) logger() logr.Logger {
	return funcr.NewJSON(func(text string) {
		GinkgoWriter.Println(time.Now().Format("05.000"), text)
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			l = line{"error": err.Error(), "msg": text}
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.lines = append(j.lines, l)
	}, funcr.Options{})
}

func (j *journal) all() []line { return j.where(func(line) bool { return true }) }

func (j *journal) errors() []line {
	return j.where(func(l line) bool { _, failed := l["error"]; return failed })
}

func (j *journal) where(keep func(line) bool) []line {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.lines), func(l line) bool { return !keep(l) })
}

// states lists the changes logged for a CRD or a controller, as "State" or "State/Reason".
func (j *journal) states(message, key, name string) []string {
	var states []string
	for _, l := range j.where(func(l line) bool { return l["msg"] == message && l[key] == name }) {
		state, _ := l["state"].(string)
		reason, _ := l["reason"].(string)
		states = append(states, strings.TrimSuffix(state+"/"+reason, "/"))
	}
	return states
}

func (j *journal) clear() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = nil
}
