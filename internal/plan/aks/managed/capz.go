package managed

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// No plan reads these pins. They keep what Azure was seen to have for a handback, which cannot ask Azure.
const (
	dnsPrefixPin   = "dnsPrefix"
	nodeGroupPin   = "nodeResourceGroup"
	subnetRangePin = "subnet.cidrBlocks"
	poolSubnetPin  = "subnetName"
)

// Explicit is the spec with the defaults in effect written out, in the form that CAPZ stores.
func (c ControlPlane) Explicit() infrav1.AzureManagedControlPlaneSpec {
	d := c.newDraft(plan.NewDraft(c.place(), c.Defaults, plan.Unobserved{}))
	d.resolveNetwork()

	spec := c.Object.Spec.DeepCopy()
	plan.Fill(&spec.SubscriptionID, d.Place.Subscription)
	plan.Fill(&spec.ResourceGroupName, d.Place.Group)
	plan.Fill(&spec.NodeResourceGroupName, cmp.Or(c.Defaults[nodeGroupPin], c.NodeGroup()))
	plan.Fill(&spec.DNSPrefix, cmp.Or(c.Defaults[dnsPrefixPin], d.name))
	plan.Fill(&spec.OIDCIssuerProfile, &infrav1.OIDCIssuerProfile{})
	if c.Object.Status.OIDCIssuerProfile.IssuerURL != "" {
		spec.OIDCIssuerProfile.Enabled = true
	}
	if spec.FleetsMember != nil {
		spec.FleetsMember.Name = d.fleetMemberName()
	}
	for i, extension := range spec.Extensions {
		spec.Extensions[i].Plan = d.extension(extension).Plan
	}

	network := &spec.VirtualNetwork
	addressSpace, subnetRanges := c.Ranges()
	plan.Fill(&network.Name, d.Place.Network)
	plan.Fill(&network.ResourceGroup, d.Place.NetworkGroup)
	plan.Fill(&network.CIDRBlock, append(addressSpace, d.vnet.AddressSpace...)[0])
	plan.Fill(&network.Subnet.Name, c.SubnetName())
	plan.Fill(&network.Subnet.CIDRBlock, append(subnetRanges, d.subnet.ranges...)[0])
	vnet.FillPrivateEndpoints(network.Subnet.PrivateEndpoints, d.Place.Location)
	fillVersionAndSKU(&spec.AzureManagedControlPlaneClassSpec)
	return *spec
}

// Ranges are those of the network and of the subnet, if the record has them.
func (c ControlPlane) Ranges() (network, subnet []string) {
	return vnet.RecordedAddressSpace(c.Defaults), plan.SplitList(c.Defaults[subnetRangePin])
}

// ExplicitControlPlaneTemplate is Explicit for a template. It has the defaults that the template's clones got.
func ExplicitControlPlaneTemplate(
	o *infrav1.AzureManagedControlPlaneTemplate,
) infrav1.AzureManagedControlPlaneClassSpec {
	spec := o.Spec.Template.Spec.DeepCopy()
	plan.Fill(&spec.VirtualNetwork.CIDRBlock, defaultAddressSpace.plain)
	plan.Fill(&spec.VirtualNetwork.Subnet.Name, o.Name)
	plan.Fill(&spec.VirtualNetwork.Subnet.CIDRBlock, defaultSubnetRange.plain)
	fillVersionAndSKU(spec)
	return *spec
}

func fillVersionAndSKU(spec *infrav1.AzureManagedControlPlaneClassSpec) {
	if spec.Version != "" {
		spec.Version = "v" + aks.Bare(spec.Version)
	}
	spec.SKU = &infrav1.ManagedSKU{Tier: skuOf(spec.SKU).Tier}
}

// ExplicitAgentPool is Explicit for an agent pool. The defaults are those in its record.
func ExplicitAgentPool(
	o *infrav1.AzureManagedMachinePool, defaults map[string]string,
) infrav1.AzureManagedMachinePoolSpec {
	spec := o.Spec.DeepCopy()
	spec.Name = AgentPool{Object: o, Defaults: defaults}.Name()
	plan.Fill(&spec.SubnetName, defaults[poolSubnetPin])
	return *spec
}
