package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureManagedControlPlaneTemplate is what a ClusterClass makes AzureManagedControlPlanes from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremanagedcontrolplanetemplates,shortName=amcpt,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.location.orValue("") == "" || oldSelf.?spec.template.spec.location.orValue("") in ["", self.?spec.template.spec.location.orValue("")]`,message="a template keeps its location: restore it, or create a new template",fieldPath=".spec.template.spec.location"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.subscriptionID.orValue("") == "" || oldSelf.?spec.template.spec.subscriptionID.orValue("") in ["", self.?spec.template.spec.subscriptionID.orValue("")]`,message="a template keeps its subscriptionID: restore it, or create a new template",fieldPath=".spec.template.spec.subscriptionID"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.dnsServiceIP.orValue("") == "" || oldSelf.?spec.template.spec.dnsServiceIP.orValue("") in ["", self.?spec.template.spec.dnsServiceIP.orValue("")]`,message="a template keeps its dnsServiceIP: restore it, or create a new template",fieldPath=".spec.template.spec.dnsServiceIP"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.networkPlugin.orValue("") == "" || oldSelf.?spec.template.spec.networkPlugin.orValue("") in ["", self.?spec.template.spec.networkPlugin.orValue("")]`,message="a template keeps its networkPlugin: restore it, or create a new template",fieldPath=".spec.template.spec.networkPlugin"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.networkPolicy.orValue("") == "" || oldSelf.?spec.template.spec.networkPolicy.orValue("") in ["", self.?spec.template.spec.networkPolicy.orValue("")]`,message="a template keeps its networkPolicy: restore it, or create a new template",fieldPath=".spec.template.spec.networkPolicy"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.networkDataplane.orValue("") == "" || oldSelf.?spec.template.spec.networkDataplane.orValue("") in ["", self.?spec.template.spec.networkDataplane.orValue("")]`,message="a template keeps its networkDataplane: restore it, or create a new template",fieldPath=".spec.template.spec.networkDataplane"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.loadBalancerSKU.orValue("") == "" || oldSelf.?spec.template.spec.loadBalancerSKU.orValue("") in ["", self.?spec.template.spec.loadBalancerSKU.orValue("")]`,message="a template keeps its loadBalancerSKU: restore it, or create a new template",fieldPath=".spec.template.spec.loadBalancerSKU"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.outboundType.orValue("") == "" || oldSelf.?spec.template.spec.outboundType.orValue("") in ["", self.?spec.template.spec.outboundType.orValue("")]`,message="a template keeps its outboundType: restore it, or create a new template",fieldPath=".spec.template.spec.outboundType"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.virtualNetwork.cidrBlock.orValue("") == "" || oldSelf.?spec.template.spec.virtualNetwork.cidrBlock.orValue("") in ["", self.?spec.template.spec.virtualNetwork.cidrBlock.orValue("")]`,message="a template keeps its virtualNetwork.cidrBlock: restore it, or create a new template",fieldPath=".spec.template.spec.virtualNetwork.cidrBlock"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.virtualNetwork.subnet.name.orValue("") == "" || oldSelf.?spec.template.spec.virtualNetwork.subnet.name.orValue("") in ["", self.?spec.template.spec.virtualNetwork.subnet.name.orValue("")]`,message="a template keeps its virtualNetwork.subnet.name: restore it, or create a new template",fieldPath=".spec.template.spec.virtualNetwork.subnet.name"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.virtualNetwork.subnet.cidrBlock.orValue("") == "" || oldSelf.?spec.template.spec.virtualNetwork.subnet.cidrBlock.orValue("") in ["", self.?spec.template.spec.virtualNetwork.subnet.cidrBlock.orValue("")]`,message="a template keeps its virtualNetwork.subnet.cidrBlock: restore it, or create a new template",fieldPath=".spec.template.spec.virtualNetwork.subnet.cidrBlock"
type AzureManagedControlPlaneTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureManagedControlPlaneTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureManagedControlPlaneTemplateSpec holds a template.
type AzureManagedControlPlaneTemplateSpec struct {
	// Template is copied into each AzureManagedControlPlane.
	Template AzureManagedControlPlaneTemplateResource `json:"template"`
}

// AzureManagedControlPlaneTemplateResource is the part of an AzureManagedControlPlane that a template gives.
type AzureManagedControlPlaneTemplateResource struct {
	// Metadata is put on each AzureManagedControlPlane.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec has the fields that clusters can have in common. Changes reach every cluster of the class.
	Spec AzureManagedControlPlaneClassSpec `json:"spec"`
}

// AzureManagedControlPlaneTemplateList is a list of AzureManagedControlPlaneTemplates.
// +kubebuilder:object:root=true
type AzureManagedControlPlaneTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureManagedControlPlaneTemplate `json:"items"`
}

// AzureManagedMachinePoolTemplate is what a ClusterClass makes AzureManagedMachinePools from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremanagedmachinepooltemplates,shortName=ammpt,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.name.orValue("") == "" || oldSelf.?spec.template.spec.name.orValue("") in ["", self.?spec.template.spec.name.orValue("")]`,message="a template keeps its name: restore it, or create a new template",fieldPath=".spec.template.spec.name"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.sku.orValue("") == "" || oldSelf.?spec.template.spec.sku.orValue("") in ["", self.?spec.template.spec.sku.orValue("")]`,message="a template keeps its sku: restore it, or create a new template",fieldPath=".spec.template.spec.sku"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.osType.orValue("") == "" || oldSelf.?spec.template.spec.osType.orValue("") in ["", self.?spec.template.spec.osType.orValue("")]`,message="a template keeps its osType: restore it, or create a new template",fieldPath=".spec.template.spec.osType"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.osDiskType.orValue("") == "" || oldSelf.?spec.template.spec.osDiskType.orValue("") in ["", self.?spec.template.spec.osDiskType.orValue("")]`,message="a template keeps its osDiskType: restore it, or create a new template",fieldPath=".spec.template.spec.osDiskType"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.kubeletDiskType.orValue("") == "" || oldSelf.?spec.template.spec.kubeletDiskType.orValue("") in ["", self.?spec.template.spec.kubeletDiskType.orValue("")]`,message="a template keeps its kubeletDiskType: restore it, or create a new template",fieldPath=".spec.template.spec.kubeletDiskType"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.scaleSetPriority.orValue("") == "" || oldSelf.?spec.template.spec.scaleSetPriority.orValue("") in ["", self.?spec.template.spec.scaleSetPriority.orValue("")]`,message="a template keeps its scaleSetPriority: restore it, or create a new template",fieldPath=".spec.template.spec.scaleSetPriority"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.nodePublicIPPrefixID.orValue("") == "" || oldSelf.?spec.template.spec.nodePublicIPPrefixID.orValue("") in ["", self.?spec.template.spec.nodePublicIPPrefixID.orValue("")]`,message="a template keeps its nodePublicIPPrefixID: restore it, or create a new template",fieldPath=".spec.template.spec.nodePublicIPPrefixID"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.subnetName.orValue("") == "" || oldSelf.?spec.template.spec.subnetName.orValue("") in ["", self.?spec.template.spec.subnetName.orValue("")]`,message="a template keeps its subnetName: restore it, or create a new template",fieldPath=".spec.template.spec.subnetName"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.osDiskSizeGB.orValue(0) == 0 || oldSelf.?spec.template.spec.osDiskSizeGB.orValue(0) in [0, self.?spec.template.spec.osDiskSizeGB.orValue(0)]`,message="a template keeps its osDiskSizeGB: restore it, or create a new template",fieldPath=".spec.template.spec.osDiskSizeGB"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.maxPods.orValue(0) == 0 || oldSelf.?spec.template.spec.maxPods.orValue(0) in [0, self.?spec.template.spec.maxPods.orValue(0)]`,message="a template keeps its maxPods: restore it, or create a new template",fieldPath=".spec.template.spec.maxPods"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.enableUltraSSD.orValue(false) == oldSelf.?spec.template.spec.enableUltraSSD.orValue(false)`,message="a template keeps its enableUltraSSD: restore it, or create a new template",fieldPath=".spec.template.spec.enableUltraSSD"
// +kubebuilder:validation:XValidation:rule=`self.?spec.template.spec.enableNodePublicIP.orValue(false) == oldSelf.?spec.template.spec.enableNodePublicIP.orValue(false)`,message="a template keeps its enableNodePublicIP: restore it, or create a new template",fieldPath=".spec.template.spec.enableNodePublicIP"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.template.spec.enableFIPS.hasValue() || !oldSelf.?spec.template.spec.enableFIPS.hasValue() || self.spec.template.spec.enableFIPS == oldSelf.spec.template.spec.enableFIPS`,message="a template keeps its enableFIPS: restore it, or create a new template",fieldPath=".spec.template.spec.enableFIPS"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.template.spec.enableEncryptionAtHost.hasValue() || !oldSelf.?spec.template.spec.enableEncryptionAtHost.hasValue() || self.spec.template.spec.enableEncryptionAtHost == oldSelf.spec.template.spec.enableEncryptionAtHost`,message="a template keeps its enableEncryptionAtHost: restore it, or create a new template",fieldPath=".spec.template.spec.enableEncryptionAtHost"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.template.spec.kubeletConfig.hasValue() || !oldSelf.?spec.template.spec.kubeletConfig.hasValue() || self.spec.template.spec.kubeletConfig == oldSelf.spec.template.spec.kubeletConfig`,message="a template keeps its kubeletConfig: restore it, or create a new template",fieldPath=".spec.template.spec.kubeletConfig"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.template.spec.linuxOSConfig.hasValue() || !oldSelf.?spec.template.spec.linuxOSConfig.hasValue() || self.spec.template.spec.linuxOSConfig == oldSelf.spec.template.spec.linuxOSConfig`,message="a template keeps its linuxOSConfig: restore it, or create a new template",fieldPath=".spec.template.spec.linuxOSConfig"
// +kubebuilder:validation:XValidation:rule=`!self.?spec.template.spec.availabilityZones[?0].hasValue() || !oldSelf.?spec.template.spec.availabilityZones[?0].hasValue() || sets.equivalent(self.spec.template.spec.availabilityZones, oldSelf.spec.template.spec.availabilityZones)`,message="a template keeps its availabilityZones: restore it, or create a new template",fieldPath=".spec.template.spec.availabilityZones"
type AzureManagedMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureManagedMachinePoolTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureManagedMachinePoolTemplateSpec holds a template.
type AzureManagedMachinePoolTemplateSpec struct {
	// Template is copied into each AzureManagedMachinePool.
	Template AzureManagedMachinePoolTemplateResource `json:"template"`
}

// AzureManagedMachinePoolTemplateResource is the part of an AzureManagedMachinePool that a template gives.
type AzureManagedMachinePoolTemplateResource struct {
	// Metadata is put on each AzureManagedMachinePool.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec has the fields that pools can have in common. Changes reach every pool of the class.
	Spec AzureManagedMachinePoolClassSpec `json:"spec"`
}

// AzureManagedMachinePoolTemplateList is a list of AzureManagedMachinePoolTemplates.
// +kubebuilder:object:root=true
type AzureManagedMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureManagedMachinePoolTemplate `json:"items"`
}

// AzureManagedClusterTemplate is what a ClusterClass makes AzureManagedClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremanagedclustertemplates,shortName=amct,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type AzureManagedClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureManagedClusterTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureManagedClusterTemplateSpec holds a template.
type AzureManagedClusterTemplateSpec struct {
	// Template is copied into each AzureManagedCluster.
	Template AzureManagedClusterTemplateResource `json:"template"`
}

// AzureManagedClusterTemplateResource is the part of an AzureManagedCluster that a template gives.
type AzureManagedClusterTemplateResource struct {
	// Metadata is put on each AzureManagedCluster.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec is empty.
	Spec AzureManagedClusterClassSpec `json:"spec"`
}

// AzureManagedClusterTemplateList is a list of AzureManagedClusterTemplates.
// +kubebuilder:object:root=true
type AzureManagedClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureManagedClusterTemplate `json:"items"`
}

// AzureManagedClusterClassSpec has no fields.
type AzureManagedClusterClassSpec struct{}
