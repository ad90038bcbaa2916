// Package inprocess runs all of capaz's controllers inside a test, wired as the manager wires them,
// and behind a proxy that records and disturbs what they ask of the API server.
package inprocess

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Manager is the running controllers.
type Manager struct {
	Proxy *faultproxy.Proxy
	Log   env.Log
	// Stop ends them. It may be called more than once.
	Stop func() error
	// Stopping is closed once they have been told to end.
	Stopping <-chan struct{}
}

// Start runs the controllers as the user, with the simulator as their only Azure.
func Start(user env.User, azure *azuresim.Simulator, options manager.Options) (*Manager, error) {
	log.SetLogger(logr.Discard())
	proxy, err := faultproxy.Start(user.Config)
	if err != nil {
		return nil, err
	}
	m := &Manager{Proxy: proxy}
	options.Transport = azure
	// In a dry run the manager refuses its own writes before they are sent. Its client gets a connection without that
	// guard, so that the proxy shows every write that a controller tries.
	httpClient, err := rest.HTTPClientFor(proxy.Config)
	if err != nil {
		proxy.Close()
		return nil, err
	}
	mgr, err := manager.New(proxy.Config, ctrlmanager.Options{
		Logger:  funcr.NewJSON(func(line string) { fmt.Fprintln(&m.Log, line) }, funcr.Options{}),
		Client:  client.Options{HTTPClient: httpClient},
		Metrics: metricsserver.Options{BindAddress: "0"},
	}, options)
	if err != nil {
		proxy.Close()
		return nil, err
	}

	ctx, cancel := context.WithCancel(context.Background())
	m.Stopping = ctx.Done()
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	m.Stop = sync.OnceValue(func() error {
		defer proxy.Close()
		cancel()
		return <-ended
	})
	return m, nil
}

// Writes returns the requests so far that could change something in a namespace, events included.
func (m *Manager) Writes(namespace string) []faultproxy.Request {
	return m.Proxy.Requests(faultproxy.Writes().In(namespace))
}

// Errors returns the errors logged so far.
func (m *Manager) Errors() []string {
	return slices.DeleteFunc(m.Log.Lines(), func(line string) bool { return !strings.Contains(line, `"error":`) })
}
