package scaleset

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// The methods that return an action take the defaults that the pool's record has at that moment, and do not change
// them.

func customData(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func bootstrapHash(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(customData(data))))
}

// Boots reports whether new instances get this bootstrap data.
func (s *ScaleSet) Boots(data []byte) bool {
	return s.Tag(graph.BootstrapHashTag) == bootstrapHash(data)
}

// ScaleOut adds instances that boot with the given data. It never asks for less than the capacity that was read,
// because Azure would then pick instances and remove them without a drain.
func (s *ScaleSet) ScaleOut(add int, data []byte, defaults map[string]string) graph.Action {
	total := max(len(s.Instances)+add, s.Capacity())
	update, newDefaults := s.bootstrapUpdate(data, defaults)
	update.SKU = &armcompute.SKU{
		Name:     &s.model.SKU.Name,
		Tier:     plan.Optional(s.model.SKU.Tier),
		Capacity: new(int64(total + s.guests)),
	}
	return graph.Action{
		On:       s.ID,
		Verb:     "scaling out",
		Object:   fmt.Sprintf("%s to %d", s.ID.Label(), total),
		Reason:   infrav1.ScaleSetScalingUpReason,
		Send:     graph.Patch{Read: s.Live, Body: update},
		Defaults: newDefaults,
	}
}

// Refresh gives the scale set new bootstrap data, and leaves its capacity to whoever manages that.
func (s *ScaleSet) Refresh(data []byte, defaults map[string]string) graph.Action {
	update, newDefaults := s.bootstrapUpdate(data, defaults)
	return graph.Action{
		On:       s.ID,
		Verb:     "updating the bootstrap data of",
		Object:   s.ID.Label(),
		Reason:   infrav1.UpdatingReason,
		Send:     graph.Patch{Read: s.Live, Body: update},
		Defaults: newDefaults,
	}
}

// bootstrapUpdate sets the bootstrap data, if that is new. If that supersedes a model that is in use, it also returns
// new defaults that count the model.
func (s *ScaleSet) bootstrapUpdate(
	data []byte, defaults map[string]string,
) (update armcompute.VirtualMachineScaleSetUpdate, newDefaults map[string]string) {
	if s.Boots(data) {
		return update, nil
	}
	// A patch replaces all tags, so it must repeat the others.
	update.Tags = plan.Tags(s.Tags).With(graph.BootstrapHashTag, bootstrapHash(data)).Model()
	update.Properties = &armcompute.VirtualMachineScaleSetUpdateProperties{
		VirtualMachineProfile: &armcompute.VirtualMachineScaleSetUpdateVMProfile{
			OSProfile: &armcompute.VirtualMachineScaleSetUpdateOSProfile{CustomData: new(customData(data))},
		},
	}
	hasLatestModel := func(i *Instance) bool { return plan.ValueOf(i.model.Properties.LatestModelApplied) }
	if !slices.ContainsFunc(s.Instances, hasLatestModel) {
		return update, nil
	}
	return update, updateRolloutState(defaults, func(state *rolloutState) { state.superseded++ })
}

// Remove deletes instances, which lowers the capacity.
func (s *ScaleSet) Remove(instances []*Instance) graph.Action {
	var ids []arm.ID
	var names []string
	for _, instance := range instances {
		ids = append(ids, instance.ID)
		names = append(names, instance.ID.Name())
	}
	action := graph.Action{
		On:     s.ID,
		Verb:   "deleting",
		Object: "instance " + text.Few(names) + " of " + s.ID.Label(),
		Reason: infrav1.ScaleSetScalingDownReason,
		Send:   postForInstances("delete", names),
	}
	if s.Flexible() {
		action.Send = graph.DeleteAll{IDs: ids}
	}
	return action
}

func postForInstances(operation string, names []string) graph.Post {
	body := armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: plan.Pointers(names)}
	return graph.Post{Operation: operation, Body: body}
}
