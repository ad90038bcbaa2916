package gate

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Status is what the gate knows at one moment.
type Status struct {
	// Version is the program's.
	Version string `json:"version"`
	// Leading is false on a standby replica, which runs no controller.
	Leading     bool               `json:"leading"`
	Kinds       []KindStatus       `json:"kinds"`
	Controllers []ControllerStatus `json:"controllers"`
}

// KindStatus is the state of one kind.
type KindStatus struct {
	// CRD is the kind's plural and group. Until a kind without Kind.Resource is first served, the plural is a guess.
	CRD    string    `json:"crd"`
	State  State     `json:"state"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Version is the API version at which a ready kind is read.
	Version string `json:"version,omitempty"`
	// Message says why the kind is not ready, and what would end that.
	Message string `json:"message,omitempty"`
	// Cause is the last failure, if it still applies. A ready kind has one while
	// its watch is broken, or while a preferred version does not work.
	Cause string `json:"cause,omitempty"`
}

// ControllerStatus is the state of one controller.
type ControllerStatus struct {
	Name string `json:"name"`
	// CRD is the one that the controller cannot run without.
	CRD     string          `json:"crd"`
	State   ControllerState `json:"state"`
	Reason  string          `json:"reason"`
	Since   time.Time       `json:"since"`
	Message string          `json:"message,omitempty"`
	// Lacks names the CRDs among its watches that are not ready.
	Lacks []string `json:"lacks,omitempty"`
}

// Kind returns the entry of a CRD, or the zero value if there is none. A CRD that is cached in several forms has an
// entry for each, and this is the first.
func (s Status) Kind(crd string) KindStatus {
	if i := slices.IndexFunc(s.Kinds, func(k KindStatus) bool { return k.CRD == crd }); i >= 0 {
		return s.Kinds[i]
	}
	return KindStatus{}
}

// Controller returns the entry of a controller, or the zero value if there is none.
func (s Status) Controller(name string) ControllerStatus {
	if i := slices.IndexFunc(s.Controllers, func(c ControllerStatus) bool { return c.Name == name }); i >= 0 {
		return s.Controllers[i]
	}
	return ControllerStatus{}
}

// Status returns the state of every kind, and of the controllers that the gate starts and stops.
func (g *Gate) Status() Status {
	status := Status{
		Version:     g.options.Version,
		Leading:     g.leading.Load(),
		Kinds:       []KindStatus{},
		Controllers: []ControllerStatus{},
	}
	g.mu.RLock()
	trackers, runners := g.trackers, g.runners
	g.mu.RUnlock()
	for _, t := range trackers {
		status.Kinds = append(status.Kinds, t.status())
	}
	slices.SortStableFunc(status.Kinds, func(a, b KindStatus) int { return cmp.Compare(a.CRD, b.CRD) })
	for _, r := range runners {
		status.Controllers = append(status.Controllers, r.status())
	}
	return status
}

// StatusHandler serves Status as JSON. It answers 200 whatever the states are,
// since none of them is a reason to restart or to withdraw the process.
func (g *Gate) StatusHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "only GET and HEAD are allowed", http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(g.Status()); err != nil {
			g.log.V(4).Info("Status was not delivered", "cause", err.Error())
		}
	})
}

func (t *tracker) status() KindStatus {
	t.mu.RLock()
	defer t.mu.RUnlock()
	status := KindStatus{
		CRD: t.crd(), State: t.condition.state, Reason: t.condition.reason,
		Since: t.since.UTC(), Version: t.version, Cause: t.cause,
	}
	if status.State != Ready {
		status.Message = t.unavailable(t.condition).Error()
	}
	return status
}

func (r *runner) status() ControllerStatus {
	own := r.own.status()
	status := ControllerStatus{Name: r.Name, CRD: own.CRD, Reason: own.Reason, Message: own.Message}
	for _, t := range r.others {
		if other := t.status(); other.State != Ready && !slices.Contains(status.Lacks, other.CRD) {
			status.Lacks = append(status.Lacks, other.CRD)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	status.State = r.state
	status.Since = r.since.UTC()
	switch {
	case r.state != Waiting || own.State != Ready:
	case !r.gate.leading.Load():
		status.Reason = ReasonNotLeading
		status.Message = "it does not run until this replica leads"
	case r.failure != nil:
		status.Reason = ReasonStartFailed
		status.Message = r.failure.Error()
	default:
		status.Reason = ReasonWarmingUp
		status.Message = "its other kinds are being loaded; this ends by itself"
	}
	return status
}
