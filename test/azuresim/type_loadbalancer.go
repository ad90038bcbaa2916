package azuresim

import (
	"maps"
	"slices"
)

// The types of a load balancer that requests can name.
const (
	LoadBalancers   Type = "Microsoft.Network/loadBalancers"
	BackendPools    Type = LoadBalancers + "/backendAddressPools"
	InboundNATRules Type = LoadBalancers + "/inboundNatRules"
)

const (
	frontends       Type = LoadBalancers + "/frontendIPConfigurations"
	balancingRules  Type = LoadBalancers + "/loadBalancingRules"
	probes          Type = LoadBalancers + "/probes"
	outboundRules   Type = LoadBalancers + "/outboundRules"
	inboundNATPools Type = LoadBalancers + "/inboundNatPools"

	frontendID = "properties.frontendIPConfiguration.id"
)

func init() { register(loadBalancerTypes) }

func loadBalancerTypes() []*resourceType {
	prompt := networkProtocol(0, 10)
	prompt.prompt = true
	portDefaults := Resource{
		"properties.protocol": "Tcp", "properties.idleTimeoutInMinutes": 4, "properties.enableFloatingIP": false,
		"properties.enableTcpReset": false, "properties.enableDestinationServiceEndpoint": false,
		"properties.allowBackendPortConflict": false,
	}
	ruleDefaults := Resource{"properties.loadDistribution": "Default", "properties.disableOutboundSnat": false}
	maps.Copy(ruleDefaults, portDefaults)
	onFrontend := func(back string) reference {
		return reference{path: "properties.frontendIPConfiguration", target: frontends, back: listedIn(back)}
	}
	toPool := func(back string) reference {
		return reference{path: "properties.backendAddressPool", target: BackendPools, back: listedIn(back)}
	}

	return []*resourceType{{
		name: LoadBalancers, provider: network, protocol: prompt, tracked: true, names: usualNames,
		defaults:  Resource{"sku.name": "Basic", "sku.tier": "Regional"},
		immutable: []immutable{fixedSKU},
	}, {
		name: frontends, provider: network, names: usualNames, inline: "frontendIPConfigurations",
		defaults:   Resource{allocationMethod: "Dynamic"},
		immutable:  []immutable{fixedZones},
		references: []reference{inSubnet, withPublicIP},
		complete:   assignAddress,
		check:      checkFrontend,
	}, {
		name:     BackendPools,
		provider: network,
		protocol: networkProtocol(0, 10),
		names:    usualNames,
		inline:   "backendAddressPools",
		defaults: Resource{"properties.loadBalancerBackendAddresses": []any{}},
		inUse:    inUseAs("InUseBackendAddressPoolCannotBeDeleted"),
	}, {
		name: probes, provider: network, names: usualNames, inline: "probes",
		defaults: Resource{
			"properties.intervalInSeconds": 15,
			"properties.numberOfProbes":    2,
			"properties.probeThreshold":    1,
		},
	}, {
		name: balancingRules, provider: network, names: usualNames, inline: "loadBalancingRules",
		defaults: ruleDefaults,
		derived:  []string{"properties.backendAddressPools"},
		references: []reference{
			onFrontend("loadBalancingRules"), toPool("loadBalancingRules"),
			{path: "properties.probe", target: probes, back: listedIn("loadBalancingRules")},
		},
		check: checkFrontendPort,
		render: func(_ *Simulator, _ *resource, doc Resource, _ view) {
			if pool := doc.At("properties.backendAddressPool"); pool != nil {
				doc.Append("properties.backendAddressPools", pool)
			}
		},
	}, {
		name: InboundNATRules, provider: network, protocol: prompt, names: usualNames, inline: "inboundNatRules",
		defaults:   portDefaults,
		references: []reference{onFrontend("inboundNatRules"), toPool("inboundNatRules")},
		check:      checkFrontendPort,
		inUse:      inUseAs("InUseInboundNatRuleCannotBeDeleted"),
	}, {
		name: inboundNATPools, provider: network, names: usualNames, inline: "inboundNatPools",
		defaults:   portDefaults,
		references: []reference{onFrontend("inboundNatPools")},
	}, {
		name: outboundRules, provider: network, names: usualNames, inline: "outboundRules",
		defaults: Resource{
			"properties.idleTimeoutInMinutes":   4,
			"properties.enableTcpReset":         false,
			"properties.allocatedOutboundPorts": 0,
		},
		references: []reference{
			{path: "properties.frontendIPConfigurations", target: frontends, back: listedIn("outboundRules")},
			toPool("outboundRules"),
		},
		check: checkOutboundRule,
	}}
}

func checkFrontend(w *write, r *resource, _ Resource) *Error {
	ip := w.find(r.doc.Text("properties.publicIPAddress.id"))
	private := r.doc.Text(subnetID) != ""
	if (ip != nil) == private {
		return networkError("FrontendIPConfigurationMustHaveSubnetOrPublicIP",
			"Frontend IP configuration %s must reference either a subnet or a public IP address.", r.id)
	}
	if sku := w.root(r).doc.Text("sku.name"); ip != nil && !ip.doc.is("sku.name", sku) {
		return networkError("PublicIPAndLBSkuDoNotMatch",
			"%s sku load balancer %s cannot reference %s sku publicIP %s.",
			sku, r.parent, ip.doc.Text("sku.name"), ip.id)
	}
	if slices.ContainsFunc(w.siblings(r), func(other *resource) bool {
		return (other.doc.Text(subnetID) != "") != private
	}) {
		return networkError("LoadBalancerCannotHaveBothPublicAndPrivateFrontends",
			"Load balancer %s has frontends with public IP addresses and frontends in subnets.", r.parent)
	}
	return checkZones(r, w.locationOf(r))
}

// checkFrontendPort keeps balancing rules and NAT rules from sharing a port.
func checkFrontendPort(w *write, r *resource, _ Resource) *Error {
	if r.doc.Text(frontendID) == "" {
		return invalidContent("rule %s has no frontendIPConfiguration.", r.name)
	}
	port := r.doc.number("properties.frontendPort")
	for _, l := range w.users[key(r.doc.Text(frontendID))] {
		other := l.user
		if other != r && port != 0 && other.doc.number("properties.frontendPort") == port &&
			other.doc.is("properties.protocol", r.doc.Text("properties.protocol")) {
			return networkError("RulesUseSameFrontendPortAndProtocol",
				"Rules %s and %s use the same frontend IP configuration, protocol and port %d.", r.id, other.id, port)
		}
	}
	return nil
}

func checkOutboundRule(w *write, r *resource, _ Resource) *Error {
	for _, frontend := range r.doc.Items("properties.frontendIPConfigurations") {
		if found := w.find(frontend.ID()); found != nil && found.doc.Text(subnetID) != "" {
			return networkError("OutboundRuleCannotReferencePrivateFrontend",
				"Outbound rule %s needs frontends with a public IP address.", r.id)
		}
		for _, l := range w.users[key(frontend.ID())] {
			if l.user.typ == balancingRules && !l.user.doc.flag("properties.disableOutboundSnat") {
				return networkError(
					"LoadBalancingRuleMustDisableSNATSinceSameFrontendIPConfigurationIsReferencedByOutboundRule",
					"Load balancing rule %s must disable snat since the same frontend is referenced by "+
						"outbound rule %s.", l.user.id, r.id)
			}
		}
	}
	return nil
}
