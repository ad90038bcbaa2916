package azuresim

import (
	"net/netip"
	"slices"
)

// The types of a virtual network that requests can name.
const (
	VirtualNetworks Type = "Microsoft.Network/virtualNetworks"
	Subnets         Type = VirtualNetworks + "/subnets"
	Peerings        Type = VirtualNetworks + "/virtualNetworkPeerings"
)

const (
	delegations Type = Subnets + "/delegations"

	addressSpace  = "properties.addressSpace.addressPrefixes"
	remoteNetwork = "properties.remoteVirtualNetwork.id"
)

func init() { register(virtualNetworkTypes) }

func virtualNetworkTypes() []*resourceType {
	return []*resourceType{{
		name:     VirtualNetworks,
		provider: network,
		protocol: networkProtocol(3, 10),
		tracked:  true,
		names:    namesOf(2, 64),
		defaults: Resource{
			"properties.enableDdosProtection": false, "properties.privateEndpointVNetPolicies": "Disabled",
		},
		check: func(w *write, r *resource, _ Resource) *Error { return w.checkAddressSpace(r) },
	}, {
		name: Subnets, provider: network, protocol: networkProtocol(3, 10), names: usualNames, inline: "subnets",
		survives: func(w *write, listed bool) bool {
			return w.apiVersion >= "2023-09-01" && (!listed || w.options.Variants.KeepUnlistedSubnets)
		},
		defaults: Resource{
			"properties.privateEndpointNetworkPolicies":    "Disabled",
			"properties.privateLinkServiceNetworkPolicies": "Enabled",
		},
		references: []reference{
			{path: "properties.networkSecurityGroup", target: SecurityGroups, back: listedIn("subnets")},
			{path: "properties.routeTable", target: RouteTables, back: listedIn("subnets")},
			{path: "properties.natGateway", target: NATGateways, back: listedIn("subnets")},
		},
		complete: completeSubnet,
		check:    checkSubnet,
		inUse: func(r, user *resource) *Error {
			return networkError("InUseSubnetCannotBeDeleted",
				"Subnet %s is in use by %s and cannot be deleted. In order to delete "+
					"the subnet, delete all the resources within the subnet. See aka.ms/deletesubnet.", r.name, user.id)
		},
	}, {
		name: delegations, provider: network, inline: "delegations",
		defaults: Resource{"properties.actions": []any{"Microsoft.Network/virtualNetworks/subnets/join/action"}},
	}, {
		name:     Peerings,
		provider: network,
		protocol: networkProtocol(10, 10),
		names:    usualNames,
		inline:   "virtualNetworkPeerings",
		survives: func(_ *write, listed bool) bool { return !listed },
		defaults: Resource{
			"properties.allowVirtualNetworkAccess": true, "properties.allowForwardedTraffic": false,
			"properties.allowGatewayTransit": false, "properties.useRemoteGateways": false,
			"properties.doNotVerifyRemoteGateways": false, "properties.peerCompleteVnets": true,
			"properties.routeServiceVips": Resource{},
		},
		generated: []string{"properties.resourceGuid"},
		derived: []string{
			"properties.peeringState", "properties.peeringSyncLevel", "properties.remoteAddressSpace",
			"properties.remoteVirtualNetworkAddressSpace",
		},
		immutable:  []immutable{{remoteNetwork, cannotChange("ChangingRemoteVirtualNetworkNotAllowed")}},
		references: []reference{{path: "properties.remoteVirtualNetwork", target: VirtualNetworks, weak: true}},
		complete:   completePeering,
		check:      checkPeering,
		render:     renderPeering,
	}}
}

// cannotChange is Network's refusal of a change to a field, under the code that it has for that field.
func cannotChange(code string) func(*resource, string) *Error {
	return func(r *resource, path string) *Error {
		return networkError(code, "Resource %s has an existing value for %s, which cannot be changed.", r.id, path)
	}
}

// prefixesOf is the ranges of a subnet, in whichever of the two fields they are.
func prefixesOf(subnet Resource) []string {
	if many := subnet.texts("properties.addressPrefixes"); len(many) > 0 {
		return many
	}
	if one := subnet.Text("properties.addressPrefix"); one != "" {
		return []string{one}
	}
	return nil
}

// ranges leaves out what is not a prefix.
func ranges(texts []string) []netip.Prefix {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(ranges(a), func(prefix netip.Prefix) bool {
		return slices.ContainsFunc(ranges(b), prefix.Overlaps)
	})
}

func checkPrefixes(r *resource, texts []string) *Error {
	if len(texts) == 0 {
		return networkError("NoAddressPrefixOrPoolProvided", "Resource %s has no address prefix.", r.id)
	}
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return networkError("InvalidAddressPrefixFormat",
				"Address prefix %s of resource %s is not formatted correctly.", text, r.id)
		}
		if prefix != prefix.Masked() {
			return networkError("InvalidCIDRNotation",
				"The address prefix %s in resource %s has an invalid CIDR notation. For "+
					"the given prefix length, the address prefix should be %s.", text, r.id, prefix.Masked())
		}
	}
	return nil
}

func (w *write) checkAddressSpace(vnet *resource) *Error {
	if err := checkPrefixes(vnet, vnet.doc.texts(addressSpace)); err != nil {
		return err
	}
	for _, subnet := range w.childrenOf(vnet.id, Subnets) {
		if err := checkInside(subnet, vnet); err != nil {
			return err
		}
	}
	return nil
}

func checkInside(subnet, vnet *resource) *Error {
	for _, prefix := range ranges(prefixesOf(subnet.doc)) {
		covers := func(space netip.Prefix) bool {
			return space.Bits() <= prefix.Bits() && space.Contains(prefix.Addr())
		}
		if !slices.ContainsFunc(ranges(vnet.doc.texts(addressSpace)), covers) {
			return networkError("NetcfgSubnetRangeOutsideVnet",
				"Subnet '%s' is not valid because its IP address range is outside "+
					"the IP address range of virtual network '%s'.", subnet.name, vnet.name)
		}
	}
	return nil
}

func completeSubnet(w *write, r *resource, old Resource) *Error {
	const outbound = "properties.defaultOutboundAccess"
	r.doc.setDefault(outbound, old.At(outbound))
	if old == nil && w.apiVersion > "2026-03-31" {
		r.doc.setDefault(outbound, false)
	}
	for _, endpoint := range r.doc.Items("properties.serviceEndpoints") {
		endpoint.Set("provisioningState", stateSucceeded)
		if len(endpoint.list("locations")) == 0 {
			endpoint.Set("locations", []string{"*"})
		}
	}
	return nil
}

func checkSubnet(w *write, r *resource, old Resource) *Error {
	prefixes := prefixesOf(r.doc)
	if err := checkPrefixes(r, prefixes); err != nil {
		return err
	}
	for _, other := range w.siblings(r) {
		if overlap(prefixes, prefixesOf(other.doc)) {
			return networkError("NetcfgSubnetRangesOverlap",
				"Subnet '%s' is not valid because its IP address range overlaps with that of subnet '%s'.",
				r.name, other.name)
		}
	}
	for used := range w.addressesIn(r, nil) {
		holds := func(prefix netip.Prefix) bool { return prefix.Contains(used) }
		if slices.ContainsFunc(ranges(prefixesOf(old)), holds) && !slices.ContainsFunc(ranges(prefixes), holds) {
			return networkError("InUseSubnetCannotBeUpdated", "Subnet %s is in use and cannot be updated.", r.name)
		}
	}
	return checkInside(r, w.find(r.parent))
}

// completePeering joins a peering to its other half. One that has lost its other half never connects again.
func completePeering(w *write, r *resource, _ Resource) *Error {
	r.doc.setDefault("properties.resourceGuid", w.newGUID())
	for _, other := range w.childrenOf(r.doc.Text(remoteNetwork), Peerings) {
		if r.peer != nil || other == r || !other.doc.is(remoteNetwork, r.parent) {
			continue
		}
		if other.peer != nil {
			return networkError("RemotePeeringIsDisconnected",
				"Peering %s cannot be created or updated because remote peering %s "+
					"is in Disconnected state. Delete the remote peering and create both again.", r.id, other.id)
		}
		r.peer = other
		w.edit(other, func() { other.peer = r })
	}
	return nil
}

func checkPeering(w *write, r *resource, old Resource) *Error {
	if old != nil {
		return nil
	}
	remote := w.find(r.doc.Text(remoteNetwork))
	if remote == nil {
		return invalidContent("peering %s has no remoteVirtualNetwork.", r.name)
	}
	for _, other := range w.siblings(r) {
		if other.doc.is(remoteNetwork, remote.id) {
			return networkError("AnotherPeeringAlreadyReferencesRemoteVnet",
				"Peering %s already references remote virtual network %s.", other.id, remote.id)
		}
	}
	if overlap(w.find(r.parent).doc.texts(addressSpace), remote.doc.texts(addressSpace)) {
		return networkError("VnetAddressSpacesOverlap",
			"Cannot create or update peering %s. Virtual networks %s and %s cannot be "+
				"peered because their address spaces overlap.", r.id, r.parent, remote.id)
	}
	return nil
}

func renderPeering(s *Simulator, r *resource, doc Resource, _ view) {
	remote := s.find(r.doc.Text(remoteNetwork))
	state := "Initiated"
	level := "RemoteNotInSync"
	if remote == nil || r.peer != nil && r.peer.gone {
		state = "Disconnected"
	} else if r.peer != nil {
		state = "Connected"
		level = "FullyInSync"
	}
	doc.Set("properties.peeringState", state)
	doc.Set("properties.peeringSyncLevel", level)
	if remote != nil {
		doc.Set("properties.remoteAddressSpace", remote.doc.At("properties.addressSpace"))
		doc.Set("properties.remoteVirtualNetworkAddressSpace", remote.doc.At("properties.addressSpace"))
	}
}
