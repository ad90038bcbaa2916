package cluster

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// Network is what machines, pools and azure.json need to know of their cluster, which may also be an AKS cluster.
// They only read it.
type Network struct {
	ClusterName string
	// Place is where the machines are.
	Place          record.Place
	AdditionalTags plan.Tags
	// Zones are the failure domains.
	Zones    []string
	EdgeZone string

	// Subnets lacks the subnet that only the bastion uses.
	Subnets []Subnet
	// NodeSubnet is the one that the cloud provider is told of. It is zero if there is none.
	NodeSubnet Subnet
	// AssumedSubnets name the subnet for each role that Subnets may lack. Only an externally managed cluster has them.
	AssumedSubnets map[infrav1.SubnetRole]string

	// InternalTwin is the internal load balancer beside a public APIServer. Any of the four can be nil.
	APIServer, InternalTwin, NodeOutbound, ControlPlaneOutbound *LoadBalancer

	RoleScope rolescope.Evidence

	// ipv6 says for the subnets, by their names in lower case, whether they have an IPv6 range. A subnet whose ranges
	// are not known is taken to have one if addressSpace has.
	ipv6         map[string]bool
	addressSpace vnet.Ranges
	overrides    infrav1.CloudProviderConfigOverrides

	attachmentGroups attachmentGroups
}

// Subnet is a subnet that machines can join.
type Subnet struct {
	ID   arm.ID
	Role infrav1.SubnetRole
	// SecurityGroup, RouteTable and NATGateway are the names of what is attached. Each can be empty.
	SecurityGroup, RouteTable, NATGateway string
}

// LoadBalancer is a load balancer that machines can join.
type LoadBalancer struct {
	ID, BackendPool arm.ID
	// PublicFrontend is the first frontend, if that has a public address.
	PublicFrontend arm.ID
}

// Network is the cluster as its record has it.
func (p *Plan) Network() *Network {
	d := p.accepted
	n := &Network{
		ClusterName:          d.facts.ClusterName,
		Place:                d.Place,
		AdditionalTags:       d.additionalTags,
		Zones:                d.facts.Zones,
		EdgeZone:             d.vnet.EdgeZone,
		APIServer:            d.apiServer.forMachines(),
		InternalTwin:         d.internalTwin.forMachines(),
		NodeOutbound:         d.nodeOutbound.forMachines(),
		ControlPlaneOutbound: d.controlPlaneOutbound.forMachines(),
		RoleScope:            d.roleScope(),
		ipv6:                 map[string]bool{},
		addressSpace:         d.vnet.AddressSpace,
		overrides:            plan.ValueOf(d.spec.CloudProviderConfigOverrides),
		attachmentGroups:     d.attachmentGroups,
	}
	for _, s := range d.subnets {
		if s.origin != forBastion {
			n.Subnets = append(n.Subnets, s.forMachines())
		}
		if !d.external || len(s.spec.CIDRBlocks) > 0 {
			n.ipv6[strings.ToLower(s.id.Name())] = s.ranges.HasIPv6()
		}
	}
	if d.nodeSubnet != nil {
		n.NodeSubnet = d.nodeSubnet.forMachines()
	}
	if d.external {
		n.AssumedSubnets = map[infrav1.SubnetRole]string{
			infrav1.SubnetControlPlane: d.defaultSubnetName(infrav1.SubnetControlPlane, 0),
			infrav1.SubnetNode:         d.defaultSubnetName(infrav1.SubnetNode, 0),
		}
	}
	return n
}

func (s *subnet) forMachines() Subnet {
	return Subnet{
		ID:            s.id,
		Role:          s.spec.Role,
		SecurityGroup: s.securityGroup,
		RouteTable:    s.routeTable,
		NATGateway:    s.gateway,
	}
}

func (b *loadBalancer) forMachines() *LoadBalancer {
	if b == nil {
		return nil
	}
	view := &LoadBalancer{ID: b.id, BackendPool: b.poolID()}
	if len(b.frontends) > 0 && !b.internal() {
		view.PublicFrontend = b.frontendID(b.frontends[0])
	}
	return view
}

func (d *draft) roleScope() rolescope.Evidence {
	evidence := rolescope.Evidence{
		Defaults:       d.facts.Defaults,
		LongLived:      []arm.ID{d.Group(), d.VNet()},
		HasRun:         d.facts.Object.Status.Ready || d.spec.NetworkSpec.Vnet.ID != "",
		AdditionalTags: d.additionalTags,
	}
	for _, b := range []*loadBalancer{d.apiServer, d.nodeOutbound} {
		if b != nil {
			evidence.LoadBalancers = append(evidence.LoadBalancers, b.id)
		}
	}
	return evidence
}

// HasIPv6 reports whether an interface in the named subnet gets an IPv6 address.
func (n *Network) HasIPv6(subnet string) bool {
	if ipv6, known := n.ipv6[strings.ToLower(subnet)]; known {
		return ipv6
	}
	return n.addressSpace.HasIPv6()
}

// HasNATGateway reports whether the named subnet has one.
func (n *Network) HasNATGateway(subnet string) bool {
	i := slices.IndexFunc(n.Subnets, func(s Subnet) bool { return strings.EqualFold(s.ID.Name(), subnet) })
	return i >= 0 && n.Subnets[i].NATGateway != ""
}
