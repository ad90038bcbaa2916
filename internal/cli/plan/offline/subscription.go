package offline

import (
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
)

// subscription is an Azure that has only what has been planned for one Cluster so far. It is a graph.Observed.
type subscription struct {
	resources map[string]arm.Live
	// creators has the object that creates each resource, also of the other Clusters of the same name.
	creators map[string]*Object
}

func newSubscription(creators map[string]*Object) *subscription {
	return &subscription{resources: map[string]arm.Live{}, creators: creators}
}

func (s *subscription) Get(id arm.ID) arm.Live { return s.resources[id.Key()] }

func (s *subscription) Owns(id arm.ID) bool { return s.creators[id.Key()] != nil }

// create runs a plan until it asks for nothing new, because a role is assigned only once its VM exists. It returns the
// defaults that the record would hold.
func (s *subscription) create(
	report *Object, owner ownership.Owner, policy graph.Policy, plan graph.Plan,
) (map[string]string, error) {
	for first := true; ; first = false {
		known := len(s.resources)
		planned, err := plan(s)
		if err != nil {
			return nil, err
		}
		for _, r := range planned.Resources {
			if err := s.createOne(report, owner, policy, r); err != nil {
				return nil, err
			}
		}
		if first {
			report.Notes = append(report.Notes, planned.Notes...)
		}
		if len(s.resources) == known {
			return planned.Defaults, nil
		}
	}
}

func (s *subscription) createOne(report *Object, owner ownership.Owner, policy graph.Policy, r graph.Resource) error {
	key := r.ID.Key()
	borrowed := r.Ownership == graph.Borrowed
	shared := borrowed || r.ID.Type() == arm.AvailabilitySets
	if other := s.creators[key]; other != nil && other != report && !shared {
		return fmt.Errorf("%s belongs to %s %s/%s; give one of the two another name",
			r.ID.Label(), other.Kind, other.Namespace, other.Name)
	}
	if s.resources[key].Exists() {
		return nil
	}
	change, live, err := converge.DescribeCreation(r, owner, policy)
	if err != nil {
		return err
	}
	if r.Awaits != nil {
		report.note(r.Awaits.Message)
	}
	report.Azure = append(report.Azure, change)
	s.resources[key] = live
	if !borrowed {
		s.creators[key] = report
	}
	return nil
}
