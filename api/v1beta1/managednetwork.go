package v1beta1

// ManagedVirtualNetwork is the network of an AKS cluster.
// One that exists and was not made for the cluster is used as it is.
type ManagedVirtualNetwork struct {
	// Name is the name of the network. Default: `<name>`.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// ResourceGroup holds the network. Default: the cluster's group.
	// +kubebuilder:validation:MaxLength=256
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// CIDRBlock is the address space. If `virtualNetwork` is left out altogether, an overlay cluster gets
	// `10.224.0.0/12`.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:default="10.0.0.0/8"
	CIDRBlock string `json:"cidrBlock,omitempty"`
	// Subnet holds the nodes of pools that name no other.
	Subnet ManagedSubnet `json:"subnet,omitempty,omitzero"`
}

// ManagedSubnet is the subnet of an AKS cluster. It is created if missing, even in someone else's network.
type ManagedSubnet struct {
	// Name is the name of the subnet. Default: `<name>`, or the name of the template that the object was made from.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// CIDRBlock is the address range. If `subnet` is left out altogether, an overlay cluster gets `10.224.0.0/16`.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:default="10.240.0.0/16"
	CIDRBlock string `json:"cidrBlock,omitempty"`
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

// ManagedLoadBalancerProfile tunes outbound traffic through an AKS cluster's load balancer.
// +kubebuilder:validation:XValidation:rule=`[has(self.managedOutboundIPs), self.?outboundIPs[?0].hasValue(), self.?outboundIPPrefixes[?0].hasValue()].filter(given, given).size() <= 1`,message="set at most one of managedOutboundIPs, outboundIPs and outboundIPPrefixes"
type ManagedLoadBalancerProfile struct {
	// ManagedOutboundIPs is how many public addresses AKS makes. Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	ManagedOutboundIPs *Int32 `json:"managedOutboundIPs,omitempty"`
	// OutboundIPs are the resource IDs of public addresses to use instead.
	// +kubebuilder:validation:items:MaxLength=2048
	// +kubebuilder:validation:MaxItems=1024
	OutboundIPs []string `json:"outboundIPs,omitempty"`
	// OutboundIPPrefixes are the resource IDs of public prefixes to use instead.
	// +kubebuilder:validation:items:MaxLength=2048
	// +kubebuilder:validation:MaxItems=1024
	OutboundIPPrefixes []string `json:"outboundIPPrefixes,omitempty"`
	// AllocatedOutboundPorts is the number of source ports for each node. Default, also for 0: Azure picks.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=64000
	AllocatedOutboundPorts *Int32 `json:"allocatedOutboundPorts,omitempty"`
	// IdleTimeoutInMinutes is how long an idle connection is kept. Default: 30.
	// +kubebuilder:validation:Minimum=4
	// +kubebuilder:validation:Maximum=120
	IdleTimeoutInMinutes *Int32 `json:"idleTimeoutInMinutes,omitempty"`
}

// APIServerAccessProfile limits who can reach an AKS cluster's API server.
// +kubebuilder:validation:XValidation:rule=`!has(self.privateDNSZone) || self.privateDNSZone.lowerAscii() in ["", "system", "none"] || self.?enablePrivateCluster.orValue(false)`,message="a privateDNSZone of your own needs enablePrivateCluster: set that to true",fieldPath=".privateDNSZone"
type APIServerAccessProfile struct {
	// AuthorizedIPRanges are the only ranges, in CIDR form, that can reach a public API server. Default: all.
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:MaxItems=1024
	AuthorizedIPRanges []string `json:"authorizedIPRanges,omitempty"`
	// EnablePrivateCluster gives the API server an address in the network only.
	EnablePrivateCluster *bool `json:"enablePrivateCluster,omitempty"`
	// EnablePrivateClusterPublicFQDN also publishes that address in public DNS.
	EnablePrivateClusterPublicFQDN *bool `json:"enablePrivateClusterPublicFQDN,omitempty"`
	// PrivateDNSZone holds the private name: `system` (default), `none`, or the resource ID of a zone.
	// +kubebuilder:validation:MaxLength=2048
	PrivateDNSZone string `json:"privateDNSZone,omitempty"`
}

// HTTPProxyConfig describes a proxy for outbound traffic.
type HTTPProxyConfig struct {
	// HTTPProxy is the URL of the proxy for HTTP.
	// +kubebuilder:validation:MaxLength=2048
	HTTPProxy string `json:"httpProxy,omitempty"`
	// HTTPSProxy is the URL of the proxy for HTTPS. Default: that for HTTP.
	// +kubebuilder:validation:MaxLength=2048
	HTTPSProxy string `json:"httpsProxy,omitempty"`
	// NoProxy are the hosts and ranges to reach directly. AKS adds its own.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=256
	NoProxy []string `json:"noProxy,omitempty"`
	// TrustedCA is the proxy's certificate authority, as PEM in base64.
	// +kubebuilder:validation:MaxLength=262144
	TrustedCA string `json:"trustedCa,omitempty"`
}
