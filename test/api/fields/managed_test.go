package fields_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var (
	_ = kind(infrav1.AzureManagedClusterKind)
	_ = template(infrav1.AzureManagedClusterTemplateKind, infrav1.AzureManagedClusterKind)
	_ = kind(infrav1.AzureManagedControlPlaneKind)
	_ = template(infrav1.AzureManagedControlPlaneTemplateKind, infrav1.AzureManagedControlPlaneKind)
	_ = kind(infrav1.AzureManagedMachinePoolKind)
	_ = template(infrav1.AzureManagedMachinePoolTemplateKind, infrav1.AzureManagedMachinePoolKind)
)

// sentAs is sent, less all that the SDK's model does not know by exactly that spelling. The manager
// has models of its own for AKS, and this holds them to Azure's.
func sentAs[Model any](ending string) source {
	return func(s *fixture.Fixture) (known []azuresim.Resource) {
		for _, body := range sent(ending)(s) {
			var model Model
			Expect(json.Unmarshal(fixture.Must(json.Marshal(body)), &model)).To(Succeed())
			known = append(known, plain(model))
		}
		return known
	}
}

var (
	managedPlane = of(infrav1.AzureManagedControlPlaneKind, "demo")
	aksCluster   = sentAs[armcontainerservice.ManagedCluster]("managedClusters/demo")
)

// alike makes a row of each "field: value" whose name in Azure is spell(field), under a path.
func alike(path string, spell func(string) string, values map[string]any) (all rows) {
	for field, value := range values {
		all = append(all, rows{{field, path + spell(field), value}}...)
	}
	return all
}

func same(field string) string { return field }

func kebab(field string) (name string) {
	for _, letter := range field {
		if lower := strings.ToLower(string(letter)); lower != string(letter) {
			name += "-" + lower
		} else {
			name += lower
		}
	}
	return name
}

func asJSON(values any) string { return string(fixture.Must(json.Marshal(values))) }

var autoscalerSettings = map[string]any{
	"balanceSimilarNodeGroups":   "true",
	"expander":                   "priority",
	"maxEmptyBulkDelete":         "1",
	"maxGracefulTerminationSec":  "2",
	"maxNodeProvisionTime":       "3m",
	"maxTotalUnreadyPercentage":  "4",
	"newPodScaleUpDelay":         "5s",
	"okTotalUnreadyCount":        "6",
	"scaleDownDelayAfterAdd":     "7m",
	"scaleDownDelayAfterDelete":  "8s",
	"scaleDownDelayAfterFailure": "9m",
	"scaleDownUnneededTime":      "11m",
	"scaleDownUnreadyTime":       "12m", "scaleDownUtilizationThreshold": "0.13", "scanInterval": "14s",
	"skipNodesWithLocalStorage": "true", "skipNodesWithSystemPods": "false",
}

const (
	adminGroup = "aaaaaaaa-0000-0000-0000-000000000003"
	vaultKey   = "https://vault.example.com/keys/a/1"
	outsideIDs = groups + "outside/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
)

var _ = example("an AKS cluster",
	func(s *fixture.Fixture) ready {
		outside := azuresim.GroupID(s.Subscription, "outside")
		control := azuresim.UserAssignedIdentities.ID(outside, "control")
		kubelet := azuresim.UserAssignedIdentities.ID(outside, "kubelet")
		seed(azuresim.Resource{"id": control}, azuresim.Resource{"id": kubelet},
			azuresim.Resource{"id": azuresim.Fleets.ID(outside, "fleet")})
		owner := s.ManagedOwner("spec: {clusterNetwork: {services: {cidrBlocks: [192.168.0.0/16]}}}")
		return ready{s.ManagedPool("system", infrav1.PoolModeSystem),
			s.ManagedCluster(owner),
			s.ManagedControlPlane(owner, fixture.Spec(fmt.Sprintf(`
version: 1.33.4
location: westeurope
resourceGroupName: main
nodeResourceGroupName: nodes
dnsPrefix: front
sshPublicKey: %s
additionalTags: {team: blue}
sku: {tier: Standard}
machineTemplate: {}
identityRef: {kind: AzureClusterIdentity, namespace: %s, apiVersion: example.com/v1, fieldPath: spec,
  resourceVersion: "1", uid: other}
virtualNetwork:
  name: spoke
  resourceGroup: nets
  cidrBlock: 172.16.0.0/12
  subnet:
    name: nodes
    cidrBlock: 172.17.0.0/16
    serviceEndpoints: [{service: Microsoft.Storage, locations: [northeurope]}]
    privateEndpoints:
    - name: blobs
      location: westeurope
      manualApproval: true
      customNetworkInterfaceName: blobs-nic
      privateIPAddresses: [172.17.0.9]
      applicationSecurityGroups: [%[3]sMicrosoft.Network/applicationSecurityGroups/a]
      privateLinkServiceConnections: [{name: link, groupIDs: [blob], requestMessage: please,
        privateLinkServiceID: %[3]sMicrosoft.Storage/storageAccounts/a}]
networkPlugin: azure
networkPluginMode: overlay
networkPolicy: cilium
networkDataplane: cilium
outboundType: loadBalancer
dnsServiceIP: 192.168.5.10
loadBalancerProfile: {managedOutboundIPs: 2, allocatedOutboundPorts: 800, idleTimeoutInMinutes: 9}
apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24]}
httpProxyConfig: {httpProxy: "http://proxy.example.com:1", httpsProxy: "http://proxy.example.com:2",
  noProxy: [example.org], trustedCa: Y2E=}
identity: {type: UserAssigned, userAssignedIdentityResourceID: %s}
kubeletUserAssignedIdentity: %s
aadProfile: {managed: true, adminGroupObjectIDs: [%s]}
disableLocalAccounts: true
oidcIssuerProfile: {enabled: true}
securityProfile:
  azureKeyVaultKms: {enabled: true, keyID: %q, keyVaultNetworkAccess: Private,
    keyVaultResourceID: %[3]sMicrosoft.KeyVault/vaults/a}
  defender: {logAnalyticsWorkspaceResourceID: %[3]sMicrosoft.OperationalInsights/workspaces/a,
    securityMonitoring: {enabled: true}}
  imageCleaner: {enabled: true, intervalHours: 48}
  workloadIdentity: {enabled: true}
addonProfiles: [{name: azurepolicy, enabled: true, config: {version: v2}}]
autoUpgradeProfile: {upgradeChannel: node-image}
autoscalerProfile: %[8]s
fleetsMember: {managerName: fleet, managerResourceGroup: outside, name: member, group: canary}
asoManagedClusterPatches: ['{"spec": {"supportPlan": "AKSLongTermSupport"}}']
extensions:
- name: flux
  extensionType: microsoft.flux
  autoUpgradeMinorVersion: false
  version: 1.2.3
  releaseTrain: Preview
  configurationSettings: {a: b}
  identity: SystemAssigned
  aksAssignedIdentityType: UserAssigned
  scope: {scopeType: Cluster, releaseNamespace: flux-system}
  plan: {name: gold, product: flux, publisher: vendor, version: "2", promotionCode: free}
- {name: app, extensionType: vendor.app, scope: {scopeType: Namespace, targetNamespace: apps}}
`, base64.StdEncoding.EncodeToString([]byte(machineKey)), s.Namespace, elsewhere, control, kubelet, adminGroup,
				vaultKey, asJSON(autoscalerSettings))))}
	},
	managedPlane.show(aksCluster, rows{
		{"subscriptionID resourceGroupName identityRef.name identityRef.namespace identityRef.kind", "id",
			groups + "main/providers/Microsoft.ContainerService/managedClusters/demo"},
		{"version", "properties.kubernetesVersion", "1.33.4"},
		{"location", "location", "westeurope"},
		{"nodeResourceGroupName", "properties.nodeResourceGroup", "nodes"},
		{"dnsPrefix", "properties.dnsPrefix", "front"},
		{"sshPublicKey", "properties.linuxProfile.ssh.publicKeys.0.keyData", machineKey},
		{"additionalTags", "tags.team", "blue"},
		{"sku.tier", "sku.tier", "Standard"},
		{"loadBalancerSKU", "properties.networkProfile.loadBalancerSku", "standard"},
		{
			"loadBalancerProfile.managedOutboundIPs",
			"properties.networkProfile.loadBalancerProfile.managedOutboundIPs.count", 2,
		},
		{"identity.type", "identity.type", "UserAssigned"},
		{"identity.userAssignedIdentityResourceID", "identity.userAssignedIdentities", HaveKey(HaveSuffix("/control"))},
		{
			"kubeletUserAssignedIdentity",
			"properties.identityProfile.kubeletidentity.resourceId",
			outsideIDs + "kubelet",
		},
		{"aadProfile.managed", "properties.aadProfile.enableAzureRBAC", true},
		{"securityProfile.azureKeyVaultKms.keyID", "properties.securityProfile.azureKeyVaultKms.keyId", vaultKey},
		{
			"securityProfile.azureKeyVaultKms.keyVaultResourceID",
			"properties.securityProfile.azureKeyVaultKms.keyVaultResourceId",
			HaveSuffix("/vaults/a"),
		},
		{
			"securityProfile.defender.logAnalyticsWorkspaceResourceID",
			"properties.securityProfile.defender.logAnalyticsWorkspaceResourceId",
			HaveSuffix("/workspaces/a"),
		},
		{"addonProfiles.name addonProfiles.enabled", "properties.addonProfiles.azurepolicy.enabled", true},
		{"addonProfiles.config", "properties.addonProfiles.azurepolicy.config.version", "v2"},
		{"asoManagedClusterPatches", "properties.supportPlan", "AKSLongTermSupport"},
	}),
	managedPlane.show(aksCluster, alike("properties.networkProfile.", same, map[string]any{
		"networkPlugin":     "azure",
		"networkPluginMode": "overlay",
		"networkPolicy":     "cilium",
		"networkDataplane":  "cilium",
		"outboundType":      "loadBalancer", "dnsServiceIP": "192.168.5.10",
		"loadBalancerProfile.allocatedOutboundPorts": 800, "loadBalancerProfile.idleTimeoutInMinutes": 9,
	})),
	managedPlane.show(aksCluster, alike("properties.", same, map[string]any{
		"apiServerAccessProfile.authorizedIPRanges": []string{"192.0.2.0/24"},
		"httpProxyConfig.httpProxy":                 "http://proxy.example.com:1",
		"httpProxyConfig.httpsProxy":                "http://proxy.example.com:2",
		"httpProxyConfig.noProxy":                   []string{"example.org"}, "httpProxyConfig.trustedCa": "Y2E=",
		"aadProfile.managed":             true,
		"aadProfile.adminGroupObjectIDs": []string{adminGroup},
		"disableLocalAccounts":           true,
		"oidcIssuerProfile.enabled":      true, "autoUpgradeProfile.upgradeChannel": "node-image",
	})),
	managedPlane.under("securityProfile").show(aksCluster, alike("properties.securityProfile.", same, map[string]any{
		"azureKeyVaultKms.enabled":               true,
		"azureKeyVaultKms.keyVaultNetworkAccess": "Private",
		"defender.securityMonitoring.enabled":    true,
		"imageCleaner.enabled":                   true,
		"imageCleaner.intervalHours":             48,
		"workloadIdentity.enabled":               true,
	})),
	managedPlane.under("autoscalerProfile").show(aksCluster,
		alike("properties.autoScalerProfile.", kebab, autoscalerSettings)),
	managedPlane.under("virtualNetwork").show(sent("virtualNetworks/spoke"), rows{
		{"name resourceGroup", "id", networkID("nets", "virtualNetworks/spoke")},
		{"cidrBlock", "properties.addressSpace.addressPrefixes", []string{"172.16.0.0/12"}},
	}),
	managedPlane.under("virtualNetwork.subnet").show(sent("subnets/nodes"), rows{
		{"name cidrBlock", "properties.addressPrefix", "172.17.0.0/16"},
		{"serviceEndpoints.service", "properties.serviceEndpoints.0.service", "Microsoft.Storage"},
		{"serviceEndpoints.locations", "properties.serviceEndpoints.0.locations", []string{"northeurope"}},
	}),
	managedPlane.under("virtualNetwork.subnet.privateEndpoints").show(sent("privateEndpoints/blobs"), rows{
		{"name", "id", networkID("nets", "privateEndpoints/blobs")},
		{"location", "location", "westeurope"},
		{"customNetworkInterfaceName", "properties.customNetworkInterfaceName", "blobs-nic"},
		{"privateIPAddresses", "properties.ipConfigurations.0.properties.privateIPAddress", "172.17.0.9"},
		{
			"applicationSecurityGroups",
			"properties.applicationSecurityGroups.0.id",
			HaveSuffix("/applicationSecurityGroups/a"),
		},
		{"manualApproval privateLinkServiceConnections.name privateLinkServiceConnections.groupIDs " +
			"privateLinkServiceConnections.requestMessage privateLinkServiceConnections.privateLinkServiceID",
			"properties.manualPrivateLinkServiceConnections.link.properties",
			map[string]any{
				"groupIds":             []string{"blob"},
				"requestMessage":       "please",
				"privateLinkServiceId": elsewhere + "Microsoft.Storage/storageAccounts/a",
			}},
	}),
	managedPlane.under("fleetsMember").show(sent("members/member"), rows{
		{
			"name managerName managerResourceGroup",
			"id",
			groups + "outside/providers/Microsoft.ContainerService/fleets/fleet/members/member",
		},
		{"group", "properties.group", "canary"},
	}),
	managedPlane.under("extensions").show(sent("extensions/flux"), append(rows{
		{"name extensionType", "properties.extensionType", "microsoft.flux"},
		{"identity", "identity.type", "SystemAssigned"},
		{"aksAssignedIdentityType", "properties.aksAssignedIdentity.type", "UserAssigned"},
		{"scope.scopeType scope.releaseNamespace", "properties.scope.cluster.releaseNamespace", "flux-system"},
		{"plan.name plan.product plan.publisher plan.version plan.promotionCode", "plan",
			map[string]string{
				"name":          "gold",
				"product":       "flux",
				"publisher":     "vendor",
				"version":       "2",
				"promotionCode": "free",
			}},
	}, alike("properties.", same, map[string]any{
		"autoUpgradeMinorVersion": false,
		"version":                 "1.2.3",
		"releaseTrain":            "Preview",
		"configurationSettings":   map[string]string{"a": "b"},
	})...)),
	managedPlane.show(sent("extensions/app"),
		rows{{"extensions.scope.targetNamespace", "properties.scope.namespace.targetNamespace", "apps"}}),
	managedPlane.show(stored(infrav1.AzureManagedClusterKind, "demo"), rows{
		{"controlPlaneEndpoint.host", "spec.controlPlaneEndpoint.host", HavePrefix("front-")},
		{"controlPlaneEndpoint.port", "spec.controlPlaneEndpoint.port", 443},
	}),
	of(infrav1.AzureManagedClusterKind, "demo").silentNoEffect("controlPlaneEndpoint",
		"capaz writes it, for Cluster API to read"),
	managedPlane.silentNoEffect("machineTemplate", "it has no fields"),
	managedPlane.under("identityRef").silentNoEffect("apiVersion fieldPath resourceVersion uid",
		"they come with the type ObjectReference, and the name picks the identity"),
)

// aksVersions has the API version of each write to an AKS cluster.
func aksVersions(s *fixture.Fixture) (found []azuresim.Resource) {
	for _, r := range s.Azure.Writes(s.Subscription).Matching(azuresim.Match{Type: azuresim.ManagedClusters}) {
		found = append(found, azuresim.Resource{"apiVersion": r.APIVersion})
	}
	return found
}

var _ = example("private AKS clusters",
	func(s *fixture.Fixture) (objects ready) {
		for name, spec := range map[string]string{
			"demo": `{azureEnvironment: AzureUSGovernmentCloud, location: usgovvirginia, enablePreviewFeatures: true,
				apiServerAccessProfile: {enablePrivateCluster: true, enablePrivateClusterPublicFQDN: true,
					privateDNSZone: None},
				loadBalancerProfile: {outboundIPs: [` + elsewhere + `Microsoft.Network/publicIPAddresses/a]}}`,
			"prefix": "loadBalancerProfile: {outboundIPPrefixes: [" + elsewhere +
				"Microsoft.Network/publicIPPrefixes/a]}",
		} {
			s := beside(s, name)
			objects = append(objects, s.ManagedPool("system", infrav1.PoolModeSystem),
				s.ManagedControlPlane(s.ManagedOwner(), fixture.Spec(spec)))
		}
		return objects
	},
	managedPlane.show(sent("managedClusters/demo"), rows{{"azureEnvironment", "host", "management.usgovcloudapi.net"}}),
	managedPlane.show(aksVersions, rows{{"enablePreviewFeatures", "apiVersion", "2025-10-02-preview"}}),
	managedPlane.under("apiServerAccessProfile").show(aksCluster,
		alike("properties.apiServerAccessProfile.", same, map[string]any{
			"enablePrivateCluster": true, "enablePrivateClusterPublicFQDN": true, "privateDNSZone": "None",
		})),
	managedPlane.show(aksCluster, rows{
		{
			"loadBalancerProfile.outboundIPs",
			"properties.networkProfile.loadBalancerProfile.outboundIPs.publicIPs.0.id",
			HaveSuffix("/publicIPAddresses/a"),
		},
	}),
	of(infrav1.AzureManagedControlPlaneKind,
		"prefix").show(sentAs[armcontainerservice.ManagedCluster]("managedClusters/prefix"), rows{
		{
			"loadBalancerProfile.outboundIPPrefixes",
			"properties.networkProfile.loadBalancerProfile.outboundIPPrefixes.publicIPPrefixes.0.id",
			HaveSuffix("/publicIPPrefixes/a"),
		},
	}),
)

var (
	kubeletSettings = map[string]any{
		"allowedUnsafeSysctls":  []string{"net.*"},
		"containerLogMaxFiles":  3,
		"containerLogMaxSizeMB": 4,
		"cpuCfsQuota":           true,
		"cpuCfsQuotaPeriod":     "200ms", "cpuManagerPolicy": "static", "failSwapOn": false, "imageGcHighThreshold": 70,
		"imageGcLowThreshold": 60, "podMaxPids": 500, "topologyManagerPolicy": "restricted",
	}
	sysctlSettings = map[string]any{
		"fsAioMaxNr":                   65537,
		"fsFileMax":                    8193,
		"fsInotifyMaxUserWatches":      781251,
		"fsNrOpen":                     8194,
		"kernelThreadsMax":             21,
		"netCoreNetdevMaxBacklog":      1001,
		"netCoreOptmemMax":             20481,
		"netCoreRmemDefault":           212993,
		"netCoreRmemMax":               212994,
		"netCoreSomaxconn":             4097,
		"netCoreWmemDefault":           212995,
		"netCoreWmemMax":               212996,
		"netIpv4IPLocalPortRange":      "2000 40000",
		"netIpv4NeighDefaultGcThresh1": 129, "netIpv4NeighDefaultGcThresh2": 513, "netIpv4NeighDefaultGcThresh3": 1025,
		"netIpv4TCPFinTimeout":           6,
		"netIpv4TCPKeepaliveProbes":      2,
		"netIpv4TCPKeepaliveTime":        31,
		"netIpv4TCPMaxSynBacklog":        130,
		"netIpv4TCPMaxTwBuckets":         8001,
		"netIpv4TCPTwReuse":              true,
		"netIpv4TCPkeepaliveIntvl":       11,
		"netNetfilterNfConntrackBuckets": 65538,
		"netNetfilterNfConntrackMax":     131073, "vmMaxMapCount": 65531, "vmSwappiness": 0, "vmVfsCachePressure": 3,
	}
	poolSettings = map[string]any{
		"osDiskSizeGB":      40,
		"osDiskType":        "Ephemeral",
		"kubeletDiskType":   "Temporary",
		"availabilityZones": []string{"1", "2"},
		"maxPods":           20,
		"scaleDownMode":     "Deallocate", "scaleSetPriority": "Spot", "nodeLabels": map[string]string{"a": "b"},
		"enableNodePublicIP": true, "nodePublicIPPrefixID": elsewhere + "Microsoft.Network/publicIPPrefixes/a",
		"enableUltraSSD": true, "enableFIPS": true, "enableEncryptionAtHost": true,
	}

	tunedPool = of(infrav1.AzureManagedMachinePoolKind, "demo-tuned")
	aksPool   = sentAs[armcontainerservice.AgentPool]("agentPools/tuned")
)

var _ = example("agent pools",
	func(s *fixture.Fixture) ready {
		plane := s.ManagedControlPlane(s.ManagedOwner())
		system := s.ManagedPool("system", infrav1.PoolModeSystem)
		s.ExpectReady(plane) // so that the others get requests of their own
		seed(azuresim.Resource{
			"id":         azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo"), "other"),
			"properties": azuresim.Resource{"addressPrefix": "10.9.0.0/16"},
		})
		return ready{system,
			s.ManagedPool("win", infrav1.PoolModeUser, "spec: {osType: Windows}"),
			s.ManagedPool("tuned", infrav1.PoolModeUser, fixture.Spec(asJSON(poolSettings)), fixture.Spec(fmt.Sprintf(`
sku: Standard_D4s_v3
subnetName: other
spotMaxPrice: "0.07"
scaling: {minSize: 2, maxSize: 4}
additionalTags: {team: blue}
taints: [{key: a, value: b, effect: NoExecute}]
asoManagedClustersAgentPoolPatches: ['spec: {osSKU: AzureLinux}']
kubeletConfig: %s
linuxOSConfig: {swapFileSizeMB: 100, transparentHugePageEnabled: never, transparentHugePageDefrag: defer, sysctls: %s}
`, asJSON(kubeletSettings), asJSON(sysctlSettings)))),
		}
	},
	tunedPool.show(aksPool, rows{
		{"name mode", "properties.mode", "User"},
		{"sku", "properties.vmSize", "Standard_D4s_v3"},
		{"subnetName", "properties.vnetSubnetID", networkID("demo", "virtualNetworks/demo/subnets/other")},
		{"spotMaxPrice", "properties.spotMaxPrice", 0.07},
		{"scaling.minSize", "properties.minCount", 2},
		{"scaling.maxSize", "properties.maxCount", 4},
		{"additionalTags", "properties.tags", map[string]string{"team": "blue"}},
		{"taints.key taints.value taints.effect", "properties.nodeTaints", []string{"a=b:NoExecute"}},
		{"asoManagedClustersAgentPoolPatches", "properties.osSKU", "AzureLinux"},
	}),
	tunedPool.show(aksPool, alike("properties.", same, poolSettings)),
	tunedPool.under("kubeletConfig").show(aksPool, alike("properties.kubeletConfig.", same, kubeletSettings)),
	tunedPool.under("linuxOSConfig").show(aksPool, alike("properties.linuxOSConfig.", same, map[string]any{
		"swapFileSizeMB": 100, "transparentHugePageEnabled": "never", "transparentHugePageDefrag": "defer",
	})),
	tunedPool.under("linuxOSConfig.sysctls").show(aksPool,
		alike("properties.linuxOSConfig.sysctls.", strings.NewReplacer("TCP", "Tcp", "IPLocal", "IpLocal").Replace,
			sysctlSettings)),
	tunedPool.silentNoEffect("providerIDList", "capaz writes it, for Cluster API to read"),
	of(infrav1.AzureManagedMachinePoolKind, "demo-win").show(sent("agentPools/win"),
		rows{{"osType", "properties.osType", "Windows"}}),
)
