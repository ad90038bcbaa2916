package plan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const borrowedNetworkPin = "vnet.borrowed"

// plainResource is the body of a resource group or a private DNS zone.
type plainResource struct {
	Location string `json:"location"`
	Tags     tags   `json:"tags"`
}

var outsideKubernetesNames = regexp.MustCompile(`[^a-z0-9-]+`)

func (l *layout) resolveNetwork() {
	id, stated := l.network(), l.spec.NetworkSpec.Vnet.CIDRBlocks
	found := read[liveNetwork](l.draft, id).Properties.AddressSpace.AddressPrefixes

	// A borrowed network that vanishes is still not ours to make.
	path := l.place.NetworkGroup + "/" + l.place.Network
	wasBorrowed := strings.EqualFold(l.pinned[borrowedNetworkPin], path)
	l.ownNetwork = !l.external && (l.seen.Owns(id) || !l.exists(id) && !wasBorrowed)
	if !l.ownNetwork {
		l.pins[borrowedNetworkPin] = path
		if len(found) > 0 {
			stated = found
		}
	}
	l.addressSpace = split(l.settle("vnet.cidrBlocks", joined(stated), cmp.Or(joined(found), defaultAddressSpace)))
	l.edgeZone = l.hold("extendedLocation", "spec.extendedLocation.name", valueOf(l.spec.ExtendedLocation).Name, "",
		func(string) bool { return l.seen.Owns(id) })
}

func (l *layout) addGroups() {
	add := func(id arm.ID, name string) {
		l.addOrBorrow(id, plainResource{l.place.Location, l.clusterTags(id).named(name).inRole(commonRole)}, nil)
	}
	add(l.group(), l.place.Group)
	if !l.ownNetwork && !l.networkGroup().Is(l.group()) && !l.seen.Owns(l.networkGroup()) {
		return
	}
	// CAPZ tags the network's group with the name of the Kubernetes object that it keeps for it.
	add(l.networkGroup(), strings.Trim(outsideKubernetesNames.ReplaceAllString(strings.ToLower(l.place.NetworkGroup), "-"), "-"))
}

func (l *layout) addNetwork() {
	space := func(cidrs []string) *armnetwork.VirtualNetworkPropertiesFormat {
		return &armnetwork.VirtualNetworkPropertiesFormat{AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: pointers(cidrs)}}
	}
	if !l.ownNetwork {
		var stated armnetwork.VirtualNetwork
		if cidrs := l.spec.NetworkSpec.Vnet.CIDRBlocks; len(cidrs) > 0 {
			stated.Properties = space(cidrs)
		}
		// One that exists is left to the engine's reading of its tags, which can tell a namesake's.
		l.add(converge.Resource{ID: l.network(), Want: stated, Borrowed: !l.exists(l.network())})
		return
	}
	l.add(converge.Resource{ID: l.network(), Want: armnetwork.VirtualNetwork{
		Location: &l.place.Location, ExtendedLocation: l.extendedLocation(),
		Tags:       l.clusterTags(l.network()).named(l.place.Network).inRole(commonRole).model(),
		Properties: space(l.addressSpace),
	}})
}

func (l *layout) remoteNetwork(peering infrav1.VnetPeeringSpec) arm.ID {
	return arm.GroupID(l.place.Subscription, cmp.Or(peering.ResourceGroup, l.place.Group)).Child(arm.Networks, peering.RemoteVnetName)
}

func (l *layout) addPeerings() {
	for i, spec := range l.spec.NetworkSpec.Vnet.Peerings {
		remote := l.remoteNetwork(spec)
		near := peering(l.network(), remote, spec.ForwardPeeringProperties)
		far := peering(remote, l.network(), spec.ReversePeeringProperties)
		far.OwnedWith, far.After = l.network(), []arm.ID{l.network()}
		// A gateway must be offered before the other side can use it.
		if valueOf(spec.ForwardPeeringProperties.UseRemoteGateways) {
			near.After = []arm.ID{far.ID}
		} else {
			far.After = append(far.After, near.ID)
		}
		l.add(near)
		// A network of our name in another group gives its peering the same name.
		if other := properties[livePeering](l.draft, far.ID).RemoteVirtualNetwork.ID; other != "" && !other.Is(l.network()) {
			l.refuse(item(vnetField+".peerings", i), "needs the name %s, which a peering to group %s has: remove the entry, or give the cluster's network another name",
				quote(far.ID.Name()), quote(other.GroupName()))
			continue
		}
		l.add(far)
	}
}

func peering(from, to arm.ID, settings infrav1.VnetPeeringProperties) converge.Resource {
	return converge.Resource{
		ID: from.Child(arm.Peerings, from.Name()+"-To-"+to.Name()),
		Want: armnetwork.VirtualNetworkPeering{Properties: &armnetwork.VirtualNetworkPeeringPropertiesFormat{
			RemoteVirtualNetwork:      reference(to),
			AllowVirtualNetworkAccess: settings.AllowVirtualNetworkAccess,
			AllowForwardedTraffic:     settings.AllowForwardedTraffic,
			AllowGatewayTransit:       settings.AllowGatewayTransit,
			UseRemoteGateways:         settings.UseRemoteGateways,
		}},
	}
}

func (l *layout) checkPeerings() {
	distinct := l.distinct()
	for i, spec := range l.spec.NetworkSpec.Vnet.Peerings {
		field := item(vnetField+".peerings", i)
		l.checkOptionalName(field+".resourceGroup", spec.ResourceGroup, groupName)
		field += ".remoteVnetName"
		l.checkName(field, spec.RemoteVnetName, networkName)
		l.checkName(field, l.place.Network+"-To-"+spec.RemoteVnetName, resourceName)
		distinct(field, spec.RemoteVnetName) // the peering's name has no room for the group
		if l.remoteNetwork(spec).Is(l.network()) {
			l.refuse(field, "is the cluster's own network: name another")
		}
	}
}
