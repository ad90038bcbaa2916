package handback

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const replaceTheTemplate = "refer to a corrected template instead, and delete this one"

// completeClusterTemplate stores CAPZ's defaults, without which its webhook sees a change in every update.
func completeClusterTemplate(p *objectPlan, o *infrav1.AzureClusterTemplate) {
	spec := &o.Spec.Template.Spec
	spec.AzureEnvironment = cmp.Or(spec.AzureEnvironment, infrav1.AzureEnvironment(arm.Public.Name))
	network := &spec.NetworkSpec
	defaultRange(&network.Vnet.CIDRBlocks, "10.0.0.0/8")
	if bastion := spec.BastionSpec.AzureBastion; bastion != nil {
		bastion.Subnet.Role = cmp.Or(bastion.Subnet.Role, infrav1.SubnetBastion)
		p.inheritBastionRanges(&bastion.Subnet)
		completeSubnetTemplate(&bastion.Subnet, "10.255.255.224/27")
	}

	roles := map[infrav1.SubnetRole]int{}
	ipv6 := false
	for n := range network.Subnets {
		subnet := &network.Subnets[n]
		roles[subnet.Role]++
		switch subnet.Role {
		case infrav1.SubnetNode:
			completeSubnetTemplate(subnet, fmt.Sprintf("10.%d.0.0/16", roles[subnet.Role]))
			ipv6 = ipv6 || strings.Contains(strings.Join(subnet.CIDRBlocks, ""), ":")
		case infrav1.SubnetControlPlane, infrav1.SubnetCluster:
			completeSubnetTemplate(subnet, "10.0.0.0/16")
		}
	}
	nameless := slices.ContainsFunc(network.Subnets, func(s infrav1.SubnetTemplateSpec) bool { return s.Name == "" })
	if nameless || roles[infrav1.SubnetControlPlane] == 0 || roles[infrav1.SubnetNode] == 0 {
		p.stop(replaceTheTemplate+". If its clusters have default subnets, "+
			"set their names with a patch of the ClusterClass",
			"does not name a control-plane subnet and a node subnet, which CAPZ requires of a template")
	}

	network.APIServerLB = cmp.Or(network.APIServerLB, &infrav1.LoadBalancerTemplateSpec{})
	if ipv6 && network.APIServerLB.Type != infrav1.LBTypeInternal {
		network.NodeOutboundLB = cmp.Or(network.NodeOutboundLB, &infrav1.LoadBalancerTemplateSpec{})
	}
	p.completeLoadBalancerTemplate("apiServerLB", network.APIServerLB)
	p.completeLoadBalancerTemplate("nodeOutboundLB", network.NodeOutboundLB)
	p.completeLoadBalancerTemplate("controlPlaneOutboundLB", network.ControlPlaneOutboundLB)
}

// noteBastionRanges tells the template that a cluster was made from which ranges the cluster's bastion has.
func (p *objectPlan) noteBastionRanges(o *infrav1.AzureCluster) {
	bastion := o.Spec.BastionSpec.AzureBastion
	template := client.ObjectKey{
		Namespace: p.state.classes[p.clusterKey()].Namespace,
		Name:      o.Annotations[clusterv1.TemplateClonedFromNameAnnotation],
	}
	if bastion != nil && template.Name != "" {
		p.state.bastionRanges[template] = append(p.state.bastionRanges[template], bastion.Subnet.CIDRBlocks)
	}
}

// inheritBastionRanges gives a template that states no range the one that its clusters have. capaz's default is not
// CAPZ's, and Cluster API would copy the template's to them.
func (p *objectPlan) inheritBastionRanges(subnet *infrav1.SubnetTemplateSpec) {
	if len(subnet.CIDRBlocks) > 0 {
		return
	}
	inUse := slices.CompactFunc(slices.Clone(p.state.bastionRanges[client.ObjectKeyFromObject(p.stored)]), slices.Equal)
	if len(inUse) > 1 {
		p.stop("set each Cluster's range with a patch of the ClusterClass, and state one in the template: "+
			replaceTheTemplate, "states no range for the bastion's subnet, and its clusters have different ones")
	}
	if len(inUse) == 1 {
		subnet.CIDRBlocks = inUse[0]
	}
}

func defaultRange(ranges *[]string, cidr string) {
	if len(*ranges) == 0 {
		*ranges = []string{cidr}
	}
}

func completeSubnetTemplate(subnet *infrav1.SubnetTemplateSpec, cidr string) {
	defaultRange(&subnet.CIDRBlocks, cidr)
	for n := range subnet.SecurityGroup.SecurityRules {
		rule := &subnet.SecurityGroup.SecurityRules[n]
		rule.Direction = cmp.Or(rule.Direction, infrav1.SecurityRuleDirectionInbound)
	}
}

func (p *objectPlan) completeLoadBalancerTemplate(field string, b *infrav1.LoadBalancerTemplateSpec) {
	if b == nil {
		return
	}
	b.Type = cmp.Or(b.Type, infrav1.LBTypePublic)
	b.SKU = infrav1.LBSKUStandard
	b.IdleTimeoutInMinutes = cmp.Or(b.IdleTimeoutInMinutes, new(int32(4)))
	p.checkIdleTimeout(field, b.IdleTimeoutInMinutes, replaceTheTemplate)
}
