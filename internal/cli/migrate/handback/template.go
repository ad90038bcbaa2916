package handback

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

const replaceTheTemplate = "refer to a corrected template instead, and delete this one"

func (h *handback) surveyClasses(ctx context.Context, f *fleet) error {
	classes, err := h.List(ctx, schema.GroupVersionKind{Group: capi.Group, Kind: "ClusterClass"})
	patching := map[client.ObjectKey]bool{}
	for _, class := range classes {
		visit(class.Object, "spec.patches.definitions.jsonPatches.path", func(patch map[string]any, key string) {
			if patch[key] == "/spec/template/spec/sshPublicKey" {
				patching[client.ObjectKeyFromObject(class)] = true
			}
		})
	}
	f.keyPatched = map[client.ObjectKey]bool{}
	for _, cluster := range f.clusters {
		f.keyPatched[client.ObjectKeyFromObject(cluster)] = patching[client.ObjectKey{
			Namespace: cmp.Or(manifest.Text(cluster.Object, "spec.topology.classRef.namespace"), manifest.Text(cluster.Object, "spec.topology.classNamespace"), cluster.GetNamespace()),
			Name:      cmp.Or(manifest.Text(cluster.Object, "spec.topology.classRef.name"), manifest.Text(cluster.Object, "spec.topology.class")),
		}]
	}
	return err
}

// completeClusterTemplate stores CAPZ's defaults, without which its webhook sees a change in every update.
func completeClusterTemplate(i *item, o *infrav1.AzureClusterTemplate) {
	spec := &o.Spec.Template.Spec
	spec.AzureEnvironment = cmp.Or(spec.AzureEnvironment, infrav1.AzureEnvironment(arm.Public.Name))
	network := &spec.NetworkSpec
	defaultRange(&network.Vnet.CIDRBlocks, "10.0.0.0/8")
	if bastion := spec.BastionSpec.AzureBastion; bastion != nil {
		bastion.Subnet.Role = cmp.Or(bastion.Subnet.Role, infrav1.SubnetBastion)
		completeSubnetTemplate(&bastion.Subnet, "10.255.255.224/27")
	}

	roles, ipv6 := map[infrav1.SubnetRole]int{}, false
	for n := range network.Subnets {
		subnet := &network.Subnets[n]
		switch roles[subnet.Role]++; subnet.Role {
		case infrav1.SubnetNode:
			completeSubnetTemplate(subnet, fmt.Sprintf("10.%d.0.0/16", roles[subnet.Role]))
			ipv6 = ipv6 || strings.Contains(strings.Join(subnet.CIDRBlocks, ""), ":")
		case infrav1.SubnetControlPlane, infrav1.SubnetCluster:
			completeSubnetTemplate(subnet, "10.0.0.0/16")
		}
	}
	nameless := slices.ContainsFunc(network.Subnets, func(s infrav1.SubnetTemplateSpec) bool { return s.Name == "" })
	if nameless || roles[infrav1.SubnetControlPlane] == 0 || roles[infrav1.SubnetNode] == 0 {
		i.stop(replaceTheTemplate+". If its clusters have default subnets, set their names with a patch of the ClusterClass",
			"does not name a control-plane subnet and a node subnet, which CAPZ requires of a template")
	}

	network.APIServerLB = cmp.Or(network.APIServerLB, &infrav1.LoadBalancerTemplateSpec{})
	if ipv6 && network.APIServerLB.Type != infrav1.LBTypeInternal {
		network.NodeOutboundLB = cmp.Or(network.NodeOutboundLB, &infrav1.LoadBalancerTemplateSpec{})
	}
	i.completeLoadBalancerTemplate("apiServerLB", network.APIServerLB)
	i.completeLoadBalancerTemplate("nodeOutboundLB", network.NodeOutboundLB)
	i.completeLoadBalancerTemplate("controlPlaneOutboundLB", network.ControlPlaneOutboundLB)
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

func (i *item) completeLoadBalancerTemplate(field string, b *infrav1.LoadBalancerTemplateSpec) {
	if b == nil {
		return
	}
	b.Type, b.SKU = cmp.Or(b.Type, infrav1.LBTypePublic), infrav1.LBSKUStandard
	b.IdleTimeoutInMinutes = cmp.Or(b.IdleTimeoutInMinutes, new(int32(4)))
	i.checkIdleTimeout(field, b.IdleTimeoutInMinutes, replaceTheTemplate)
}
