package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureCluster is the Azure infrastructure that a cluster's machines share: resource group, network and load balancers.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureclusters,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1="
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Location",type=string,priority=1,JSONPath=`.spec.location`
// +kubebuilder:printcolumn:name="Endpoint",type=string,priority=1,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.location.orValue("") == "" || oldSelf.?spec.location.orValue("") in ["", self.?spec.location.orValue("")]`,message="location cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.location"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.subscriptionID.orValue("") == "" || oldSelf.?spec.subscriptionID.orValue("") in ["", self.?spec.subscriptionID.orValue("")]`,message="subscriptionID cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.subscriptionID"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.resourceGroup.orValue("") == "" || oldSelf.?spec.resourceGroup.orValue("") in ["", self.?spec.resourceGroup.orValue("")]`,message="resourceGroup cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.resourceGroup"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.azureEnvironment.orValue("") == "" || oldSelf.?spec.azureEnvironment.orValue("") in ["", self.?spec.azureEnvironment.orValue("")]`,message="azureEnvironment cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.azureEnvironment"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.controlPlaneEndpoint.host.orValue("") == "" || oldSelf.?spec.controlPlaneEndpoint.host.orValue("") in ["", self.?spec.controlPlaneEndpoint.host.orValue("")]`,message="controlPlaneEndpoint.host cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.controlPlaneEndpoint.host"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.controlPlaneEndpoint.port.orValue(0) == 0 || oldSelf.?spec.controlPlaneEndpoint.port.orValue(0) in [0, self.?spec.controlPlaneEndpoint.port.orValue(0)]`,message="controlPlaneEndpoint.port cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.controlPlaneEndpoint.port"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.vnet.name.orValue("") == "" || oldSelf.?spec.networkSpec.vnet.name.orValue("") in ["", self.?spec.networkSpec.vnet.name.orValue("")]`,message="vnet.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.vnet.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.vnet.resourceGroup.orValue("") == "" || oldSelf.?spec.networkSpec.vnet.resourceGroup.orValue("") in ["", self.?spec.networkSpec.vnet.resourceGroup.orValue("")]`,message="vnet.resourceGroup cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.vnet.resourceGroup"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.name.orValue("") == "" || oldSelf.?spec.networkSpec.apiServerLB.name.orValue("") in ["", self.?spec.networkSpec.apiServerLB.name.orValue("")]`,message="apiServerLB.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.apiServerLB.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.type.orValue("") == "" || oldSelf.?spec.networkSpec.apiServerLB.type.orValue("") in ["", self.?spec.networkSpec.apiServerLB.type.orValue("")]`,message="apiServerLB.type cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.apiServerLB.type"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("") == "" || oldSelf.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("") in ["", self.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("")]`,message="apiServerLB.frontendIPs[0].privateIP cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.apiServerLB.frontendIPs"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.nodeOutboundLB.name.orValue("") == "" || oldSelf.?spec.networkSpec.nodeOutboundLB.name.orValue("") in ["", self.?spec.networkSpec.nodeOutboundLB.name.orValue("")]`,message="nodeOutboundLB.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.nodeOutboundLB.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("") == "" || oldSelf.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("") in ["", self.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("")]`,message="controlPlaneOutboundLB.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.controlPlaneOutboundLB.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZone.orValue("") == "" || oldSelf.?spec.networkSpec.privateDNSZone.orValue("") in ["", self.?spec.networkSpec.privateDNSZone.orValue("")]`,message="privateDNSZone cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.privateDNSZone"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZoneName.orValue("") == "" || oldSelf.?spec.networkSpec.privateDNSZoneName.orValue("") in ["", self.?spec.networkSpec.privateDNSZoneName.orValue("")]`,message="privateDNSZoneName cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.privateDNSZoneName"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("") == "" || oldSelf.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("") in ["", self.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("")]`,message="privateDNSZoneResourceGroup cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkSpec.privateDNSZoneResourceGroup"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.bastionSpec.azureBastion.name.orValue("") == "" || oldSelf.?spec.bastionSpec.azureBastion.name.orValue("") in ["", self.?spec.bastionSpec.azureBastion.name.orValue("")]`,message="azureBastion.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.bastionSpec.azureBastion.name"
type AzureCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build. In its defaults, `<name>` is the name of the AzureCluster.
	Spec AzureClusterSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureClusterStatus `json:"status,omitempty,omitzero"`
}

// AzureClusterSpec is the desired state of an AzureCluster.
// +kubebuilder:validation:XValidation:rule=`!self.?networkSpec.controlPlaneOutboundLB.hasValue() || !self.controlPlaneEnabled || self.?networkSpec.apiServerLB.type.orValue("") == "Internal"`,message="a public API server load balancer already carries outbound traffic: remove controlPlaneOutboundLB, or set apiServerLB.type to Internal",fieldPath=".networkSpec.controlPlaneOutboundLB"
// +kubebuilder:validation:XValidation:rule=`self.?networkSpec.privateDNSZoneName.orValue("") == "" || !self.controlPlaneEnabled || self.?networkSpec.apiServerLB.type.orValue("") == "Internal"`,message="only an internal API server load balancer has a private zone: remove privateDNSZoneName, or set apiServerLB.type to Internal",fieldPath=".networkSpec.privateDNSZoneName"
type AzureClusterSpec struct {
	// Location is the Azure region, such as `westeurope`. Nothing is built without it.
	// +kubebuilder:validation:MaxLength=256
	Location string `json:"location,omitempty"`
	// SubscriptionID is the subscription to build in. Default: the manager's `AZURE_SUBSCRIPTION_ID`.
	// +kubebuilder:validation:MaxLength=256
	SubscriptionID string `json:"subscriptionID,omitempty"`
	// ResourceGroup holds the cluster's resources. It is created if missing, and then deleted with the cluster.
	// Default: `<name>`.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[-\pL\pN_.()]*$`
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// AzureEnvironment is the cloud: `AzurePublicCloud` (default), `AzureChinaCloud` or `AzureUSGovernmentCloud`.
	AzureEnvironment AzureEnvironment `json:"azureEnvironment,omitempty"`
	// IdentityRef names the AzureClusterIdentity to sign in with. Nothing is built without it.
	IdentityRef *ObjectReference `json:"identityRef,omitempty"`
	// ExtendedLocation places the cluster in an edge zone. It needs the `EdgeZone` feature gate.
	ExtendedLocation *ExtendedLocation `json:"extendedLocation,omitempty"`
	// AdditionalTags are put on the resources of the cluster and of its machines.
	AdditionalTags Tags `json:"additionalTags,omitempty"`
	// NetworkSpec describes the network and the load balancers.
	NetworkSpec NetworkSpec `json:"networkSpec,omitempty,omitzero"`
	// BastionSpec describes a way in to machines that have no public address.
	BastionSpec BastionSpec `json:"bastionSpec,omitempty,omitzero"`
	// ControlPlaneEnabled is false when the control plane runs elsewhere. No API server load balancer or control
	// plane subnet is then built, and someone else must set `controlPlaneEndpoint`.
	// +kubebuilder:default=true
	ControlPlaneEnabled *bool `json:"controlPlaneEnabled,omitempty"`
	// ControlPlaneEndpoint is where the API server is reached. capaz fills in the parts left empty.
	ControlPlaneEndpoint APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
	// FailureDomains keeps control plane machines out of a zone that is listed without `controlPlane: true`.
	// It cannot add or hide a zone.
	// +kubebuilder:validation:MaxProperties=1024
	FailureDomains map[string]FailureDomainSpec `json:"failureDomains,omitempty"`
	// CloudProviderConfigOverrides are added to the `azure.json` that capaz writes for the nodes.
	CloudProviderConfigOverrides *CloudProviderConfigOverrides `json:"cloudProviderConfigOverrides,omitempty"`
}

// AzureEnvironment names an Azure cloud.
// +kubebuilder:validation:MaxLength=256
type AzureEnvironment string

// The clouds.
const (
	AzurePublicCloud       AzureEnvironment = "AzurePublicCloud"
	AzureChinaCloud        AzureEnvironment = "AzureChinaCloud"
	AzureUSGovernmentCloud AzureEnvironment = "AzureUSGovernmentCloud"
)

// ObjectReference points to an AzureClusterIdentity.
// +structType=atomic
type ObjectReference struct {
	// Name is the name of the identity.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// Namespace is the namespace of the identity. Default: that of the referring object.
	// +kubebuilder:validation:MaxLength=256
	Namespace string `json:"namespace,omitempty"`
	// Kind is `AzureClusterIdentity`, or empty.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self in ["", "AzureClusterIdentity"]`,message="only an AzureClusterIdentity can be named: set kind to that, or leave it out"
	Kind string `json:"kind,omitempty"`
	// APIVersion has no effect.
	// +kubebuilder:validation:MaxLength=256
	APIVersion string `json:"apiVersion,omitempty"`
	// UID has no effect.
	// +kubebuilder:validation:MaxLength=256
	UID string `json:"uid,omitempty"`
	// ResourceVersion has no effect.
	// +kubebuilder:validation:MaxLength=256
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// FieldPath has no effect.
	// +kubebuilder:validation:MaxLength=256
	FieldPath string `json:"fieldPath,omitempty"`
}

// ExtendedLocation is a site attached to an Azure region.
type ExtendedLocation struct {
	// Name is the name of the site.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Type is the sort of site.
	Type ExtendedLocationType `json:"type"`
}

// ExtendedLocationType is a sort of extended location.
// +kubebuilder:validation:Enum=EdgeZone
type ExtendedLocationType string

// ExtendedLocationEdgeZone is the only sort of extended location.
const ExtendedLocationEdgeZone ExtendedLocationType = "EdgeZone"

// APIEndpoint is the address of a Kubernetes API server.
type APIEndpoint struct {
	// Host is a DNS name or an IP address. Default: the DNS name of the API server load balancer.
	// +kubebuilder:validation:MaxLength=512
	Host string `json:"host,omitempty"`
	// Port is also the port that the load balancer listens on. Default: the Cluster's
	// `clusterNetwork.apiServerPort`, or 6443.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	Port Int32 `json:"port,omitempty"`
}

// AzureClusterStatus is the observed state of an AzureCluster.
type AzureClusterStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which sums up the rest, and one for each sort of Azure resource.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready turns true once the infrastructure is first usable, and stays true. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Initialization repeats `ready` for Cluster API's v1beta2 contract.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
	// FailureDomains are the region's availability zones: a map by name under Cluster API's v1beta1 contract,
	// and a list under v1beta2.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	FailureDomains FailureDomains `json:"failureDomains,omitempty,omitzero"`
	// LongRunningOperationStates is what CAPZ was waiting for. capaz adds nothing to it.
	LongRunningOperationStates []LongRunningOperation `json:"longRunningOperationStates,omitempty"`
}

// GetConditions returns the conditions in the status.
func (c *AzureCluster) GetConditions() []Condition { return c.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (c *AzureCluster) SetConditions(conditions []Condition) { c.Status.Conditions = conditions }

// SetObservedGeneration records the generation that the status is about.
func (c *AzureCluster) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// AzureClusterList is a list of AzureClusters.
// +kubebuilder:object:root=true
type AzureClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureCluster `json:"items"`
}
