package diagnostics

import (
	"fmt"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Probes returns the server of /healthz, /readyz and /statusz, which runs on a
// standby replica too.
//
// Both probes say only that the process serves. Tied to a CRD or to the lease,
// they would stall a rolling update, and any installer that waits for the
// Deployment before it applies the CRDs.
func Probes(address string, status func() Status) *manager.Server {
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", ok)
	mux.Handle("GET /statusz", serveStatus(status))
	return &manager.Server{
		Name: "probes",
		Server: &http.Server{
			Addr:              address,
			Handler:           mux,
			ReadHeaderTimeout: 10 * time.Second,
			IdleTimeout:       time.Minute,
		},
		ShutdownTimeout: new(time.Second),
	}
}
