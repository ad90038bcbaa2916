package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureManagedControlPlane is an AKS cluster, with its resource group and network.
// The AKS cluster has the object's name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremanagedcontrolplanes,shortName=amcp,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1="
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule=`!self.metadata.name.lowerAscii().contains("microsoft") && !self.metadata.name.lowerAscii().contains("windows")`,message="Azure reserves the words microsoft and windows: choose a name without them"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.location.orValue("") == "" || oldSelf.?spec.location.orValue("") in ["", self.?spec.location.orValue("")]`,message="location cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.location"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.subscriptionID.orValue("") == "" || oldSelf.?spec.subscriptionID.orValue("") in ["", self.?spec.subscriptionID.orValue("")]`,message="subscriptionID cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.subscriptionID"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.resourceGroupName.orValue("") == "" || oldSelf.?spec.resourceGroupName.orValue("") in ["", self.?spec.resourceGroupName.orValue("")]`,message="resourceGroupName cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.resourceGroupName"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.nodeResourceGroupName.orValue("") == "" || oldSelf.?spec.nodeResourceGroupName.orValue("") in ["", self.?spec.nodeResourceGroupName.orValue("")]`,message="nodeResourceGroupName cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.nodeResourceGroupName"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.azureEnvironment.orValue("") == "" || oldSelf.?spec.azureEnvironment.orValue("") in ["", self.?spec.azureEnvironment.orValue("")]`,message="azureEnvironment cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.azureEnvironment"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.dnsPrefix.orValue("") == "" || oldSelf.?spec.dnsPrefix.orValue("") in ["", self.?spec.dnsPrefix.orValue("")]`,message="dnsPrefix cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.dnsPrefix"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.dnsServiceIP.orValue("") == "" || oldSelf.?spec.dnsServiceIP.orValue("") in ["", self.?spec.dnsServiceIP.orValue("")]`,message="dnsServiceIP cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.dnsServiceIP"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.sshPublicKey.orValue("") == "" || oldSelf.?spec.sshPublicKey.orValue("") in ["", self.?spec.sshPublicKey.orValue("")]`,message="the cluster's sshPublicKey is fixed once it is provisioned: restore it, or create a new cluster",fieldPath=".spec.sshPublicKey"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkPlugin.orValue("") == "" || oldSelf.?spec.networkPlugin.orValue("") in ["", self.?spec.networkPlugin.orValue("")]`,message="networkPlugin cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkPlugin"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkPolicy.orValue("") == "" || oldSelf.?spec.networkPolicy.orValue("") in ["", self.?spec.networkPolicy.orValue("")]`,message="networkPolicy cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkPolicy"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.networkDataplane.orValue("") == "" || oldSelf.?spec.networkDataplane.orValue("") in ["", self.?spec.networkDataplane.orValue("")]`,message="networkDataplane cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.networkDataplane"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.loadBalancerSKU.orValue("") == "" || oldSelf.?spec.loadBalancerSKU.orValue("") in ["", self.?spec.loadBalancerSKU.orValue("")]`,message="loadBalancerSKU cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.loadBalancerSKU"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.outboundType.orValue("") == "" || oldSelf.?spec.outboundType.orValue("") in ["", self.?spec.outboundType.orValue("")]`,message="outboundType cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.outboundType"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.name.orValue("") == "" || oldSelf.?spec.virtualNetwork.name.orValue("") in ["", self.?spec.virtualNetwork.name.orValue("")]`,message="virtualNetwork.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.virtualNetwork.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.resourceGroup.orValue("") == "" || oldSelf.?spec.virtualNetwork.resourceGroup.orValue("") in ["", self.?spec.virtualNetwork.resourceGroup.orValue("")]`,message="virtualNetwork.resourceGroup cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.virtualNetwork.resourceGroup"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.cidrBlock.orValue("") == "" || oldSelf.?spec.virtualNetwork.cidrBlock.orValue("") in ["", self.?spec.virtualNetwork.cidrBlock.orValue("")]`,message="virtualNetwork.cidrBlock cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.virtualNetwork.cidrBlock"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.subnet.name.orValue("") == "" || oldSelf.?spec.virtualNetwork.subnet.name.orValue("") in ["", self.?spec.virtualNetwork.subnet.name.orValue("")]`,message="virtualNetwork.subnet.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.virtualNetwork.subnet.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.subnet.cidrBlock.orValue("") == "" || oldSelf.?spec.virtualNetwork.subnet.cidrBlock.orValue("") in ["", self.?spec.virtualNetwork.subnet.cidrBlock.orValue("")]`,message="virtualNetwork.subnet.cidrBlock cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.virtualNetwork.subnet.cidrBlock"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.privateDNSZone.orValue("") == "" || oldSelf.?spec.apiServerAccessProfile.privateDNSZone.orValue("") in ["", self.?spec.apiServerAccessProfile.privateDNSZone.orValue("")]`,message="apiServerAccessProfile.privateDNSZone cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.apiServerAccessProfile.privateDNSZone"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.fleetsMember.name.orValue("") == "" || oldSelf.?spec.fleetsMember.name.orValue("") in ["", self.?spec.fleetsMember.name.orValue("")]`,message="fleetsMember.name cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.fleetsMember.name"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.enablePrivateCluster.orValue(false) == oldSelf.?spec.apiServerAccessProfile.enablePrivateCluster.orValue(false)`,message="apiServerAccessProfile.enablePrivateCluster cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.apiServerAccessProfile.enablePrivateCluster"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN.orValue(false) == oldSelf.?spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN.orValue(false)`,message="apiServerAccessProfile.enablePrivateClusterPublicFQDN cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || !self.?spec.httpProxyConfig.hasValue() || !oldSelf.?spec.httpProxyConfig.hasValue() || self.spec.httpProxyConfig == oldSelf.spec.httpProxyConfig`,message="httpProxyConfig cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.httpProxyConfig"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || !self.?spec.disableLocalAccounts.hasValue() || !oldSelf.?spec.disableLocalAccounts.hasValue() || self.spec.disableLocalAccounts == oldSelf.spec.disableLocalAccounts`,message="disableLocalAccounts cannot change once the cluster is provisioned: restore it, or create a new cluster",fieldPath=".spec.disableLocalAccounts"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.version.hasValue() || !self.spec.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)") || !oldSelf.?spec.version.hasValue() || !oldSelf.spec.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)") || !oldSelf.?status.version.hasValue() || !oldSelf.status.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)") || int(self.spec.version.find("[.][0-9]+").substring(1)) * 10000 + int(self.spec.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$")) >= [int(oldSelf.spec.version.find("[.][0-9]+").substring(1)) * 10000 + int(oldSelf.spec.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$")), int(oldSelf.status.version.find("[.][0-9]+").substring(1)) * 10000 + int(oldSelf.status.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$"))].min()`,message="AKS cannot be downgraded: set version to that in status.version, or a later one",fieldPath=".spec.version"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.aadProfile.managed.orValue(false) || !oldSelf.?spec.aadProfile.managed.orValue(false)`,message="aadProfile.managed cannot be turned off once the cluster is provisioned: set it to true again",fieldPath=".spec.aadProfile.managed"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.oidcIssuerProfile.enabled.orValue(false) || !oldSelf.?spec.oidcIssuerProfile.enabled.orValue(false)`,message="oidcIssuerProfile.enabled cannot be turned off once the cluster is provisioned: set it to true again",fieldPath=".spec.oidcIssuerProfile.enabled"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.autoUpgradeProfile.upgradeChannel.hasValue() || !oldSelf.?spec.autoUpgradeProfile.upgradeChannel.hasValue()`,message="autoUpgradeProfile.upgradeChannel cannot be left out once it is set: set it to none instead",fieldPath=".spec.autoUpgradeProfile.upgradeChannel"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.azureKeyVaultKms.hasValue() || !oldSelf.?spec.securityProfile.azureKeyVaultKms.hasValue()`,message="securityProfile.azureKeyVaultKms cannot be left out once it is set: set enabled to false instead",fieldPath=".spec.securityProfile.azureKeyVaultKms"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.defender.hasValue() || !oldSelf.?spec.securityProfile.defender.hasValue()`,message="securityProfile.defender cannot be left out once it is set: set securityMonitoring.enabled to false instead",fieldPath=".spec.securityProfile.defender"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.imageCleaner.hasValue() || !oldSelf.?spec.securityProfile.imageCleaner.hasValue()`,message="securityProfile.imageCleaner cannot be left out once it is set: set enabled to false instead",fieldPath=".spec.securityProfile.imageCleaner"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.workloadIdentity.hasValue() || !oldSelf.?spec.securityProfile.workloadIdentity.hasValue()`,message="securityProfile.workloadIdentity cannot be left out once it is set: set enabled to false instead",fieldPath=".spec.securityProfile.workloadIdentity"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || !oldSelf.?spec.addonProfiles.hasValue() || oldSelf.spec.addonProfiles.all(a, self.?spec.addonProfiles.hasValue() && self.spec.addonProfiles.exists(b, a.name == b.name))`,message="an add-on cannot be left out once it is set: set enabled to false instead",fieldPath=".spec.addonProfiles"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || self.?spec.aadProfile.adminGroupObjectIDs[?0].hasValue() || !oldSelf.?spec.aadProfile.adminGroupObjectIDs[?0].hasValue()`,message="the last of the adminGroupObjectIDs cannot be removed: name another group first",fieldPath=".spec.aadProfile.adminGroupObjectIDs"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || !self.?spec.networkPluginMode.hasValue() || oldSelf.?spec.networkPluginMode.hasValue() || !oldSelf.?spec.networkPolicy.hasValue()`,message="a cluster with a networkPolicy cannot move to an overlay: remove networkPluginMode",fieldPath=".spec.networkPluginMode"
// +kubebuilder:validation:XValidation:rule=`!oldSelf.?status.ready.orValue(false) || !oldSelf.?spec.extensions.hasValue() || !self.?spec.extensions.hasValue() || self.spec.extensions.all(a, oldSelf.spec.extensions.all(b, a.name != b.name || a.extensionType == b.extensionType && has(a.identity) == has(b.identity) && has(a.scope) == has(b.scope) && (!has(a.scope) || a.scope.scopeType == b.scope.scopeType)))`,message="an extension keeps its extensionType, identity and scope: remove it, and add it again once it has gone",fieldPath=".spec.extensions"
type AzureManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build. In its defaults, `<name>` is the name of the AzureManagedControlPlane.
	Spec AzureManagedControlPlaneSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureManagedControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// AzureManagedControlPlaneSpec is the desired state of an AzureManagedControlPlane.
type AzureManagedControlPlaneSpec struct {
	AzureManagedControlPlaneClassSpec `json:",inline"`

	// NodeResourceGroupName is the group that AKS makes for the nodes. Default:
	// `MC_<resourceGroupName>_<name>_<location>`.
	// +kubebuilder:validation:MaxLength=256
	NodeResourceGroupName string `json:"nodeResourceGroupName,omitempty"`
	// DNSPrefix begins the DNS name of the API server. Default: `<name>`.
	// +kubebuilder:validation:Pattern=`^([a-zA-Z0-9][a-zA-Z0-9-]{0,52}[a-zA-Z0-9])?$`
	// +kubebuilder:validation:MaxLength=256
	DNSPrefix string `json:"dnsPrefix,omitempty"`
	// SSHPublicKey is a line of authorized_keys, in base64, for the user `azureuser` on Linux nodes. Default: no key.
	// +kubebuilder:validation:MaxLength=16384
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
	// ControlPlaneEndpoint is where the API server is reached. capaz sets it.
	ControlPlaneEndpoint ManagedEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
}

// AzureManagedControlPlaneClassSpec has the fields of an AzureManagedControlPlane's spec that a template can give.
// +kubebuilder:validation:XValidation:rule=`self.?networkPluginMode.orValue("") != "overlay" || self.networkPlugin != "kubenet"`,message="kubenet has no overlay mode: set networkPlugin to azure, or remove networkPluginMode",fieldPath=".networkPluginMode"
// +kubebuilder:validation:XValidation:rule=`self.?networkPolicy.orValue("") != "cilium" || self.?networkDataplane.orValue("") != "azure"`,message="the cilium policy needs the cilium data plane: change networkPolicy or networkDataplane",fieldPath=".networkPolicy"
// +kubebuilder:validation:XValidation:rule=`self.?networkDataplane.orValue("") != "cilium" || has(self.networkPluginMode) && self.?networkPolicy.orValue("") == "cilium"`,message="the cilium data plane needs networkPluginMode overlay and networkPolicy cilium",fieldPath=".networkDataplane"
// +kubebuilder:validation:XValidation:rule=`!self.?disableLocalAccounts.orValue(false) || has(self.aadProfile)`,message="nobody could sign in: add aadProfile, or remove disableLocalAccounts",fieldPath=".disableLocalAccounts"
// +kubebuilder:validation:XValidation:rule=`!self.?securityProfile.azureKeyVaultKms.enabled.orValue(false) || self.?identity.type.orValue("") == "UserAssigned"`,message="azureKeyVaultKms needs an identity of type UserAssigned",fieldPath=".securityProfile.azureKeyVaultKms"
// +kubebuilder:validation:XValidation:rule=`!self.?securityProfile.workloadIdentity.enabled.orValue(false) || self.?oidcIssuerProfile.enabled.orValue(false)`,message="workloadIdentity needs an issuer: set oidcIssuerProfile.enabled to true",fieldPath=".securityProfile.workloadIdentity"
type AzureManagedControlPlaneClassSpec struct {
	// Version is the Kubernetes version, such as `v1.34.1`. A cluster that has upgraded itself past it is left there.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)[-0-9a-zA-Z_.+]*)?$`
	Version string `json:"version,omitempty"`
	// Location is the Azure region, such as `westeurope`. Nothing is built without it.
	// +kubebuilder:validation:MaxLength=256
	Location string `json:"location,omitempty"`
	// SubscriptionID is the subscription to build in. Default: the manager's `AZURE_SUBSCRIPTION_ID`.
	// +kubebuilder:validation:MaxLength=256
	SubscriptionID string `json:"subscriptionID,omitempty"`
	// ResourceGroupName holds the AKS cluster. It is created if missing, and then deleted with the cluster. Default:
	// the name of the Cluster.
	// +kubebuilder:validation:MaxLength=256
	ResourceGroupName string `json:"resourceGroupName,omitempty"`
	// AzureEnvironment is the cloud: `AzurePublicCloud` (default), `AzureChinaCloud` or `AzureUSGovernmentCloud`.
	AzureEnvironment AzureEnvironment `json:"azureEnvironment,omitempty"`
	// IdentityRef names the AzureClusterIdentity to sign in with. Nothing is built without it.
	IdentityRef *ObjectReference `json:"identityRef,omitempty"`
	// AdditionalTags are put on the AKS cluster, its group and its network.
	AdditionalTags Tags `json:"additionalTags,omitempty"`
	// SKU is the pricing tier. Default: `Free`.
	SKU *ManagedSKU `json:"sku,omitempty"`

	// VirtualNetwork is the network of the nodes.
	VirtualNetwork ManagedVirtualNetwork `json:"virtualNetwork,omitempty,omitzero"`
	// NetworkPlugin connects the pods; `none` leaves that to a CNI of your own.
	// +kubebuilder:validation:Enum=azure;kubenet;none
	// +kubebuilder:default=azure
	NetworkPlugin string `json:"networkPlugin,omitempty"`
	// NetworkPluginMode set to `overlay` takes pods' addresses from a range outside the subnet.
	// +kubebuilder:validation:Enum=overlay
	NetworkPluginMode string `json:"networkPluginMode,omitempty"`
	// NetworkPolicy is the engine that enforces NetworkPolicies. Default: none.
	// +kubebuilder:validation:Enum=azure;calico;cilium
	NetworkPolicy string `json:"networkPolicy,omitempty"`
	// NetworkDataplane carries the pods' traffic. Default: `azure`.
	// +kubebuilder:validation:Enum=azure;cilium
	NetworkDataplane string `json:"networkDataplane,omitempty"`
	// OutboundType is the nodes' way to the internet. Default: `loadBalancer`.
	// +kubebuilder:validation:Enum=loadBalancer;managedNATGateway;userAssignedNATGateway;userDefinedRouting
	OutboundType string `json:"outboundType,omitempty"`
	// DNSServiceIP is the address of the cluster's DNS service, inside the Cluster's service range. Default: that
	// range's address that ends in `.10`.
	// +kubebuilder:validation:MaxLength=64
	DNSServiceIP string `json:"dnsServiceIP,omitempty"`
	// LoadBalancerSKU is the tier of the load balancer that AKS makes.
	// +kubebuilder:validation:Enum=Basic;Standard
	// +kubebuilder:default=Standard
	LoadBalancerSKU string `json:"loadBalancerSKU,omitempty"`
	// LoadBalancerProfile tunes outbound traffic through that load balancer.
	LoadBalancerProfile *ManagedLoadBalancerProfile `json:"loadBalancerProfile,omitempty"`
	// APIServerAccessProfile limits who can reach the API server.
	APIServerAccessProfile *APIServerAccessProfile `json:"apiServerAccessProfile,omitempty"`
	// HTTPProxyConfig sends the outbound traffic of nodes and pods through a proxy.
	HTTPProxyConfig *HTTPProxyConfig `json:"httpProxyConfig,omitempty"`

	// Identity is what the control plane acts as in Azure. Default: a system-assigned identity.
	Identity *ManagedClusterIdentity `json:"identity,omitempty"`
	// KubeletUserAssignedIdentity is the resource ID of the identity that nodes pull images with. It needs a
	// user-assigned `identity`. Default: AKS makes one.
	// +kubebuilder:validation:MaxLength=2048
	KubeletUserAssignedIdentity string `json:"kubeletUserAssignedIdentity,omitempty"`
	// AADProfile lets people sign in to the cluster with Microsoft Entra.
	AADProfile *AADProfile `json:"aadProfile,omitempty"`
	// DisableLocalAccounts turns off certificate sign-in. Cluster API's kubeconfig then carries a token of the
	// AzureClusterIdentity, which needs an administrator's rights in the cluster.
	DisableLocalAccounts *bool `json:"disableLocalAccounts,omitempty"`
	// OIDCIssuerProfile publishes the issuer of the cluster's service account tokens.
	OIDCIssuerProfile *OIDCIssuerProfile `json:"oidcIssuerProfile,omitempty"`
	// SecurityProfile switches security features of AKS on.
	SecurityProfile *ManagedSecurityProfile `json:"securityProfile,omitempty"`

	// AddonProfiles switch the add-ons of AKS on and off. Those not listed are left as they are.
	// +kubebuilder:validation:MaxItems=64
	AddonProfiles []AddonProfile `json:"addonProfiles,omitempty"`
	// Extensions are installed in the cluster. One that leaves the list is removed.
	// +kubebuilder:validation:MaxItems=64
	Extensions []ClusterExtension `json:"extensions,omitempty"`
	// FleetsMember joins the cluster to a fleet that exists already.
	FleetsMember *FleetsMember `json:"fleetsMember,omitempty"`
	// AutoScalerProfile tunes the autoscaler of all pools that have `scaling`.
	AutoScalerProfile *AutoScalerProfile `json:"autoscalerProfile,omitempty"`
	// AutoUpgradeProfile lets AKS upgrade the cluster by itself.
	AutoUpgradeProfile *AutoUpgradeProfile `json:"autoUpgradeProfile,omitempty"`

	// EnablePreviewFeatures uses a preview version of Azure's API for the cluster and its pools.
	// +kubebuilder:default=false
	EnablePreviewFeatures bool `json:"enablePreviewFeatures,omitempty"`
	// ASOManagedClusterPatches set what has no field here. Each is a JSON merge patch, in JSON or YAML, to a
	// ManagedCluster of Azure Service Operator. They are applied in order, after all other fields.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=65536
	ASOManagedClusterPatches []string `json:"asoManagedClusterPatches,omitempty"`
	// MachineTemplate has no effect.
	MachineTemplate *NoMachineTemplate `json:"machineTemplate,omitempty"`
}

// NoMachineTemplate stands where other control planes describe their machines.
type NoMachineTemplate struct{}

// ManagedEndpoint is the address of an AKS cluster's API server.
type ManagedEndpoint struct {
	// Host is a DNS name.
	// +kubebuilder:validation:MaxLength=512
	Host string `json:"host,omitempty"`
	// Port is 443.
	Port Int32 `json:"port,omitempty"`
}

// ManagedSKU is the pricing of an AKS cluster.
type ManagedSKU struct {
	// Tier is `Free`, or `Standard` for an uptime agreement. `Paid` is an old name for `Standard`.
	// +kubebuilder:validation:Enum=Free;Paid;Standard
	// +kubebuilder:default=Free
	Tier string `json:"tier,omitempty"`
}

// AutoUpgradeProfile says which upgrades AKS makes by itself.
type AutoUpgradeProfile struct {
	// UpgradeChannel is `patch`, `stable` or `rapid` for Kubernetes versions, `node-image` for images only, or `none`.
	// +kubebuilder:validation:Enum=node-image;none;patch;rapid;stable
	UpgradeChannel string `json:"upgradeChannel,omitempty"`
}

// AzureManagedControlPlaneStatus is the observed state of an AzureManagedControlPlane.
type AzureManagedControlPlaneStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which sums up the rest, `Available`, `RollingOut`, and one for each sort of Azure
	// resource.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready turns true once the cluster is first usable, and stays true. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Initialized is the same as `ready`.
	Initialized bool `json:"initialized,omitempty"`
	// Initialization repeats `initialized` for Cluster API's v1beta2 contract.
	Initialization ControlPlaneInitialization `json:"initialization,omitempty,omitzero"`
	// ExternalManagedControlPlane tells Cluster API that the control plane has no Machines.
	ExternalManagedControlPlane bool `json:"externalManagedControlPlane,omitempty"`
	// Version is the version that the control plane runs. It changes when an upgrade has ended.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// Versions has one entry, which repeats `version` for Cluster API's v1beta2 contract.
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MaxItems=100
	Versions []StatusVersion `json:"versions,omitempty"`
	// AutoUpgradeVersion is the version last seen while AKS upgraded the cluster by itself.
	// +kubebuilder:validation:MaxLength=256
	AutoUpgradeVersion string `json:"autoUpgradeVersion,omitempty"`
	// OIDCIssuerProfile describes the issuer of the cluster's service account tokens.
	OIDCIssuerProfile OIDCIssuerStatus `json:"oidcIssuerProfile,omitempty,omitzero"`
	// LongRunningOperationStates is what CAPZ was waiting for. capaz adds nothing to it.
	LongRunningOperationStates []LongRunningOperation `json:"longRunningOperationStates,omitempty"`
}

// OIDCIssuerStatus describes an OpenID Connect issuer.
type OIDCIssuerStatus struct {
	// IssuerURL is what a federated credential names as its issuer.
	// +kubebuilder:validation:MaxLength=2048
	IssuerURL string `json:"issuerURL,omitempty"`
}

// GetConditions returns the conditions in the status.
func (c *AzureManagedControlPlane) GetConditions() []Condition { return c.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (c *AzureManagedControlPlane) SetConditions(conditions []Condition) {
	c.Status.Conditions = conditions
}

// SetObservedGeneration records the generation that the status is about.
func (c *AzureManagedControlPlane) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// AzureManagedControlPlaneList is a list of AzureManagedControlPlanes.
// +kubebuilder:object:root=true
type AzureManagedControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureManagedControlPlane `json:"items"`
}
