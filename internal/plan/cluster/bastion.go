package cluster

import (
	"reflect"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const (
	bastionSubnetName  = "AzureBastionSubnet"
	bastionSubnetRange = "10.255.255.192/26"
)

var bastionPath = plan.SpecPath.Child("bastionSpec", "azureBastion")

type bastion struct {
	id        arm.ID
	sku       infrav1.BastionSKU
	tunneling bool
	ip        infrav1.PublicIPSpec
}

func (d *draft) listBastionSubnet() {
	stated := d.spec.BastionSpec.AzureBastion
	if stated == nil || d.subnetNamed(bastionSubnetName) != nil {
		return
	}
	spec := stated.Subnet
	spec.Role = infrav1.SubnetBastion
	spec.NatGateway = infrav1.NatGateway{}
	spec.PrivateEndpoints = nil
	d.listSubnet(&subnet{spec: spec, path: bastionPath.Child("subnet"), origin: forBastion}, bastionSubnetName)
}

func (d *draft) resolveBastion() {
	const basic = string(infrav1.BastionSKUBasic)
	spec := d.spec.BastionSpec.AzureBastion
	if spec == nil {
		return
	}
	name := d.PinImmutable("bastion.name", bastionPath.Child("name"),
		spec.Name, d.name+"-azure-bastion", d.OnceNameExists(d.Group(), arm.BastionHosts))
	b := &bastion{id: d.Group().Child(arm.BastionHosts, name), tunneling: spec.EnableTunneling, ip: spec.PublicIP}

	// Azure can raise the tier, but cannot lower it.
	raised := func(old string) bool { return old != basic && d.Exists(b.id) }
	b.sku = infrav1.BastionSKU(d.PinImmutable("bastion.sku", bastionPath.Child("sku"), string(spec.SKU), basic, raised))
	b.ip.Name = d.PinImmutable("bastion.publicIP", bastionPath.Child("publicIP", "name"),
		spec.PublicIP.Name, d.name+"-azure-bastion-pip", d.OnceExists(b.id))
	d.bastion = b
}

func (d *draft) addBastion() {
	b := d.bastion
	if b == nil {
		return
	}
	name := b.id.Name()
	subnet := d.VNet().Child(arm.Subnets, bastionSubnetName)
	ip := d.Group().Child(arm.PublicIPs, b.ip.Name)
	if !d.Foreign(b.id) || d.Observed.Owns(ip) {
		publicIP{spec: b.ip, zones: d.facts.Zones, additionalTags: d.additionalTags}.add(d.Draft)
	}
	want := armnetwork.BastionHost{
		Location: &d.Place.Location,
		Tags:     plan.Tags{}.WithName(name).WithRole("Bastion").Model(),
		SKU:      &armnetwork.SKU{Name: new(armnetwork.BastionHostSKUName(b.sku))},
		Properties: &armnetwork.BastionHostPropertiesFormat{
			DNSName:         new(strings.ToLower(name) + "-bastion"),
			EnableTunneling: &b.tunneling,
			IPConfigurations: []*armnetwork.BastionHostIPConfiguration{{
				Name: new(name + "-bastionIP"),
				Properties: &armnetwork.BastionHostIPConfigurationPropertiesFormat{
					Subnet:                    vnet.Reference(subnet),
					PublicIPAddress:           vnet.Reference(ip),
					PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
				},
			}},
		},
	}
	stated := armnetwork.BastionHost{
		Properties: &armnetwork.BastionHostPropertiesFormat{EnableTunneling: plan.Optional(b.tunneling)},
	}
	d.AddOrBorrow(b.id, want, stated, subnet, ip)
}

func (d *draft) checkBastion() {
	b := d.bastion
	if b == nil {
		return
	}
	d.CheckName(bastionPath.Child("name"), b.id.Name(), plan.ResourceName)
	d.checkPublicIP(bastionPath.Child("publicIP"), b.ip)
	plan.OneOf(d.Problems, bastionPath.Child("sku"), b.sku, infrav1.BastionSKUBasic, infrav1.BastionSKUStandard)
	plan.OneOf(d.Problems, bastionPath.Child("subnet", "name"), d.spec.BastionSpec.AzureBastion.Subnet.Name,
		"", bastionSubnetName)
	if b.tunneling && b.sku != infrav1.BastionSKUStandard {
		d.Refuse(bastionPath.Child("enableTunneling"), "needs the Standard tier: set sku to Standard")
	}
}

func (d *draft) checkBastionDNSLabel() {
	if d.bastion != nil {
		d.checkDNSLabel(bastionPath.Child("publicIP"), d.bastion.ip)
	}
}

func (d *draft) noteBastion() {
	if d.bastion == nil {
		return
	}
	stated := d.spec.BastionSpec.AzureBastion.Subnet
	path := bastionPath.Child("subnet")
	if stated.Role != "" && stated.Role != infrav1.SubnetBastion {
		d.Note(path.Child("role"), "has no effect: the subnet is the bastion's alone")
	}
	if !reflect.ValueOf(stated.NatGateway).IsZero() || len(stated.PrivateEndpoints) > 0 {
		d.Note(path, "has a natGateway or privateEndpoints, which have no effect there")
	}

	inUse := d.subnetNamed(bastionSubnetName)
	ranges := vnet.Ranges(stated.CIDRBlocks)
	hasOtherRanges := len(ranges) > 0 && !ranges.Equal(inUse.ranges) && ranges.String() != capzBastionSubnetRange
	hasAttachments := stated.SecurityGroup.Name != "" || stated.RouteTable.Name != "" ||
		len(stated.ServiceEndpoints) > 0
	if inUse.origin != forBastion && (hasOtherRanges || hasAttachments) {
		d.Note(path, "has no effect: %s describes that subnet", inUse.path)
	}
}
