package plan

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
)

// prefixes skips what does not parse, which is refused elsewhere.
func prefixes(cidrs []string) []netip.Prefix {
	var parsed []netip.Prefix
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			parsed = append(parsed, prefix)
		}
	}
	return parsed
}

func hasIPv6(cidrs []string) bool { return slices.ContainsFunc(cidrs, isIPv6) }

func isIPv6(addressOrRange string) bool { return strings.Contains(addressOrRange, ":") }

func holds(cidrs []string, address string) bool {
	parsed, err := netip.ParseAddr(address)
	return err == nil && slices.ContainsFunc(prefixes(cidrs), func(p netip.Prefix) bool { return p.Contains(parsed) })
}

func covers(cidrs []string, inner netip.Prefix) bool {
	return slices.ContainsFunc(prefixes(cidrs), func(p netip.Prefix) bool {
		return p.Bits() <= inner.Bits() && p.Contains(inner.Addr())
	})
}

// freeRange is 10.i.0.0/16 for the lowest i from first that is not taken.
func freeRange(first int, taken []netip.Prefix) string {
	for i := first; i <= math.MaxUint8; i++ {
		candidate := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i)}), 16)
		if !slices.ContainsFunc(taken, candidate.Overlaps) {
			return candidate.String()
		}
	}
	return fmt.Sprintf("10.%d.0.0/16", first)
}
