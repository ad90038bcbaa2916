package vnet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// An endpoint to one of Azure's own services has an address for each member of the groups that it connects to, and a
// fixed address must name its member. The spec has no field for that, so the members follow from the group IDs. A
// private link service has no groups, and its addresses name nothing.

type member struct{ group, name string }

// groupsWithOwnMembers are those whose members depend on the service's name, regions or settings.
var groupsWithOwnMembers = []string{
	"sql", "mongodb", "cassandra", "gremlin", // Cosmos DB
	"azuremonitor", "amlworkspace", "iothub",
}

func hasOwnMembers(group string) bool {
	return slices.Contains(groupsWithOwnMembers, strings.ToLower(group))
}

// memberNames assumes that a registry is in the endpoint's region, and has no replicas.
func memberNames(group, location string) []string {
	switch strings.ToLower(group) {
	case "vault":
		return []string{"default"}
	case "registry":
		return []string{"registry", "registry_data_" + strings.ToLower(location)}
	}
	return []string{group}
}

func (e PrivateEndpoint) members(location string) (members []member) {
	for _, connection := range e.Spec.PrivateLinkServiceConnections {
		for _, group := range connection.GroupIDs {
			for _, name := range memberNames(group, cmp.Or(e.Spec.Location, location)) {
				members = append(members, member{group: group, name: name})
			}
		}
	}
	return members
}

// ipConfigurations gives the members their addresses in the order of the spec. The list is sorted, as CAPZ's is.
func (e PrivateEndpoint) ipConfigurations(location string) (models []*armnetwork.PrivateEndpointIPConfiguration) {
	members := e.members(location)
	for n, address := range slices.Sorted(slices.Values(e.Spec.PrivateIPAddresses)) {
		properties := &armnetwork.PrivateEndpointIPConfigurationProperties{PrivateIPAddress: &address}
		if i := slices.Index(e.Spec.PrivateIPAddresses, address); i < len(members) {
			properties.GroupID = &members[i].group
			properties.MemberName = &members[i].name
		}
		name := plan.Numbered("ipconfig", n+1)
		models = append(models, &armnetwork.PrivateEndpointIPConfiguration{Name: &name, Properties: properties})
	}
	return models
}

// CheckPrivateEndpointAddresses checks the fixed addresses of a resource group's endpoints. It needs the ranges that
// the subnets have in Azure.
func CheckPrivateEndpointAddresses(d *plan.Draft, group arm.ID, endpoints []PrivateEndpoint) {
	for _, e := range endpoints {
		path := e.path.Child("privateIPAddresses")
		for _, address := range e.Spec.PrivateIPAddresses {
			if !e.subnetRanges.Contains(address) {
				d.Refuse(path, "has %s, outside the subnet's %s: use an address inside it",
					address, plan.Quote(e.subnetRanges.String()))
			}
		}
		if len(e.Spec.PrivateIPAddresses) > 0 && !d.Exists(group.Child(arm.PrivateEndpoints, e.Spec.Name)) {
			e.checkMembers(d, path)
		}
	}
}

// checkMembers refuses fixed addresses with which the endpoint could not be created.
func (e PrivateEndpoint) checkMembers(d *plan.Draft, path *field.Path) {
	var names []string
	for _, m := range e.members(d.Place.Location) {
		if hasOwnMembers(m.group) {
			d.Refuse(path, "cannot be used with the group ID %s, whose members only Azure knows: "+
				"remove the addresses, or create the endpoint yourself", plan.Quote(m.group))
			return
		}
		names = append(names, m.name)
	}
	if count := len(e.Spec.PrivateIPAddresses); len(names) > 0 && count != len(names) {
		d.Refuse(path, "has %d, but Azure needs an address for each of %s: list %d, or none",
			count, plan.Quote(plan.JoinList(names)), len(names))
	}
}
