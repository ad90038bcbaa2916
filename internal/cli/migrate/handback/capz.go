package handback

import (
	"regexp"

	"github.com/capaz-project/capaz/v2/internal/features"
)

// The releases of CAPZ that a handback is for. The package mirrors the defaults and validation of the oldest.
const (
	oldestCAPZ = "v1.26.0"
	newestCAPZ = "v1.28.1"
)

// The limits of CAPZ's validation, where they are tighter than capaz's.
const (
	longestIdleTimeout = 30
	mostOutboundIPs    = 16
	largestOSDisk      = 2048
	smallestDataDisk   = 4
	largestDataDisk    = 32767
)

var (
	validClusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$`)
	// misspeltSize matches the usual mistakes of case in a VM size. Only Azure's catalog could reveal them all.
	misspeltSize = regexp.MustCompile(`^(standard|STANDARD)_|^Standard_[a-z]|_V\d+$`)
)

// CAPZ removes from Azure only the rules and tags that these annotations list.
const (
	lastApplied            = "sigs.k8s.io/cluster-api-provider-azure-last-applied-"
	rulesAnnotation        = lastApplied + "security-rules"
	vmTagsAnnotation       = lastApplied + "tags-vm"
	scaleSetTagsAnnotation = lastApplied + "tags-vmss"
)

// vmExistsAnnotation is on each AzureMachine whose VM CAPZ has created.
const vmExistsAnnotation = "cluster-api-provider-azure"

const (
	// ownedKindsAnnotation lists the kinds and versions of the ASO objects that CAPZ has made of an object's manifests.
	ownedKindsAnnotation = "sigs.k8s.io/cluster-api-provider-azure-owned-aso-kinds"
	// additionalKindsVariable has ASO install the CRDs of more kinds than bundledASOKinds.
	additionalKindsVariable = "ADDITIONAL_ASO_CRDS"
	// aggregationLabel adds the rules of a ClusterRole to those of CAPZ's manager.
	aggregationLabel = "cluster.x-k8s.io/aggregate-to-capz-manager"
)

// The keys of ASO's settings that name the cloud.
const (
	asoAuthority = "AZURE_AUTHORITY_HOST"
	asoEndpoint  = "AZURE_RESOURCE_MANAGER_ENDPOINT"
	asoAudience  = "AZURE_RESOURCE_MANAGER_AUDIENCE"
)

var (
	// CAPZ's manifest sets each of asoVariables in ASO's settings to the variable of the same name, and empties asoIDs.
	asoVariables = []string{asoAuthority, asoEndpoint, asoAudience, "AZURE_SYNC_PERIOD"}
	asoIDs       = []string{"AZURE_SUBSCRIPTION_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"}

	// bundledASOKinds are those whose CRDs CAPZ has ASO install unasked.
	bundledASOKinds = []string{
		"containerservice.azure.com/FleetsMember",
		"containerservice.azure.com/MaintenanceConfiguration",
		"containerservice.azure.com/ManagedCluster",
		"containerservice.azure.com/ManagedClustersAgentPool",
		"kubernetesconfiguration.azure.com/Extension",
		"network.azure.com/BastionHost",
		"network.azure.com/NatGateway",
		"network.azure.com/PrivateEndpoint",
		"network.azure.com/VirtualNetwork",
		"network.azure.com/VirtualNetworksSubnet",
		"resources.azure.com/ResourceGroup",
	}

	// flagVariables has the flags that CAPZ's manifest has a variable for.
	flagVariables = map[string]struct{ name, byDefault string }{
		"diagnostics-address":  {"CAPZ_DIAGNOSTICS_ADDRESS", ":8443"},
		"insecure-diagnostics": {"CAPZ_INSECURE_DIAGNOSTICS", "false"},
	}
)

// gateVariables has the variable of each feature gate in CAPZ's manifest.
func gateVariables(gates features.Gates) map[string]bool {
	return map[string]bool{
		"EXP_MACHINE_POOL":        gates.MachinePool,
		"EXP_ASO_API":             gates.ASOAPI,
		"EXP_EDGEZONE":            gates.EdgeZone,
		"EXP_APISERVER_ILB":       gates.APIServerILB,
		"EXP_AKS_RESOURCE_HEALTH": gates.AKSResourceHealth,

		"EXP_SKIP_MACHINE_POOL_MODEL_RECONCILIATION": gates.SkipMachinePoolModelReconciliation,
	}
}
