package takeover

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// interferenceRemedy is for a stop that shows that another program is undoing the takeover's work.
const interferenceRemedy = "stop whatever starts CAPZ or changes ASO's objects, such as GitOps or an operator"

// detach puts CAPZ's ASO objects under the policy skip, so that deleting them leaves Azure as it is.
func (t *takeover) detach(ctx context.Context, s *state) ([]migrate.Action, error) {
	if len(s.attached) == 0 {
		return nil, nil
	}
	f, err := t.inspect(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case !t.Apply: // The earlier steps have only been listed, so nothing below can hold yet.
	case s.runsCAPZ():
		return nil, stop(interferenceRemedy, "CAPZ has been scaled up again")
	case len(f.stops) > 0:
		return nil, f.stops
	case len(f.records) > 0:
		return nil, stop("run the command again",
			"CAPZ made more before it stopped; it is still to %s", f.records[0].What)
	}
	var actions []migrate.Action
	for _, o := range s.attached {
		what := "set " + migrate.Label(o) + " to the reconcile policy skip"
		actions = append(actions, t.Edit(what, o.DeepCopy(), func(obj *object) error {
			// The policy is restored from here, should the user turn back.
			switch {
			case o.owner == nil:
			case isASOManaged(o.owner):
				migrate.Annotate(obj, prePauseAnnotation, s.ownPolicyOf(o))
			default:
				migrate.Annotate(obj, prePauseAnnotation, string(f.policies[o.object]))
			}
			migrate.Annotate(obj, aso.PolicyAnnotation, string(aso.PolicySkip))
			migrate.Annotate(obj, installation.DetachedAnnotation, "true")
			return nil
		}))
	}
	return actions, nil
}
