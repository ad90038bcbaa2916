package cluster

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const (
	apiServerRecord = "apiserver"
	recordTTL       = 300
	globalLocation  = "global"

	// maxDNSTags is how many additionalTags the zone and its links get. Private DNS takes 15, and capaz needs the rest.
	maxDNSTags = 13
)

var (
	dnsZoneModePath  = networkPath.Child("privateDNSZone")
	dnsZoneNamePath  = networkPath.Child("privateDNSZoneName")
	dnsZoneGroupPath = networkPath.Child("privateDNSZoneResourceGroup")

	dnsZoneName = plan.NameRule{
		Pattern:     regexp.MustCompile(`^\w[-\w]{0,62}(\.\w[-\w]{0,62})+[._]?$`),
		MaxLength:   253,
		Description: "two or more DNS labels, such as cluster.example.com",
	}
	// ownDNSZoneName is for a zone that the user provides. That need not be in Azure, so one label will do.
	ownDNSZoneName = plan.NameRule{
		Pattern:     regexp.MustCompile(`^\w[-\w]{0,62}(\.\w[-\w]{0,62})*[._]?$`),
		MaxLength:   dnsZoneName.MaxLength,
		Description: "DNS labels, such as cluster.example.com",
	}
)

// dnsZone is the private DNS zone that gives an internal API server its name.
type dnsZone struct {
	id arm.ID
	// managed is false if the user provides the zone and its record.
	managed bool
}

type dnsLink struct {
	Location   string            `json:"location,omitempty"`
	Tags       plan.Tags         `json:"tags,omitempty"`
	Properties dnsLinkProperties `json:"properties"`
}

type dnsLinkProperties struct {
	VirtualNetwork      *armnetwork.SubResource `json:"virtualNetwork"`
	RegistrationEnabled *bool                   `json:"registrationEnabled,omitempty"`
}

type dnsRecordSet struct {
	Properties dnsRecords `json:"properties"`
}

type dnsRecords struct {
	TTL  int          `json:"ttl"`
	A    []dnsAddress `json:"aRecords,omitempty"`
	AAAA []dnsAddress `json:"aaaaRecords,omitempty"`
}

type dnsAddress struct {
	IPv4 string `json:"ipv4Address,omitempty"`
	IPv6 string `json:"ipv6Address,omitempty"`
}

func (d *draft) defaultDNSZoneName() string { return d.facts.ClusterName + ".capz.io" }

func (d *draft) resolveDNSZone() {
	const (
		modePin  = "privateDNSZone"
		namePin  = "privateDNSZoneName"
		groupPin = "privateDNSZoneResourceGroup"
		system   = string(infrav1.PrivateDNSZoneModeSystem)
	)
	if d.apiServer == nil || !d.apiServer.internal() {
		return
	}
	zoneID := func(pins map[string]string) arm.ID {
		group := arm.GroupID(d.Place.Subscription, cmp.Or(pins[groupPin], d.Place.Group))
		return group.Child(arm.DNSZones, pins[namePin])
	}
	built := func(string) bool { return d.OldPins[modePin] == system && d.Exists(zoneID(d.OldPins)) }

	// The default group is pinned as an empty name, so that it follows a place that is corrected.
	network := d.spec.NetworkSpec
	group := network.PrivateDNSZoneResourceGroup
	if d.OldPins[groupPin] == "" && strings.EqualFold(group, d.Place.Group) {
		group = ""
	}
	d.PinImmutable(namePin, dnsZoneNamePath, network.PrivateDNSZoneName, d.defaultDNSZoneName(), built)
	d.PinImmutable(groupPin, dnsZoneGroupPath, group, "", built)
	mode := d.PinImmutable(modePin, dnsZoneModePath, string(network.PrivateDNSZone), system, built)
	d.dnsZone = dnsZone{id: zoneID(d.NewPins), managed: mode == system}
}

func (d *draft) addPrivateDNS() {
	if !d.dnsZone.managed {
		return
	}
	tags := plan.Tags{}
	for _, name := range d.additionalTags.Names()[:min(len(d.additionalTags), maxDNSTags)] {
		tags[name] = d.additionalTags[name]
	}
	if len(tags) < len(d.additionalTags) {
		d.Note(tagsPath, "has more than private DNS takes: the zone and its links get the first %d by name", maxDNSTags)
	}
	d.AddOrBorrow(d.dnsZone.id, plan.LocationAndTags{Location: globalLocation, Tags: tags}, nil)

	d.addDNSLink(d.VNet(), tags)
	for _, peering := range d.spec.NetworkSpec.Vnet.Peerings {
		d.addDNSLink(d.remoteNetwork(peering), tags)
	}
	d.addDNSRecord(d.apiServer.frontends[0].private)
}

func (d *draft) addDNSLink(network arm.ID, tags plan.Tags) {
	want := dnsLink{
		Location:   globalLocation,
		Tags:       tags,
		Properties: dnsLinkProperties{VirtualNetwork: vnet.Reference(network), RegistrationEnabled: new(false)},
	}
	stated := dnsLink{Properties: dnsLinkProperties{VirtualNetwork: vnet.Reference(network)}}
	d.AddOrBorrow(d.dnsZone.id.Child(arm.DNSLinks, network.Name()+"-link"), want, stated, network)
}

func (d *draft) addDNSRecord(address string) {
	recordType := arm.DNSRecordsA
	records := dnsRecords{TTL: recordTTL, A: []dnsAddress{{IPv4: address}}}
	if vnet.IsIPv6(address) {
		recordType = arm.DNSRecordsAAAA
		records = dnsRecords{TTL: recordTTL, AAAA: []dnsAddress{{IPv6: address}}}
	}
	d.Add(graph.Resource{ID: d.dnsZone.id.Child(recordType, apiServerRecord), Want: dnsRecordSet{records}})
}

func (d *draft) checkDNSZone() {
	network := d.spec.NetworkSpec
	name := network.PrivateDNSZoneName
	group := network.PrivateDNSZoneResourceGroup
	plan.OneOf(d.Problems, dnsZoneModePath, network.PrivateDNSZone,
		"", infrav1.PrivateDNSZoneModeSystem, infrav1.PrivateDNSZoneModeNone)
	d.CheckOptionalName(dnsZoneGroupPath, group, plan.GroupName)
	nameRule := ownDNSZoneName
	if d.dnsZone.managed {
		nameRule = dnsZoneName
	}
	d.CheckOptionalName(dnsZoneNamePath, name, nameRule)
	if _, err := netip.ParseAddr(name); err == nil {
		d.Refuse(dnsZoneNamePath, "is an IP address: use a DNS name")
	}
	if name == "" && group != "" {
		d.Refuse(dnsZoneGroupPath, "needs a zone: set privateDNSZoneName too")
	}
	if name != "" && d.apiServer != nil && !d.apiServer.internal() {
		d.Refuse(dnsZoneNamePath, "is set, but only an internal API server load balancer has a private zone: "+
			"remove it, or set apiServerLB.type to Internal")
	}
}
