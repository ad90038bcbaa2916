package azuresim

import (
	"strings"
)

// NetworkInterfaces are NICs.
const NetworkInterfaces Type = "Microsoft.Network/networkInterfaces"

const (
	nicConfigurations Type = NetworkInterfaces + "/ipConfigurations"

	publicIPDeleteOption = "properties.publicIPAddress.properties.deleteOption"
)

func init() { register(networkInterfaceTypes) }

func networkInterfaceTypes() []*resourceType {
	protocol := networkProtocol(0, 10)
	protocol.prompt = true
	protocol.quiet = true
	return []*resourceType{{
		name: NetworkInterfaces, provider: network, protocol: protocol, tracked: true, names: usualNames,
		defaults: Resource{
			"kind": "Regular", "properties.nicType": "Standard",
			"properties.dnsSettings.dnsServers": []any{}, "properties.dnsSettings.appliedDnsServers": []any{},
			"properties.dnsSettings.internalDomainNameSuffix": "azuresim.xx.internal.cloudapp.net",
			"properties.enableAcceleratedNetworking":          false, "properties.enableIPForwarding": false,
			"properties.vnetEncryptionSupported": false, "properties.disableTcpStateTracking": false,
			"properties.hostedWorkloads":                    []any{},
			"properties.tapConfigurations":                  []any{},
			"properties.allowPort25Out":                     true,
			"properties.defaultOutboundConnectivityEnabled": false,
			"properties.auxiliaryMode":                      "None",
			"properties.auxiliarySku":                       "None",
		},
		derived: []string{"managedBy", "properties.macAddress", "properties.primary"},
		references: []reference{
			{path: "properties.networkSecurityGroup", target: SecurityGroups, back: listedIn("networkInterfaces")},
		},
		check:       checkNIC,
		render:      renderNIC,
		inUse:       nicInUse,
		checkDelete: func(s *Simulator, r *resource) *Error { return s.checkNICFree(r, "") },
	}, {
		name: nicConfigurations, provider: network, names: usualNames, inline: "ipConfigurations",
		defaults:  Resource{allocationMethod: "Dynamic", addressVersion: "IPv4"},
		writeOnly: []string{publicIPDeleteOption},
		references: []reference{
			inSubnet, withPublicIP,
			{
				path:   "properties.loadBalancerBackendAddressPools",
				target: BackendPools,
				back:   listedIn("backendIPConfigurations"),
			},
			{
				path:   "properties.loadBalancerInboundNatRules",
				target: InboundNATRules,
				back:   shownAs("backendIPConfiguration"),
				taken: func(rule, holder *resource) *Error {
					return networkError("InboundNatRuleInUse",
						"Inbound NAT rule %s is already used by %s.", rule.id, holder.id)
				},
			},
		},
		complete: completeNICConfiguration,
		removed: func(s *Simulator, r *resource, by author) {
			if r.hidden[publicIPDeleteOption] == "Delete" && s.find(r.parent) == nil {
				s.deleteAttached(r.doc.Text("properties.publicIPAddress.id"), by)
			}
		},
	}}
}

func completeNICConfiguration(w *write, r *resource, old Resource) *Error {
	r.doc.setDefault("properties.primary", len(w.siblings(r)) == 0)
	for _, path := range []string{
		"properties.loadBalancerBackendAddressPools", "properties.loadBalancerInboundNatRules",
	} {
		if len(r.doc.list(path)) == 0 {
			r.doc.Remove(path) // an empty list is not echoed
		}
	}
	return assignAddress(w, r, old)
}

func checkNIC(w *write, r *resource, _ Resource) *Error {
	primaries := 0
	for _, configuration := range w.childrenOf(r.id, nicConfigurations) {
		if configuration.doc.Text(subnetID) == "" {
			return networkError("SubnetIsRequired",
				"Subnet reference is required for ipconfiguration %s.", configuration.id)
		}
		if configuration.doc.flag("properties.primary") && configuration.doc.is(addressVersion, "IPv4") {
			primaries++
		}
	}
	if primaries != 1 {
		return networkError("NicMustHaveExactlyOnePrimaryIpConfig",
			"Network interface %s must have exactly one primary IP configuration, of version IPv4.", r.id)
	}
	return nil
}

func renderNIC(_ *Simulator, r *resource, doc Resource, _ view) {
	if endpoint := doc.Text("properties.privateEndpoint.id"); endpoint != "" {
		doc["managedBy"] = endpoint
		doc.Set("properties.macAddress", "")
	}
	if doc.At("properties.virtualMachine") != nil {
		guid := strings.ToUpper(r.doc.Text("properties.resourceGuid"))
		doc.Set("properties.macAddress", "00-0D-3A-"+guid[:2]+"-"+guid[2:4]+"-"+guid[4:6])
		doc.Set("properties.primary", true)
	}
}

func nicInUse(r, user *resource) *Error {
	code := "NicInUse"
	if user.typ == PrivateEndpoints {
		code = "NicInUseWithPrivateEndpoint"
	}
	return networkError(code,
		"Network Interface %s is used by existing resource %s. In order to delete the network interface, it "+
			"must be dissociated from the resource. To learn more, see aka.ms/deletenic.", r.id, user.id)
}

// checkNICFree refuses a NIC that is held for a VM other than the given one.
func (s *Simulator) checkNICFree(nic *resource, vm string) *Error {
	if !s.now.Before(nic.reservedUntil) || strings.EqualFold(nic.reservedFor, vm) {
		return nil
	}
	return networkError("NicReservedForAnotherVm",
		"Nic(s) in request is reserved for another Virtual Machine for 180 seconds. "+
			"Please provide another nic(s) or retry after 180 seconds. Reserved VM: %s", nic.reservedFor)
}
