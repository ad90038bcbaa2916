package azuresim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// PrivateEndpoints connect a subnet to a private link service.
const PrivateEndpoints Type = "Microsoft.Network/privateEndpoints"

const (
	endpointConnections       Type = PrivateEndpoints + "/privateLinkServiceConnections"
	manualEndpointConnections Type = PrivateEndpoints + "/manualPrivateLinkServiceConnections"

	endpointNIC = "properties.networkInterfaces.0.id"
)

func init() { register(privateEndpointTypes) }

func privateEndpointTypes() []*resourceType {
	connections := func(name Type, status, description string) *resourceType {
		return &resourceType{name: name, provider: network, inline: name.leaf(), defaults: Resource{
			"properties.privateLinkServiceConnectionState": Resource{
				"status":          status,
				"description":     description,
				"actionsRequired": "None",
			},
		}}
	}
	return []*resourceType{
		{
			name:     PrivateEndpoints,
			provider: network,
			protocol: networkProtocol(10, 10),
			tracked:  true,
			names:    namesOf(2, 64),
			defaults: Resource{
				"properties.customNetworkInterfaceName": "", "properties.ipConfigurations": []any{},
				"properties.customDnsConfigs": []any{}, "properties.ipVersionType": "IPv4",
			},
			generated: []string{"properties.networkInterfaces"},
			immutable: []immutable{
				{subnetID, cannotChange("CannotChangeSubnetOnExistingPrivateEndpoint")},
				{
					"properties.customNetworkInterfaceName",
					cannotChange("CannotChangeCustomNetworkInterfaceNameOfPrivateEndpoint"),
				},
			},
			references: []reference{
				{path: "properties.subnet", target: Subnets, back: listedIn("privateEndpoints")},
				{path: "properties.networkInterfaces", target: NetworkInterfaces, back: shownAs("privateEndpoint")},
			},
			complete: completePrivateEndpoint,
			check:    checkPrivateEndpoint,
			removed: func(s *Simulator, r *resource, by author) {
				if nic := s.find(r.doc.Text(endpointNIC)); nic != nil {
					s.remove(nic, by)
				}
			},
		},
		connections(endpointConnections, "Approved", "Auto-Approved"),
		connections(manualEndpointConnections, "Pending", "Awaiting Approval"),
	}
}

// completePrivateEndpoint makes the endpoint's NIC, which takes its addresses.
func completePrivateEndpoint(w *write, r *resource, _ Resource) *Error {
	if r.doc.Text(endpointNIC) != "" || r.doc.Text(subnetID) == "" {
		return nil
	}
	name := cmp.Or(r.doc.Text("properties.customNetworkInterfaceName"), r.name+".nic."+w.newGUID())
	a, ok := parseAddress(NetworkInterfaces.ID(r.parent, name))
	if !ok || a.name != name {
		return networkError("InvalidResourceName", "Resource name %s is invalid.", name)
	}
	if w.find(a.id) != nil {
		return networkError("CustomNetworkInterfaceNameInUse", "Network interface %s exists already.", a.id)
	}
	wanted := r.doc.Items("properties.ipConfigurations")
	if len(wanted) == 0 {
		wanted = []Resource{{}}
	}
	nic := Resource{"location": r.doc["location"]}
	for i, each := range wanted {
		configuration := Resource{"name": "privateEndpointIpConfig." + strconv.Itoa(i)}
		configuration.Set("properties", Resource{"subnet": r.doc.At("properties.subnet"), "primary": i == 0})
		if addr := each.Text(privateAddress); addr != "" {
			configuration.Set(privateAddress, addr)
			configuration.Set(allocationMethod, "Static")
		}
		nic.Append("properties.ipConfigurations", configuration)
	}
	r.doc.Set("properties.networkInterfaces", []any{Resource{"id": a.id}})
	return w.place(a, nic)
}

func checkPrivateEndpoint(w *write, r *resource, _ Resource) *Error {
	if r.doc.Text(subnetID) == "" {
		return networkError("SubnetIsRequired", "Subnet reference is required for private endpoint %s.", r.id)
	}
	connections := slices.Concat(w.childrenOf(r.id, endpointConnections), w.childrenOf(r.id, manualEndpointConnections))
	if len(connections) == 0 {
		return networkError("PrivateEndpointMustHaveConnection",
			"Private endpoint %s has no private link service connection.", r.id)
	}
	return checkEndpointMembers(r, connections)
}

// membersOf has the members that public reports show for a group. The services themselves are not simulated, so each is
// taken to be in the endpoint's region.
func membersOf(group, location string) []string {
	switch group {
	case "vault":
		return []string{"default"}
	case "registry":
		return []string{"registry", "registry_data_" + location}
	}
	return []string{group}
}

// checkEndpointMembers requires of an endpoint with fixed addresses that it has one for each member of each group.
func checkEndpointMembers(r *resource, connections []*resource) *Error {
	fixed := r.doc.Items("properties.ipConfigurations")
	var missing []string
	for _, connection := range connections {
		for _, group := range connection.doc.texts("properties.groupIds") {
			for _, member := range membersOf(group, r.doc.Text("location")) {
				if !slices.ContainsFunc(fixed, func(c Resource) bool {
					return c.is("properties.groupId", group) && c.is("properties.memberName", member)
				}) {
					missing = append(missing, "GroupId: "+group+", MemberName: "+member)
				}
			}
		}
	}
	if len(fixed) == 0 || len(missing) == 0 {
		return nil
	}
	return networkError("PrivateEndpointIpConfigurationMissingMemberNamesRequiredByFps",
		"Private Endpoint %s contains static ipconfigurations and its missing these membernames/groupids "+
			"requested by Private Link service [%s].", r.id, strings.Join(missing, "; "))
}
