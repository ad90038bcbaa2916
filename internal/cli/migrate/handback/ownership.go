package handback

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

func annotateJSON(meta *metav1.ObjectMeta, name string, value any) {
	encoded, _ := json.Marshal(value) // Maps of strings always encode.
	metav1.SetMetaDataAnnotation(meta, name, string(encoded))
}

// handOverTags tells CAPZ which tags came from the spec, so that it removes one that leaves the spec.
func (p *objectPlan) handOverTags(meta *metav1.ObjectMeta, annotation string, own infrav1.Tags) {
	if p.record.Provisioned() {
		annotateJSON(meta, annotation, vmplan.Tags(p.record.Cluster(), p.state.tags[p.clusterKey()], own))
	}
}

// handOverResources tells CAPZ which security rules are the cluster's. It stops at the resources in the spec that CAPZ
// would take for the cluster's own, although they are not.
func (p *objectPlan) handOverResources(o *infrav1.AzureCluster) {
	place := p.record.Place()
	group := arm.GroupID(place.Subscription, place.Group)
	networkGroup := arm.GroupID(place.Subscription, place.NetworkGroup)
	ownsNetwork := p.owns(networkGroup.Child(arm.Networks, place.Network))
	network := o.Spec.NetworkSpec

	var assumed []arm.ID
	balancers := []*infrav1.LoadBalancerSpec{
		network.APIServerLB,
		network.NodeOutboundLB,
		network.ControlPlaneOutboundLB,
	}
	for _, b := range balancers {
		if b != nil {
			assumed = append(assumed, group.Child(arm.LoadBalancers, b.Name))
		}
	}
	if bastion := o.Spec.BastionSpec.AzureBastion; bastion != nil {
		assumed = append(assumed, group.Child(arm.BastionHosts, bastion.Name))
	}
	for _, subnet := range network.Subnets {
		for _, endpoint := range subnet.PrivateEndpoints {
			assumed = append(assumed, group.Child(arm.PrivateEndpoints, endpoint.Name))
		}
		if ownsNetwork {
			assumed = append(assumed,
				networkGroup.Child(arm.SecurityGroups, subnet.SecurityGroup.Name),
				networkGroup.Child(arm.RouteTables, subnet.RouteTable.Name),
				group.Child(arm.NATGateways, subnet.NatGateway.Name))
		}
	}
	for _, id := range sets.List(sets.New(assumed...)) {
		if id.Name() != "" && !p.owns(id) {
			p.stop("take it out of the spec, or put a new name in its place, and let capaz apply that first",
				"uses %s, which is not its own; CAPZ would treat it as the cluster's, and delete it with the cluster",
				id.Label())
		}
	}

	if ownsNetwork {
		annotateJSON(&o.ObjectMeta, rulesAnnotation, rulesByGroup(network))
	}
}

// rulesByGroup maps the name of each security group to the names and descriptions of its rules.
func rulesByGroup(network infrav1.NetworkSpec) map[string]map[string]string {
	rules := map[string]map[string]string{}
	for _, subnet := range network.Subnets {
		group := subnet.SecurityGroup
		for _, rule := range group.SecurityRules {
			if rules[group.Name] == nil {
				rules[group.Name] = map[string]string{}
			}
			rules[group.Name][rule.Name] = rule.Description
		}
	}
	return rules
}

func (p *objectPlan) owns(id arm.ID) bool { return p.record.Has(id) }
