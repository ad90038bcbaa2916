package cluster

import (
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// WriteBack fills in the names, addresses and IDs that other programs read from the spec of a cluster that has been
// built. The spec then plans to the same resources as before.
//
// Server-side apply treats the lists of frontends and of peerings as single values, and knows a subnet by its name. So
// nothing is added to such a list that the user wrote, and a subnet without a name does not get one.
func (p *Plan) WriteBack(spec *infrav1.AzureClusterSpec, seen graph.Observed) {
	d := newDraft(p.facts, plan.NewDraft(p.facts.place(), p.facts.Defaults, seen))
	d.resolve()
	if d.external || d.Err() != nil {
		return
	}
	plan.Fill(&spec.NetworkSpec.Vnet.ID, d.VNet().String())
	d.clearOutdated(spec)
	d.fillSpec(spec)
}

// clearOutdated empties the stored values that only repeat something else, once that has changed: the ranges of someone
// else's network and subnets, and the frontends that follow from a count.
func (d *draft) clearOutdated(spec *infrav1.AzureClusterSpec) {
	network := &spec.NetworkSpec
	clearRanges := func(stored *[]string, was, is vnet.Ranges) {
		if was.Equal(*stored) && !was.Equal(is) {
			*stored = nil
		}
	}
	if !d.vnet.Owned {
		clearRanges(&network.Vnet.CIDRBlocks, vnet.RecordedAddressSpace(d.OldPins), d.vnet.AddressSpace)
	}
	clearSubnet := func(stored *infrav1.SubnetSpec, s *subnet) {
		if !s.writable {
			clearRanges(&stored.CIDRBlocks, plan.SplitList(d.OldPins[s.pin(rangesPin)]), s.ranges)
		}
	}
	for i := range network.Subnets {
		clearSubnet(&network.Subnets[i], d.subnets[i])
	}
	if bastion := spec.BastionSpec.AzureBastion; bastion != nil {
		clearSubnet(&bastion.Subnet, d.subnetNamed(bastionSubnetName))
	}

	clearFrontends := func(stored *infrav1.LoadBalancerSpec, b *loadBalancer) {
		if stored != nil && b != nil && len(stored.FrontendIPs) != len(b.frontends) && !d.statesFrontends(b, stored) {
			stored.FrontendIPs = nil
		}
	}
	clearFrontends(network.NodeOutboundLB, d.nodeOutbound)
	clearFrontends(network.ControlPlaneOutboundLB, d.controlPlaneOutbound)
}

// fillSpec gives the empty fields of the draft's spec their values. The default security rules are left out, because a
// rule in the spec would not follow the API server's port.
func (d *draft) fillSpec(spec *infrav1.AzureClusterSpec) {
	plan.Fill(&spec.AzureEnvironment, infrav1.AzureEnvironment(d.Place.Cloud))
	plan.Fill(&spec.ResourceGroup, d.Place.Group)

	network := &spec.NetworkSpec
	plan.Fill(&network.Vnet.Name, d.Place.Network)
	plan.Fill(&network.Vnet.ResourceGroup, d.Place.NetworkGroup)
	plan.FillList(&network.Vnet.CIDRBlocks, d.vnet.AddressSpace)
	for i, s := range d.subnets {
		if s.origin == added {
			network.Subnets = append(network.Subnets, infrav1.SubnetSpec{Name: s.id.Name(), Role: s.spec.Role})
		}
		if s.origin != forBastion {
			d.fillSubnet(&network.Subnets[i], s)
		}
	}
	d.fillLoadBalancers(network)
	d.fillBastion(spec.BastionSpec.AzureBastion)
}

func (d *draft) fillSubnet(spec *infrav1.SubnetSpec, s *subnet) {
	plan.Fill(&spec.ID, s.id.String())
	plan.FillList(&spec.CIDRBlocks, s.ranges)
	if d.mayStoreName(d.securityGroupOf(s), d.defaultSecurityGroup(s)) {
		plan.Fill(&spec.SecurityGroup.Name, s.securityGroup)
	}
	if d.mayStoreName(d.routeTableOf(s), d.defaultRouteTable(s)) {
		plan.Fill(&spec.RouteTable.Name, s.routeTable)
	}
	// A subnet with an ID gets no default NAT gateway, so the gateway's name is stored with the ID.
	plan.Fill(&spec.NatGateway.Name, s.gateway)
	// If another subnet names the address of a shared gateway, a copy here would contradict an edit there. The address
	// of someone else's gateway is theirs to change.
	if g := d.gatewayNamed(s.gateway); g != nil && !g.statesIPName() && !d.Foreign(g.id) {
		plan.Fill(&spec.NatGateway.IP.Name, g.ip.Name)
	}
}

// mayStoreName reports whether the spec can be given the name of a subnet's security group or route table. The name
// cannot be corrected later, so it must lead to something. Nor may it be one that someone attached in place of the
// default, because in the spec it would count as the user's choice, and be put back when they attach another.
func (d *draft) mayStoreName(attached arm.ID, defaultName string) bool {
	if attached == "" {
		return false
	}
	return !d.Foreign(attached) || !statesOtherThan(attached.Name(), defaultName)
}

// fillLoadBalancers does not bring back an outbound load balancer that has been removed from the spec.
func (d *draft) fillLoadBalancers(network *infrav1.NetworkSpec) {
	if d.apiServer != nil {
		plan.Fill(&network.APIServerLB, &infrav1.LoadBalancerSpec{})
		frontends := d.apiServer.frontends
		if d.internalTwin != nil {
			frontends = slices.Concat(frontends, d.internalTwin.frontends)
		}
		d.apiServer.fill(network.APIServerLB, frontends)
	}

	if d.needsNodeOutbound() {
		plan.Fill(&network.NodeOutboundLB, &infrav1.LoadBalancerSpec{})
	}
	fillOutbound := func(spec *infrav1.LoadBalancerSpec, b *loadBalancer) {
		if spec != nil && b != nil {
			b.fill(spec, b.frontends)
			plan.Fill(&spec.FrontendIPsCount, new(int32(len(b.frontends))))
		}
	}
	fillOutbound(network.NodeOutboundLB, d.nodeOutbound)
	fillOutbound(network.ControlPlaneOutboundLB, d.controlPlaneOutbound)
}

func (b *loadBalancer) fill(spec *infrav1.LoadBalancerSpec, frontends []frontend) {
	if b.internal() {
		plan.Fill(&spec.Type, infrav1.LBTypeInternal)
	}
	plan.Fill(&spec.Type, infrav1.LBTypePublic)
	plan.Fill(&spec.SKU, infrav1.LBSKUStandard)
	plan.Fill(&spec.Name, b.id.Name())
	plan.Fill(&spec.BackendPool.Name, b.pool)
	plan.Fill(&spec.IdleTimeoutInMinutes, new(b.idleTimeout))
	plan.FillList(&spec.AvailabilityZones, b.zones)
	if len(spec.FrontendIPs) == 0 {
		for _, f := range frontends {
			spec.FrontendIPs = append(spec.FrontendIPs, f.spec())
		}
	}
}

func (f frontend) spec() infrav1.FrontendIP {
	if f.private != "" {
		return infrav1.FrontendIP{Name: f.name, PrivateIP: f.private}
	}
	return infrav1.FrontendIP{Name: f.name, PublicIP: f.public.DeepCopy()}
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
}
