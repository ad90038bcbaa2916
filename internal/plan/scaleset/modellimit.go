package scaleset

import (
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

// The instances of a Uniform scale set can be spread over ten models at most, and Azure then refuses any change that
// would make another. It does not say which model an instance has, only whether that is the latest.

const (
	// maxSuperseded leaves room for changes to the spec and by others.
	maxSuperseded = 6
	// maxLeftBehind is how many instances may be on older models when the revision changes. It leaves room for the
	// models of the roll-out, and of further revisions that come before it ends.
	maxLeftBehind = 3
)

// ShouldConsolidateFor reports whether instances should move to the latest model before the scale set gets a revision.
// That is their last chance: afterwards they hold their models until they are replaced, and the roll-out needs two
// more whenever the bootstrap data changes.
func (s *ScaleSet) ShouldConsolidateFor(revision string) bool {
	behind := 0
	for _, i := range s.Instances {
		if i.HasOlderModel() {
			behind++
		}
	}
	return !s.Has(revision) && behind > maxLeftBehind && len(s.onOlderModel()) > 0
}

// Origin is what is known of the model that the instance was built from. Instances that differ in it share no model.
func (i *Instance) Origin() string {
	return i.revision + " " + strings.ToLower(i.model.Properties.HardwareProfile.VMSize) + " " + i.image()
}

// HasOlderModel is false for the instances of a Flexible scale set, which refer to no model.
func (i *Instance) HasOlderModel() bool {
	latest := i.model.Properties.LatestModelApplied
	return latest != nil && !*latest
}

// NearModelLimit reports whether new bootstrap data may have used up most of the models that Azure allows.
func (s *ScaleSet) NearModelLimit() bool {
	return min(s.recorded.superseded, len(s.onOlderModel())) >= maxSuperseded
}

// AtModelLimit recognizes Azure's refusal of one model too many, for which no error code is known.
func AtModelLimit(err error) bool {
	return err != nil && strings.Contains(err.Error(), "models that may be referenced")
}

// Consolidate frees models by moving instances to the latest one. It reports false if no instance can be moved.
func (s *ScaleSet) Consolidate(defaults map[string]string) (graph.Action, bool) {
	names := s.onOlderModel()
	return graph.Action{
		On:       s.ID,
		Verb:     "freeing old models of",
		Object:   s.ID.Label() + ", which may have only ten in use",
		Reason:   infrav1.UpdatingReason,
		Send:     postForInstances("manualupgrade", names),
		Defaults: updateRolloutState(defaults, func(state *rolloutState) { state.superseded = 0 }),
	}, len(names) > 0
}

// onOlderModel names the running instances that have the current revision but not Azure's latest model. It leaves out
// those with another size or image, which a move to the latest model would restart or wipe.
func (s *ScaleSet) onOlderModel() []string {
	var names []string
	for _, i := range s.Instances {
		sameSize := strings.EqualFold(i.model.Properties.HardwareProfile.VMSize, s.model.SKU.Name)
		running := i.Succeeded() && i.Power == ""
		if i.HasOlderModel() && sameSize && i.image() == s.image() && !s.Replaceable(i) && running {
			names = append(names, i.ID.Name())
		}
	}
	return names
}
