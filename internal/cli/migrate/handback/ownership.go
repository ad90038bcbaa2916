package handback

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// CAPZ removes from Azure only the rules and tags that these list.
const (
	lastApplied            = "sigs.k8s.io/cluster-api-provider-azure-last-applied-"
	rulesAnnotation        = lastApplied + "security-rules"
	vmTagsAnnotation       = lastApplied + "tags-vm"
	scaleSetTagsAnnotation = lastApplied + "tags-vmss"
)

func annotateJSON(meta *metav1.ObjectMeta, name string, value any) {
	text, _ := json.Marshal(value) // maps of strings
	metav1.SetMetaDataAnnotation(meta, name, string(text))
}

func (i *item) handOverTags(meta *metav1.ObjectMeta, annotation string, own infrav1.Tags) {
	if i.record.Provisioned() {
		annotateJSON(meta, annotation, plan.MemberTags(i.record.Cluster(), i.fleet.tags[i.clusterKey()], own))
	}
}

// handOverResources lists the cluster's rules for CAPZ, and finds what it would take for its own though it is not.
func (i *item) handOverResources(o *infrav1.AzureCluster) {
	place, network := i.record.Place(), o.Spec.NetworkSpec
	group, networkGroup := arm.GroupID(place.Subscription, place.Group), arm.GroupID(place.Subscription, place.NetworkGroup)
	var taken []arm.ID
	for _, b := range []*infrav1.LoadBalancerSpec{network.APIServerLB, network.NodeOutboundLB, network.ControlPlaneOutboundLB} {
		if b != nil {
			taken = append(taken, group.Child(arm.LoadBalancers, b.Name))
		}
	}
	if bastion := o.Spec.BastionSpec.AzureBastion; bastion != nil {
		taken = append(taken, group.Child(arm.BastionHosts, bastion.Name))
	}

	ownNetwork, rules := i.owns(networkGroup.Child(arm.Networks, place.Network)), map[string]map[string]string{}
	for _, subnet := range network.Subnets {
		for _, endpoint := range subnet.PrivateEndpoints {
			taken = append(taken, group.Child(arm.PrivateEndpoints, endpoint.Name))
		}
		if !ownNetwork {
			continue
		}
		securityGroup := subnet.SecurityGroup
		taken = append(taken, networkGroup.Child(arm.SecurityGroups, securityGroup.Name),
			networkGroup.Child(arm.RouteTables, subnet.RouteTable.Name),
			group.Child(arm.NATGateways, subnet.NatGateway.Name))
		for _, rule := range securityGroup.SecurityRules {
			if rules[securityGroup.Name] == nil {
				rules[securityGroup.Name] = map[string]string{}
			}
			rules[securityGroup.Name][rule.Name] = rule.Description
		}
	}
	if ownNetwork {
		annotateJSON(&o.ObjectMeta, rulesAnnotation, rules)
	}

	slices.Sort(taken)
	for _, id := range slices.Compact(taken) {
		if id.Name() != "" && !i.owns(id) {
			i.stop("take it out of the spec, or put a new name in its place, and let capaz apply that first",
				"uses %s, which is not its own; CAPZ would treat it as the cluster's, and delete it with the cluster",
				id.Label())
		}
	}
	i.warnOfGuests()
}

func (i *item) owns(id arm.ID) bool { return i.record.Has(id) }

func (i *item) warnOfGuests() {
	for _, entry := range i.record.Entries() {
		if entry.Guest && entry.ID.Type() == arm.Subnets {
			i.warn("made %s in someone else's network; CAPZ will leave it there when the cluster is deleted", entry.ID.Label())
		}
	}
}
