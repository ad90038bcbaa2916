package v1beta1

// PublicIPSpec describes a static public IPv4 address. One that exists and is not the cluster's own is used as found.
type PublicIPSpec struct {
	// Name is the name of the address resource.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
	// server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
	// +kubebuilder:validation:MaxLength=512
	DNSName string `json:"dnsName,omitempty"`
	// IPTags ask Azure for an address from a particular range.
	// +kubebuilder:validation:MaxItems=1024
	IPTags []IPTag `json:"ipTags,omitempty"`
}

// IPTag selects a range of public addresses.
type IPTag struct {
	// Type is the sort of tag, such as `RoutingPreference`.
	// +kubebuilder:validation:MaxLength=256
	Type string `json:"type"`
	// Tag is its value, such as `Internet`.
	// +kubebuilder:validation:MaxLength=256
	Tag string `json:"tag"`
}
