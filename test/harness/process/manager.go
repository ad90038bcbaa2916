// Package process runs the built manager as a child process, as its pod would.
package process

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Manager is bin/manager with one command line, through any number of runs.
type Manager struct {
	// Process is the latest run.
	*env.Process
	// Log is the output of all runs.
	Log env.Log

	args, environ   []string
	probes, metrics env.Address
}

// Start starts the manager as a user of an API server, and waits until it is
// ready. The flags come after the harness's own, which put the probes and plain
// HTTP metrics on loopback.
func Start(ctx context.Context, user env.User, environ []string, flags ...string) (m *Manager, err error) {
	m = &Manager{environ: environ}
	m.probes, err = env.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	m.metrics, err = env.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	m.args = append([]string{
		"--kubeconfig=" + user.Kubeconfig,
		"--health-addr=" + m.probes.String(),
		"--diagnostics-address=" + m.metrics.String(),
		"--insecure-diagnostics",
	}, flags...)
	if err := m.Restart(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

// Electing adds to flags those for leader election, with deadlines that a busy machine can meet.
// In a pod, the namespace would come from the service account's folder.
func Electing(namespace string, flags ...string) []string {
	return append([]string{
		"--leader-elect",
		"--leader-election-namespace=" + namespace,
		"--leader-elect-lease-duration=3m",
		"--leader-elect-renew-deadline=2m",
	}, flags...)
}

// Restart kills the manager if it runs, starts it on the same addresses and waits until it is ready.
func (m *Manager) Restart(ctx context.Context) error {
	path, err := Binary()
	if err != nil {
		return err
	}
	if m.Process != nil {
		m.Kill()
	}
	m.Process, err = env.StartProcess(&m.Log, path, m.args, m.environ)
	if err != nil {
		return err
	}
	if err := m.WaitUntil(ctx, env.Answers(m.ProbeURL("/readyz"))); err != nil {
		m.Kill()
		return err
	}
	return nil
}

// Stop ends the manager as a kubelet would. It returns an error if the manager
// had died, or does not exit with 0 in the ten seconds that its pod gets.
func (m *Manager) Stop() error { return m.Terminate(10 * time.Second) }

// ProbeURL returns the URL of /healthz, /readyz or /statusz.
func (m *Manager) ProbeURL(path string) string { return "http://" + m.probes.String() + path }

// Status returns what /statusz says.
func (m *Manager) Status(ctx context.Context) (status gate.Status, err error) {
	body, err := env.Get(ctx, m.ProbeURL("/statusz"))
	if err == nil {
		err = json.Unmarshal([]byte(body), &status)
	}
	return status, err
}

// MetricsURL returns the URL of /metrics.
func (m *Manager) MetricsURL() string { return "http://" + m.metrics.String() + "/metrics" }

// Metrics returns the metrics in Prometheus's text format.
func (m *Manager) Metrics(ctx context.Context) (string, error) { return env.Get(ctx, m.MetricsURL()) }

var warningOrWorse = regexp.MustCompile(`^[WEF]\d{4} |"level":"(WARN|ERROR)"|^panic: |^WARNING: DATA RACE`)

// Errors returns the lines of the log that report a warning or worse.
func (m *Manager) Errors() []string {
	return slices.DeleteFunc(m.Log.Lines(), func(line string) bool { return !warningOrWorse.MatchString(line) })
}
