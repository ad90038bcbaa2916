// Package vnet plans the resource groups and the virtual network, which both an AzureCluster and an
// AzureManagedControlPlane have, and the settings that their subnets share.
package vnet

import (
	"cmp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

// DefaultAddressSpace is the range of a network that states none.
const DefaultAddressSpace = "10.0.0.0/8"

const (
	addressSpacePin = "vnet.cidrBlocks"
	borrowedPin     = "vnet.borrowed"
	edgeZonePin     = "extendedLocation"
)

// Spec is what a cluster states of its network, apart from the place.
type Spec struct {
	CIDRBlocks []string
	EdgeZone   string
	// External is set if another program manages the cluster's resources.
	External bool
}

// VNet is a network with its values resolved.
type VNet struct {
	// Owned is set if the network is the cluster's own, or will be once it is created.
	Owned        bool
	AddressSpace Ranges
	EdgeZone     string

	statedRanges []string
}

type liveVNet struct {
	AddressSpace struct{ AddressPrefixes []string }
	Subnets      []struct{ Properties LiveSubnet }
}

// Resolve resolves the network of the draft's place.
func Resolve(d *plan.Draft, spec Spec) VNet {
	id := d.VNet()
	found := plan.Properties[liveVNet](d, id).AddressSpace.AddressPrefixes
	n := VNet{statedRanges: spec.CIDRBlocks}

	// If a borrowed network disappears, it is still not the cluster's to create.
	name := d.Place.NetworkGroup + "/" + d.Place.Network
	wasBorrowed := strings.EqualFold(d.OldPins[borrowedPin], name)
	n.Owned = !spec.External && (d.Observed.Owns(id) || !d.Exists(id) && !wasBorrowed)

	ranges := spec.CIDRBlocks
	if !n.Owned {
		d.NewPins[borrowedPin] = name
		if len(found) > 0 {
			ranges = found
		}
	}
	fallback := cmp.Or(plan.JoinList(found), DefaultAddressSpace)
	n.AddressSpace = plan.SplitList(d.Pin(addressSpacePin, plan.JoinList(ranges), fallback))

	built := func(string) bool { return d.Observed.Owns(id) }
	n.EdgeZone = d.PinImmutable(edgeZonePin, plan.SpecPath.Child("extendedLocation", "name"), spec.EdgeZone, "", built)
	return n
}

// SubnetRanges are those of all the subnets that the network has in Azure.
func SubnetRanges(d *plan.Draft) Ranges {
	var ranges Ranges
	for _, subnet := range plan.Properties[liveVNet](d, d.VNet()).Subnets {
		ranges = append(ranges, subnet.Properties.Ranges()...)
	}
	return ranges
}

// Missing reports whether the network is borrowed and Azure does not have it, so that its ranges are unknown.
func (n VNet) Missing(d *plan.Draft) bool { return !n.Owned && !d.Exists(d.VNet()) }

// Add lists the resource groups and the network.
func (n VNet) Add(d *plan.Draft, additionalTags plan.Tags) {
	n.addGroups(d, additionalTags)
	if !n.Owned {
		n.addBorrowed(d)
		return
	}
	tags := rolescope.TagsFor(d, d.VNet(), additionalTags).WithName(d.Place.Network).WithRole(plan.CommonRole)
	d.Add(graph.Resource{ID: d.VNet(), Want: armnetwork.VirtualNetwork{
		Location:         &d.Place.Location,
		ExtendedLocation: ExtendedLocation(n.EdgeZone),
		Tags:             tags.Model(),
		Properties:       withAddressSpace(n.AddressSpace),
	}})
}

func (n VNet) addBorrowed(d *plan.Draft) {
	var stated armnetwork.VirtualNetwork
	if len(n.statedRanges) > 0 {
		stated.Properties = withAddressSpace(n.statedRanges)
	}
	network := graph.Resource{ID: d.VNet(), Want: stated}
	// A network that exists is left to the engine, which can tell from its tags that it belongs to another cluster of
	// the same name.
	if !d.Exists(d.VNet()) {
		network.Ownership = graph.Borrowed
	}
	d.Add(network)
}

func withAddressSpace(cidrs []string) *armnetwork.VirtualNetworkPropertiesFormat {
	return &armnetwork.VirtualNetworkPropertiesFormat{
		AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: plan.Pointers(cidrs)},
	}
}

// ExtendedLocation is the model of an edge zone, or nil if the name is empty.
func ExtendedLocation(edgeZone string) *armnetwork.ExtendedLocation {
	if edgeZone == "" {
		return nil
	}
	return &armnetwork.ExtendedLocation{Name: &edgeZone, Type: new(armnetwork.ExtendedLocationTypesEdgeZone)}
}

// Reference is how the model of one network resource refers to another.
func Reference(id arm.ID) *armnetwork.SubResource { return &armnetwork.SubResource{ID: plan.IDOf(id)} }
