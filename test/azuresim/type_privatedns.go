package azuresim

import (
	"net/http"
	"net/netip"
	"regexp"
	"strings"
)

// The types of Private DNS.
const (
	PrivateDNSZones Type = "Microsoft.Network/privateDnsZones"
	PrivateDNSLinks Type = PrivateDNSZones + "/virtualNetworkLinks"
	ARecords        Type = PrivateDNSZones + "/A"
	AAAARecords     Type = PrivateDNSZones + "/AAAA"
	CNAMERecords    Type = PrivateDNSZones + "/CNAME"
	// AllRecords is the list of a zone's record sets of all types.
	AllRecords Type = PrivateDNSZones + "/ALL"
)

const linkedNetwork = "properties.virtualNetwork.id"

func init() { register(privateDNSTypes) }

func privateDNSTypes() []*resourceType {
	accepted := answer{status: http.StatusAccepted, state: stateUpdating, async: true, location: true, retryAfter: 30}
	protocol := protocol{create: accepted, update: accepted, remove: polledDelete(30), opaque: true}
	return []*resourceType{{
		name: PrivateDNSZones, provider: privateDNS, protocol: protocol, tracked: true, maxTags: 15,
		names: regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})+$`),
		defaults: Resource{
			"properties.maxNumberOfRecordSets": 25000, "properties.maxNumberOfVirtualNetworkLinks": 1000,
			"properties.maxNumberOfVirtualNetworkLinksWithRegistration": 100,
			"properties.numberOfVirtualNetworkLinksWithRegistration":    0,
		},
		derived: []string{"properties.numberOfRecordSets", "properties.numberOfVirtualNetworkLinks"},
		etag:    bareETag,
		render: func(s *Simulator, r *resource, doc Resource, _ view) {
			const soa = 1
			links := len(s.childrenOf(r.id, PrivateDNSLinks))
			doc.Set("properties.numberOfRecordSets", soa+len(s.children[key(r.id)])-links)
			doc.Set("properties.numberOfVirtualNetworkLinks", links)
		},
		checkDelete: func(s *Simulator, r *resource) *Error {
			if links := s.childrenOf(r.id, PrivateDNSLinks); len(links) > 0 {
				return gatewayError(http.StatusConflict, "CannotDeleteResource",
					"Cannot delete resource while nested resources exist. "+
						"Some existing nested resource IDs include: '%s'. Please delete all nested resources before "+
						"deleting this resource.", links[0].local())
			}
			return nil
		},
	}, {
		name: PrivateDNSLinks, provider: privateDNS, protocol: protocol, tracked: true, maxTags: 15, names: usualNames,
		derived: []string{"properties.virtualNetworkLinkState"},
		immutable: []immutable{{linkedNetwork, func(r *resource, _ string) *Error {
			return refusal(http.StatusBadRequest, "BadRequest",
				"The virtual network of link '%s' cannot be changed.", r.name)
		}}},
		references: []reference{{path: "properties.virtualNetwork", target: VirtualNetworks, weak: true}},
		check:      checkDNSLink,
		etag:       quotedETag,
		missing:    resourceNotFound,
		render: func(_ *Simulator, r *resource, doc Resource, _ view) {
			doc.Set("properties.virtualNetworkLinkState", "InProgress")
			if r.state == stateSucceeded {
				doc.Set("properties.virtualNetworkLinkState", "Completed")
			}
		},
	},
		addressRecordSetType(ARecords, "aRecords", "ipv4Address", netip.Addr.Is4),
		addressRecordSetType(AAAARecords, "aaaaRecords", "ipv6Address", netip.Addr.Is6),
		recordSetType(CNAMERecords),
	}
}

func bareETag(_ *Simulator, r *resource, _ view) string { return r.stamp }

func quotedETag(_ *Simulator, r *resource, _ view) string { return `"` + r.stamp + `"` }

func checkDNSLink(w *write, r *resource, _ Resource) *Error {
	vnet := r.doc.Text(linkedNetwork)
	if vnet == "" || r.doc.At("properties.registrationEnabled") == nil {
		return refusal(http.StatusBadRequest, "BadRequest",
			"Link '%s' needs virtualNetwork and registrationEnabled.", r.name)
	}
	for _, l := range w.users[key(vnet)] {
		other := l.user
		if other != r && other.typ == PrivateDNSLinks && key(w.root(other).name) == key(w.root(r).name) {
			return refusal(http.StatusConflict, "Conflict",
				"A private zone named '%s' is already linked to the virtual network '%s'.",
				w.root(r).name, vnet)
		}
	}
	return nil
}

func recordSetType(name Type) *resourceType {
	return &resourceType{
		name: name, provider: privateDNS, protocol: synchronous(http.StatusCreated), stateless: true,
		defaults: Resource{"properties.isAutoRegistered": false},
		derived:  []string{"properties.fqdn"},
		etag:     bareETag,
		render: func(s *Simulator, r *resource, doc Resource, _ view) {
			doc.Set("properties.fqdn", strings.TrimPrefix(r.name+"."+s.root(r).name+".", "@."))
		},
		missing: func(a address) *Error {
			return unwrapped(refusal(http.StatusNotFound, "NotFound",
				"The resource record '%s' does not exist in resource group '%s'.", a.name, a.group))
		},
	}
}

func addressRecordSetType(name Type, list, field string, fits func(netip.Addr) bool) *resourceType {
	t := recordSetType(name)
	t.defaults["properties."+list] = []any{}
	t.check = func(_ *write, r *resource, _ Resource) *Error {
		for _, record := range r.doc.Items("properties." + list) {
			if addr, err := netip.ParseAddr(record.Text(field)); err != nil || !fits(addr) {
				return unwrapped(refusal(http.StatusBadRequest, "BadRequest", "The %s '%s' is not valid.",
					field, record.Text(field)))
			}
		}
		return nil
	}
	return t
}

// listRecordSets answers RecordSets_List, which has a zone's record sets of every type, and not its links.
func (s *Simulator) listRecordSets(c *call) (*reply, *Error) {
	if err := s.checkParent(c.address); err != nil {
		return nil, err
	}
	zone := s.find(c.address.parent)
	sets := []*resource{startOfAuthority(zone)}
	for _, child := range s.children[key(zone.id)] {
		if strings.HasPrefix(key(string(child.typ)), key(string(PrivateDNSZones))) && !child.typ.is(PrivateDNSLinks) {
			sets = append(sets, child)
		}
	}
	sortByID(sets)
	return s.listed(c, sets, func(r *resource) Resource { return s.render(r, c.view()) }), nil
}

// startOfAuthority is the SOA record set that Azure makes with every zone. It is not stored, since it comes and
// goes only with the zone.
func startOfAuthority(zone *resource) *resource {
	const soaRecords = PrivateDNSZones + "/SOA"
	at, _ := parseAddress(soaRecords.ID(zone.id, "@"))
	return &resource{address: at, kind: recordSetType(soaRecords), stamp: zone.stamp, doc: Resource{
		"properties": Resource{"ttl": 3600, "isAutoRegistered": false, "soaRecord": Resource{
			"host": "azureprivatedns.net", "email": "azureprivatedns-host.microsoft.com", "serialNumber": 1,
			"refreshTime": 3600, "retryTime": 300, "expireTime": 2419200, "minimumTtl": 10,
		}},
	}}
}
