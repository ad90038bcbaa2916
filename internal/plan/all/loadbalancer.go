package plan

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	apiServerRule = "LBRuleHTTPS"
	probeName     = "HTTPSProbe"
	portsField    = networkField + ".additionalAPIServerLBPorts"

	shortestIdleTimeout        = 4
	longestRuleIdleTimeout     = 100
	longestOutboundIdleTimeout = 120
)

func (l *layout) addLoadBalancers() {
	for _, b := range l.loadBalancers() {
		// The empty properties say that a pool's members, which Azure lists there, are not ours to change.
		pools := []*armnetwork.BackendAddressPool{{Name: &b.pool, Properties: &armnetwork.BackendAddressPoolPropertiesFormat{}}}
		want := &armnetwork.LoadBalancerPropertiesFormat{BackendAddressPools: pools}
		var after []arm.ID
		for _, f := range b.frontends {
			model, needs := l.frontendModel(b, f)
			want.FrontendIPConfigurations, after = append(want.FrontendIPConfigurations, model), append(after, needs)
		}
		if !b.internal() && len(b.frontends) > 0 {
			want.OutboundRules = []*armnetwork.OutboundRule{outboundRule(b)}
		}
		// Of someone else's load balancer we need the pool, for machines to join, and the ports asked for.
		stated := &armnetwork.LoadBalancerPropertiesFormat{BackendAddressPools: pools}
		if b == l.apiServer || b == l.twin {
			want.Probes = []*armnetwork.Probe{readinessProbe(l.backendPort())}
			want.LoadBalancingRules = []*armnetwork.LoadBalancingRule{forward(b, apiServerRule, l.endpoint.Port, l.backendPort())}
			for _, port := range l.spec.NetworkSpec.AdditionalAPIServerLBPorts {
				want.LoadBalancingRules = append(want.LoadBalancingRules, forward(b, port.Name, port.Port, port.Port))
				stated.LoadBalancingRules = append(stated.LoadBalancingRules, &armnetwork.LoadBalancingRule{Name: &port.Name})
			}
		}
		l.addOrBorrow(b.id, armnetwork.LoadBalancer{
			Location: &l.place.Location, ExtendedLocation: l.extendedLocation(), Tags: l.clusterTags(b.id).inRole(b.role).model(),
			SKU:        &armnetwork.LoadBalancerSKU{Name: new(armnetwork.LoadBalancerSKUNameStandard)},
			Properties: want,
		}, armnetwork.LoadBalancer{Properties: stated}, after...)
	}
}

// frontendModel also lists the frontend's public address, and returns what the frontend needs first.
func (l *layout) frontendModel(b *loadBalancer, f frontend) (*armnetwork.FrontendIPConfiguration, arm.ID) {
	model := &armnetwork.FrontendIPConfiguration{Name: &f.name}
	if f.private != "" {
		subnet := valueOf(l.controlPlaneSubnet).id
		model.Zones = pointers(b.zones)
		model.Properties = &armnetwork.FrontendIPConfigurationPropertiesFormat{
			PrivateIPAddress: &f.private, PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic),
			Subnet: &armnetwork.Subnet{ID: idOf(subnet)},
		}
		if isIPv6(f.private) {
			model.Properties.PrivateIPAddressVersion = new(armnetwork.IPVersionIPv6)
		}
		return model, subnet
	}
	ip := publicIP{spec: f.public, derivedDNS: f.derivedDNS, zones: b.zones, site: l.extendedLocation(), extra: l.extra}
	if len(ip.zones) == 0 {
		ip.zones = l.facts.Zones
	}
	id := l.group().Child(arm.PublicIPs, f.public.Name)
	if !l.foreign(b.id) || l.exists(id) { // a new address could not be attached to someone else's
		l.addPublicIP(ip)
	}
	model.Properties = &armnetwork.FrontendIPConfigurationPropertiesFormat{PublicIPAddress: &armnetwork.PublicIPAddress{ID: idOf(id)}}
	return model, id
}

func outboundRule(b *loadBalancer) *armnetwork.OutboundRule {
	rule := &armnetwork.OutboundRulePropertiesFormat{
		Protocol:             new(armnetwork.LoadBalancerOutboundRuleProtocolAll),
		BackendAddressPool:   reference(b.poolID()),
		IdleTimeoutInMinutes: &b.idleTimeout,
	}
	for _, f := range b.frontends {
		rule.FrontendIPConfigurations = append(rule.FrontendIPConfigurations, reference(b.frontendID(f)))
	}
	return &armnetwork.OutboundRule{Name: new("OutboundNATAllProtocols"), Properties: rule}
}

func readinessProbe(port int32) *armnetwork.Probe {
	return &armnetwork.Probe{Name: new(probeName), Properties: &armnetwork.ProbePropertiesFormat{
		Protocol: new(armnetwork.ProbeProtocolHTTPS), Port: &port, RequestPath: new("/readyz"),
		IntervalInSeconds: new(int32(15)), ProbeThreshold: new(int32(1)),
	}}
}

func forward(b *loadBalancer, name string, from, to int32) *armnetwork.LoadBalancingRule {
	return &armnetwork.LoadBalancingRule{Name: &name, Properties: &armnetwork.LoadBalancingRulePropertiesFormat{
		Protocol: new(armnetwork.TransportProtocolTCP), FrontendPort: &from, BackendPort: &to,
		FrontendIPConfiguration: reference(b.frontendID(b.frontends[0])),
		BackendAddressPool:      reference(b.poolID()),
		Probe:                   reference(b.part("probes", probeName)),
		IdleTimeoutInMinutes:    &b.idleTimeout,
		LoadDistribution:        new(armnetwork.LoadDistributionDefault),
		DisableOutboundSnat:     new(true),
		EnableFloatingIP:        new(false),
	}}
}

func (l *layout) checkLoadBalancers() {
	if l.apiServer != nil {
		l.checkAPIServer()
	}
	distinct := l.distinct()
	for _, b := range l.loadBalancers() {
		field, longest := b.field(), longestOutboundIdleTimeout
		if b == l.apiServer || b == l.twin {
			field, longest = l.apiServer.field(), longestRuleIdleTimeout
		}
		l.checkName(field+".name", b.id.Name(), resourceName)
		distinct(field+".name", b.id.Name())
		l.checkName(field+".backendPool.name", b.pool, resourceName)
		l.between(field+".idleTimeoutInMinutes", int(b.idleTimeout), shortestIdleTimeout, longest)
		zones := l.distinct()
		for _, zone := range b.zones {
			oneOf(&l.problems, field+".availabilityZones", zone, "1", "2", "3")
			zones(field+".availabilityZones", zone)
		}
		for _, f := range b.frontends {
			l.checkName(f.field+".name", f.name, resourceName)
			if f.private != "" {
				l.address(f.field+".privateIP", f.private)
			} else {
				l.checkPublicIP(f.field+".publicIP", f.public)
			}
		}
	}
	for _, b := range []*loadBalancer{l.nodeOutbound, l.controlPlaneOutbound} {
		if b != nil {
			l.between(b.field()+".frontendIPsCount", int(number(l.pins[b.key+".frontendIPsCount"])), 0, mostOutboundIPs)
		}
	}
}

func (l *layout) checkAPIServer() {
	network, field := l.spec.NetworkSpec, l.apiServer.field()
	spec := valueOf(network.APIServerLB)
	oneOf(&l.problems, field+".type", spec.Type, "", infrav1.LBTypePublic, infrav1.LBTypeInternal)
	oneOf(&l.problems, field+".sku", spec.SKU, "", infrav1.LBSKUStandard)
	if l.apiServer.internal() {
		if slices.ContainsFunc(spec.FrontendIPs, isPublic) {
			l.refuse(field+".frontendIPs", "has a publicIP on an Internal load balancer: remove it, or set type to Public")
		}
		l.atMost(field+".frontendIPs", len(spec.FrontendIPs), 1)
	} else {
		private := len(spec.FrontendIPs) - len(slices.DeleteFunc(slices.Clone(spec.FrontendIPs), isPrivate))
		if private > 1 || len(spec.FrontendIPs)-private > 1 {
			l.refuse(field+".frontendIPs", "has more than the API server can use: keep one publicIP, and at most one privateIP")
		}
		if spec.FrontendIPsCount != nil && *spec.FrontendIPsCount != 1 {
			l.refuse(field+".frontendIPsCount", "is %d, but the API server has one public address: remove it", *spec.FrontendIPsCount)
		}
		if network.ControlPlaneOutboundLB != nil {
			l.refuse(networkField+"."+controlPlaneOutboundKey, "is set, but a public API server load balancer already carries outbound traffic: remove it, or set apiServerLB.type to Internal")
		}
	}

	l.atMost(portsField, len(network.AdditionalAPIServerLBPorts), mostListed)
	names, ports := l.distinct(), l.distinct()
	names("", apiServerRule)
	for _, port := range slices.Compact([]int32{l.endpoint.Port, l.backendPort()}) {
		ports("", numberText(&port))
	}
	for i, port := range network.AdditionalAPIServerLBPorts {
		field := item(portsField, i)
		l.checkName(field+".name", port.Name, resourceName)
		names(field+".name", port.Name)
		l.between(field+".port", int(port.Port), 1, highestPort)
		ports(field+".port", numberText(&port.Port))
	}
}

// checkFrontends needs the ranges of subnets that exist.
func (l *layout) checkFrontends() {
	for _, b := range l.loadBalancers() {
		for _, f := range b.frontends {
			l.checkDNSLabel(f.field+".publicIP", f.public)
			s := l.controlPlaneSubnet
			if f.private != "" && s != nil && (l.ownNetwork || l.exists(l.network())) && !l.foreign(b.id) && !holds(s.ranges, f.private) {
				l.refuse(f.field+".privateIP", "gives %s, outside the control plane subnet's %s: set an address inside it", f.private, quote(joined(s.ranges)))
			}
		}
	}
}
