package managed

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const subnetNamePin = "subnet.name"

var (
	networkPath = plan.SpecPath.Child("virtualNetwork")
	subnetPath  = networkPath.Child("subnet")
)

// defaultRange has the ranges for a network or a subnet that states none: the schema's, and that of an overlay cluster.
type defaultRange struct{ plain, overlay string }

var (
	defaultAddressSpace = defaultRange{plain: vnet.DefaultAddressSpace, overlay: "10.224.0.0/12"}
	defaultSubnetRange  = defaultRange{plain: "10.240.0.0/16", overlay: "10.224.0.0/16"}
)

// subnet is the one subnet that a control plane has.
type subnet struct {
	id               arm.ID
	live             vnet.LiveSubnet
	ranges           vnet.Ranges
	privateEndpoints []vnet.PrivateEndpoint
}

// SubnetName names the cluster's subnet as the control plane last accepted it.
func (c ControlPlane) SubnetName() string {
	return cmp.Or(c.Defaults[subnetNamePin], c.Object.Spec.VirtualNetwork.Subnet.Name, defaultName(c.Object.ObjectMeta))
}

// Network is the AKS cluster as an AzureMachinePool sees it. Such a pool is in the node resource group, on the
// cluster's subnet, and behind the outbound load balancer that AKS creates.
func (c ControlPlane) Network() *cluster.Network {
	place := c.place()
	place.Group = c.NodeGroup()
	vnetID := arm.GroupID(place.Subscription, place.NetworkGroup).Child(arm.Networks, place.Network)
	nodes := cluster.Subnet{ID: vnetID.Child(arm.Subnets, c.SubnetName()), Role: infrav1.SubnetNode}
	network := &cluster.Network{
		ClusterName:    c.ClusterName,
		Place:          place,
		AdditionalTags: plan.Tags(c.Object.Spec.AdditionalTags),
		Subnets:        []cluster.Subnet{nodes},
		NodeSubnet:     nodes,
		RoleScope:      c.roleScope(),
	}
	if outbound := c.Object.Spec.OutboundType; outbound == "" || outbound == "loadBalancer" {
		id := arm.GroupID(place.Subscription, place.Group).Child(arm.LoadBalancers, "kubernetes")
		network.NodeOutbound = &cluster.LoadBalancer{
			ID:          id,
			BackendPool: cluster.BackendPoolID(id, "aksOutboundBackendPool"),
		}
	}
	return network
}

func (d *draft) resolveNetwork() {
	stated := d.spec.VirtualNetwork
	d.vnet = vnet.Resolve(d.Draft, vnet.Spec{CIDRBlocks: d.rangeOf(d.VNet(), stated.CIDRBlock, defaultAddressSpace)})

	name := d.PinImmutable(subnetNamePin, subnetPath.Child("name"),
		stated.Subnet.Name, d.facts.SubnetName(), d.OnceNameExists(d.VNet(), arm.Subnets))
	s := subnet{id: d.VNet().Child(arm.Subnets, name)}
	s.live = plan.Properties[vnet.LiveSubnet](d.Draft, s.id)
	s.ranges = d.rangeOf(s.id, stated.Subnet.CIDRBlock, defaultSubnetRange)
	if len(s.ranges) == 0 {
		s.ranges = s.live.Ranges()
	}
	s.privateEndpoints = vnet.PrivateEndpointsOf(subnetPath, s.id, s.ranges, stated.Subnet.PrivateEndpoints)
	d.NewPins[subnetRangePin] = s.ranges.String()
	d.subnet = s
}

// rangeOf is the range to ask for, if any. A default is never asked of a resource that exists, because the schema adds
// one to the spec with any edit of the network, and because networkPluginMode can change.
func (d *draft) rangeOf(id arm.ID, stated string, defaults defaultRange) []string {
	_, fromTemplate := d.facts.Object.Annotations[clusterv1.TemplateClonedFromNameAnnotation]
	switch {
	case d.Exists(id) && (stated == defaults.plain || stated == defaults.overlay):
		return nil
	case d.Exists(id), stated != "":
		return plan.SplitList(stated)
	case d.spec.NetworkPluginMode == "overlay" && !fromTemplate: // CAPZ gives every template the plain ranges
		return []string{defaults.overlay}
	}
	return []string{defaults.plain}
}

func (d *draft) addNetwork() {
	d.vnet.Add(d.Draft, d.additionalTags)
	properties := vnet.SubnetProperties(d.subnet.ranges, d.spec.VirtualNetwork.Subnet.ServiceEndpoints, d.subnet.live)
	d.Add(graph.Resource{ID: d.subnet.id, Want: armnetwork.Subnet{Properties: properties}})
	for _, endpoint := range d.subnet.privateEndpoints {
		d.Add(graph.Resource{
			ID:    d.NetworkGroup().Child(arm.PrivateEndpoints, endpoint.Spec.Name),
			Want:  endpoint.Model(d.Place.Location, d.additionalTags),
			After: []arm.ID{d.subnet.id},
		})
	}
}

func (d *draft) checkNetwork() {
	stated := d.spec.VirtualNetwork
	if stated.CIDRBlock != "" {
		d.CheckRange(networkPath.Child("cidrBlock"), stated.CIDRBlock)
	}
	if stated.Subnet.CIDRBlock != "" {
		d.CheckRange(subnetPath.Child("cidrBlock"), stated.Subnet.CIDRBlock)
	}
	d.CheckName(subnetPath.Child("name"), cmp.Or(stated.Subnet.Name, d.facts.SubnetName()), plan.ResourceName)
	vnet.CheckServiceEndpoints(d.Problems, subnetPath, stated.Subnet.ServiceEndpoints)
	vnet.CheckPrivateEndpoints(d.Problems, d.subnet.privateEndpoints)
}

// checkNetworkAgainstAzure refuses the addresses and ranges that Azure would refuse.
func (d *draft) checkNetworkAgainstAzure() {
	vnet.CheckPrivateEndpointAddresses(d.Draft, d.NetworkGroup(), d.subnet.privateEndpoints)
	if d.Exists(d.subnet.id) || d.vnet.Missing(d.Draft) {
		return
	}
	for _, prefix := range d.subnet.ranges.Prefixes() {
		if !d.vnet.AddressSpace.Covers(prefix) {
			d.Refuse(subnetPath.Child("cidrBlock"),
				"gives %s, outside the network's %s: set a range inside it, or name a subnet that exists",
				prefix, plan.Quote(d.vnet.AddressSpace.String()))
		}
	}
}
