package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const useAdditionalTags = "has no effect: use " + tagsField

// noteIdleFields says which fields have no effect. It passes over values that CAPZ stored itself.
func (l *layout) noteIdleFields() {
	l.noteTags(l.extra)
	l.noteNetwork()
	for _, s := range l.subnets {
		l.noteSubnet(s)
		l.noteGateway(s)
	}
	l.noteAPIServer()
	l.noteOutbound(l.nodeOutbound, l.spec.NetworkSpec.NodeOutboundLB)
	l.noteOutbound(l.controlPlaneOutbound, l.spec.NetworkSpec.ControlPlaneOutboundLB)
	l.noteBastion()
	for _, zone := range slices.Sorted(maps.Keys(l.spec.FailureDomains)) {
		if !slices.Contains(l.facts.Zones, zone) {
			l.note("spec.failureDomains", "lists %s, which is not a zone here, and cannot add one", quote(zone))
		} else if len(l.spec.FailureDomains[zone].Attributes) > 0 {
			l.note("spec.failureDomains", "has attributes for zone %s, which have no effect", quote(zone))
		}
	}
}

// noteID passes over an ID that agrees with the resource in use.
func (l *layout) noteID(field, stated string, actual arm.ID) {
	if stated != "" && !actual.Is(arm.ID(stated)) {
		l.note(field+".id", "has no effect: the resource is chosen by its name")
	}
}

func (l *layout) noteNetwork() {
	vnet, live := l.spec.NetworkSpec.Vnet, l.seen.Get(l.network())
	l.noteID(vnetField, vnet.ID, l.network())
	if vnet.Tags[converge.ClusterTagPrefix+l.facts.ClusterName] == owned {
		return
	}
	for name, value := range vnet.Tags {
		if live.Tag(name) != value {
			l.note(vnetField+".tags", useAdditionalTags)
			return
		}
	}
}

func (l *layout) noteSubnet(s *subnet) {
	group, table := s.spec.SecurityGroup, s.spec.RouteTable
	l.noteID(s.field, s.spec.ID, s.id)
	l.noteID(s.field+".securityGroup", group.ID, l.securityGroupOf(s))
	l.noteID(s.field+".routeTable", table.ID, l.routeTableOf(s))
	if len(group.Tags) > 0 {
		l.note(s.field+".securityGroup.tags", useAdditionalTags)
	}
	const notOurs = "names %s, which is not attached: the network is not the cluster's own, so attach it yourself"
	if group.Name != "" && group.Name != l.defaultSecurityGroup(s) && l.securityGroupOf(s) == "" {
		l.note(s.field+".securityGroup.name", notOurs, quote(group.Name))
	}
	if table.Name != "" && table.Name != l.defaultRouteTable(s) && l.routeTableOf(s) == "" {
		l.note(s.field+".routeTable.name", notOurs, quote(table.Name))
	}
	if l.statesRules(s) && !l.manages(s, l.securityGroupOf(s)) {
		l.note(s.field+".securityGroup.securityRules", "has no effect: capaz manages no security group for this subnet")
	}
}

func (l *layout) noteGateway(s *subnet) {
	stated, field := s.spec.NatGateway, s.field+".natGateway"
	l.noteID(field, stated.ID, l.group().Child(arm.NATGateways, cmp.Or(stated.Name, s.gateway)))
	ownIP := stated.IP.Name != "" && stated.IP.Name != "pip-"+stated.Name
	detailed := ownIP || stated.IP.DNSName != "" || len(stated.IP.IPTags)+len(stated.Zones) > 0
	switch {
	case s.gateway == "" && stated.Name != "" && !strings.HasPrefix(stated.Name, l.defaultGatewayName(s, 0)):
		l.note(field, "has no effect: the subnet is not the cluster's own, so attach a gateway yourself")
	case detailed && (s.gateway == "" || !s.serves(infrav1.SubnetNode)):
		l.note(field, "has an ip or zones, which have no effect: capaz makes no gateway for this subnet")
	}
}

func (l *layout) noteAPIServer() {
	network := l.spec.NetworkSpec
	if l.apiServer != nil {
		spec := valueOf(network.APIServerLB)
		l.noteID(l.apiServer.field(), spec.ID, l.apiServer.id)
		if valueOf(spec.FrontendIPsCount) > 1 {
			l.note(l.apiServer.field()+".frontendIPsCount", "has no effect: the API server has one address")
		}
		if network.PrivateDNSZoneResourceGroup != "" && !l.zone.provided {
			l.note(zoneField+"ResourceGroup", "has no effect while privateDNSZone is None")
		}
		return
	}
	for _, idle := range []struct {
		name string
		set  bool
	}{
		{apiServerKey, !reflect.ValueOf(valueOf(network.APIServerLB)).IsZero()},
		{controlPlaneOutboundKey, network.ControlPlaneOutboundLB != nil},
		{"additionalAPIServerLBPorts", len(network.AdditionalAPIServerLBPorts) > 0},
		{"privateDNSZoneName", network.PrivateDNSZoneName != ""},
	} {
		if idle.set {
			l.note(networkField+"."+idle.name, "has no effect while controlPlaneEnabled is false")
		}
	}
}

func (l *layout) noteOutbound(b *loadBalancer, spec *infrav1.LoadBalancerSpec) {
	if b == nil {
		return
	}
	if spec == nil {
		if b != l.nodeOutbound || !l.needsNodeOutbound() {
			l.note(b.field(), "is unset, but load balancer %s stays, as traffic may depend on it: restore the field, or delete it in Azure if it is this cluster's and unused", quote(b.id.Name()))
		}
		return
	}
	l.noteID(b.field(), spec.ID, b.id)
	if cmp.Or(spec.Type, infrav1.LBTypePublic) != infrav1.LBTypePublic || cmp.Or(spec.SKU, infrav1.LBSKUStandard) != infrav1.LBSKUStandard {
		l.note(b.field(), "has a type or sku with no effect: an outbound load balancer is Public and Standard")
	}
	if slices.ContainsFunc(spec.FrontendIPs, func(f infrav1.FrontendIP) bool {
		ip := valueOf(f.PublicIP)
		return !strings.HasPrefix(f.Name, b.id.Name()+"-frontEnd") || !strings.HasPrefix(ip.Name, "pip-"+l.name+"-") || ip.DNSName != "" || len(ip.IPTags) > 0
	}) {
		l.note(b.field()+".frontendIPs", "has no effect: use frontendIPsCount")
	}
}

func (l *layout) noteBastion() {
	if l.bastion == nil {
		return
	}
	stated, used := l.spec.BastionSpec.AzureBastion.Subnet, l.subnetNamed(bastionSubnetName)
	if cmp.Or(stated.Role, infrav1.SubnetBastion) != infrav1.SubnetBastion {
		l.note(bastionField+".subnet.role", "has no effect: the subnet is the bastion's alone")
	}
	if !reflect.ValueOf(stated.NatGateway).IsZero() || len(stated.PrivateEndpoints) > 0 {
		l.note(bastionField+".subnet", "has a natGateway or privateEndpoints, which have no effect there")
	}
	ownRanges := len(stated.CIDRBlocks) > 0 && !sameSet(stated.CIDRBlocks, used.ranges) && joined(stated.CIDRBlocks) != bastionSubnetRange
	if used.origin != forBastion && (ownRanges || stated.SecurityGroup.Name+stated.RouteTable.Name != "" || len(stated.ServiceEndpoints) > 0) {
		l.note(bastionField+".subnet", "has no effect: %s describes that subnet", used.field)
	}
}
