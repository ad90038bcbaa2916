// Package diagnostics serves what operators ask of the process itself: probes,
// metrics, profiles and the log level.
package diagnostics

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"

	"k8s.io/klog/v2"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capaz-project/capaz/v2/internal/manager/logging"
)

// Options describe the diagnostics endpoint.
type Options struct {
	// Address is where it listens; "0" turns it off.
	Address string
	// Insecure serves metrics over plain HTTP to anyone, and nothing else.
	Insecure bool

	MinVersion   TLSVersion
	CipherSuites CipherSuites
	Curves       Curves
}

// Server returns the configuration of the manager's metrics server.
func (o Options) Server() metricsserver.Options {
	if o.Insecure {
		return metricsserver.Options{BindAddress: o.Address}
	}
	return metricsserver.Options{
		BindAddress:    o.Address,
		SecureServing:  true,
		FilterProvider: newGuard,
		TLSOpts: []func(*tls.Config){func(c *tls.Config) {
			c.MinVersion = uint16(o.MinVersion)
			c.CipherSuites = o.CipherSuites
			c.CurvePreferences = o.Curves
		}},
		ExtraHandlers: map[string]http.Handler{
			"/debug/flags/v":       http.HandlerFunc(setVerbosity),
			"/debug/pprof/":        http.HandlerFunc(pprof.Index),
			"/debug/pprof/cmdline": http.HandlerFunc(pprof.Cmdline),
			"/debug/pprof/profile": http.HandlerFunc(pprof.Profile),
			"/debug/pprof/symbol":  http.HandlerFunc(pprof.Symbol),
			"/debug/pprof/trace":   http.HandlerFunc(pprof.Trace),
		},
	}
}

func setVerbosity(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPut {
		w.Header().Set("Allow", http.MethodPut)
		http.Error(w, "PUT a number to set the log level", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 16))
	level := strings.TrimSpace(string(body))
	if n, invalid := strconv.ParseUint(level, 10, 8); err != nil || invalid != nil || n > logging.MaxVerbosity {
		problem := fmt.Sprintf("the log level must be a number from 0 to %d", logging.MaxVerbosity)
		http.Error(w, problem, http.StatusBadRequest)
		return
	}
	// Setting any klog.Level sets the level of the process.
	if err := new(klog.Level).Set(level); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintf(w, "log level is now %s\n", level)
}
