package azuresim

import (
	"fmt"
	"net/netip"
	"slices"
)

// PublicIPPrefixes are ranges of public addresses.
const PublicIPPrefixes Type = "Microsoft.Network/publicIPPrefixes"

const (
	prefixRange  = "properties.ipPrefix"
	prefixLength = "properties.prefixLength"
)

func init() { register(publicIPPrefixTypes) }

func publicIPPrefixTypes() []*resourceType {
	return []*resourceType{{
		name: PublicIPPrefixes, provider: network, protocol: networkProtocol(3, 10), tracked: true, names: usualNames,
		defaults: Resource{
			"sku.name": "Standard", "sku.tier": "Regional",
			"properties.publicIPAddressVersion": "IPv4", "properties.ipTags": []any{},
		},
		generated: []string{prefixRange},
		immutable: []immutable{
			fixedZones, fixedSKU, {prefixLength, cannotChange("PublicIpPrefixLengthCannotBeChanged")},
		},
		succeeded: allocatePrefix,
		inUse:     inUseAs("InUsePublicIpPrefixCannotBeDeleted"),
	}}
}

// allocatePrefix draws from the ranges set aside for documentation. Ranges repeat.
func allocatePrefix(s *Simulator, r *resource) {
	first := fmt.Sprintf("198.51.100.%d", s.publicIPs%16*16)
	if r.doc.is("properties.publicIPAddressVersion", "IPv6") {
		first = fmt.Sprintf("2001:db8:1:%x::", s.publicIPs%0xffff)
	}
	if r.doc.At(prefixRange) == nil {
		s.publicIPs++
		r.doc.Set(prefixRange, fmt.Sprintf("%s/%d", first, r.doc.number(prefixLength)))
	}
}

// freeAddressIn is the first address from the start of a prefix that no public IP has.
func (s *Simulator) freeAddressIn(prefix *resource) string {
	parsed, _ := netip.ParsePrefix(prefix.doc.Text(prefixRange)) // a seeded prefix may have no range
	addr := parsed.Addr()
	hasAddr := func(l link) bool { return l.user.doc.is("properties.ipAddress", addr.String()) }
	for addr.IsValid() && slices.ContainsFunc(s.usersOf(prefix), hasAddr) {
		addr = addr.Next()
	}
	return addr.String()
}
