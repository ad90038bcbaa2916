package plan

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// ForScaleSets is an AKS cluster as a self-managed pool sees it, and where such a pool lives: in the
// node resource group, on the cluster's subnet, behind the outbound load balancer that AKS makes.
func (c ControlPlane) ForScaleSets(features Features) (*Cluster, record.Place) {
	place := c.place()
	place.Group = c.NodeGroup()
	facts := ClusterFacts{ClusterName: c.ClusterName, Features: features}
	l := &layout{draft: newDraft(place, nil, unseen{}), facts: facts, extra: tags(c.Object.Spec.AdditionalTags)}

	l.nodeSubnet = &subnet{id: l.network().Child(arm.Subnets, c.SubnetName())}
	l.nodeSubnet.spec.Name, l.nodeSubnet.spec.Role = c.SubnetName(), infrav1.SubnetNode
	l.subnets = []*subnet{l.nodeSubnet}
	if outbound := c.Object.Spec.OutboundType; outbound == "" || outbound == "loadBalancer" {
		l.nodeOutbound = &loadBalancer{id: l.group().Child(arm.LoadBalancers, "kubernetes"), pool: "aksOutboundBackendPool"}
	}
	return &Cluster{facts: facts, accepted: l, history: c.history()}, place
}
