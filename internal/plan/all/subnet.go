package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

func (l *layout) addSubnets() {
	for _, s := range l.subnets {
		ranges := s.ranges
		if !s.writable && len(s.spec.CIDRBlocks) > 0 {
			ranges = s.spec.CIDRBlocks
		}
		// Azure has two spellings of a range, and answers with the one it was given.
		want := &armnetwork.SubnetPropertiesFormat{}
		if len(ranges) > 1 || len(s.live.AddressPrefixes) > 0 {
			want.AddressPrefixes = pointers(ranges)
		}
		if len(ranges) == 1 && (s.live.AddressPrefix != "" || want.AddressPrefixes == nil) {
			want.AddressPrefix = &ranges[0]
		}
		for _, endpoint := range s.spec.ServiceEndpoints {
			want.ServiceEndpoints = append(want.ServiceEndpoints, &armnetwork.ServiceEndpointPropertiesFormat{
				Service: &endpoint.Service, Locations: pointers(endpoint.Locations),
			})
		}

		var after []arm.ID
		if id := l.unlessReplaced(s, l.securityGroupOf(s), s.live.NetworkSecurityGroup, l.statesSecurityGroup(s)); id != "" {
			want.NetworkSecurityGroup, after = &armnetwork.SecurityGroup{ID: idOf(id)}, append(after, id)
		}
		statesTable := isOtherThan(s.spec.RouteTable.Name, l.defaultRouteTable(s))
		if id := l.unlessReplaced(s, l.routeTableOf(s), s.live.RouteTable, statesTable); id != "" {
			want.RouteTable, after = &armnetwork.RouteTable{ID: idOf(id)}, append(after, id)
		}
		if s.writable && s.gateway != "" {
			id := l.group().Child(arm.NATGateways, s.gateway)
			want.NatGateway, after = reference(id), append(after, id)
		}
		l.add(converge.Resource{ID: s.id, Want: armnetwork.Subnet{Properties: want}, After: after})
	}
}

// unlessReplaced leaves a subnet the security group or route table that someone has put in place of a default.
// Theirs may well be the stricter one.
func (l *layout) unlessReplaced(s *subnet, ours arm.ID, found liveRef, stated bool) arm.ID {
	if ours == "" || stated || found.ID == "" || found.ID.Is(ours) {
		return ours
	}
	l.note(s.id.Label(), "has %s in place of the default %s, and keeps it: to get the default back, attach that in Azure",
		found.ID.Label(), ours.Name())
	return found.ID
}

// statesSecurityGroup does not count the defaults, which CAPZ stores in the spec.
func (l *layout) statesSecurityGroup(s *subnet) bool {
	return isOtherThan(s.spec.SecurityGroup.Name, l.defaultSecurityGroup(s)) || l.statesRules(s)
}

// statesRules reports whether a subnet's spec has a security rule other than the default ones.
func (l *layout) statesRules(s *subnet) bool {
	return slices.ContainsFunc(s.spec.SecurityGroup.SecurityRules, func(rule infrav1.SecurityRule) bool {
		return !l.isDefaultRule(completed(rule))
	})
}

func isOtherThan(stated, fallback string) bool {
	return stated != "" && !strings.EqualFold(stated, fallback)
}

func (l *layout) securityGroupOf(s *subnet) arm.ID {
	return l.attachment(s, arm.SecurityGroups, s.securityGroup, s.spec.SecurityGroup.Name, s.live.NetworkSecurityGroup)
}

func (l *layout) routeTableOf(s *subnet) arm.ID {
	return l.attachment(s, arm.RouteTables, s.routeTable, s.spec.RouteTable.Name, s.live.RouteTable)
}

// attachment is the security group or route table that a subnet is to have, if any. In someone
// else's network none is made, so it must be there already.
func (l *layout) attachment(s *subnet, t arm.Type, name, stated string, found liveRef) arm.ID {
	id := l.networkGroup().Child(t, name)
	switch {
	case name == "":
		return ""
	case l.ownNetwork:
		return id
	case strings.EqualFold(found.ID.Name(), name):
		return found.ID
	case s.writable && stated != "" && l.exists(id):
		return id
	}
	return ""
}

// manages reports whether the cluster keeps up something that is attached to a subnet.
func (l *layout) manages(s *subnet, attached arm.ID) bool {
	return attached != "" && s.origin != forBastion && (l.ownNetwork || l.seen.Owns(attached))
}

func (l *layout) addRouteTables() {
	for _, s := range l.subnets {
		if id := l.routeTableOf(s); l.manages(s, id) {
			l.addOrBorrow(id, armnetwork.RouteTable{
				Location: &l.place.Location, Tags: l.extra.named(id.Name()).model(),
				Properties: &armnetwork.RouteTablePropertiesFormat{},
			}, nil)
		}
	}
}

func (l *layout) checkSubnets() {
	distinct := l.distinct()
	for _, s := range l.subnets {
		oneOf(&l.problems, s.field+".role", s.spec.Role, infrav1.SubnetNode, infrav1.SubnetControlPlane, infrav1.SubnetCluster, infrav1.SubnetBastion)
		l.checkName(s.field+".name", cmp.Or(s.spec.Name, s.id.Name()), resourceName)
		distinct(s.field+".name", s.id.Name())
		l.ranges(s.field+".cidrBlocks", s.spec.CIDRBlocks)
		l.checkOptionalName(s.field+".securityGroup.name", s.securityGroup, resourceName)
		l.checkOptionalName(s.field+".routeTable.name", s.routeTable, resourceName)
		l.checkOptionalName(s.field+".natGateway.name", s.gateway, resourceName)
		l.checkSecurityRules(s)
		l.checkServiceEndpoints(s)
	}
}

func (l *layout) checkServiceEndpoints(s *subnet) {
	l.atMost(s.field+".serviceEndpoints", len(s.spec.ServiceEndpoints), mostListed)
	services := l.distinct()
	for i, endpoint := range s.spec.ServiceEndpoints {
		field := item(s.field+".serviceEndpoints", i)
		l.checkName(field+".service", endpoint.Service, serviceName)
		services(field+".service", endpoint.Service)
		if len(endpoint.Locations) == 0 {
			l.refuse(field+".locations", "is empty: list regions, or *")
		}
		locations := l.distinct()
		for _, location := range endpoint.Locations {
			l.checkName(field+".locations", location, serviceLocation)
			locations(field+".locations", location)
		}
	}
}

// checkRanges refuses what Azure would, of the subnets that are still to be made.
func (l *layout) checkRanges() {
	if !l.ownNetwork && !l.exists(l.network()) {
		return
	}
	for _, s := range l.subnets {
		if l.exists(s.id) {
			continue
		}
		for _, prefix := range prefixes(s.ranges) {
			if !covers(l.addressSpace, prefix) {
				l.refuse(s.field+".cidrBlocks", "gives %s, outside the network's %s: list the subnet with a range inside it", prefix, quote(joined(l.addressSpace)))
			}
			for _, other := range l.subnets {
				if other != s && slices.ContainsFunc(prefixes(other.ranges), prefix.Overlaps) {
					l.refuse(s.field+".cidrBlocks", "gives %s, which overlaps subnet %s: choose a free range", prefix, quote(other.id.Name()))
				}
			}
		}
	}
}
