package managed

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// These are the parts of AKS's request bodies that a spec can set. The SDK's models would make the binary larger by all
// the parts that it cannot, so only a test compares these with them. A type of the API is used where Azure spells the
// fields the same.

type aksCluster struct {
	Location   string               `json:"location"`
	Tags       plan.Tags            `json:"tags"`
	SKU        aksSKU               `json:"sku"`
	Identity   aksIdentity          `json:"identity"`
	Properties aksClusterProperties `json:"properties"`
}

type aksSKU struct {
	Name string `json:"name"`
	Tier string `json:"tier"`
}

type aksIdentity struct {
	Type                   string              `json:"type"`
	UserAssignedIdentities map[string]struct{} `json:"userAssignedIdentities,omitempty"`
}

type aksClusterProperties struct {
	KubernetesVersion string     `json:"kubernetesVersion"`
	DNSPrefix         string     `json:"dnsPrefix"`
	NodeResourceGroup string     `json:"nodeResourceGroup"`
	EnableRBAC        bool       `json:"enableRBAC"`
	AgentPoolProfiles []aso.Body `json:"agentPoolProfiles,omitempty"`

	NetworkProfile         aksNetwork                      `json:"networkProfile"`
	APIServerAccessProfile *infrav1.APIServerAccessProfile `json:"apiServerAccessProfile,omitempty"`
	HTTPProxyConfig        *infrav1.HTTPProxyConfig        `json:"httpProxyConfig,omitempty"`

	ServicePrincipalProfile aksServicePrincipal `json:"servicePrincipalProfile"`
	IdentityProfile         struct {
		KubeletIdentity struct {
			ResourceID string `json:"resourceId"`
		} `json:"kubeletidentity"`
	} `json:"identityProfile,omitzero"`
	LinuxProfile struct {
		AdminUsername string `json:"adminUsername"`
		SSH           struct {
			PublicKeys []aksPublicKey `json:"publicKeys"`
		} `json:"ssh"`
	} `json:"linuxProfile,omitzero"`
	AADProfile           *aksAAD     `json:"aadProfile,omitempty"`
	DisableLocalAccounts *bool       `json:"disableLocalAccounts,omitempty"`
	OIDCIssuerProfile    *aksToggle  `json:"oidcIssuerProfile,omitempty"`
	SecurityProfile      aksSecurity `json:"securityProfile,omitzero"`

	AddonProfiles      map[string]aksAddon         `json:"addonProfiles,omitempty"`
	AutoScalerProfile  *aksAutoScaler              `json:"autoScalerProfile,omitempty"`
	AutoUpgradeProfile *infrav1.AutoUpgradeProfile `json:"autoUpgradeProfile,omitempty"`
}

type aksNetwork struct {
	NetworkPlugin     string `json:"networkPlugin"`
	NetworkPluginMode string `json:"networkPluginMode,omitempty"`
	NetworkPolicy     string `json:"networkPolicy,omitempty"`
	NetworkDataplane  string `json:"networkDataplane,omitempty"`
	OutboundType      string `json:"outboundType,omitempty"`
	PodCIDR           string `json:"podCidr,omitempty"`
	ServiceCIDR       string `json:"serviceCidr,omitempty"`
	DNSServiceIP      string `json:"dnsServiceIP,omitempty"`
	LoadBalancerSKU   string `json:"loadBalancerSku"`

	LoadBalancerProfile struct {
		ManagedOutboundIPs struct {
			Count *int32 `json:"count"`
		} `json:"managedOutboundIPs,omitzero"`
		OutboundIPs struct {
			PublicIPs []aksReference `json:"publicIPs"`
		} `json:"outboundIPs,omitzero"`
		OutboundIPPrefixes struct {
			PublicIPPrefixes []aksReference `json:"publicIPPrefixes"`
		} `json:"outboundIPPrefixes,omitzero"`
		AllocatedOutboundPorts *int32 `json:"allocatedOutboundPorts,omitempty"`
		IdleTimeoutInMinutes   *int32 `json:"idleTimeoutInMinutes,omitempty"`
	} `json:"loadBalancerProfile,omitzero"`
}

type aksReference struct {
	ID string `json:"id"`
}

func aksReferences(ids []string) []aksReference {
	var references []aksReference
	for _, id := range ids {
		references = append(references, aksReference{id})
	}
	return references
}

type aksServicePrincipal struct {
	ClientID string `json:"clientId"`
}

type aksPublicKey struct {
	KeyData string `json:"keyData"`
}

type aksAAD struct {
	Managed             bool     `json:"managed"`
	EnableAzureRBAC     bool     `json:"enableAzureRBAC"`
	AdminGroupObjectIDs []string `json:"adminGroupObjectIDs,omitempty"`
}

type aksToggle struct {
	Enabled bool `json:"enabled"`
}

type aksSecurity struct {
	AzureKeyVaultKMS *aksKMS          `json:"azureKeyVaultKms,omitempty"`
	Defender         *aksDefender     `json:"defender,omitempty"`
	ImageCleaner     *aksImageCleaner `json:"imageCleaner,omitempty"`
	WorkloadIdentity *aksToggle       `json:"workloadIdentity,omitempty"`
}

type aksKMS struct {
	Enabled               bool   `json:"enabled"`
	KeyID                 string `json:"keyId,omitempty"`
	KeyVaultNetworkAccess string `json:"keyVaultNetworkAccess,omitempty"`
	KeyVaultResourceID    string `json:"keyVaultResourceId,omitempty"`
}

type aksDefender struct {
	LogAnalyticsWorkspaceResourceID string    `json:"logAnalyticsWorkspaceResourceId,omitempty"`
	SecurityMonitoring              aksToggle `json:"securityMonitoring"`
}

type aksImageCleaner struct {
	Enabled       bool   `json:"enabled"`
	IntervalHours *int32 `json:"intervalHours,omitempty"`
}

type aksAddon struct {
	Enabled bool              `json:"enabled"`
	Config  map[string]string `json:"config,omitempty"`
}

type aksAutoScaler struct {
	ScanInterval                  string `json:"scan-interval,omitempty"`
	Expander                      string `json:"expander,omitempty"`
	BalanceSimilarNodeGroups      string `json:"balance-similar-node-groups,omitempty"`
	NewPodScaleUpDelay            string `json:"new-pod-scale-up-delay,omitempty"`
	MaxNodeProvisionTime          string `json:"max-node-provision-time,omitempty"`
	MaxTotalUnreadyPercentage     string `json:"max-total-unready-percentage,omitempty"`
	OkTotalUnreadyCount           string `json:"ok-total-unready-count,omitempty"`
	ScaleDownDelayAfterAdd        string `json:"scale-down-delay-after-add,omitempty"`
	ScaleDownDelayAfterDelete     string `json:"scale-down-delay-after-delete,omitempty"`
	ScaleDownDelayAfterFailure    string `json:"scale-down-delay-after-failure,omitempty"`
	ScaleDownUnneededTime         string `json:"scale-down-unneeded-time,omitempty"`
	ScaleDownUnreadyTime          string `json:"scale-down-unready-time,omitempty"`
	ScaleDownUtilizationThreshold string `json:"scale-down-utilization-threshold,omitempty"`
	MaxEmptyBulkDelete            string `json:"max-empty-bulk-delete,omitempty"`
	MaxGracefulTerminationSec     string `json:"max-graceful-termination-sec,omitempty"`
	SkipNodesWithLocalStorage     string `json:"skip-nodes-with-local-storage,omitempty"`
	SkipNodesWithSystemPods       string `json:"skip-nodes-with-system-pods,omitempty"`
}
