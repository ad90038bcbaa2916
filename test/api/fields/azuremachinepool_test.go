package fields_test

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var (
	_ = kind("AzureMachinePool")
	_ = kind("AzureMachinePoolMachine")
)

const (
	modelAt       = "properties.virtualMachineProfile."
	modelOSDisk   = modelAt + "storageProfile.osDisk."
	modelDataDisk = modelAt + "storageProfile.dataDisks.0."
	modelImage    = modelAt + "storageProfile.imageReference."
	modelNICs     = modelAt + "networkProfile.networkInterfaceConfigurations."
	modelScript   = modelAt + "extensionProfile.extensions.0.properties."
	scaleSets     = "azure://" + groups + "demo/providers/Microsoft.Compute/virtualMachineScaleSets/"
)

func selfManaged(name string) subject { return of("AzureMachinePool", name) }

func instancesOf(name string) subject { return selfManaged(name).under("template") }

func scaleSet(name string) source { return sent("virtualMachineScaleSets/" + name) }

var _ = example("pools",
	func(s *fixture.Fixture) ready {
		outside := azuresim.GroupID(s.Subscription, "outside")
		nodes := azuresim.UserAssignedIdentities.ID(outside, "nodes")
		seed(azuresim.Resource{"id": nodes})
		return ready{
			s.Cluster("networkSpec: {subnets: [{name: one, role: node}, {name: two, role: node}]}"),
			s.AzureMachinePool("large", s.OwningMachinePool("large", 1, `spec: {failureDomains: ["1", "3"]}`),
				fixture.Spec(fmt.Sprintf(`
additionalTags: {tier: high}
zoneBalance: true
identity: SystemAssigned
systemAssignedIdentityRole: {name: %[3]s, scope: %[4]s, definitionID: %[5]s}
template:
  vmSize: Standard_D4s_v3
  sshPublicKey: %[1]s
  terminateNotificationTimeout: 7
  networkInterfaces: [{subnetName: one, privateIPConfigs: 3, acceleratedNetworking: false}, {subnetName: two}]
  image: {marketplace: {publisher: kinvolk, offer: flatcar, sku: stable, version: 1.2.3, thirdPartyImage: true}}
  osDisk: {diskSizeGB: 77, cachingType: ReadWrite,
    managedDisk: {storageAccountType: Premium_LRS, diskEncryptionSet: {id: %[2]sos}}}
  dataDisks:
  - {nameSuffix: data, diskSizeGB: 33, lun: 5, cachingType: ReadOnly,
     managedDisk: {storageAccountType: StandardSSD_LRS, diskEncryptionSet: {id: %[2]sdata},
       securityProfile: {securityEncryptionType: VMGuestStateOnly}}}
  additionalCapabilities: {ultraSSDEnabled: true}
  securityProfile: {encryptionAtHost: true}
  diagnostics: {boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://logs.example.com"}}}
  disableVMBootstrapExtension: false
  vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: "2.1", settings: {open: a},
    protectedSettings: {closed: b}}]
`, base64.StdEncoding.EncodeToString([]byte(machineKey)), diskKeys, newPoolRoleName, outside,
					readerRole))).AzureMachinePool,
			s.Pool("spot", 0, `
identity: SystemAssigned
roleAssignmentName: `+oldPoolRoleName+`
template:
  subnetName: two
  acceleratedNetworking: false
  spotVMOptions: {maxPrice: "0.07", evictionPolicy: Delete}
  osDisk: {cachingType: ReadOnly, diffDiskSettings: {option: Local, placement: ResourceDisk}}
  image: {computeGallery: {subscriptionID: images, resourceGroup: os, gallery: new, name: ubuntu, version: 4.5.6,
    plan: {publisher: p, offer: o, sku: k}}}
  diagnostics: {boot: {storageAccountType: Disabled}}`).AzureMachinePool,
			s.Pool("confidential", 0, fmt.Sprintf(`
orchestrationMode: Flexible
platformFaultDomainCount: 2
identity: UserAssigned
userAssignedIdentities: [{providerID: "azure://%s"}]
template:
  subnetName: one
  vmSize: Standard_DC2as_v5
  image: {sharedGallery: {subscriptionID: images, resourceGroup: os, gallery: old, name: cvm, version: 7.8.9,
    publisher: sp, offer: so, sku: sk}}
  securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}}
  osDisk: {managedDisk: {securityProfile: {securityEncryptionType: DiskWithVMGuestState,
    diskEncryptionSet: {id: %sguest}}}}
`, nodes, diskKeys)).AzureMachinePool,
			s.Pool("windows", 0,
				"template: {subnetName: one, osDisk: {osType: Windows}, image: {id: "+elsewhere+
					"Microsoft.Compute/images/windows}}").AzureMachinePool,
		}
	},
	selfManaged("large").show(scaleSet("large"), rows{
		{"location", "location", "westus2"},
		{"additionalTags", "tags.tier", "high"},
		{"zoneBalance", "properties.zoneBalance", true},
		{"identity", "identity.type", "SystemAssigned"},
	}),
	selfManaged("large").show(stored("AzureMachinePool", "large"), rows{
		{"providerID", "spec.providerID", scaleSets + "large"},
		{"providerIDList", "spec.providerIDList", []string{scaleSets + "large/virtualMachines/0"}},
	}),
	of("AzureMachinePoolMachine", "large-0").show(stored("AzureMachinePoolMachine", "large-0"), rows{
		{"providerID", "spec.providerID", scaleSets + "large/virtualMachines/0"},
		{"instanceID", "spec.instanceID", "0"},
	}),
	selfManaged("large").under("systemAssignedIdentityRole").show(sent(newPoolRoleName), rows{
		{"name scope", "id", groups + "outside/providers/Microsoft.Authorization/roleAssignments/" + newPoolRoleName},
		{"definitionID", "properties.roleDefinitionId", readerRole},
	}),
	instancesOf("large").show(scaleSet("large"), rows{
		{"vmSize", "sku.name", "Standard_D4s_v3"},
		{"sshPublicKey", modelAt + "osProfile.linuxConfiguration.ssh.publicKeys.0.keyData", machineKey},
		{
			"terminateNotificationTimeout",
			modelAt + "scheduledEventsProfile.terminateNotificationProfile",
			map[string]any{"enable": true, "notBeforeTimeout": "PT7M"},
		},
		{"image.marketplace.publisher", modelImage + "publisher", "kinvolk"},
		{"image.marketplace.offer", modelImage + "offer", "flatcar"},
		{"image.marketplace.sku", modelImage + "sku", "stable"},
		{"image.marketplace.version", modelImage + "version", "1.2.3"},
		{
			"image.marketplace.thirdPartyImage",
			"plan",
			map[string]string{"publisher": "kinvolk", "product": "flatcar", "name": "stable"},
		},
		{"osDisk.diskSizeGB", modelOSDisk + "diskSizeGB", 77},
		{"osDisk.cachingType", modelOSDisk + "caching", "ReadWrite"},
		{"osDisk.managedDisk.storageAccountType", modelOSDisk + "managedDisk.storageAccountType", "Premium_LRS"},
		{"osDisk.managedDisk.diskEncryptionSet.id", modelOSDisk + "managedDisk.diskEncryptionSet.id", diskKeys + "os"},
		{"dataDisks.nameSuffix", modelDataDisk + "name", "large_data"},
		{"dataDisks.diskSizeGB", modelDataDisk + "diskSizeGB", 33},
		{"dataDisks.lun", modelDataDisk + "lun", 5},
		{"dataDisks.cachingType", modelDataDisk + "caching", "ReadOnly"},
		{
			"dataDisks.managedDisk.storageAccountType",
			modelDataDisk + "managedDisk.storageAccountType",
			"StandardSSD_LRS",
		},
		{
			"dataDisks.managedDisk.diskEncryptionSet.id",
			modelDataDisk + "managedDisk.diskEncryptionSet.id",
			diskKeys + "data",
		},
		{"additionalCapabilities.ultraSSDEnabled", "properties.additionalCapabilities.ultraSSDEnabled", true},
		{"securityProfile.encryptionAtHost", modelAt + "securityProfile.encryptionAtHost", true},
		{
			"diagnostics.boot.userManaged.storageAccountURI",
			modelAt + "diagnosticsProfile.bootDiagnostics.storageUri",
			"https://logs.example.com",
		},
		{"networkInterfaces.privateIPConfigs", modelNICs + "0.properties.ipConfigurations", HaveLen(3)},
		{"networkInterfaces.acceleratedNetworking", modelNICs + "0.properties.enableAcceleratedNetworking", false},
		{
			"networkInterfaces.subnetName",
			modelNICs + "1.properties.ipConfigurations.0.properties.subnet.id",
			networkID("demo", "virtualNetworks/demo-vnet/subnets/two"),
		},
		{"vmExtensions.name", modelScript + "type", "CustomScript"},
		{"vmExtensions.publisher", modelScript + "publisher", "Microsoft.Azure.Extensions"},
		{"vmExtensions.version", modelScript + "typeHandlerVersion", "2.1"},
		{"vmExtensions.settings", modelScript + "settings.open", "a"},
		{"vmExtensions.protectedSettings", modelScript + "protectedSettings.closed", "b"},
		{"disableVMBootstrapExtension", modelAt + "extensionProfile.extensions.1.name", "CAPZ.Linux.Bootstrapping"},
	}),
	instancesOf("large").noEffect("dataDisks.managedDisk.securityProfile",
		"Azure encrypts the guest state with the OS disk only", "securityProfile has no effect on a data disk"),

	selfManaged("spot").show(sent(oldPoolRoleName), rows{
		{
			"roleAssignmentName",
			"id",
			groups + "demo/providers/Microsoft.Authorization/roleAssignments/" + oldPoolRoleName,
		},
	}),
	instancesOf("spot").show(scaleSet("spot"), rows{
		{
			"subnetName",
			modelNICs + "0.properties.ipConfigurations.0.properties.subnet.id",
			networkID("demo", "virtualNetworks/demo-vnet/subnets/two"),
		},
		{"acceleratedNetworking", modelNICs + "0.properties.enableAcceleratedNetworking", false},
		{"spotVMOptions.maxPrice", modelAt + "billingProfile.maxPrice", 0.07},
		{"spotVMOptions.evictionPolicy", modelAt + "evictionPolicy", "Delete"},
		{"osDisk.diffDiskSettings.option", modelOSDisk + "diffDiskSettings.option", "Local"},
		{"osDisk.diffDiskSettings.placement", modelOSDisk + "diffDiskSettings.placement", "ResourceDisk"},
		{"diagnostics.boot.storageAccountType", modelAt + "diagnosticsProfile.bootDiagnostics.enabled", false},
	}),
	instancesOf("spot").under("image.computeGallery").show(scaleSet("spot"), rows{
		{
			"subscriptionID resourceGroup gallery name version",
			modelImage + "id",
			imageGallery + "new/images/ubuntu/versions/4.5.6",
		},
		{
			"plan.publisher plan.offer plan.sku",
			"plan",
			map[string]string{"publisher": "p", "product": "o", "name": "k"},
		},
	}),

	selfManaged("confidential").show(scaleSet("confidential"), rows{
		{"orchestrationMode", "properties.orchestrationMode", "Flexible"},
		{"platformFaultDomainCount", "properties.platformFaultDomainCount", 2},
		{"userAssignedIdentities.providerID", "identity.userAssignedIdentities", map[string]struct{}{
			groups + "outside/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes": {},
		}},
	}),
	instancesOf("confidential").show(scaleSet("confidential"), rows{
		{"securityProfile.securityType", modelAt + "securityProfile.securityType", "ConfidentialVM"},
		{"securityProfile.uefiSettings.vTpmEnabled", modelAt + "securityProfile.uefiSettings.vTpmEnabled", true},
		{
			"securityProfile.uefiSettings.secureBootEnabled",
			modelAt + "securityProfile.uefiSettings.secureBootEnabled",
			true,
		},
		{
			"osDisk.managedDisk.securityProfile.securityEncryptionType",
			modelOSDisk + "managedDisk.securityProfile.securityEncryptionType",
			"DiskWithVMGuestState",
		},
		{
			"osDisk.managedDisk.securityProfile.diskEncryptionSet.id",
			modelOSDisk + "managedDisk.securityProfile.diskEncryptionSet.id",
			diskKeys + "guest",
		},
	}),
	instancesOf("confidential").under("image.sharedGallery").show(scaleSet("confidential"), rows{
		{
			"subscriptionID resourceGroup gallery name version",
			modelImage + "id",
			imageGallery + "old/images/cvm/versions/7.8.9",
		},
		{"publisher offer sku", "plan", map[string]string{"publisher": "sp", "product": "so", "name": "sk"}},
	}),

	instancesOf("windows").show(scaleSet("windows"), rows{
		{"osDisk.osType", modelOSDisk + "osType", "Windows"},
		{"image.id", modelImage + "id", elsewhere + "Microsoft.Compute/images/windows"},
	}),
)

// The update stops after its first round, since the new nodes never join.
var _ = example("a pool that rolls",
	func(s *fixture.Fixture) ready {
		GinkgoHelper()
		cluster := s.Cluster("")
		pool := s.Pool("rolling", 4,
			"strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 50%, maxUnavailable: 1, deletePolicy: Newest}}")
		Eventually(s.Condition(pool.AzureMachinePool, "NodeHealthy")).Should(fixture.BeTrueCondition())
		s.Azure.Hold(azuresim.Match{
			Scope: s.Subscription,
			If:    func(r azuresim.Request) bool { return r.Body.Text("sku.name") != "" && r.Body["tags"] == nil },
		})
		pool.HoldDrains(true)
		s.Patch(pool.AzureMachinePool, "spec: {template: {osDisk: {diskSizeGB: 64}}}")
		return ready{cluster}
	},
	selfManaged("rolling").under("strategy").show(scaleSet("rolling"),
		rows{{"type rollingUpdate.maxSurge", "sku.capacity", 6}}),
	selfManaged("rolling").show(condition("AzureMachinePool", "rolling", "ScaleSetModelUpdated"), rows{
		{
			"strategy.rollingUpdate.maxUnavailable strategy.rollingUpdate.deletePolicy",
			"message",
			containing("drain Machine rolling-3, whose"),
		},
	}),
)

// A role assignment's name is unique in all of Azure, so a pool cannot have a machine's.
const (
	newPoolRoleName = "bbbbbbbb-0000-0000-0000-000000000001"
	oldPoolRoleName = "bbbbbbbb-0000-0000-0000-000000000002"
)
