package azuresim

import (
	"net/netip"
	"slices"
)

// Fields of an IP configuration, be it a NIC's or the frontend of a load balancer.
const (
	privateAddress   = "properties.privateIPAddress"
	allocationMethod = "properties.privateIPAllocationMethod"
	addressVersion   = "properties.privateIPAddressVersion"
	subnetID         = "properties.subnet.id"
)

// reservedAddresses is how many Azure keeps at the start of a subnet. It keeps the last one too.
const reservedAddresses = 4

var inSubnet = reference{
	path: "properties.subnet", target: Subnets, back: backReference{path: "properties.ipConfigurations", shout: true},
}

// addressesIn is who has which address in a subnet, but for one configuration.
func (s *store) addressesIn(subnet, except *resource) map[netip.Addr]*resource {
	used := map[netip.Addr]*resource{}
	for _, l := range s.users[key(subnet.id)] {
		if addr, err := netip.ParseAddr(l.user.doc.Text(privateAddress)); err == nil && l.user != except {
			used[addr] = l.user
		}
	}
	return used
}

// assignAddress checks a static address, or gives a configuration the one it had or the first that is free.
func assignAddress(w *write, r *resource, old Resource) *Error {
	subnet := w.find(r.doc.Text(subnetID))
	if subnet == nil {
		return nil
	}
	r.doc.setDefault(addressVersion, "IPv4")
	prefixes := slices.DeleteFunc(ranges(prefixesOf(subnet.doc)), func(prefix netip.Prefix) bool {
		return prefix.Addr().Is6() != r.doc.is(addressVersion, "IPv6")
	})
	switch {
	case r.doc.is(allocationMethod, "Static"):
		return checkStaticAddress(r, subnet, prefixes, w.addressesIn(subnet, r))
	case w.by == byTest && r.doc.Text(privateAddress) != "":
		return nil
	case old.is(subnetID, subnet.id) && old.Text(privateAddress) != "":
		r.doc.Set(privateAddress, old.At(privateAddress))
		return nil
	case len(prefixes) == 0:
		return networkError("SubnetHasNoPrefixOfAddressVersion", "Subnet %s has no %s prefix for IP configuration %s.",
			subnet.id, r.doc.Text(addressVersion), r.id)
	}
	used := w.addressesIn(subnet, r)
	for _, prefix := range prefixes {
		for addr := firstUsable(prefix); prefix.Contains(addr.Next()); addr = addr.Next() {
			if used[addr] == nil {
				r.doc.Set(privateAddress, addr.String())
				return nil
			}
		}
	}
	return networkError("SubnetIsFull",
		"Subnet %s with address prefix %s does not have enough capacity for 1 IP addresses.", subnet.name, prefixes[0])
}

func firstUsable(prefix netip.Prefix) netip.Addr {
	addr := prefix.Masked().Addr()
	for range reservedAddresses {
		addr = addr.Next()
	}
	return addr
}

func checkStaticAddress(r, subnet *resource, prefixes []netip.Prefix, used map[netip.Addr]*resource) *Error {
	text := r.doc.Text(privateAddress)
	addr, err := netip.ParseAddr(text)
	i := slices.IndexFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
	switch {
	case err != nil || i < 0:
		return networkError("PrivateIPAddressNotInSubnet",
			"Private static IP address %s does not belong to the range of subnet %s.", text, subnet.id)
	case addr.Less(firstUsable(prefixes[i])) || !prefixes[i].Contains(addr.Next()):
		return networkError("PrivateIPAddressInReservedRange",
			"Private static IP address %s falls within reserved IP range of subnet prefix %s.", text, prefixes[i])
	case used[addr] != nil:
		return networkError("PrivateIPAddressInUse",
			"IP configuration %s is using the private IP address %s which is already allocated to resource %s.",
			r.id, text, used[addr].id)
	}
	return nil
}
