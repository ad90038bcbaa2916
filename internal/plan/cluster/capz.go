package cluster

import (
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// WithCreatedSubnet adds to a cluster's defaults that CAPZ created a subnet in someone else's network.
func WithCreatedSubnet(defaults map[string]string, id arm.ID) map[string]string {
	if defaults == nil {
		defaults = map[string]string{}
	}
	defaults[subnetPin(id, createdPin)] = "true"
	return defaults
}

// NarrowedRules names the default rules that a cluster's record shows as narrowed or deleted in Azure. CAPZ would open
// them again.
func NarrowedRules(defaults map[string]string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if name, isRule := strings.CutPrefix(key, defaultRulePin); isRule && defaults[key] == ruleNarrowed {
			names = append(names, name)
		}
	}
	return names
}

// Explicit is the spec with the defaults in effect written out, in the form that CAPZ stores. It plans to the same
// resources without a record, and leaves CAPZ's webhook nothing to choose.
func (p *Plan) Explicit() infrav1.AzureClusterSpec {
	d := p.accepted
	spec := p.facts.Object.Spec.DeepCopy()
	plan.Fill(&spec.AzureEnvironment, infrav1.AzureEnvironment(d.Place.Cloud))
	plan.Fill(&spec.SubscriptionID, d.Place.Subscription)
	plan.Fill(&spec.ResourceGroup, d.Place.Group)
	if d.vnet.EdgeZone != "" {
		edgeZone := &infrav1.ExtendedLocation{Name: d.vnet.EdgeZone, Type: infrav1.ExtendedLocationEdgeZone}
		plan.Fill(&spec.ExtendedLocation, edgeZone)
	}

	network := &spec.NetworkSpec
	plan.Fill(&network.Vnet.Name, d.Place.Network)
	plan.Fill(&network.Vnet.ResourceGroup, d.Place.NetworkGroup)
	plan.FillList(&network.Vnet.CIDRBlocks, d.vnet.AddressSpace)
	for i := range network.Vnet.Peerings {
		plan.Fill(&network.Vnet.Peerings[i].ResourceGroup, d.Place.Group)
	}
	network.Subnets = d.explicitSubnets()
	network.APIServerLB = d.explicitAPIServer(network.APIServerLB)
	network.NodeOutboundLB = explicitOutbound(network.NodeOutboundLB, d.nodeOutbound)
	network.ControlPlaneOutboundLB = explicitOutbound(network.ControlPlaneOutboundLB, d.controlPlaneOutbound)
	d.fillDNSZone(network)
	d.fillBastion(spec.BastionSpec.AzureBastion)
	return *spec
}

// explicitSubnets puts each primary subnet before the others of its role, because CAPZ takes the first.
func (d *draft) explicitSubnets() (specs []infrav1.SubnetSpec) {
	subnets := slices.DeleteFunc(slices.Clone(d.subnets), func(s *subnet) bool { return s.origin == forBastion })
	for _, primary := range []*subnet{d.nodeSubnet, d.controlPlaneSubnet} {
		if at := slices.Index(subnets, primary); at >= 0 {
			first := slices.IndexFunc(subnets, func(s *subnet) bool { return s.spec.Role == primary.spec.Role })
			subnets = slices.Insert(slices.Delete(subnets, at, at+1), first, primary)
		}
	}
	for _, s := range subnets {
		specs = append(specs, d.explicitSubnet(s))
	}
	return specs
}

func (d *draft) explicitSubnet(s *subnet) infrav1.SubnetSpec {
	spec := s.spec.DeepCopy()
	plan.Fill(&spec.Name, s.id.Name())
	plan.Fill(&spec.ID, s.id.String()) // CAPZ adds a NAT gateway to a subnet that has no ID
	plan.FillList(&spec.CIDRBlocks, s.ranges)
	plan.Fill(&spec.SecurityGroup.Name, s.securityGroup)
	plan.Fill(&spec.RouteTable.Name, s.routeTable)
	plan.Fill(&spec.NatGateway.Name, s.gateway)
	for _, g := range d.gateways {
		if g.id.Name() == spec.NatGateway.Name {
			plan.Fill(&spec.NatGateway.IP.Name, g.ip.Name)
			plan.Fill(&spec.NatGateway.IP.DNSName, g.ip.DNSName)
			plan.FillList(&spec.NatGateway.IP.IPTags, g.ip.IPTags)
			plan.FillList(&spec.NatGateway.Zones, g.stated.Zones)
		}
	}
	// Under CAPZ, each subnet deletes the rules of a shared group that it does not list itself.
	if s.securityGroup != "" {
		spec.SecurityGroup.SecurityRules = d.rulesOf(d.NetworkGroup().Child(arm.SecurityGroups, s.securityGroup))
	}
	fillDirections(spec.SecurityGroup.SecurityRules)
	vnet.FillPrivateEndpoints(spec.PrivateEndpoints, d.Place.Location)
	return *spec
}

func fillDirections(rules []infrav1.SecurityRule) {
	for i := range rules {
		plan.Fill(&rules[i].Direction, infrav1.SecurityRuleDirectionInbound)
	}
}

func explicitLoadBalancer(stated *infrav1.LoadBalancerSpec, b *loadBalancer) *infrav1.LoadBalancerSpec {
	spec := plan.ValueOf(stated)
	spec.SKU = infrav1.LBSKUStandard
	spec.Type = infrav1.LBTypePublic
	if b.internal() {
		spec.Type = infrav1.LBTypeInternal
	}
	plan.Fill(&spec.Name, b.id.Name())
	plan.Fill(&spec.BackendPool.Name, b.pool)
	plan.Fill(&spec.IdleTimeoutInMinutes, new(b.idleTimeout))
	plan.FillList(&spec.AvailabilityZones, b.zones)
	spec.FrontendIPs = nil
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

func (d *draft) explicitAPIServer(stated *infrav1.LoadBalancerSpec) *infrav1.LoadBalancerSpec {
	if d.apiServer == nil {
		return nil
	}
	spec := explicitLoadBalancer(stated, d.apiServer)
	if d.internalTwin != nil {
		spec.FrontendIPs = append(spec.FrontendIPs, d.internalTwin.frontends[0].explicit())
	}
	return spec
}

func explicitOutbound(stated *infrav1.LoadBalancerSpec, b *loadBalancer) *infrav1.LoadBalancerSpec {
	if b == nil {
		return stated
	}
	spec := explicitLoadBalancer(stated, b)
	plan.Fill(&spec.FrontendIPsCount, new(int32(len(b.frontends))))
	return spec
}

// fillDNSZone writes out only what differs from CAPZ's defaults.
func (d *draft) fillDNSZone(network *infrav1.NetworkSpec) {
	zone := d.dnsZone.id
	if zone == "" {
		return
	}
	if !d.dnsZone.managed {
		plan.Fill(&network.PrivateDNSZone, infrav1.PrivateDNSZoneModeNone)
	}
	inOtherGroup := !zone.Group().Is(d.Group())
	if inOtherGroup {
		plan.Fill(&network.PrivateDNSZoneResourceGroup, zone.GroupName())
	}
	if inOtherGroup || zone.Name() != d.defaultDNSZoneName() {
		plan.Fill(&network.PrivateDNSZoneName, zone.Name())
	}
}

func (d *draft) fillBastion(spec *infrav1.AzureBastion) {
	if spec == nil {
		return
	}
	plan.Fill(&spec.Name, d.bastion.id.Name())
	plan.Fill(&spec.SKU, d.bastion.sku)
	plan.Fill(&spec.PublicIP.Name, d.bastion.ip.Name)
	plan.Fill(&spec.Subnet.Name, bastionSubnetName)
	plan.Fill(&spec.Subnet.Role, infrav1.SubnetBastion)
	plan.FillList(&spec.Subnet.CIDRBlocks, d.subnetNamed(bastionSubnetName).ranges)
	fillDirections(spec.Subnet.SecurityGroup.SecurityRules)
}
