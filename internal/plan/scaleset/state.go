package scaleset

import (
	"maps"
	"strconv"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/plan"
)

// The keys under which the defaults in a pool's record hold its rolloutState.
const (
	revisionKey = "model"
	// instancesKeyPrefix and a revision make the key of the list of instances that have that revision.
	instancesKeyPrefix = "instances/"
	supersededKey      = "supersededModels"
)

// rolloutState is what a pool's record remembers of its rolling update.
type rolloutState struct {
	// revision is the one that new instances get.
	revision string
	// instances has the revisions of instances, by their short IDs. One that is not listed has the scale set's.
	instances map[string]string
	// superseded counts the models that stayed in use when new bootstrap data replaced them.
	superseded int
}

func readRolloutState(defaults map[string]string) rolloutState {
	state := rolloutState{
		revision:   defaults[revisionKey],
		instances:  map[string]string{},
		superseded: int(plan.ParseInt(defaults[supersededKey])),
	}
	for key, ids := range defaults {
		if revision, ok := strings.CutPrefix(key, instancesKeyPrefix); ok {
			for _, id := range plan.SplitList(ids) {
				state.instances[id] = revision
			}
		}
	}
	return state
}

// storeIn replaces the state that the defaults hold, and leaves their other keys alone.
func (s rolloutState) storeIn(defaults map[string]string) {
	maps.DeleteFunc(defaults, func(key, _ string) bool {
		return key == revisionKey || key == supersededKey || strings.HasPrefix(key, instancesKeyPrefix)
	})
	if s.revision != "" {
		defaults[revisionKey] = s.revision
	}
	if s.superseded > 0 {
		defaults[supersededKey] = strconv.Itoa(s.superseded)
	}
	byRevision := map[string][]string{}
	for id, revision := range s.instances {
		byRevision[revision] = append(byRevision[revision], id)
	}
	for revision, ids := range byRevision {
		defaults[instancesKeyPrefix+revision] = plan.JoinList(sortedSet(ids))
	}
}

// updateRolloutState returns a copy of the defaults in which the state has been changed. It is nil for nil.
func updateRolloutState(defaults map[string]string, change func(*rolloutState)) map[string]string {
	if defaults == nil {
		return nil
	}
	state := readRolloutState(defaults)
	change(&state)
	updated := maps.Clone(defaults)
	state.storeIn(updated)
	return updated
}
