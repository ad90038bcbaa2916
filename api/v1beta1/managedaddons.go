package v1beta1

// AddonProfile switches one add-on of AKS on or off.
type AddonProfile struct {
	// Name is Azure's name for the add-on, such as `azurepolicy`.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Enabled turns the add-on on.
	Enabled bool `json:"enabled,omitempty"`
	// Config holds the add-on's settings.
	// +kubebuilder:validation:MaxProperties=1024
	Config map[string]string `json:"config,omitempty"`
}

// ClusterExtension is an application that Azure installs and keeps in the cluster.
// +kubebuilder:validation:XValidation:rule=`self.?version.orValue("") == "" || !self.autoUpgradeMinorVersion`,message="an extension with a version cannot upgrade itself: set autoUpgradeMinorVersion to false",fieldPath=".version"
type ClusterExtension struct {
	// Name is the name of this installation.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// ExtensionType is what to install, such as `microsoft.flux`.
	// +kubebuilder:validation:MaxLength=256
	ExtensionType string `json:"extensionType"`
	// AutoUpgradeMinorVersion lets Azure upgrade the extension.
	// +kubebuilder:default=true
	AutoUpgradeMinorVersion *bool `json:"autoUpgradeMinorVersion,omitempty"`
	// ReleaseTrain is where those upgrades come from. Default: `Stable`.
	// +kubebuilder:validation:MaxLength=256
	ReleaseTrain string `json:"releaseTrain,omitempty"`
	// Version pins the extension's version.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// ConfigurationSettings are the extension's settings.
	// +kubebuilder:validation:MaxProperties=1024
	ConfigurationSettings map[string]string `json:"configurationSettings,omitempty"`
	// Scope is where the extension is installed. It counts at creation only.
	Scope *ExtensionScope `json:"scope,omitempty"`
	// Plan is the offer, for an extension from the Marketplace.
	Plan *ExtensionPlan `json:"plan,omitempty"`
	// Identity gives the extension's Azure resource an identity.
	// +kubebuilder:validation:Enum=SystemAssigned
	Identity string `json:"identity,omitempty"`
	// AKSAssignedIdentityType is the sort of identity that AKS gives the extension's pods.
	// +kubebuilder:validation:Enum=SystemAssigned;UserAssigned
	AKSAssignedIdentityType string `json:"aksAssignedIdentityType,omitempty"`
}

// ExtensionScope is where an extension is installed.
// +kubebuilder:validation:XValidation:rule=`self.scopeType == "Cluster" ? self.?targetNamespace.orValue("") == "" : self.?releaseNamespace.orValue("") == ""`,message="scopeType Cluster takes releaseNamespace, and Namespace takes targetNamespace: remove the other"
type ExtensionScope struct {
	// ScopeType is what the extension acts on.
	// +kubebuilder:validation:Enum=Cluster;Namespace
	ScopeType string `json:"scopeType"`
	// ReleaseNamespace holds an extension that acts on the whole cluster.
	// +kubebuilder:validation:MaxLength=256
	ReleaseNamespace string `json:"releaseNamespace,omitempty"`
	// TargetNamespace holds an extension that acts on that namespace only.
	// +kubebuilder:validation:MaxLength=256
	TargetNamespace string `json:"targetNamespace,omitempty"`
}

// ExtensionPlan is an offer in the Azure Marketplace.
type ExtensionPlan struct {
	// Name is the ID of the plan. Default: `<name>-<product>`.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// Product is the ID of the offer.
	// +kubebuilder:validation:MaxLength=256
	Product string `json:"product,omitempty"`
	// Publisher is the ID of its publisher.
	// +kubebuilder:validation:MaxLength=256
	Publisher string `json:"publisher,omitempty"`
	// Version is the version of the offer.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// PromotionCode is a code from the publisher. It counts at creation only.
	// +kubebuilder:validation:MaxLength=256
	PromotionCode string `json:"promotionCode,omitempty"`
}

// FleetsMember is a cluster's place in an Azure Kubernetes Fleet Manager.
type FleetsMember struct {
	// ManagerName is the name of the fleet.
	// +kubebuilder:validation:MaxLength=256
	ManagerName string `json:"managerName"`
	// ManagerResourceGroup holds the fleet, in the cluster's subscription.
	// +kubebuilder:validation:MaxLength=256
	ManagerResourceGroup string `json:"managerResourceGroup"`
	// Name is the cluster's name in the fleet. Default: the name of the Cluster.
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// Group is the update group that the cluster belongs to.
	// +kubebuilder:default=default
	// +kubebuilder:validation:MaxLength=256
	Group string `json:"group,omitempty"`
}
