package azuresim

import (
	"cmp"
	"strconv"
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
	if len(w.childrenOf(r.id, endpointConnections))+len(w.childrenOf(r.id, manualEndpointConnections)) == 0 {
		return networkError("PrivateEndpointMustHaveConnection",
			"Private endpoint %s has no private link service connection.", r.id)
	}
	return nil
}
