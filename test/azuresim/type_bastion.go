package azuresim

import (
	"net/netip"
	"slices"
	"strings"
)

// BastionHosts give access to the VMs of a network.
const BastionHosts Type = "Microsoft.Network/bastionHosts"

const bastionConfigurations Type = BastionHosts + "/bastionHostIpConfigurations"

func init() { register(bastionTypes) }

func bastionTypes() []*resourceType {
	return []*resourceType{{
		name: BastionHosts, provider: network, protocol: networkProtocol(10, 10), tracked: true, names: usualNames,
		defaults:  Resource{"sku.name": "Basic", "properties.scaleUnits": 2},
		generated: []string{"properties.dnsName"},
		check:     checkBastion,
		derived:   []string{"properties.publicUri"},
		render: func(_ *Simulator, _ *resource, doc Resource, _ view) {
			doc.Set("properties.publicUri", doc.At("properties.ipConfigurations.0.properties.publicIPAddress.id"))
		},
		succeeded: func(s *Simulator, r *resource) {
			r.doc.setDefault("properties.dnsName", "bst-"+s.newGUID()+".bastion.azure.com")
		},
	}, {
		name: bastionConfigurations, provider: network, inline: "ipConfigurations",
		defaults:   Resource{allocationMethod: "Dynamic"},
		references: []reference{inSubnet, withPublicIP},
	}}
}

func checkBastion(w *write, r *resource, old Resource) *Error {
	configurations := w.childrenOf(r.id, bastionConfigurations)
	if len(configurations) != 1 ||
		!strings.HasSuffix(key(configurations[0].doc.Text(subnetID)), "/azurebastionsubnet") {
		return networkError("BastionHostSubnetNameInvalid",
			"Bastion host %s needs one IP configuration, in a subnet named AzureBastionSubnet.", r.id)
	}
	// Azure's documents ask for a /26 of every host made since November 2021. The code of the error is not recorded.
	if subnet := w.find(configurations[0].doc.Text(subnetID)); old == nil && subnet != nil &&
		!slices.ContainsFunc(ranges(prefixesOf(subnet.doc)), func(p netip.Prefix) bool { return p.Bits() <= 26 }) {
		return networkError("BastionHostSubnetTooSmall", "Bastion host %s needs a subnet of /26 or larger.", r.id)
	}
	if r.doc.flag("properties.enableTunneling") && r.doc.is("sku.name", "Basic") {
		return networkError("BastionHostFeatureNotSupportedForSku",
			"Bastion host %s cannot enable tunneling with the Basic sku.", r.id)
	}
	return nil
}
