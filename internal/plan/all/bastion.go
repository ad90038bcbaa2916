package plan

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

type bastion struct {
	id        arm.ID
	sku       string
	tunneling bool
	ip        infrav1.PublicIPSpec
}

func (l *layout) resolveBastion() {
	spec := l.spec.BastionSpec.AzureBastion
	if spec == nil {
		return
	}
	name := l.hold("bastion.name", bastionField+".name", spec.Name, l.name+"-azure-bastion", l.existsIn(l.group(), arm.BastionHosts))
	b := &bastion{id: l.group().Child(arm.BastionHosts, name), tunneling: spec.EnableTunneling, ip: spec.PublicIP}
	b.sku = l.hold("bastion.sku", bastionField+".sku", string(spec.SKU), string(infrav1.BastionSKUBasic), func(old string) bool {
		return old != string(infrav1.BastionSKUBasic) && l.exists(b.id) // Azure can raise the tier, but not lower it
	})
	b.ip.Name = l.hold("bastion.publicIP", bastionField+".publicIP.name", spec.PublicIP.Name, l.name+"-azure-bastion-pip", l.once(b.id))
	l.bastion = b
}

func (l *layout) addBastion() {
	b := l.bastion
	if b == nil {
		return
	}
	ip, subnet, name := l.group().Child(arm.PublicIPs, b.ip.Name), l.network().Child(arm.Subnets, bastionSubnetName), b.id.Name()
	if !l.foreign(b.id) || l.seen.Owns(ip) {
		l.addPublicIP(publicIP{spec: b.ip, zones: l.facts.Zones, extra: l.extra})
	}
	l.addOrBorrow(b.id, armnetwork.BastionHost{
		Location: &l.place.Location, Tags: tags{}.named(name).inRole("Bastion").model(),
		SKU: &armnetwork.SKU{Name: new(armnetwork.BastionHostSKUName(b.sku))},
		Properties: &armnetwork.BastionHostPropertiesFormat{
			DNSName: new(strings.ToLower(name) + "-bastion"), EnableTunneling: &b.tunneling,
			IPConfigurations: []*armnetwork.BastionHostIPConfiguration{{
				Name: new(name + "-bastionIP"),
				Properties: &armnetwork.BastionHostIPConfigurationPropertiesFormat{
					Subnet: reference(subnet), PublicIPAddress: reference(ip),
					PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
				},
			}},
		},
	}, armnetwork.BastionHost{Properties: &armnetwork.BastionHostPropertiesFormat{EnableTunneling: optional(b.tunneling)}}, subnet, ip)
}

func (l *layout) checkBastion() {
	b := l.bastion
	if b == nil {
		return
	}
	l.checkName(bastionField+".name", b.id.Name(), resourceName)
	l.checkPublicIP(bastionField+".publicIP", b.ip)
	oneOf(&l.problems, bastionField+".sku", infrav1.BastionSKU(b.sku), infrav1.BastionSKUBasic, infrav1.BastionSKUStandard)
	oneOf(&l.problems, bastionField+".subnet.name", l.spec.BastionSpec.AzureBastion.Subnet.Name, "", bastionSubnetName)
	if b.tunneling && b.sku != string(infrav1.BastionSKUStandard) {
		l.refuse(bastionField+".enableTunneling", "needs the Standard tier: set sku to Standard")
	}
}
