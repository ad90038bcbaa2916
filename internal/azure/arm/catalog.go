package arm

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Catalog is what a subscription can get in one region.
type Catalog struct {
	// Sizes are the VM sizes, by lower-cased name. Those that are alike share a value.
	Sizes map[string]*Size
	// Zones are those in which some size is available, sorted.
	Zones []string
	// FaultDomains is the most that an availability set can have, or zero if none is offered.
	FaultDomains int32
}

// Size finds a VM size, whatever its case.
func (c *Catalog) Size(name string) (Size, bool) {
	if size := c.Sizes[strings.ToLower(name)]; size != nil {
		return *size, true
	}
	return Size{}, false
}

// Size is the little that capaz needs to know of a VM size.
type Size struct {
	VCPUs, MemoryGB float64
	// Architecture is x64 or Arm64.
	Architecture string

	AcceleratedNetworking, EphemeralOSDisk, EncryptionAtHost, Confidential, TrustedLaunch bool

	// DiskControllers are those that it boots with, such as NVMe. Azure names none for many that have only SCSI.
	DiskControllers []string
	// UltraSSDZones are the zones that take ultra disks; the empty zone stands for a VM in none.
	UltraSSDZones []string
}

// sku is an entry of Azure's list of compute SKUs.
type sku struct {
	ResourceType, Name string
	Capabilities       capabilities
	LocationInfo       []struct {
		Location    string
		Zones       []string
		ZoneDetails []struct {
			Name         []string
			Capabilities capabilities
		}
	}
	Restrictions []struct {
		Type            string
		RestrictionInfo struct{ Zones []string }
	}
}

type capabilities []struct{ Name, Value string }

func (c capabilities) text(name string) string {
	for _, capability := range c {
		if capability.Name == name {
			return capability.Value
		}
	}
	return ""
}

func (c capabilities) on(name string) bool { return strings.EqualFold(c.text(name), "true") }

func (c capabilities) list(name string) []string {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(c.text(name), ",", " ")))
}

func (c capabilities) number(name string) float64 {
	if n, err := strconv.ParseFloat(c.text(name), 64); err == nil && n > 0 && n <= math.MaxInt32 {
		return n
	}
	return 0 // The capability is missing, or is not an amount, such as NaN.
}

// catalogDraft is a Catalog that is being read.
type catalogDraft struct {
	*Catalog
	distinct map[string]*Size
}

// add takes one entry of the list. It fails for an entry that is not a SKU, which shows in its missing type, because
// SKUs have no ID.
func (c catalogDraft) add(s sku) error {
	switch {
	case s.ResourceType == "":
		return errUnreadable
	case s.ResourceType == "availabilitySets" && s.Name == "Aligned":
		c.FaultDomains = int32(s.Capabilities.number("MaximumPlatformFaultDomainCount"))
	case s.ResourceType == "virtualMachines":
		size := s.size()
		key := fmt.Sprintf("%#v", size)
		if c.distinct[key] == nil {
			c.distinct[key] = &size
		}
		c.Sizes[strings.ToLower(s.Name)] = c.distinct[key]
		c.Zones = append(c.Zones, s.usableZones()...)
		slices.Sort(c.Zones)
		c.Zones = slices.Compact(c.Zones)
	}
	return nil
}

func (s sku) size() Size {
	can := s.Capabilities
	size := Size{
		VCPUs:                 can.number("vCPUs"),
		MemoryGB:              can.number("MemoryGB"),
		Architecture:          can.text("CpuArchitectureType"),
		AcceleratedNetworking: can.on("AcceleratedNetworkingEnabled"),
		EphemeralOSDisk:       can.on("EphemeralOSDiskSupported"),
		EncryptionAtHost:      can.on("EncryptionAtHostSupported"),
		Confidential:          can.text("ConfidentialComputingType") != "",
		TrustedLaunch:         !can.on("TrustedLaunchDisabled"),
		DiskControllers:       can.list("DiskControllerTypes"),
	}
	if can.on("UltraSSDAvailable") {
		size.UltraSSDZones = []string{""}
	}
	for _, info := range s.LocationInfo {
		for _, detail := range info.ZoneDetails {
			if !detail.Capabilities.on("UltraSSDAvailable") {
				continue
			}
			size.UltraSSDZones = append(size.UltraSSDZones, detail.Name...)
			if len(detail.Name) == 0 {
				size.UltraSSDZones = append(append(size.UltraSSDZones, ""), info.Zones...)
			}
		}
	}
	return size
}

func (s sku) usableZones() []string {
	var zones []string
	for _, info := range s.LocationInfo {
		zones = append(zones, info.Zones...)
	}
	for _, restriction := range s.Restrictions {
		if restriction.Type == "Location" {
			return nil
		}
		closed := restriction.RestrictionInfo.Zones
		zones = slices.DeleteFunc(zones, func(zone string) bool { return slices.Contains(closed, zone) })
	}
	return zones
}
