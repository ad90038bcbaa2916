package azuresim

import (
	"fmt"
	"regexp"
)

// The types of public addresses, and of the gateways that use them.
const (
	PublicIPs   Type = "Microsoft.Network/publicIPAddresses"
	NATGateways Type = "Microsoft.Network/natGateways"
)

const dnsLabel = "properties.dnsSettings.domainNameLabel"

var (
	dnsLabelPattern = regexp.MustCompile(`^[a-z][a-z0-9-]{1,61}[a-z0-9]$`)

	fixedZones = immutable{"zones", cannotChange("ResourceAvailabilityZonesCannotBeModified")}
	fixedSKU   = immutable{"sku.name", cannotChange("SkuCannotBeChangedOnUpdate")}

	withPublicIP = reference{
		path:   "properties.publicIPAddress",
		target: PublicIPs,
		back:   shownAs("ipConfiguration"),
		taken:  publicIPTaken,
	}
)

func init() { register(publicIPTypes) }

func publicIPTypes() []*resourceType {
	return []*resourceType{{
		name: PublicIPs, provider: network, protocol: networkProtocol(1, 10), tracked: true, names: usualNames,
		defaults: Resource{
			"sku.name": "Basic", "sku.tier": "Regional", "properties.publicIPAddressVersion": "IPv4",
			"properties.publicIPAllocationMethod":    "Dynamic",
			"properties.idleTimeoutInMinutes":        4,
			"properties.ipTags":                      []any{},
			"properties.ddosSettings.protectionMode": "VirtualNetworkInherited",
		},
		generated: []string{"properties.ipAddress"},
		immutable: []immutable{
			fixedZones, fixedSKU,
			{"properties.publicIPAddressVersion", cannotChange("PublicIPAddressVersionCannotBeChanged")},
			{"properties.ipTags", cannotChange("IpTagsCannotBeModifiedForExistingStaticPublicIPAddress")},
		},
		references: []reference{
			{path: "properties.publicIPPrefix", target: PublicIPPrefixes, back: listedIn("publicIPAddresses")},
		},
		complete:  completePublicIP,
		check:     checkPublicIP,
		succeeded: allocatePublicIP,
		inUse: func(r, user *resource) *Error {
			return networkError("PublicIPAddressCannotBeDeleted",
				"Public IP address %s can not be deleted since it is still "+
					"allocated to resource %s. In order to delete the public IP, "+
					"disassociate/detach the Public IP address from the resource.", r.id, user.id)
		},
	}, {
		name: NATGateways, provider: network, protocol: networkProtocol(10, 10), tracked: true, names: usualNames,
		defaults: Resource{
			"sku.name":                        "Standard",
			"sku.tier":                        "Regional",
			"properties.idleTimeoutInMinutes": 4,
			"properties.type":                 "Public",
		},
		immutable: []immutable{fixedZones, fixedSKU},
		references: []reference{
			{
				path:   "properties.publicIpAddresses",
				target: PublicIPs,
				back:   shownAs("natGateway"),
				taken:  publicIPTaken,
			},
			{path: "properties.publicIpPrefixes", target: PublicIPPrefixes, back: shownAs("natGateway")},
		},
		check: func(_ *write, r *resource, _ Resource) *Error {
			if len(r.doc.list("zones")) > 1 && r.doc.is("sku.name", "Standard") {
				return networkError("ResourceCannotHaveMultipleZonesSpecified",
					"Resource %s has several zones specified. Only one zone can be specified for this resource.", r.id)
			}
			return nil
		},
		inUse: inUseAs("InUseNatGatewayCannotBeDeleted"),
	}}
}

func publicIPTaken(ip, holder *resource) *Error {
	return networkError("PublicIPAddressInUse",
		"Public IP address %s is already allocated to resource %s.", ip.id, holder.id)
}

// completePublicIP sets the fqdn, whatever the request said.
func completePublicIP(w *write, r *resource, _ Resource) *Error {
	const fqdn = "properties.dnsSettings.fqdn"
	if label := r.doc.Text(dnsLabel); label != "" && (w.by == byRequest || r.doc.At(fqdn) == nil) {
		r.doc.Set(fqdn, label+"."+r.doc.Text("location")+"."+w.cloud.DNSSuffix)
	}
	return nil
}

func checkPublicIP(w *write, r *resource, old Resource) *Error {
	if r.doc.is("sku.name", "Standard") && !r.doc.is("properties.publicIPAllocationMethod", "Static") {
		return networkError("StandardSkuPublicIPAddressMustBeStatic",
			"Standard sku publicIp %s must have AllocationMethod set to Static.", r.id)
	}
	label := r.doc.Text(dnsLabel)
	if label == "" || label == old.Text(dnsLabel) {
		return nil
	}
	if !dnsLabelPattern.MatchString(label) {
		return networkError("InvalidDomainNameLabel",
			"The domain name label %s is invalid. It must conform to the following regular expression: %s.",
			label, dnsLabelPattern)
	}
	for _, other := range w.resources {
		if other.typ == PublicIPs && other != r && other.doc.Text(dnsLabel) == label &&
			w.locationOf(other) == w.locationOf(r) {
			return networkError("DnsRecordInUse",
				"DNS record %s is already used by another public IP.", r.doc.Text("properties.dnsSettings.fqdn"))
		}
	}
	return nil
}

// allocatePublicIP draws from the ranges set aside for documentation, which lead nowhere. IPv4 addresses repeat.
func allocatePublicIP(s *Simulator, r *resource) {
	if r.doc.At("properties.ipAddress") != nil {
		return
	}
	addr := fmt.Sprintf("203.0.113.%d", s.publicIPs%254+1)
	if r.doc.is("properties.publicIPAddressVersion", "IPv6") {
		addr = fmt.Sprintf("2001:db8::%x", s.publicIPs%0xffff+1)
	}
	if prefix := s.find(r.doc.Text("properties.publicIPPrefix.id")); prefix != nil {
		addr = s.freeAddressIn(prefix)
	}
	s.publicIPs++
	r.doc.Set("properties.ipAddress", addr)
}
