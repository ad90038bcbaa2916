package converge

import (
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// staysAborted reports whether someone has aborted the resource's last operation, and the spec has asked for nothing
// new since. Any write would resume that operation, which may be an upgrade that was doing harm.
func (e *Engine) staysAborted(s *step, patch *diff.Patch) bool {
	edited := len(patch.Changes) > 0 && e.record.Entry(s.id()).Sent != patch.PlanHash()
	return s.rules.Abortable && strings.EqualFold(s.live.State, "Canceled") && !edited
}

func aborted(id arm.ID) *outcome.Halt {
	return outcome.Block(infrav1.OperationAbortedReason,
		"someone aborted the last operation on %s, and capaz does not start it again; "+
			"to go on, change the spec or update the resource in Azure", id.Label())
}
