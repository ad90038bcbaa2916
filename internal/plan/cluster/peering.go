package cluster

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

var peeringsPath = vnetPath.Child("peerings")

type livePeering struct{ RemoteVirtualNetwork plan.Ref }

func (d *draft) remoteNetwork(peering infrav1.VnetPeeringSpec) arm.ID {
	group := arm.GroupID(d.Place.Subscription, cmp.Or(peering.ResourceGroup, d.Place.Group))
	return group.Child(arm.Networks, peering.RemoteVnetName)
}

func (d *draft) addPeerings() {
	for i, spec := range d.spec.NetworkSpec.Vnet.Peerings {
		remote := d.remoteNetwork(spec)
		forward := peering(d.VNet(), remote, spec.ForwardPeeringProperties)
		reverse := peering(remote, d.VNet(), spec.ReversePeeringProperties)
		reverse.OwnedWith = d.VNet()
		reverse.After = []arm.ID{d.VNet()}
		// One side must offer its gateway before the other can use it.
		if plan.ValueOf(spec.ForwardPeeringProperties.UseRemoteGateways) {
			forward.After = []arm.ID{reverse.ID}
		} else {
			reverse.After = append(reverse.After, forward.ID)
		}
		d.Add(forward)

		// A network of the same name in another group gives its reverse peering the same name.
		peer := plan.Properties[livePeering](d.Draft, reverse.ID).RemoteVirtualNetwork.ID
		if peer != "" && !peer.Is(d.VNet()) {
			d.Refuse(peeringsPath.Index(i), "needs the name %s, which a peering to group %s has: "+
				"remove the entry, or give the cluster's network another name",
				plan.Quote(reverse.ID.Name()), plan.Quote(peer.GroupName()))
			continue
		}
		d.Add(reverse)
	}
}

func peering(from, to arm.ID, settings infrav1.VnetPeeringProperties) graph.Resource {
	return graph.Resource{
		ID: from.Child(arm.Peerings, from.Name()+"-To-"+to.Name()),
		Want: armnetwork.VirtualNetworkPeering{Properties: &armnetwork.VirtualNetworkPeeringPropertiesFormat{
			RemoteVirtualNetwork:      vnet.Reference(to),
			AllowVirtualNetworkAccess: settings.AllowVirtualNetworkAccess,
			AllowForwardedTraffic:     settings.AllowForwardedTraffic,
			AllowGatewayTransit:       settings.AllowGatewayTransit,
			UseRemoteGateways:         settings.UseRemoteGateways,
		}},
	}
}

func (d *draft) checkPeerings() {
	distinct := d.Distinct()
	for i, spec := range d.spec.NetworkSpec.Vnet.Peerings {
		d.CheckOptionalName(peeringsPath.Index(i).Child("resourceGroup"), spec.ResourceGroup, plan.GroupName)

		path := peeringsPath.Index(i).Child("remoteVnetName")
		d.CheckName(path, spec.RemoteVnetName, plan.NetworkName)
		d.CheckName(path, d.Place.Network+"-To-"+spec.RemoteVnetName, plan.ResourceName)
		distinct(path, spec.RemoteVnetName) // the name of a peering does not include the remote group
		if d.remoteNetwork(spec).Is(d.VNet()) {
			d.Refuse(path, "is the cluster's own network: name another")
		}
	}
}
