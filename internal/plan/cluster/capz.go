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

// capzBastionSubnetRange is the default that CAPZ stores, which is smaller than Azure asks for.
const capzBastionSubnetRange = "10.255.255.224/27"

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
// resources without a record, and leaves CAPZ's webhook nothing to choose. So it has more than WriteBack stores.
func (p *Plan) Explicit() infrav1.AzureClusterSpec {
	d := p.accepted
	spec := p.facts.Object.Spec.DeepCopy()
	network := &spec.NetworkSpec
	if d.apiServer == nil {
		network.APIServerLB = nil
	}
	resetLoadBalancer(&network.APIServerLB, d.apiServer)
	resetLoadBalancer(&network.NodeOutboundLB, d.nodeOutbound)
	resetLoadBalancer(&network.ControlPlaneOutboundLB, d.controlPlaneOutbound)
	d.fillSpec(spec)

	plan.Fill(&spec.SubscriptionID, d.Place.Subscription)
	if d.vnet.EdgeZone != "" {
		edgeZone := &infrav1.ExtendedLocation{Name: d.vnet.EdgeZone, Type: infrav1.ExtendedLocationEdgeZone}
		plan.Fill(&spec.ExtendedLocation, edgeZone)
	}
	for i := range network.Vnet.Peerings {
		plan.Fill(&network.Vnet.Peerings[i].ResourceGroup, d.Place.Group)
	}
	for i := range network.Subnets {
		d.completeSubnet(&network.Subnets[i], d.subnets[i])
	}
	network.Subnets = putFirst(putFirst(network.Subnets, d.nodeSubnet), d.controlPlaneSubnet)
	d.fillDNSZone(network)
	if bastion := spec.BastionSpec.AzureBastion; bastion != nil {
		fillDirections(bastion.Subnet.SecurityGroup.SecurityRules)
	}
	return *spec
}

// resetLoadBalancer empties the fields in which the spec can differ from a load balancer that is in use.
func resetLoadBalancer(spec **infrav1.LoadBalancerSpec, b *loadBalancer) {
	if b == nil {
		return
	}
	reset := plan.ValueOf(*spec)
	reset.Type = ""
	reset.SKU = ""
	reset.FrontendIPs = nil
	*spec = &reset
}

// putFirst moves a primary subnet before the others of its role, because CAPZ takes the first.
func putFirst(specs []infrav1.SubnetSpec, primary *subnet) []infrav1.SubnetSpec {
	if primary == nil {
		return specs
	}
	at := slices.IndexFunc(specs, func(s infrav1.SubnetSpec) bool { return s.Name == primary.id.Name() })
	first := slices.IndexFunc(specs, func(s infrav1.SubnetSpec) bool { return s.Role == primary.spec.Role })
	moved := specs[at]
	return slices.Insert(slices.Delete(specs, at, at+1), first, moved)
}

func (d *draft) completeSubnet(spec *infrav1.SubnetSpec, s *subnet) {
	plan.Fill(&spec.Name, s.id.Name())
	plan.Fill(&spec.SecurityGroup.Name, s.securityGroup)
	plan.Fill(&spec.RouteTable.Name, s.routeTable)
	if g := d.gatewayNamed(spec.NatGateway.Name); g != nil {
		spec.NatGateway.IP.Name = g.ip.Name
		plan.Fill(&spec.NatGateway.IP.DNSName, g.ip.DNSName)
		plan.FillList(&spec.NatGateway.IP.IPTags, g.ip.IPTags)
		plan.FillList(&spec.NatGateway.Zones, g.stated.Zones)
	}
	// Under CAPZ, each subnet deletes the rules of a shared group that it does not list itself.
	if s.securityGroup != "" {
		spec.SecurityGroup.SecurityRules = d.rulesOf(d.NetworkGroup().Child(arm.SecurityGroups, s.securityGroup))
	}
	fillDirections(spec.SecurityGroup.SecurityRules)
	vnet.FillPrivateEndpoints(spec.PrivateEndpoints, d.Place.Location)
}

func fillDirections(rules []infrav1.SecurityRule) {
	for i := range rules {
		plan.Fill(&rules[i].Direction, infrav1.SecurityRuleDirectionInbound)
	}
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
