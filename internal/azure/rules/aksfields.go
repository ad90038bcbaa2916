package rules

import (
	"encoding/json"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

// AKS keeps what a PUT leaves out, so a field that leaves the plan is reset only if it has a Default here. Any other is
// reported. An object goes Whole where AKS may take it as all of a setting, and erase the fields that it lacks.

const (
	aksAddons     = "properties.addonProfiles"
	aksAutoscaler = "properties.autoScalerProfile"
	aksMonitor    = "properties.azureMonitorProfile."
	aksNetwork    = "properties.networkProfile."
	aksSecurity   = "properties.securityProfile."
	aksStorage    = "properties.storageProfile."
	poolUpgrades  = "properties.upgradeSettings"
)

var clusterFields = diff.FieldRules{
	"identity": {Object: diff.Atomic},
	aksPools:   {Send: diff.Initial},

	"sku":                    {Object: diff.Whole},
	"sku.name":               {Remove: diff.Reported, Default: "Base"},
	"sku.tier":               {Default: "Free"},
	"properties.supportPlan": {Default: "KubernetesOfficial"},

	"properties.dnsPrefix":         {Send: diff.Fixed},
	"properties.nodeResourceGroup": {Send: diff.Fixed},

	// A plan leaves the version out while it must not ask for it.
	"properties.kubernetesVersion":                       {Remove: diff.Never},
	"properties.autoUpgradeProfile":                      {Object: diff.Whole},
	"properties.autoUpgradeProfile.nodeOSUpgradeChannel": {Default: "NodeImage"},
	"properties.autoUpgradeProfile.upgradeChannel":       {Default: "none"},

	"properties.aadProfile":                     {Object: diff.Whole},
	"properties.aadProfile.adminGroupObjectIDs": {Default: []any{}},
	"properties.aadProfile.enableAzureRBAC":     {Default: false},
	"properties.aadProfile.serverAppSecret":     {Send: diff.WriteOnly},
	"properties.disableLocalAccounts":           {Default: false},
	"properties.enableRBAC":                     {Remove: diff.Reported, Default: true},
	"properties.windowsProfile.adminPassword":   {Send: diff.WriteOnly},

	// AKS puts a client ID of its own here once the cluster has a managed identity.
	"properties.servicePrincipalProfile.clientId": {Remove: diff.Reported, Default: "msi"},
	"properties.servicePrincipalProfile.secret":   {Send: diff.WriteOnly},

	"properties.apiServerAccessProfile":                    {Object: diff.Whole},
	"properties.apiServerAccessProfile.authorizedIPRanges": {Remove: diff.IfSet},
	"properties.apiServerAccessProfile.disableRunCommand":  {Default: false},
	"properties.httpProxyConfig":                           {Object: diff.Whole},

	aksNetwork + "loadBalancerProfile": {Object: diff.Whole},
	aksNetwork + "loadBalancerSku":     {Remove: diff.Reported, Default: "standard"},
	aksNetwork + "natGatewayProfile":   {Object: diff.Whole},
	// Another outbound type gives the cluster other public addresses, so it has to be asked for.
	aksNetwork + "outboundType":        {Remove: diff.Reported, Default: "loadBalancer"},
	aksBalancer + "managedOutboundIPs": {Remove: diff.IfReplaced},
	aksBalancer + "outboundIPPrefixes": {Remove: diff.IfReplaced},
	aksBalancer + "outboundIPs":        {Remove: diff.IfReplaced},

	aksAddons:                 {Object: diff.Whole},
	aksAddons + ".*.config.*": {Remove: diff.IfSet},
	aksAddons + ".*.enabled":  {Default: false},

	// The workspace has no effect once Defender is off.
	aksSecurity + "defender.logAnalyticsWorkspaceResourceId": {Remove: diff.Never},
	aksSecurity + "defender.securityMonitoring.enabled":      {Default: false},
	aksSecurity + "customCATrustCertificates":                {Default: []any{}},
	aksSecurity + "imageCleaner.enabled":                     {Default: false},
	aksSecurity + "imageCleaner.intervalHours":               {Default: json.Number("168")},
	aksSecurity + "workloadIdentity.enabled":                 {Default: false},

	aksStorage + "blobCSIDriver.enabled":      {Default: false},
	aksStorage + "diskCSIDriver.enabled":      {Default: true},
	aksStorage + "fileCSIDriver.enabled":      {Default: true},
	aksStorage + "snapshotController.enabled": {Default: true},

	aksMonitor + "metrics.enabled":                                       {Default: false},
	"properties.ingressProfile.webAppRouting.enabled":                    {Default: false},
	"properties.metricsProfile.costAnalysis.enabled":                     {Default: false},
	"properties.workloadAutoScalerProfile.keda.enabled":                  {Default: false},
	"properties.workloadAutoScalerProfile.verticalPodAutoscaler.enabled": {Default: false},

	aksAutoscaler: {Object: diff.Whole},
	aksAutoscaler + ".balance-similar-node-groups":      {Default: "false"},
	aksAutoscaler + ".expander":                         {Default: "random"},
	aksAutoscaler + ".max-empty-bulk-delete":            {Default: "10"},
	aksAutoscaler + ".max-graceful-termination-sec":     {Default: "600"},
	aksAutoscaler + ".max-node-provision-time":          {Default: "15m"},
	aksAutoscaler + ".max-total-unready-percentage":     {Default: "45"},
	aksAutoscaler + ".new-pod-scale-up-delay":           {Default: "0s"},
	aksAutoscaler + ".ok-total-unready-count":           {Default: "3"},
	aksAutoscaler + ".scale-down-delay-after-add":       {Default: "10m"},
	aksAutoscaler + ".scale-down-delay-after-delete":    {Default: "10s"},
	aksAutoscaler + ".scale-down-delay-after-failure":   {Default: "3m"},
	aksAutoscaler + ".scale-down-unneeded-time":         {Default: "10m"},
	aksAutoscaler + ".scale-down-unready-time":          {Default: "20m"},
	aksAutoscaler + ".scale-down-utilization-threshold": {Default: "0.5"},
	aksAutoscaler + ".scan-interval":                    {Default: "10s"},
	aksAutoscaler + ".skip-nodes-with-local-storage":    {Default: "false"},
	aksAutoscaler + ".skip-nodes-with-system-pods":      {Default: "true"},
}

var poolFields = diff.FieldRules{
	"properties.availabilityZones": {Send: diff.Fixed},
	"properties.osType":            {Send: diff.Fixed, Default: "Linux"},
	"properties.vmSize":            {Send: diff.Fixed},
	"properties.vnetSubnetID":      {Send: diff.Fixed},

	"properties.kubeletDiskType":  {Remove: diff.Reported, Default: "OS"},
	"properties.mode":             {Remove: diff.Reported, Default: "User"},
	"properties.scaleSetPriority": {Remove: diff.Reported, Default: "Regular"},
	"properties.type":             {Remove: diff.Reported, Default: "VirtualMachineScaleSets"},

	// A plan leaves these out while it must not ask for them. AKS scales or upgrades a pool, and never both at once.
	"properties.count":               {Remove: diff.Never},
	"properties.orchestratorVersion": {Remove: diff.Never, After: "properties.count"},

	"properties.enableAutoScaling": {Default: false},
	"properties.maxCount":          {Remove: diff.IfSet},
	"properties.minCount":          {Remove: diff.IfSet},
	"properties.scaleDownMode":     {Default: "Delete"},

	"properties.nodeLabels":   {Object: diff.Whole},
	"properties.nodeLabels.*": {Remove: diff.LikeTag},
	"properties.nodeTaints":   {Remove: diff.IfSet},
	"properties.tags":         {Object: diff.Whole},
	"properties.tags.*":       {Remove: diff.LikeTag},

	poolUpgrades:                                {Object: diff.Whole},
	poolUpgrades + ".drainTimeoutInMinutes":     {Default: json.Number("30")},
	poolUpgrades + ".maxSurge":                  {Default: "10%"},
	poolUpgrades + ".nodeSoakDurationInMinutes": {Default: json.Number("0")},
}
