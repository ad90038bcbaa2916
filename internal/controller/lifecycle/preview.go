package lifecycle

import (
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
)

// Previewable is c itself or, in a preview, a controller that reports what c would do.
func (e *Env) Previewable(c gate.Controller) gate.Controller {
	if e.Preview == nil {
		return c
	}
	return e.Preview.Observe(c, dryrun.Host{Gate: e.Gate, Clock: e.Clock, Pace: e.Pace, Handles: e.Handles, HaltOf: HaltOf})
}
