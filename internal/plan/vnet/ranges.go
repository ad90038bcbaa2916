package vnet

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Ranges are CIDR ranges. The methods skip a range that does not parse, because the check of the spec refuses it.
type Ranges []string

// Prefixes parses the ranges.
func (r Ranges) Prefixes() []netip.Prefix {
	var parsed []netip.Prefix
	for _, cidr := range r {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			parsed = append(parsed, prefix)
		}
	}
	return parsed
}

// Contains reports whether the address lies in one of the ranges.
func (r Ranges) Contains(address string) bool {
	parsed, err := netip.ParseAddr(address)
	return err == nil && slices.ContainsFunc(r.Prefixes(), func(p netip.Prefix) bool { return p.Contains(parsed) })
}

// Covers reports whether all of inner lies in one of the ranges.
func (r Ranges) Covers(inner netip.Prefix) bool {
	return slices.ContainsFunc(r.Prefixes(), func(p netip.Prefix) bool {
		return p.Bits() <= inner.Bits() && p.Contains(inner.Addr())
	})
}

// HasIPv6 reports whether one of the ranges is of IPv6.
func (r Ranges) HasIPv6() bool { return slices.ContainsFunc(r, IsIPv6) }

// Equal reports whether two lists have the same ranges, in any order.
func (r Ranges) Equal(other Ranges) bool {
	return slices.Equal(slices.Sorted(slices.Values(r)), slices.Sorted(slices.Values(other)))
}

// String is the form for pins and messages.
func (r Ranges) String() string { return plan.JoinList(r) }

// IsIPv6 reports whether an address or a range is of IPv6.
func IsIPv6(addressOrRange string) bool { return strings.Contains(addressOrRange, ":") }
