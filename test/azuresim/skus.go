package azuresim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Sizes of the built-in catalogue that stand for a case. docs/simulator.md lists them all.
const (
	SizeDefault      = "Standard_D2s_v3"       // has every feature but confidential computing
	SizeArm64        = "Standard_D2ps_v5"      // no ephemeral OS disk, no trusted launch
	SizeConfidential = "Standard_DC2as_v5"     // no accelerated networking
	SizeTooSmall     = "Standard_B1s"          // 1 vCPU, 1 GiB
	SizeFeatureless  = "Standard_A2_v2"        // large enough for a node, and has no optional feature
	SizeGPU          = "Standard_NC6s_v3"      // not offered in zone 1, restricted in zone 3
	SizeNVMe         = "Standard_D2s_v6"       // boots with the disk controller NVMe only
	SizeRestricted   = "Standard_D13_v2_Promo" // listed, but not available to any subscription
)

const scsi = "SCSI"

// VMSize is an entry of the catalogue, offered in every region.
type VMSize struct {
	Name     string
	VCPUs    int
	MemoryGB float64
	// Capabilities override those of SizeDefault. An empty value removes one.
	Capabilities map[string]string
	NoUltraSSD   bool
	// Zones are all of a region's unless set. RestrictedZones are among them, and refused.
	Zones, RestrictedZones []string
	// Restricted makes it unavailable everywhere.
	Restricted bool
}

var usualCapabilities = map[string]string{
	"CpuArchitectureType": "x64", "HyperVGenerations": "V1,V2", "MaxDataDiskCount": "16", "MaxNetworkInterfaces": "2",
	"MaxResourceVolumeMB":          "16384",
	"CachedDiskBytes":              "53687091200",
	"OSVhdSizeMB":                  "1047552",
	"VMDeploymentTypes":            "IaaS",
	"PremiumIO":                    "True",
	"LowPriorityCapable":           "True",
	"AcceleratedNetworkingEnabled": "True",
	"EphemeralOSDiskSupported":     "True",
	"EncryptionAtHostSupported":    "True", "CapacityReservationSupported": "True", "RdmaEnabled": "False",
}

var builtInSizes = func() []VMSize {
	type set = map[string]string
	featureless := set{
		"PremiumIO":                    "False",
		"AcceleratedNetworkingEnabled": "False",
		"EphemeralOSDiskSupported":     "False",
		"HyperVGenerations":            "V1",
		"EncryptionAtHostSupported":    "False",
		"CapacityReservationSupported": "False",
		"TrustedLaunchDisabled":        "True",
	}
	burstable := set{"AcceleratedNetworkingEnabled": "False"}
	sizes := []VMSize{
		{Name: SizeArm64, VCPUs: 2, MemoryGB: 8, Capabilities: set{
			"CpuArchitectureType":      "Arm64",
			"HyperVGenerations":        "V2",
			"EphemeralOSDiskSupported": "False",
			"TrustedLaunchDisabled":    "True",
		}},
		{Name: SizeConfidential, VCPUs: 2, MemoryGB: 8, NoUltraSSD: true, Capabilities: set{
			"ConfidentialComputingType":    "SNP",
			"HyperVGenerations":            "V2",
			"AcceleratedNetworkingEnabled": "False",
			"EphemeralOSDiskSupported":     "False",
		}},
		{Name: SizeTooSmall, VCPUs: 1, MemoryGB: 1, NoUltraSSD: true, Capabilities: burstable},
		{Name: "Standard_B1ls", VCPUs: 1, MemoryGB: 0.5, NoUltraSSD: true, Capabilities: burstable},
		{Name: "Standard_B2s", VCPUs: 2, MemoryGB: 4, NoUltraSSD: true, Capabilities: burstable},
		{Name: SizeFeatureless, VCPUs: 2, MemoryGB: 4, NoUltraSSD: true, Capabilities: featureless},
		{Name: "Standard_D1_v2", VCPUs: 1, MemoryGB: 3.5, NoUltraSSD: true, Capabilities: featureless},
		{
			Name:            SizeGPU,
			VCPUs:           6,
			MemoryGB:        112,
			Zones:           []string{"3", "2"},
			RestrictedZones: []string{"3"},
			Capabilities:    set{"GPUs": "1"},
		},
		{Name: SizeNVMe, VCPUs: 2, MemoryGB: 8, Capabilities: set{
			"DiskControllerTypes": "NVMe", "HyperVGenerations": "V2", "EphemeralOSDiskSupported": "False",
		}},
		{Name: SizeRestricted, VCPUs: 8, MemoryGB: 56, NoUltraSSD: true, Restricted: true, Capabilities: featureless},
	}
	for _, version := range []string{"v3", "v4", "v5"} {
		ephemeral := "False" // it needs a local disk
		if version == "v3" {
			ephemeral = "True"
		}
		for _, cores := range []int{2, 4, 8, 16} {
			sizes = append(sizes, VMSize{
				Name: fmt.Sprintf("Standard_D%ds_%s", cores, version), VCPUs: cores, MemoryGB: float64(4 * cores),
				Capabilities: set{
					"MaxNetworkInterfaces": strconv.Itoa(max(2, cores/2)), "MaxDataDiskCount": strconv.Itoa(2 * cores),
					"EphemeralOSDiskSupported": ephemeral,
				},
			})
		}
	}
	return sizes
}()

func (s *Simulator) vmSize(name string) (VMSize, bool) {
	for _, sizes := range [][]VMSize{s.options.VMSizes, builtInSizes} {
		if i := slices.IndexFunc(sizes, func(size VMSize) bool { return strings.EqualFold(size.Name, name) }); i >= 0 {
			return sizes[i], true
		}
	}
	return VMSize{}, false
}

func (v VMSize) capability(name string) string {
	if value, ok := v.Capabilities[name]; ok {
		return value
	}
	return usualCapabilities[name]
}

func (v VMSize) has(name string) bool {
	return strings.EqualFold(v.capability(name), "True")
}

func (v VMSize) count(name string) int {
	n, _ := strconv.Atoi(v.capability(name)) // what is not a number allows none
	return n
}

// diskControllers has the default first. A size that names none has SCSI.
func (v VMSize) diskControllers() []string {
	return strings.Split(strings.ReplaceAll(cmp.Or(v.capability("DiskControllerTypes"), scsi), " ", ""), ",")
}

// bootsWith takes a model's disk controller, which is SCSI unless it is named.
func (v VMSize) bootsWith(controller string) bool {
	return slices.Contains(v.diskControllers(), cmp.Or(controller, scsi))
}

func (v VMSize) zones(location string) []string {
	return slices.DeleteFunc(zonesOf(location), func(zone string) bool {
		return v.Zones != nil && !slices.Contains(v.Zones, zone)
	})
}

func (v VMSize) usableZones(location string) []string {
	return slices.DeleteFunc(v.zones(location), func(zone string) bool {
		return slices.Contains(v.RestrictedZones, zone)
	})
}

func faultDomainsOf(location string) int {
	if slices.Contains([]string{"centralus", "eastus", "eastus2", "northeurope", "westeurope", "westus", "westus2"},
		location) {
		return 3
	}
	return 2
}

// listSKUs answers in one page, however long, as Azure does.
func (s *Simulator) listSKUs(c *call) (*reply, *Error) {
	terms, err := filterTerms(c.Query.Get("$filter"), "location")
	if err != nil {
		return nil, err
	}
	wanted := region(terms["location"])
	if s.skuLists[wanted] == nil {
		entries := []Resource{}
		for _, location := range regions {
			if wanted == "" || wanted == location {
				entries = append(entries, s.skusOf(location)...)
			}
		}
		if len(entries) > 0 {
			entries = append(padding(s.options.SKUPadding, cmp.Or(wanted, defaultLocation)), entries...)
		}
		s.skuLists[wanted] = encode(Resource{"value": entries})
	}
	return newReply(http.StatusOK, s.skuLists[wanted]), nil
}

func (s *Simulator) skusOf(location string) []Resource {
	entries := []Resource{
		skuEntry("availabilitySets", "Classic", location, nil,
			map[string]string{"MaximumPlatformFaultDomainCount": "3"}),
		skuEntry("availabilitySets", "Aligned", location, nil,
			map[string]string{"MaximumPlatformFaultDomainCount": strconv.Itoa(faultDomainsOf(location))}),
	}
	for _, name := range []string{"Standard_LRS", "StandardSSD_LRS", "Premium_LRS", "UltraSSD_LRS"} {
		entries = append(entries,
			skuEntry("disks", name, location, zonesOf(location), map[string]string{"MaxSizeGiB": "32767"}))
	}
	seen := map[string]bool{}
	for _, size := range slices.Concat(s.options.VMSizes, builtInSizes) {
		if !seen[key(size.Name)] {
			entries = append(entries, size.entry(location))
		}
		seen[key(size.Name)] = true
	}
	return entries
}

func padding(bytes int, location string) []Resource {
	var entries []Resource
	for each := 0; bytes > 0; bytes -= each {
		entry := VMSize{Name: fmt.Sprintf("Standard_Padding%d_v1", len(entries)), VCPUs: 2, MemoryGB: 8}.entry(location)
		entries = append(entries, entry)
		if each == 0 {
			each = len(encode(entry))
		}
	}
	return entries
}

func skuEntry(resourceType, name, location string, zones []string, capabilities map[string]string) Resource {
	return Resource{
		"resourceType": resourceType, "name": name, "locations": []string{location}, "restrictions": []Resource{},
		"capabilities": capabilityList(capabilities),
		"locationInfo": []Resource{
			{"location": location, "zones": append([]string{}, zones...), "zoneDetails": []Resource{}},
		},
	}
}

func capabilityList(capabilities map[string]string) []Resource {
	var list []Resource
	for _, name := range slices.Sorted(maps.Keys(capabilities)) {
		if capabilities[name] != "" {
			list = append(list, Resource{"name": name, "value": capabilities[name]})
		}
	}
	return list
}

func (v VMSize) entry(location string) Resource {
	capabilities := maps.Clone(usualCapabilities)
	capabilities["vCPUs"] = strconv.Itoa(v.VCPUs)
	capabilities["vCPUsAvailable"] = strconv.Itoa(v.VCPUs)
	capabilities["MemoryGB"] = strconv.FormatFloat(v.MemoryGB, 'f', -1, 64)
	maps.Copy(capabilities, v.Capabilities)

	zones := v.zones(location)
	size := strings.TrimPrefix(v.Name, "Standard_")
	entry := skuEntry("virtualMachines", v.Name, location, zones, capabilities)
	entry["tier"] = "Standard"
	entry["size"] = size
	entry["family"] = "standard" + strings.ReplaceAll(size, "_", "") + "Family"
	if !v.NoUltraSSD && len(zones) > 0 {
		entry["locationInfo"] = []Resource{{"location": location, "zones": zones, "zoneDetails": []Resource{
			{"Name": zones, "capabilities": capabilityList(map[string]string{"UltraSSDAvailable": "True"})},
		}}}
	}
	restrictions := []Resource{}
	restrict := func(kind string, info Resource) {
		info["locations"] = []string{location}
		restrictions = append(restrictions, Resource{
			"type":            kind,
			"values":          []string{location},
			"restrictionInfo": info,
			"reasonCode":      "NotAvailableForSubscription",
		})
	}
	if v.Restricted {
		restrict("Location", Resource{})
	}
	if len(v.RestrictedZones) > 0 && len(zones) > 0 {
		restrict("Zone", Resource{"zones": v.RestrictedZones})
	}
	entry["restrictions"] = restrictions
	return entry
}
