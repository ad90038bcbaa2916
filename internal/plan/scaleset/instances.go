package scaleset

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

var notRunning = []string{"stopping", "stopped", "deallocating", "deallocated"}

// Instance is one VM of a scale set.
type Instance struct {
	arm.Live
	HostName, Zone string
	Created        time.Time
	// Power is the state of an instance that is known not to run, such as deallocated.
	Power string

	revision string
	model    liveInstance
}

type liveInstance struct {
	Zones      []string
	Properties struct {
		TimeCreated        time.Time
		ScaleSet           struct{ ID arm.ID } `json:"virtualMachineScaleSet"`
		LatestModelApplied *bool
		HardwareProfile    struct{ VMSize string }
		StorageProfile     struct{ ImageReference liveImage }
		OSProfile          struct{ ComputerName string }
		InstanceView       struct{ Statuses []struct{ Code string } }
	}
}

func readInstance(live arm.Live) (*Instance, error) {
	model, err := arm.Decode[liveInstance](live)
	instance := &Instance{
		Live:     live,
		HostName: model.Properties.OSProfile.ComputerName,
		Created:  model.Properties.TimeCreated,
		model:    model,
	}
	if len(model.Zones) > 0 {
		instance.Zone = model.Zones[0]
	}
	for _, status := range model.Properties.InstanceView.Statuses {
		if power, ok := strings.CutPrefix(status.Code, "PowerState/"); ok && slices.Contains(notRunning, power) {
			instance.Power = power
		}
	}
	return instance, err
}

// Has reports whether the instance was built from the revision.
func (i *Instance) Has(revision string) bool { return i.revision == "" || i.revision == revision }

func (i *Instance) image() string { return i.model.Properties.StorageProfile.ImageReference.String() }

// Listing describes the list request that returns all the instances in full. For a Flexible scale set that is the list
// of the group's VMs, because its own list has little more than their IDs.
func (s *ScaleSet) Listing() (parent arm.ID, t arm.Type, query url.Values) {
	query = url.Values{"$expand": {"instanceView"}}
	if !s.Flexible() {
		return s.ID, arm.ScaleSetInstances, query
	}
	query.Set("$filter", "'virtualMachineScaleSet/id' eq '"+strings.ReplaceAll(s.ID.String(), "'", "''")+"'")
	return s.ID.Group(), arm.VMs, query
}

// SetInstances takes the answer to Listing. Expected names the instances that are not known to be gone. Their revisions
// are remembered even if the list lacks them.
func (s *ScaleSet) SetInstances(listed []arm.Live, expected []string) error {
	recorded := s.recorded.instances
	for _, name := range expected {
		if id := s.shortID(name); recorded[id] != "" {
			s.revisions[id] = recorded[id]
		}
	}
	for _, live := range listed {
		if s.isGuest(live.ID) {
			s.guests++
			continue
		}
		instance, err := readInstance(live)
		if err != nil {
			return err
		}
		id := s.shortID(live.ID.Name())
		instance.revision = cmp.Or(recorded[id], s.revision)
		s.revisions[id] = instance.revision
		s.Instances = append(s.Instances, instance)
	}
	return nil
}

// Lists reports whether an instance that was read by itself belongs among Instances. It does not if it is a VM that has
// been detached from a Flexible scale set.
func (s *ScaleSet) Lists(live arm.Live) bool {
	model, err := arm.Decode[liveInstance](live)
	return err == nil && !s.isGuest(live.ID) && (!s.Flexible() || model.Properties.ScaleSet.ID.Is(s.ID))
}

// isGuest reports whether a VM only joined a Flexible scale set, which names those that it creates after itself.
func (s *ScaleSet) isGuest(id arm.ID) bool {
	return s.Flexible() && strings.EqualFold(s.shortID(id.Name()), id.Name())
}

// maxWholeName is the longest name of a Flexible scale set that fits into a VM's 64 characters with an instanceSuffix.
const maxWholeName = 55

var instanceSuffix = regexp.MustCompile(`_([0-9a-f]{8})$`)

// shortID is an instance's name without that of the scale set, with which the names in a Flexible one begin. Nothing
// documents what Azure does with a name that does not fit, so the suffix alone then marks an instance.
func (s *ScaleSet) shortID(name string) string {
	name = strings.ToLower(name)
	if suffix := instanceSuffix.FindStringSubmatch(name); suffix != nil && len(s.ID.Name()) > maxWholeName {
		return suffix[1]
	}
	return strings.TrimPrefix(name, strings.ToLower(s.ID.Name())+"_")
}

// Replaceable reports whether a new instance would be built from another revision than this one was.
func (s *ScaleSet) Replaceable(i *Instance) bool { return i.revision != s.revision }

// withOtherImage names the instances that count as up to date, but have another image than new ones get.
func (s *ScaleSet) withOtherImage() (names []string) {
	for _, instance := range s.Instances {
		if image := instance.image(); !s.Replaceable(instance) && image != "" && image != s.image() {
			names = append(names, instance.ID.Name())
		}
	}
	return names
}
