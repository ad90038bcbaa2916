package plan

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// These pins steer no plan. They keep what Azure was seen to have, for those who cannot ask it.
const (
	dnsPrefixPin   = "dnsPrefix"
	nodeGroupPin   = "nodeResourceGroup"
	subnetRangePin = "subnet.cidrBlocks"
	poolSubnetPin  = "subnetName"
)

// Explicit is Cluster.Explicit for a control plane.
func (c ControlPlane) Explicit() infrav1.AzureManagedControlPlaneSpec {
	l, spec := c.layout(unseen{}), c.Object.Spec.DeepCopy()
	l.resolveManagedNetwork()
	fill(&spec.SubscriptionID, l.place.Subscription)
	fill(&spec.ResourceGroupName, l.place.Group)
	fill(&spec.NodeResourceGroupName, cmp.Or(c.Defaults[nodeGroupPin], c.NodeGroup()))
	fill(&spec.DNSPrefix, cmp.Or(c.Defaults[dnsPrefixPin], l.name))
	fill(&spec.OIDCIssuerProfile, &infrav1.OIDCIssuerProfile{})
	if c.Object.Status.OIDCIssuerProfile.IssuerURL != "" {
		spec.OIDCIssuerProfile.Enabled = true
	}
	if spec.FleetsMember != nil {
		spec.FleetsMember.Name = l.memberName()
	}
	for i, extension := range spec.Extensions {
		spec.Extensions[i].Plan = l.clusterExtension(extension).Plan
	}

	network := &spec.VirtualNetwork
	addressSpace, subnetRanges := c.Ranges()
	fill(&network.Name, l.place.Network)
	fill(&network.ResourceGroup, l.place.NetworkGroup)
	fill(&network.CIDRBlock, append(addressSpace, l.addressSpace...)[0])
	fill(&network.Subnet.Name, c.SubnetName())
	fill(&network.Subnet.CIDRBlock, append(subnetRanges, l.nodeSubnet.ranges...)[0])
	l.explainPrivateEndpoints(network.Subnet.PrivateEndpoints)
	explainClass(&spec.AzureManagedControlPlaneClassSpec)
	return *spec
}

// Ranges are those of the network and of the subnet, if the record has them.
func (c ControlPlane) Ranges() (network, subnet []string) {
	return split(c.Defaults["vnet.cidrBlocks"]), split(c.Defaults[subnetRangePin])
}

// ExplicitControlPlaneTemplate has the defaults that the template's clones have had all along.
func ExplicitControlPlaneTemplate(o *infrav1.AzureManagedControlPlaneTemplate) infrav1.AzureManagedControlPlaneClassSpec {
	spec := o.Spec.Template.Spec.DeepCopy()
	fill(&spec.VirtualNetwork.CIDRBlock, managedAddressSpace.plain)
	fill(&spec.VirtualNetwork.Subnet.Name, o.Name)
	fill(&spec.VirtualNetwork.Subnet.CIDRBlock, managedSubnetRange.plain)
	explainClass(spec)
	return *spec
}

func explainClass(spec *infrav1.AzureManagedControlPlaneClassSpec) {
	if spec.Version != "" {
		spec.Version = "v" + aks.Bare(spec.Version)
	}
	spec.SKU = &infrav1.ManagedSKU{Tier: aksSKUOf(spec.SKU).Tier}
}

// ExplicitAgentPool is Cluster.Explicit for an agent pool. The defaults are those in its record.
func ExplicitAgentPool(o *infrav1.AzureManagedMachinePool, defaults map[string]string) infrav1.AzureManagedMachinePoolSpec {
	spec := o.Spec.DeepCopy()
	spec.Name = AgentPool{Object: o, Defaults: defaults}.Name()
	fill(&spec.SubnetName, defaults[poolSubnetPin])
	return *spec
}
