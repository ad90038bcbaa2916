package gate_test

import (
	"context"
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

	"github.com/capaz-project/capaz/gate/internal/testserver"
)

// TestMain starts the server that the specs, the examples and the benchmark share.
func TestMain(m *testing.M) {
	klog.SetLoggerWithOptions(libraries.logger(), klog.ContextualLogger(true))
	logf.SetLogger(libraries.logger())
	testserver.Main(m, &server)
}

func TestGate(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(5 * poll)
	RunSpecs(t, "Gate")
}

var (
	// server is shared by the specs, each of which has an API group of its own.
	server *testserver.Server
	// libraries holds what client-go and controller-runtime log globally.
	libraries logBuffer
)

var _ = BeforeEach(func() {
	libraries.clear()
	DeferCleanup(func() {
		noise := libraries.where(func(l line) bool {
			// The event for a lease that was given up is sent in the background, and can outlast its spec.
			event, _ := l["event"].(string)
			// The manager's own informers log an error if they are stopped while they connect or read.
			cause, _ := l["error"].(string)
			reading := l["logger"] == "controller-runtime/cache" &&
				l["msg"] == "Unexpected error when reading response body"
			stopped := (l["reflector"] != nil || reading) && strings.HasSuffix(cause, context.Canceled.Error())
			return !stopped && l["name"] != "health probe" && !strings.Contains(event, "Kind:Lease")
		})
		Expect(noise).To(BeEmpty(), "the libraries' own logs")
	})
})

func startServer(flags map[string]string) *testserver.Server {
	GinkgoHelper()
	s, err := testserver.Start(flags)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(s.Stop)
	return s
}

// logBuffer keeps the lines that would be logged at the default verbosity.
type logBuffer struct {
	mu    sync.Mutex
	lines []line
}

type line map[string]any

func (b *logBuffer) logger() logr.Logger {
	return funcr.NewJSON(func(text string) {
		GinkgoWriter.Println(time.Now().Format("05.000"), text)
		var l line
		if err := json.Unmarshal([]byte(text), &l); err != nil {
			l = line{"error": err.Error(), "msg": text}
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.lines = append(b.lines, l)
	}, funcr.Options{})
}

func (b *logBuffer) all() []line { return b.where(func(line) bool { return true }) }

func (b *logBuffer) errors() []line {
	return b.where(func(l line) bool { _, failed := l["error"]; return failed })
}

func (b *logBuffer) where(keep func(line) bool) []line {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.lines), func(l line) bool { return !keep(l) })
}

// states lists the changes logged for a CRD or a controller, as "State" or "State/Reason".
func (b *logBuffer) states(message, key, name string) []string {
	var states []string
	for _, l := range b.where(func(l line) bool { return l["msg"] == message && l[key] == name }) {
		state, _ := l["state"].(string)
		reason, _ := l["reason"].(string)
		states = append(states, strings.TrimSuffix(state+"/"+reason, "/"))
	}
	return states
}

func (b *logBuffer) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = nil
}
