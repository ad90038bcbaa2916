package fair

import (
	"sync"
	"time"

	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// waits times one reconcile's waits for servers. The age of the reconcile does not count: if a busy
// processor or API server made reconciles leave their workers, more would start and make it busier.
type waits struct {
	// impatient fires when the waits have added up to the patience, and silent when Azure counts as hanging.
	impatient, silent *time.Timer
	silence           time.Duration

	mu sync.Mutex
	// open counts the waits under way, and forAzure those of them that are for Azure.
	open, forAzure int
	// patience is the waiting time that was left at changed, which is when a wait last began or ended.
	patience time.Duration
	changed  time.Time
	// lastAnswer is when Azure last answered, or was asked with nothing outstanding.
	lastAnswer time.Time
}

func newWaits(patience, silence time.Duration) *waits {
	w := &waits{
		impatient: time.NewTimer(patience),
		silent:    time.NewTimer(silence),
		patience:  patience,
		silence:   silence,
	}
	w.impatient.Stop()
	w.silent.Stop()
	return w
}

func (w *waits) begin(server stall.Server) (end func()) {
	w.count(server, +1)
	return func() { w.count(server, -1) }
}

func (w *waits) count(server stall.Server, change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.open > 0 {
		w.patience -= now.Sub(w.changed)
	}
	w.open += change
	w.changed = now
	runIf(w.open > 0, w.impatient, w.patience)

	if server != stall.Azure {
		return
	}
	if change < 0 || w.forAzure == 0 {
		w.lastAnswer = now
	}
	w.forAzure += change
	runIf(w.forAzure > 0, w.silent, w.silence-now.Sub(w.lastAnswer))
}

// expirePatience makes the reconcile leave its worker as soon as its next wait begins.
func (w *waits) expirePatience() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.patience = 0
}

func runIf(run bool, t *time.Timer, d time.Duration) {
	if run {
		t.Reset(d)
	} else {
		t.Stop()
	}
}

func (w *waits) hanging() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.forAzure > 0 && time.Since(w.lastAnswer) >= w.silence
}
