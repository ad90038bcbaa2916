package lifecycle

import (
	"github.com/capaz-project/capaz/v2/internal/gate"
	"github.com/capaz-project/capaz/v2/internal/preview"
)

// Previewable is c itself or, in a preview, a controller that reports what c would do.
func (e *Env) Previewable(c gate.Controller) gate.Controller {
	if e.Preview == nil {
		return c
	}
	return e.Preview.Observe(c, preview.Host{Gate: e.Gate, Clock: e.Clock, Pace: e.Pace, Handles: e.Handles, HaltOf: HaltOf})
}
