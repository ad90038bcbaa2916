package cluster

import (
	"fmt"
	"math"
	"net/netip"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const rangesPin = "cidrBlocks"

// resolveSubnetRanges gives a default range to each subnet that has none, once all the other ranges are known.
func (d *draft) resolveSubnetRanges() {
	taken := vnet.SubnetRanges(d.Draft).Prefixes()
	for _, s := range d.subnets {
		s.ranges = d.pinKnownRanges(s)
		taken = append(taken, s.ranges.Prefixes()...)
	}
	for _, s := range d.subnets {
		if len(s.ranges) > 0 {
			continue
		}
		switch s.spec.Role {
		case infrav1.SubnetBastion:
			s.ranges = vnet.Ranges{bastionSubnetRange}
		case infrav1.SubnetNode:
			s.ranges = vnet.Ranges{freeRange(max(s.ordinal, 1), taken)}
		default:
			s.ranges = vnet.Ranges{freeRange(0, taken)}
		}
		d.NewPins[s.pin(rangesPin)] = s.ranges.String()
		taken = append(taken, s.ranges.Prefixes()...)
	}
}

// pinKnownRanges returns the ranges from the spec, the record or Azure, if any of them has some.
func (d *draft) pinKnownRanges(s *subnet) vnet.Ranges {
	stated := vnet.Ranges(s.spec.CIDRBlocks)
	found := s.live.Ranges()
	if !s.writable {
		return plan.SplitList(d.Pin(s.pin(rangesPin), found.String(), stated.String()))
	}
	// A bastion's subnet that has yet to be created is not held to the smaller default of an earlier release.
	if s.spec.Role == infrav1.SubnetBastion && d.OldPins[s.pin(rangesPin)] == capzBastionSubnetRange &&
		d.KnownAbsent(s.id) {
		delete(d.OldPins, s.pin(rangesPin))
	}
	built := func(old string) bool {
		return len(found) > 0 && !stated.Equal(found) && !stated.Equal(plan.SplitList(old))
	}
	pinned := d.PinImmutable(s.pin(rangesPin), s.path.Child("cidrBlocks"), stated.String(), found.String(), built)
	return plan.SplitList(pinned)
}

// freeRange is 10.i.0.0/16 for the lowest i, from first on, that is not taken.
func freeRange(first int, taken []netip.Prefix) string {
	for i := first; i <= math.MaxUint8; i++ {
		candidate := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i)}), 16)
		if !slices.ContainsFunc(taken, candidate.Overlaps) {
			return candidate.String()
		}
	}
	return fmt.Sprintf("10.%d.0.0/16", first)
}

// checkSubnetRanges refuses what Azure would refuse of the subnets that are still to be created.
func (d *draft) checkSubnetRanges() {
	if d.vnet.Missing(d.Draft) {
		return
	}
	for _, s := range d.subnets {
		if d.Exists(s.id) {
			continue
		}
		path := s.path.Child("cidrBlocks")
		for _, prefix := range s.ranges.Prefixes() {
			if !d.vnet.AddressSpace.Covers(prefix) {
				d.Refuse(path, "gives %s, outside the network's %s: list the subnet with a range inside it",
					prefix, plan.Quote(d.vnet.AddressSpace.String()))
			}
			for _, other := range d.subnets {
				if other != s && slices.ContainsFunc(other.ranges.Prefixes(), prefix.Overlaps) {
					d.Refuse(path, "gives %s, which overlaps subnet %s: choose a free range",
						prefix, plan.Quote(other.id.Name()))
				}
			}
		}
	}
}
