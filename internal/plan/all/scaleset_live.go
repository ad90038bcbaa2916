package plan

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// ScaleSet is a pool's scale set and its instances, as they were read.
type ScaleSet struct {
	arm.Live
	Instances []*Instance

	model liveScaleSet
	// revision is the one that new instances get. It is empty at the first sight of a scale set that CAPZ made.
	revision string
	// revisions are those of the instances, by their short ID.
	revisions map[string]string
	// guests are the VMs that joined a Flexible scale set and were not made by it.
	guests   int
	defaults map[string]string
}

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

type liveScaleSet struct {
	Zones []string
	SKU   struct {
		Name, Tier string
		Capacity   int
	}
	Properties struct {
		OrchestrationMode     string
		VirtualMachineProfile struct {
			Priority       string
			StorageProfile struct{ ImageReference liveImage }
			OSProfile      struct {
				LinuxConfiguration struct {
					SSH struct{ PublicKeys []struct{ KeyData string } }
				}
			}
			NetworkProfile struct {
				NetworkInterfaceConfigurations []struct{ Properties liveInterface }
			}
		}
	}
}

type liveImage struct{ ID, CommunityGalleryImageID, Publisher, Offer, SKU, Version string }

func (i liveImage) String() string {
	return strings.ToLower(i.ID + i.CommunityGalleryImageID + i.Publisher + i.Offer + i.SKU + i.Version)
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

func (s liveScaleSet) sshKey() string {
	if keys := s.Properties.VirtualMachineProfile.OSProfile.LinuxConfiguration.SSH.PublicKeys; len(keys) > 0 {
		return keys[0].KeyData
	}
	return ""
}

func (s liveScaleSet) subnet(i int) liveRef {
	if interfaces := s.Properties.VirtualMachineProfile.NetworkProfile.NetworkInterfaceConfigurations; i < len(interfaces) {
		return interfaces[i].Properties.primary().Subnet
	}
	return liveRef{}
}

// ReadScaleSet decodes a scale set, which need not exist. The defaults are those in the pool's record.
func ReadScaleSet(live arm.Live, defaults map[string]string) (*ScaleSet, error) {
	model, err := arm.Decode[liveScaleSet](live)
	return &ScaleSet{
		Live: live, model: model, defaults: defaults,
		revision: cmp.Or(live.Tag(revisionTag), defaults[revisionKey]), revisions: map[string]string{},
	}, err
}

// Listing is the one list that has all of the instances in full. A Flexible scale set's own has
// little more than their IDs.
func (s *ScaleSet) Listing() (parent arm.ID, t arm.Type, query url.Values) {
	query = url.Values{"$expand": {"instanceView"}}
	if !s.Flexible() {
		return s.ID, arm.ScaleSetInstances, query
	}
	query.Set("$filter", "'virtualMachineScaleSet/id' eq '"+strings.ReplaceAll(s.ID.String(), "'", "''")+"'")
	return s.ID.Group(), arm.VMs, query
}

// SetInstances takes the answer to Listing. Expected are the names of instances that are not known
// to be gone, whose revisions are remembered even if the list lacks them.
func (s *ScaleSet) SetInstances(listed []arm.Live, expected []string) error {
	recorded := map[string]string{}
	for key, ids := range s.defaults {
		if revision, ok := strings.CutPrefix(key, instancesKey); ok {
			for _, id := range split(ids) {
				recorded[id] = revision
			}
		}
	}
	for _, name := range expected {
		if id := s.shortID(name); recorded[id] != "" {
			s.revisions[id] = recorded[id]
		}
	}
	for _, live := range listed {
		id := s.shortID(live.ID.Name())
		if s.guest(live.ID) {
			s.guests++
			continue
		}
		instance, err := readInstance(live)
		if err != nil {
			return err
		}
		instance.revision = cmp.Or(recorded[id], s.revision)
		s.Instances, s.revisions[id] = append(s.Instances, instance), instance.revision
	}
	return nil
}

// Lists reports whether an instance that was read by itself belongs among Instances. The VM of a
// Flexible scale set may have been detached from it.
func (s *ScaleSet) Lists(live arm.Live) bool {
	model, err := arm.Decode[liveInstance](live)
	return err == nil && !s.guest(live.ID) && (!s.Flexible() || model.Properties.ScaleSet.ID.Is(s.ID))
}

func (s *ScaleSet) guest(vm arm.ID) bool {
	return s.Flexible() && strings.EqualFold(s.shortID(vm.Name()), vm.Name())
}

// shortID is an instance's name less that of the scale set, with which a Flexible one begins it.
func (s *ScaleSet) shortID(name string) string {
	return strings.TrimPrefix(strings.ToLower(name), strings.ToLower(s.ID.Name())+"_")
}

func readInstance(live arm.Live) (*Instance, error) {
	model, err := arm.Decode[liveInstance](live)
	instance := &Instance{Live: live, model: model, HostName: model.Properties.OSProfile.ComputerName, Created: model.Properties.TimeCreated}
	if len(model.Zones) > 0 {
		instance.Zone = model.Zones[0]
	}
	for _, status := range model.Properties.InstanceView.Statuses {
		if power, ok := strings.CutPrefix(status.Code, "PowerState/"); ok && slices.Contains([]string{"stopping", "stopped", "deallocating", "deallocated"}, power) {
			instance.Power = power
		}
	}
	return instance, err
}

// Flexible reports whether the instances are ordinary VMs.
func (s *ScaleSet) Flexible() bool {
	return strings.EqualFold(s.model.Properties.OrchestrationMode, "Flexible")
}

// Spot reports whether Azure can evict the instances.
func (s *ScaleSet) Spot() bool {
	return strings.EqualFold(s.model.Properties.VirtualMachineProfile.Priority, "Spot")
}

// Capacity is how many instances of its own the scale set is meant to have.
func (s *ScaleSet) Capacity() int { return max(0, s.model.SKU.Capacity-s.guests) }

// Has reports whether new instances are built from the revision.
func (s *ScaleSet) Has(revision string) bool { return s.revision == "" || s.revision == revision }

// Replaceable reports whether a new instance would be built from another revision than this one was.
func (s *ScaleSet) Replaceable(i *Instance) bool { return i.revision != s.revision }

// Has reports whether the instance was built from the revision.
func (i *Instance) Has(revision string) bool { return i.revision == "" || i.revision == revision }

func (s *ScaleSet) inZones(zones []string) bool {
	return !slices.ContainsFunc(zones, func(zone string) bool { return !slices.Contains(s.model.Zones, zone) })
}

// otherImages names the instances that count as up to date and have another image than new ones get.
func (s *ScaleSet) otherImages() (names []string) {
	for _, instance := range s.Instances {
		if image := instance.image(); !s.Replaceable(instance) && image != "" && image != s.image() {
			names = append(names, instance.ID.Name())
		}
	}
	return names
}

func (s *ScaleSet) image() string {
	return s.model.Properties.VirtualMachineProfile.StorageProfile.ImageReference.String()
}

func (i *Instance) image() string { return i.model.Properties.StorageProfile.ImageReference.String() }
