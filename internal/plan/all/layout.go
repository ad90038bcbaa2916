package plan

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	networkField = "spec.networkSpec"
	vnetField    = networkField + ".vnet"
	subnetsField = networkField + ".subnets"
	bastionField = "spec.bastionSpec.azureBastion"

	defaultAddressSpace = "10.0.0.0/8"
)

// layout is a cluster with every value resolved.
type layout struct {
	*draft
	facts ClusterFacts
	spec  infrav1.AzureClusterSpec
	// name is the AzureCluster's, from which default names are made.
	name  string
	extra tags

	external, controlPlane, ownNetwork bool

	edgeZone     string
	addressSpace []string
	subnets      []*subnet
	// controlPlaneSubnet holds the internal frontend and the default security rules; nodeSubnet is
	// the one that the cloud provider is told of. Either can be nil.
	controlPlaneSubnet, nodeSubnet *subnet
	gateways                       []gateway

	// twin is the internal load balancer beside a public apiServer. Any of these can be nil.
	apiServer, twin, nodeOutbound, controlPlaneOutbound *loadBalancer

	zone     privateZone
	bastion  *bastion
	endpoint infrav1.APIEndpoint
}

func newLayout(facts ClusterFacts, seen converge.Observed) *layout {
	o := facts.Object
	_, external := o.Annotations[clusterv1.ManagedByAnnotation]
	return &layout{
		draft: newDraft(placeOf(o, facts.DefaultSubscription), facts.Defaults, seen),
		facts: facts, spec: o.Spec, name: o.Name, extra: tags(o.Spec.AdditionalTags),
		external:     external,
		controlPlane: o.Spec.ControlPlaneEnabled == nil || *o.Spec.ControlPlaneEnabled,
	}
}

func (l *layout) resolve() {
	l.resolveNetwork()
	l.resolveSubnets()
	l.resolveGateways()
	l.resolveAPIServer()
	l.resolveOutbound()
	l.resolveZone()
	l.resolveBastion()
	l.resolveEndpoint()
}

func (l *layout) addResources() {
	l.addGroups()
	l.addNetwork()
	l.addSecurityGroups()
	l.addRouteTables()
	l.addGateways()
	l.addSubnets()
	l.addPeerings()
	l.addLoadBalancers()
	l.addPrivateDNS()
	l.addPrivateEndpoints()
	l.addBastion()
}

func (l *layout) extendedLocation() *armnetwork.ExtendedLocation {
	if l.edgeZone == "" {
		return nil
	}
	return &armnetwork.ExtendedLocation{Name: &l.edgeZone, Type: new(armnetwork.ExtendedLocationTypesEdgeZone)}
}
