package plan

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// checkSize comes before all other work, which grows faster than these lists.
func (l *layout) checkSize() {
	network := l.spec.NetworkSpec
	l.atMost(subnetsField, len(network.Subnets), mostSubnets)
	l.atMost(vnetField+".peerings", len(network.Vnet.Peerings), mostPeerings)
	endpoints, rules := 0, 0
	for _, s := range network.Subnets {
		endpoints += len(s.PrivateEndpoints)
		rules += len(s.SecurityGroup.SecurityRules)
	}
	l.atMost(subnetsField+"[].privateEndpoints", endpoints, mostPrivateEndpoints)
	l.atMost(subnetsField+"[].securityGroup.securityRules", rules, mostSecurityRules)
}

// checkSpec checks what needs no look at Azure. Of an externally managed cluster it checks only
// what machines use.
func (l *layout) checkSpec() {
	l.checkPlace(l.place)
	l.checkTags(l.extra, l.facts.ClusterName, mostClusterTags)
	l.checkOverrides(l.spec.CloudProviderConfigOverrides)
	oneOf(&l.problems, "spec.identityRef.kind", valueOf(l.spec.IdentityRef).Kind, "", "AzureClusterIdentity")
	if site := l.spec.ExtendedLocation; site != nil {
		l.required("spec.extendedLocation.name", site.Name)
		oneOf(&l.problems, "spec.extendedLocation.type", site.Type, infrav1.ExtendedLocationEdgeZone)
		if !l.facts.Features.EdgeZone {
			l.refuse("spec.extendedLocation", "needs the EdgeZone feature gate: turn that on, or remove the field")
		}
	}
	if l.external {
		return
	}
	if len(l.spec.ControlPlaneEndpoint.Host) > longestHost {
		l.refuse(endpointField+".host", "is over %d characters: shorten it", longestHost)
	}
	l.between(endpointField+".port", int(l.spec.ControlPlaneEndpoint.Port), 0, highestPort)
	l.between("the Cluster's spec.clusterNetwork.apiServerPort", int(l.backendPort()), 1, highestPort)
	l.ranges(vnetField+".cidrBlocks", l.spec.NetworkSpec.Vnet.CIDRBlocks)
	l.checkSubnets()
	l.checkGateways()
	l.checkPeerings()
	l.checkLoadBalancers()
	l.checkZone()
	l.checkPrivateEndpoints()
	l.checkBastion()
}

// checkAgainstAzure checks what depends on which resources exist, and on their address ranges.
func (l *layout) checkAgainstAzure() {
	l.checkRanges()
	l.checkFrontends()
	l.checkPrivateEndpointAddresses()
	for _, g := range l.gateways {
		l.checkDNSLabel(g.field+".ip", g.ip)
	}
	if l.bastion != nil {
		l.checkDNSLabel(bastionField+".publicIP", l.bastion.ip)
	}
}
