package v1beta1

// BastionSpec describes a way in to machines that have no public address.
type BastionSpec struct {
	// AzureBastion adds an Azure Bastion host to the network, even if empty.
	AzureBastion *AzureBastion `json:"azureBastion,omitempty"`
}

// AzureBastion describes an Azure Bastion host.
// +kubebuilder:validation:XValidation:rule=`!self.enableTunneling || self.sku == "Standard"`,message="enableTunneling needs the Standard tier: set sku to Standard",fieldPath=".enableTunneling"
type AzureBastion struct {
	// Name is the name of the host. Default: `<name>-azure-bastion`.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// SKU is the tier of the host.
	// +kubebuilder:default=Basic
	SKU BastionSKU `json:"sku,omitempty"`
	// EnableTunneling admits native SSH and RDP clients. It needs the `Standard` tier.
	// +kubebuilder:default=false
	EnableTunneling bool `json:"enableTunneling,omitempty"`
	// Subnet is the host's subnet, which Azure requires to be named `AzureBastionSubnet`.
	Subnet SubnetSpec `json:"subnet,omitempty,omitzero"`
	// PublicIP is the host's address. Its name defaults to `<name>-azure-bastion-pip`.
	PublicIP PublicIPSpec `json:"publicIP,omitempty,omitzero"`
}

// BastionSKU is a tier of Azure Bastion.
// +kubebuilder:validation:Enum=Basic;Standard
type BastionSKU string

// The bastion tiers.
const (
	BastionSKUBasic    BastionSKU = "Basic"
	BastionSKUStandard BastionSKU = "Standard"
)
