package takeover_test

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
)

// withGuestSubnet has CAPZ make the nodes' subnet in the borrowed network.
func withGuestSubnet(c *recording.Case) {
	annotate(named(c.ASOObjects, "VirtualNetworksSubnet", "theirs-nodes"), policy, "manage")
	for _, r := range c.AzureAfter {
		if r.Name() == "nodes" {
			r.Set("properties.natGateway.id",
				azuresim.NATGateways.ID(azuresim.GroupID(c.Subscription, c.Name), c.Name+"-node-natgw-1"))
		}
	}
}

// whatIsTheirs is all of the borrowed network that CAPZ did not make.
var whatIsTheirs = []string{"network", "network virtualNetworks/theirs", "network virtualNetworks/theirs/subnets/cp"}

// withFleet has CAPZ join someone's fleet, and once apply a tag that the spec has lost since.
func withFleet(c *recording.Case) {
	group := azuresim.GroupID(c.Subscription, "theirs")
	fleet := azuresim.Fleets.ID(group, "fleet")
	c.AzureAfter[0].SetTag("stale", "yes")
	c.AzureAfter = append(c.AzureAfter, azuresim.Resource{"id": group}, azuresim.Resource{"id": fleet},
		azuresim.Resource{
			"id": azuresim.FleetMembers.ID(fleet, c.Name),
			"properties": map[string]any{
				"group":             "default",
				"clusterResourceId": azuresim.ManagedClusters.ID(azuresim.GroupID(c.Subscription, c.Name), c.Name),
			},
		})
	fieldsOf(c.Stored(infrav1.AzureManagedControlPlaneKind)[0]).Set("spec.fleetsMember",
		map[string]any{"managerName": "fleet", "managerResourceGroup": "theirs"})
	annotate(named(c.ASOObjects, "ResourceGroup", c.Name),
		"sigs.k8s.io/cluster-api-provider-azure-last-applied-tags", `{"team": "blue", "stale": "yes"}`)

	member := named(c.ASOObjects, "VirtualNetwork", c.Name).DeepCopy()
	member.SetGroupVersionKind(asoKindNamed("FleetsMember").stored())
	fieldsOf(member).Set("spec", map[string]any{"owner": map[string]any{"armId": fleet}})
	c.ASOObjects = append(c.ASOObjects, member)
}

// withKeptGroup detaches the group, with which CAPZ cannot pause, and has ASO write a Secret.
func withKeptGroup(c *recording.Case) {
	annotate(named(c.ASOObjects, "ResourceGroup", c.Name), policy, "detach-on-delete")
	annotate(&object{Object: fieldsOf(c.Stored(infrav1.AzureASOManagedClusterKind)[0]).Items("spec.resources")[0]},
		policy, "detach-on-delete")
	fieldsOf(c.Stored(infrav1.AzureASOManagedControlPlaneKind)[0]).Items("spec.resources")[0].Set(
		"spec.operatorSpec.secrets.adminCredentials",
		map[string]any{"name": "admin", "key": "value"})
	c.ASOObjects = append(c.ASOObjects, parse(`{apiVersion: v1, kind: Secret, metadata: {name: admin,
  ownerReferences: [{apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedCluster, name: %s}]}}`,
		c.Name).In(c.Namespace)...)
}
