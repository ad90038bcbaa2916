package v1beta1

// SubnetSpec describes a subnet. In its defaults, `<i>` counts the declared node subnets from 1.
type SubnetSpec struct {
	// Name is the name of the subnet. Default, by role: `<name>-controlplane-subnet`, `<name>-node-subnet-<i>`,
	// `<name>-subnet` or `AzureBastionSubnet`. At most one subnet in a list can go without.
	// +optional
	// +kubebuilder:default=""
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-\w.]*$`
	Name string `json:"name"`
	// Role says which machines use the subnet; `cluster` serves both control plane and nodes. Only the bastion's
	// subnet can go without.
	Role SubnetRole `json:"role,omitempty"`
	// ID is the subnet's Azure resource ID, which capaz fills in. Setting it yourself turns off the default
	// NAT gateway.
	// +kubebuilder:validation:MaxLength=2048
	ID string `json:"id,omitempty"`
	// CIDRBlocks are the address ranges. Default: `10.<i>.0.0/16` for nodes, `10.255.255.192/26` for the bastion, and
	// otherwise `10.0.0.0/16`.
	// +kubebuilder:validation:MaxItems=1024
	CIDRBlocks []CIDR `json:"cidrBlocks,omitempty"`
	// SecurityGroup filters the subnet's traffic. capaz manages it only in a network that the cluster owns.
	SecurityGroup SecurityGroup `json:"securityGroup,omitempty,omitzero"`
	// RouteTable holds the cloud provider's pod routes. capaz manages it only in a network that the cluster owns.
	RouteTable RouteTable `json:"routeTable,omitempty,omitzero"`
	// NatGateway carries the outbound traffic of a `node` or `cluster` subnet.
	NatGateway NatGateway `json:"natGateway,omitempty,omitzero"`
	// ServiceEndpoints route traffic for Azure services over Azure's own network.
	// +listType=map
	// +listMapKey=service
	// +kubebuilder:validation:MaxItems=1024
	ServiceEndpoints []ServiceEndpointSpec `json:"serviceEndpoints,omitempty"`
	// PrivateEndpoints give other services an address in the subnet.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1024
	PrivateEndpoints []PrivateEndpointSpec `json:"privateEndpoints,omitempty"`
}

// SubnetRole says what a subnet is for.
// +kubebuilder:validation:Enum=node;control-plane;bastion;cluster;""
type SubnetRole string

// The subnet roles.
const (
	SubnetNode         SubnetRole = "node"
	SubnetControlPlane SubnetRole = "control-plane"
	SubnetBastion      SubnetRole = "bastion"
	SubnetCluster      SubnetRole = "cluster"
)

// RouteTable names a route table.
type RouteTable struct {
	// Name is the name of the table. Default: `<name>-node-routetable`, or `<name>-routetable` for a `cluster` subnet.
	// The control plane subnet shares the table of the first node subnet.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self == "" || oldSelf in ["", self]`,message="routeTable.name cannot change: restore it, or add a new subnet"
	Name string `json:"name,omitempty"`
	// ID has no effect.
	// +kubebuilder:validation:MaxLength=2048
	ID string `json:"id,omitempty"`
}

// NatGateway describes a NAT gateway.
type NatGateway struct {
	// Name is the name of the gateway. Default: `<name>-node-natgw-<i>`, or `<name>-natgw` for a `cluster` subnet;
	// none if the subnet was given an `id`, or is a node subnet with an IPv6 range.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self == "" || oldSelf in ["", self]`,message="natGateway.name cannot change: restore it, or add a new subnet"
	Name string `json:"name,omitempty"`
	// ID has no effect: CAPZ wrote the gateway's resource ID here.
	// +kubebuilder:validation:MaxLength=2048
	ID string `json:"id,omitempty"`
	// IP is the gateway's public address. Its name defaults to `pip-<gateway name>`.
	IP PublicIPSpec `json:"ip,omitempty,omitzero"`
	// Zones pins the gateway to an availability zone.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=256
	Zones []string `json:"zones,omitempty"`
}

// ServiceEndpointSpec describes a service endpoint.
type ServiceEndpointSpec struct {
	// Service is the Azure service, such as `Microsoft.Storage`.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^Microsoft\.[a-zA-Z][a-zA-Z0-9.]*$`
	Service string `json:"service"`
	// Locations are the regions in which to reach it, or `*` for all.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^(\*|[a-z][a-z0-9]*)$`
	Locations []string `json:"locations"`
}

// PrivateEndpointSpec describes a private endpoint.
type PrivateEndpointSpec struct {
	// Name is the name of the endpoint.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-\w.]*$`
	Name string `json:"name"`
	// Location is the region of the endpoint, which must be that of the network.
	// +kubebuilder:validation:MaxLength=256
	Location string `json:"location,omitempty"`
	// PrivateLinkServiceConnections are what the endpoint leads to.
	// +kubebuilder:validation:MaxItems=1024
	PrivateLinkServiceConnections []PrivateLinkServiceConnection `json:"privateLinkServiceConnections,omitempty"`
	// ManualApproval asks the service's owner to approve the connections, for when the identity may not.
	ManualApproval bool `json:"manualApproval,omitempty"`
	// PrivateIPAddresses are fixed addresses in the subnet. With `groupIDs`, list one for each group ID in their order,
	// and two for `registry`. Default: Azure picks.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=64
	PrivateIPAddresses []string `json:"privateIPAddresses,omitempty"`
	// CustomNetworkInterfaceName names the endpoint's network interface. Default: Azure picks.
	// +kubebuilder:validation:MaxLength=256
	CustomNetworkInterfaceName string `json:"customNetworkInterfaceName,omitempty"`
	// ApplicationSecurityGroups are the resource IDs of groups for the endpoint to join.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=2048
	ApplicationSecurityGroups []string `json:"applicationSecurityGroups,omitempty"`
}

// PrivateLinkServiceConnection joins a private endpoint to a service.
type PrivateLinkServiceConnection struct {
	// Name is the name of the connection.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-\w.]*$`
	Name string `json:"name,omitempty"`
	// PrivateLinkServiceID is the resource ID of the service.
	// +kubebuilder:validation:MaxLength=2048
	PrivateLinkServiceID string `json:"privateLinkServiceID,omitempty"`
	// GroupIDs pick the parts of the service to connect to, such as `blob`.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=256
	GroupIDs []string `json:"groupIDs,omitempty"`
	// RequestMessage is shown to whoever approves the connection.
	// +kubebuilder:validation:MaxLength=140
	RequestMessage string `json:"requestMessage,omitempty"`
}
