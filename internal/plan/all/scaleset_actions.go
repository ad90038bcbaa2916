package plan

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// mostSuperseded leaves room under Azure's limit of ten models in use for changes to the spec.
const mostSuperseded = 6

func customData(data []byte) (text *string, hash string) {
	encoded := base64.StdEncoding.EncodeToString(data)
	return &encoded, fmt.Sprintf("%x", sha256.Sum256([]byte(encoded)))
}

// Boots reports whether new instances get this bootstrap data.
func (s *ScaleSet) Boots(data []byte) bool {
	_, hash := customData(data)
	return s.Tag(converge.BootstrapHashTag) == hash
}

// ScaleOut adds instances that boot with the given data. It never asks for less than the capacity
// that was read, since Azure would then pick instances and remove them undrained.
func (s *ScaleSet) ScaleOut(add int, data []byte, r *record.Record) converge.Action {
	total := max(len(s.Instances)+add, s.Capacity())
	update, announce := s.withBootstrapData(data, r)
	update.SKU = &armcompute.SKU{Name: &s.model.SKU.Name, Tier: optional(s.model.SKU.Tier), Capacity: new(int64(total + s.guests))}
	return converge.Action{
		On: s.ID, Verb: "scaling out", Object: fmt.Sprintf("%s to %d", s.ID.Label(), total), Reason: infrav1.ScaleSetScalingUpReason,
		Send: converge.Patching(s.Live, update), Announce: announce,
	}
}

// Refresh gives the scale set new bootstrap data, and leaves its capacity to whoever owns it.
func (s *ScaleSet) Refresh(data []byte, r *record.Record) converge.Action {
	update, announce := s.withBootstrapData(data, r)
	return converge.Action{
		On: s.ID, Verb: "updating the bootstrap data of", Object: s.ID.Label(), Reason: infrav1.UpdatingReason,
		Send: converge.Patching(s.Live, update), Announce: announce,
	}
}

func (s *ScaleSet) withBootstrapData(data []byte, r *record.Record) (update armcompute.VirtualMachineScaleSetUpdate, announce func()) {
	if s.Boots(data) {
		return update, nil
	}
	text, hash := customData(data)
	update.Tags = tags(s.Tags).with(converge.BootstrapHashTag, hash).model() // a patch replaces all tags
	update.Properties = &armcompute.VirtualMachineScaleSetUpdateProperties{VirtualMachineProfile: &armcompute.VirtualMachineScaleSetUpdateVMProfile{
		OSProfile: &armcompute.VirtualMachineScaleSetUpdateOSProfile{CustomData: text},
	}}
	return update, func() {
		inUse := slices.ContainsFunc(s.Instances, func(i *Instance) bool { return valueOf(i.model.Properties.LatestModelApplied) })
		if inUse && r.Defaults() != nil {
			countSuperseded(r, int(number(r.Defaults()[supersededKey]))+1)
		}
	}
}

// countSuperseded notes how many models new bootstrap data has left behind.
func countSuperseded(r *record.Record, count int) {
	defaults := maps.Clone(r.Defaults())
	delete(defaults, supersededKey)
	if count > 0 {
		defaults[supersededKey] = strconv.Itoa(count)
	}
	r.PinDefaults(defaults)
}

// NearModelLimit reports whether bootstrap data may have used up most of the models that Azure allows.
func (s *ScaleSet) NearModelLimit() bool {
	return min(int(number(s.defaults[supersededKey])), len(s.behind())) >= mostSuperseded
}

// AtModelLimit recognises the refusal of a model too many, for which Azure has no code.
func AtModelLimit(err error) bool {
	return err != nil && strings.Contains(err.Error(), "models that may be referenced")
}

// Consolidate frees models, by moving instances to the latest one. It reports false if none can be moved.
func (s *ScaleSet) Consolidate(r *record.Record) (converge.Action, bool) {
	behind := s.behind()
	return converge.Action{
		On: s.ID, Verb: "freeing old models of", Object: s.ID.Label() + ", which may have only ten in use", Reason: infrav1.UpdatingReason,
		Send:     converge.Posting("manualupgrade", armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: pointers(behind)}),
		Announce: func() { countSuperseded(r, 0) },
	}, len(behind) > 0
}

// behind names the instances that are up to date by our measure and not by Azure's. It leaves out
// any with another size or image, which a move to the latest model would restart or wipe.
func (s *ScaleSet) behind() (names []string) {
	for _, i := range s.Instances {
		latest := i.model.Properties.LatestModelApplied
		alike := i.image() == s.image() && strings.EqualFold(i.model.Properties.HardwareProfile.VMSize, s.model.SKU.Name)
		if latest != nil && !*latest && alike && !s.Replaceable(i) && i.Succeeded() && i.Power == "" {
			names = append(names, i.ID.Name())
		}
	}
	return names
}

// Remove deletes instances, which lowers the capacity.
func (s *ScaleSet) Remove(instances []*Instance) converge.Action {
	var ids []arm.ID
	var names []string
	for _, instance := range instances {
		ids, names = append(ids, instance.ID), append(names, instance.ID.Name())
	}
	action := converge.Action{
		On: s.ID, Verb: "deleting", Object: "instance " + text.Few(names) + " of " + s.ID.Label(), Reason: infrav1.ScaleSetScalingDownReason,
		Send: converge.Posting("delete", armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: pointers(names)}),
	}
	if s.Flexible() {
		action.Send = converge.Deleting(ids)
	}
	return action
}
