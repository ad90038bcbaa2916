package plan

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	apiServerRecord = "apiserver"
	recordTTL       = 300
	global          = "global"
	zoneField       = networkField + ".privateDNSZone"
)

// privateZone gives an internal API server its name, even if someone else provides the zone.
type privateZone struct {
	id       arm.ID
	provided bool
}

type dnsLink struct {
	Location   string            `json:"location,omitempty"`
	Tags       tags              `json:"tags,omitempty"`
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

func (l *layout) resolveZone() {
	if l.apiServer == nil || !l.apiServer.internal() {
		return
	}
	const modePin, namePin, groupPin = "privateDNSZone", "privateDNSZoneName", "privateDNSZoneResourceGroup"
	// The default group is not pinned, so that it follows a corrected place.
	zoneID := func(pins map[string]string) arm.ID {
		return arm.GroupID(l.place.Subscription, cmp.Or(pins[groupPin], l.place.Group)).Child(arm.DNSZones, pins[namePin])
	}
	const system = string(infrav1.PrivateDNSZoneModeSystem)
	built := func(string) bool { return l.pinned[modePin] == system && l.exists(zoneID(l.pinned)) }

	network := l.spec.NetworkSpec
	group := network.PrivateDNSZoneResourceGroup
	if l.pinned[groupPin] == "" && strings.EqualFold(group, l.place.Group) {
		group = ""
	}
	l.hold(namePin, zoneField+"Name", network.PrivateDNSZoneName, l.defaultZoneName(), built)
	l.hold(groupPin, zoneField+"ResourceGroup", group, "", built)
	mode := l.hold(modePin, zoneField, string(network.PrivateDNSZone), system, built)
	l.zone = privateZone{id: zoneID(l.pins), provided: mode == system}
}

func (l *layout) defaultZoneName() string { return l.facts.ClusterName + ".capz.io" }

func (l *layout) addPrivateDNS() {
	if !l.zone.provided {
		return
	}
	zone, extra := l.zone.id, tags{}
	for _, name := range l.extra.names()[:min(len(l.extra), mostDNSTags)] {
		extra[name] = l.extra[name]
	}
	if len(extra) < len(l.extra) {
		l.note(tagsField, "has more than private DNS takes: the zone and its links get the first %d by name", mostDNSTags)
	}
	l.addOrBorrow(zone, plainResource{global, extra}, nil)

	networks := []arm.ID{l.network()}
	for _, peering := range l.spec.NetworkSpec.Vnet.Peerings {
		networks = append(networks, l.remoteNetwork(peering))
	}
	for _, network := range networks {
		l.addOrBorrow(zone.Child(arm.DNSLinks, network.Name()+"-link"),
			dnsLink{global, extra, dnsLinkProperties{reference(network), new(false)}},
			dnsLink{Properties: dnsLinkProperties{VirtualNetwork: reference(network)}}, network)
	}

	address := l.apiServer.frontends[0].private
	t, records := arm.DNSRecordsA, dnsRecords{TTL: recordTTL, A: []dnsAddress{{IPv4: address}}}
	if isIPv6(address) {
		t, records = arm.DNSRecordsAAAA, dnsRecords{TTL: recordTTL, AAAA: []dnsAddress{{IPv6: address}}}
	}
	l.add(converge.Resource{ID: zone.Child(t, apiServerRecord), Want: dnsRecordSet{records}})
}

func (l *layout) checkZone() {
	network := l.spec.NetworkSpec
	oneOf(&l.problems, zoneField, network.PrivateDNSZone, "", infrav1.PrivateDNSZoneModeSystem, infrav1.PrivateDNSZoneModeNone)
	l.checkOptionalName(zoneField+"ResourceGroup", network.PrivateDNSZoneResourceGroup, groupName)
	name := network.PrivateDNSZoneName
	l.checkOptionalName(zoneField+"Name", name, zoneName)
	if _, err := netip.ParseAddr(name); err == nil {
		l.refuse(zoneField+"Name", "is an IP address: use a DNS name")
	}
	if name == "" && network.PrivateDNSZoneResourceGroup != "" {
		l.refuse(zoneField+"ResourceGroup", "needs a zone: set privateDNSZoneName too")
	}
	if name != "" && l.apiServer != nil && !l.apiServer.internal() {
		l.refuse(zoneField+"Name", "is set, but only an internal API server load balancer has a private zone: remove it, or set apiServerLB.type to Internal")
	}
}
