package scaleset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// ScaleSet is a pool's scale set and its instances, as they were read.
type ScaleSet struct {
	arm.Live
	Instances []*Instance

	model    liveScaleSet
	recorded rolloutState
	// revision is the one that new instances get. It is empty when a scale set that CAPZ created is first read.
	revision string
	// revisions are those of the instances, by their short IDs.
	revisions map[string]string
	// guests counts the VMs that joined a Flexible scale set and were not created by it.
	guests int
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
			StorageProfile struct {
				ImageReference     liveImage
				DiskControllerType string
			}
			OSProfile struct {
				LinuxConfiguration struct {
					SSH struct{ PublicKeys []struct{ KeyData string } }
				}
			}
			NetworkProfile struct {
				NetworkInterfaceConfigurations []struct{ Properties vm.LiveInterface }
			}
		}
	}
}

type liveImage struct{ ID, CommunityGalleryImageID, Publisher, Offer, SKU, Version string }

func (i liveImage) String() string {
	return strings.ToLower(i.ID + i.CommunityGalleryImageID + i.Publisher + i.Offer + i.SKU + i.Version)
}

func (s liveScaleSet) sshKey() string {
	keys := s.Properties.VirtualMachineProfile.OSProfile.LinuxConfiguration.SSH.PublicKeys
	if len(keys) == 0 {
		return ""
	}
	return keys[0].KeyData
}

func (s liveScaleSet) subnet(i int) plan.Ref {
	interfaces := s.Properties.VirtualMachineProfile.NetworkProfile.NetworkInterfaceConfigurations
	if i >= len(interfaces) {
		return plan.Ref{}
	}
	return interfaces[i].Properties.Primary().Subnet
}

// Read decodes a scale set, which need not exist. The defaults are those in the pool's record.
func Read(live arm.Live, defaults map[string]string) (*ScaleSet, error) {
	model, err := arm.Decode[liveScaleSet](live)
	recorded := readRolloutState(defaults)
	return &ScaleSet{
		Live:      live,
		model:     model,
		recorded:  recorded,
		revision:  cmp.Or(live.Tag(revisionTag), recorded.revision),
		revisions: map[string]string{},
	}, err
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

func (s *ScaleSet) inZones(zones []string) bool {
	return !slices.ContainsFunc(zones, func(zone string) bool { return !slices.Contains(s.model.Zones, zone) })
}

func (s *ScaleSet) image() string {
	return s.model.Properties.VirtualMachineProfile.StorageProfile.ImageReference.String()
}
