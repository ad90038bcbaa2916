package diagnostics

import (
	"encoding/json"
	"net/http"

	"github.com/capaz-project/capaz/gate"
)

// Status is the answer of /statusz.
type Status struct {
	// LeaseError says why the last request for the lease failed, and the remedy. Without it, a replica that does not
	// lead is a standby.
	LeaseError string `json:"leaseError,omitempty"`
	gate.Status
}

// serveStatus answers 200 whatever the status is, since nothing in it is a reason to restart the process.
func serveStatus(status func() Status) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(status()) // This fails only if the caller has gone.
	}
}
