package plan

import (
	"cmp"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// fill sets a field that is empty.
func fill[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

func fillList[T any](field *[]T, values []T) {
	if len(*field) == 0 && len(values) > 0 {
		*field = slices.Clone(values)
	}
}

// Explicit is the spec with the defaults in effect written out, in the form that CAPZ stores. It
// plans to the same resources with no record, and leaves CAPZ's webhook nothing to choose.
func (c *Cluster) Explicit() infrav1.AzureClusterSpec {
	l, spec := c.accepted, c.facts.Object.Spec.DeepCopy()
	fill(&spec.AzureEnvironment, infrav1.AzureEnvironment(l.place.Cloud))
	fill(&spec.SubscriptionID, l.place.Subscription)
	fill(&spec.ResourceGroup, l.place.Group)
	if l.edgeZone != "" {
		fill(&spec.ExtendedLocation, &infrav1.ExtendedLocation{Name: l.edgeZone, Type: "EdgeZone"})
	}

	network := &spec.NetworkSpec
	fill(&network.Vnet.Name, l.place.Network)
	fill(&network.Vnet.ResourceGroup, l.place.NetworkGroup)
	fillList(&network.Vnet.CIDRBlocks, l.addressSpace)
	for i := range network.Vnet.Peerings {
		fill(&network.Vnet.Peerings[i].ResourceGroup, l.place.Group)
	}
	network.Subnets = l.explicitSubnets()
	network.APIServerLB = l.explicitAPIServer(network.APIServerLB)
	network.NodeOutboundLB = explicitOutbound(network.NodeOutboundLB, l.nodeOutbound)
	network.ControlPlaneOutboundLB = explicitOutbound(network.ControlPlaneOutboundLB, l.controlPlaneOutbound)
	l.explainZone(network)
	l.explainBastion(spec.BastionSpec.AzureBastion)
	return *spec
}

// explicitSubnets puts the leading subnets first of their roles, which is how CAPZ finds them.
func (l *layout) explicitSubnets() (specs []infrav1.SubnetSpec) {
	subnets := slices.DeleteFunc(slices.Clone(l.subnets), func(s *subnet) bool { return s.origin == forBastion })
	for _, leader := range []*subnet{l.nodeSubnet, l.controlPlaneSubnet} {
		if at := slices.Index(subnets, leader); at >= 0 {
			first := slices.IndexFunc(subnets, func(s *subnet) bool { return s.spec.Role == leader.spec.Role })
			subnets = slices.Insert(slices.Delete(subnets, at, at+1), first, leader)
		}
	}
	for _, s := range subnets {
		specs = append(specs, l.explicitSubnet(s))
	}
	return specs
}

func (l *layout) explicitSubnet(s *subnet) infrav1.SubnetSpec {
	spec := s.spec.DeepCopy()
	fill(&spec.Name, s.id.Name())
	fill(&spec.ID, s.id.String()) // without one, CAPZ adds a NAT gateway
	fillList(&spec.CIDRBlocks, s.ranges)
	fill(&spec.SecurityGroup.Name, s.securityGroup)
	fill(&spec.RouteTable.Name, s.routeTable)
	fill(&spec.NatGateway.Name, s.gateway)
	for _, g := range l.gateways {
		if g.id.Name() == spec.NatGateway.Name {
			fill(&spec.NatGateway.IP.Name, g.ip.Name)
			fill(&spec.NatGateway.IP.DNSName, g.ip.DNSName)
			fillList(&spec.NatGateway.IP.IPTags, g.ip.IPTags)
			fillList(&spec.NatGateway.Zones, g.stated.Zones)
		}
	}
	// Under CAPZ, subnets that share a group delete the rules that they do not list themselves.
	if s.securityGroup != "" {
		spec.SecurityGroup.SecurityRules = l.rulesOf(l.networkGroup().Child(arm.SecurityGroups, s.securityGroup))
	}
	for i := range spec.SecurityGroup.SecurityRules {
		fill(&spec.SecurityGroup.SecurityRules[i].Direction, infrav1.SecurityRuleDirectionInbound)
	}
	l.explainPrivateEndpoints(spec.PrivateEndpoints)
	return *spec
}

func (d *draft) explainPrivateEndpoints(endpoints []infrav1.PrivateEndpointSpec) {
	for i := range endpoints {
		endpoint := &endpoints[i]
		fill(&endpoint.Location, d.place.Location)
		for n := range endpoint.PrivateLinkServiceConnections {
			fill(&endpoint.PrivateLinkServiceConnections[n].Name, numbered(endpoint.Name, n))
		}
	}
}

func explicitLoadBalancer(stated *infrav1.LoadBalancerSpec, b *loadBalancer, kind infrav1.LBType) *infrav1.LoadBalancerSpec {
	spec := valueOf(stated)
	spec.Type, spec.SKU, spec.FrontendIPs = kind, infrav1.LBSKUStandard, nil
	fill(&spec.Name, b.id.Name())
	fill(&spec.BackendPool.Name, b.pool)
	fill(&spec.IdleTimeoutInMinutes, new(b.idleTimeout))
	fillList(&spec.AvailabilityZones, b.zones)
	for _, f := range b.frontends {
		spec.FrontendIPs = append(spec.FrontendIPs, f.explicit())
	}
	return &spec
}

func (f frontend) explicit() infrav1.FrontendIP {
	if f.private != "" {
		return infrav1.FrontendIP{Name: f.name, PrivateIP: f.private}
	}
	return infrav1.FrontendIP{Name: f.name, PublicIP: f.public.DeepCopy()}
}

func (l *layout) explicitAPIServer(stated *infrav1.LoadBalancerSpec) *infrav1.LoadBalancerSpec {
	switch {
	case l.apiServer == nil:
		return nil
	case l.apiServer.internal():
		return explicitLoadBalancer(stated, l.apiServer, infrav1.LBTypeInternal)
	}
	spec := explicitLoadBalancer(stated, l.apiServer, infrav1.LBTypePublic)
	if l.twin != nil {
		spec.FrontendIPs = append(spec.FrontendIPs, l.twin.frontends[0].explicit())
	}
	return spec
}

func explicitOutbound(stated *infrav1.LoadBalancerSpec, b *loadBalancer) *infrav1.LoadBalancerSpec {
	if b == nil {
		return stated
	}
	spec := explicitLoadBalancer(stated, b, infrav1.LBTypePublic)
	fill(&spec.FrontendIPsCount, new(int32(len(b.frontends))))
	return spec
}

// explainZone writes out only what is not CAPZ's default too.
func (l *layout) explainZone(network *infrav1.NetworkSpec) {
	zone := l.zone.id
	if zone == "" {
		return
	}
	if !l.zone.provided {
		fill(&network.PrivateDNSZone, infrav1.PrivateDNSZoneModeNone)
	}
	elsewhere := !zone.Group().Is(l.group())
	if elsewhere {
		fill(&network.PrivateDNSZoneResourceGroup, zone.GroupName())
	}
	if elsewhere || zone.Name() != l.defaultZoneName() {
		fill(&network.PrivateDNSZoneName, zone.Name())
	}
}

func (l *layout) explainBastion(spec *infrav1.AzureBastion) {
	if spec == nil {
		return
	}
	fill(&spec.Name, l.bastion.id.Name())
	fill(&spec.SKU, infrav1.BastionSKU(l.bastion.sku))
	fill(&spec.PublicIP.Name, l.bastion.ip.Name)
	fill(&spec.Subnet.Name, bastionSubnetName)
	fill(&spec.Subnet.Role, infrav1.SubnetBastion)
	fillList(&spec.Subnet.CIDRBlocks, l.subnetNamed(bastionSubnetName).ranges)
	for i := range spec.Subnet.SecurityGroup.SecurityRules {
		fill(&spec.Subnet.SecurityGroup.SecurityRules[i].Direction, infrav1.SecurityRuleDirectionInbound)
	}
}
