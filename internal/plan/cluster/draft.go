package cluster

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

var (
	tagsPath    = plan.SpecPath.Child("additionalTags")
	networkPath = plan.SpecPath.Child("networkSpec")
	vnetPath    = networkPath.Child("vnet")
)

// draft is a cluster's plan in the making. Its resolve method fills in the fields from vnet on.
type draft struct {
	*plan.Draft
	facts Facts
	spec  infrav1.AzureClusterSpec
	// name is the AzureCluster's, from which default names are made.
	name           string
	additionalTags plan.Tags
	// external is set if another program manages the cluster's resources.
	external        bool
	hasControlPlane bool

	vnet    vnet.VNet
	subnets []*subnet
	// controlPlaneSubnet has the internal frontend and the default security rules. The cloud provider is told of
	// nodeSubnet. Either can be nil.
	controlPlaneSubnet, nodeSubnet *subnet
	attachmentGroups               attachmentGroups
	gateways                       []gateway

	// internalTwin is the internal load balancer beside a public apiServer. Any of the four can be nil.
	apiServer, internalTwin, nodeOutbound, controlPlaneOutbound *loadBalancer

	dnsZone  dnsZone
	bastion  *bastion
	endpoint infrav1.APIEndpoint
}

func newDraft(facts Facts, base *plan.Draft) *draft {
	o := facts.Object
	_, external := o.Annotations[clusterv1.ManagedByAnnotation]
	return &draft{
		Draft:           base,
		facts:           facts,
		spec:            o.Spec,
		name:            o.Name,
		additionalTags:  plan.Tags(o.Spec.AdditionalTags),
		external:        external,
		hasControlPlane: o.Spec.ControlPlaneEnabled == nil || *o.Spec.ControlPlaneEnabled,
	}
}

func (d *draft) resolve() {
	d.resolveVNet()
	d.resolveSubnets()
	d.resolveAttachmentGroups()
	d.resolveGateways()
	d.resolveAPIServer()
	d.resolveOutbound()
	d.resolveDNSZone()
	d.resolveBastion()
	d.resolveEndpoint()
}

// checkSpec checks what needs nothing from Azure. Of an externally managed cluster it checks only what machines use.
func (d *draft) checkSpec() {
	d.Fail(PlacePaths.Check(d.Place))
	d.CheckTags(tagsPath, d.additionalTags, d.facts.ClusterName, plan.MaxClusterTags)
	d.checkCloudProviderOverrides()
	d.checkIdentityRef()
	d.checkEdgeZone()
	if d.external {
		return
	}
	d.checkEndpoint()
	d.checkVNet()
	d.checkSubnets()
	d.checkGateways()
	d.checkPeerings()
	d.checkLoadBalancers()
	d.checkDNSZone()
	d.checkPrivateEndpoints()
	d.checkBastion()
}

// checkAgainstAzure checks what depends on which resources exist, and on their address ranges.
func (d *draft) checkAgainstAzure() {
	d.checkSubnetRanges()
	d.checkFrontendAddresses()
	d.checkPrivateEndpointAddresses()
	d.checkGatewayDNSLabels()
	d.checkBastionDNSLabel()
}

func (d *draft) addResources() {
	d.vnet.Add(d.Draft, d.additionalTags)
	d.addSecurityGroups()
	d.addRouteTables()
	d.addGateways()
	d.addSubnets()
	d.addPeerings()
	d.addLoadBalancers()
	d.addPrivateDNS()
	d.addPrivateEndpoints()
	d.addBastion()
}

// noteIneffectiveFields says which fields have no effect. It skips the values that CAPZ itself stored in the spec.
func (d *draft) noteIneffectiveFields() {
	d.NoteReplacedTags(tagsPath, d.additionalTags)
	d.noteVNet()
	for _, s := range d.subnets {
		d.noteSubnet(s)
		d.noteGateway(s)
	}
	d.noteAPIServer()
	d.noteOutbound(d.nodeOutbound, d.spec.NetworkSpec.NodeOutboundLB)
	d.noteOutbound(d.controlPlaneOutbound, d.spec.NetworkSpec.ControlPlaneOutboundLB)
	d.noteBastion()
	d.noteFailureDomains()
}
