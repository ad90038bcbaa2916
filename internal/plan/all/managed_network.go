package plan

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	managedNetworkField = "spec.virtualNetwork"
	managedSubnetField  = managedNetworkField + ".subnet"

	overlayMode = "overlay"
)

// rangeDefaults are the ranges of a network or subnet that states none: the schema's, and an overlay cluster's.
type rangeDefaults struct{ plain, overlay string }

var (
	managedAddressSpace = rangeDefaults{defaultAddressSpace, "10.224.0.0/12"}
	managedSubnetRange  = rangeDefaults{"10.240.0.0/16", "10.224.0.0/16"}
)

// rangeOf is the range to ask for, if any. A default never counts against what exists, since the
// schema adds one with any edit of the network, and networkPluginMode can change.
func (l *managedLayout) rangeOf(id arm.ID, stated string, defaults rangeDefaults) []string {
	_, cloned := l.plane.Object.Annotations[clonedFrom]
	switch {
	case l.exists(id) && (stated == defaults.plain || stated == defaults.overlay):
		return nil
	case l.exists(id), stated != "":
		return split(stated)
	case l.managed.NetworkPluginMode == overlayMode && !cloned: // CAPZ gave every template the plain ranges
		return []string{defaults.overlay}
	}
	return []string{defaults.plain}
}

func (l *managedLayout) resolveManagedNetwork() {
	network := l.managed.VirtualNetwork
	l.spec.NetworkSpec.Vnet.CIDRBlocks = l.rangeOf(l.network(), network.CIDRBlock, managedAddressSpace)
	l.resolveNetwork()

	name := l.hold(managedSubnetPin, managedSubnetField+".name", network.Subnet.Name, l.plane.SubnetName(), l.existsIn(l.network(), arm.Subnets))
	s := &subnet{field: managedSubnetField, id: l.network().Child(arm.Subnets, name), writable: true}
	s.live = properties[liveSubnet](l.draft, s.id)
	s.spec = infrav1.SubnetSpec{ServiceEndpoints: network.Subnet.ServiceEndpoints, PrivateEndpoints: network.Subnet.PrivateEndpoints}
	if s.ranges = l.rangeOf(s.id, network.Subnet.CIDRBlock, managedSubnetRange); len(s.ranges) == 0 {
		s.ranges = s.live.ranges()
	}
	l.pins[subnetRangePin] = joined(s.ranges)
	l.subnets, l.nodeSubnet = []*subnet{s}, s
}

func (l *managedLayout) addManagedNetwork() {
	l.addGroups()
	l.addNetwork()
	l.addSubnets()
	for _, spec := range l.nodeSubnet.spec.PrivateEndpoints {
		l.add(converge.Resource{
			ID: l.networkGroup().Child(arm.PrivateEndpoints, spec.Name), After: []arm.ID{l.nodeSubnet.id},
			Want: armnetwork.PrivateEndpoint{
				Location: new(cmp.Or(spec.Location, l.place.Location)), Tags: l.extra.named(spec.Name).model(),
				Properties: privateEndpointSettings(spec, l.nodeSubnet.id),
			},
		})
	}
}

func (l *managedLayout) checkManagedNetwork() {
	network := l.managed.VirtualNetwork
	l.optionalRange(managedNetworkField+".cidrBlock", network.CIDRBlock)
	l.optionalRange(managedSubnetField+".cidrBlock", network.Subnet.CIDRBlock)
	l.checkName(managedSubnetField+".name", cmp.Or(network.Subnet.Name, l.plane.SubnetName()), resourceName)
	l.checkServiceEndpoints(l.nodeSubnet)
	l.checkPrivateEndpoints()
}

func (p *problems) optionalRange(field, cidr string) {
	if cidr != "" && len(prefixes([]string{cidr})) == 0 {
		p.refuse(field, "is %s: use a CIDR range, such as 10.1.0.0/16", quote(cidr))
	}
}

// checkManagedRanges refuses what Azure would, of a subnet that is still to be made.
func (l *managedLayout) checkManagedRanges() {
	l.checkPrivateEndpointAddresses()
	if l.exists(l.nodeSubnet.id) || !l.ownNetwork && !l.exists(l.network()) {
		return
	}
	for _, prefix := range prefixes(l.nodeSubnet.ranges) {
		if !covers(l.addressSpace, prefix) {
			l.refuse(managedSubnetField+".cidrBlock", "gives %s, outside the network's %s: set a range inside it, or name a subnet that exists",
				prefix, quote(joined(l.addressSpace)))
		}
	}
}
