package fields_test

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var (
	_ = kind("AzureMachine")
	_ = template("AzureMachineTemplate", "AzureMachine")
)

const (
	machineKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBERERERERERERERERERERERERERERERERERERERERER me"
	diskKeys     = elsewhere + "Microsoft.Compute/diskEncryptionSets/"
	readerRole   = "/providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7"
	newRoleName  = "aaaaaaaa-0000-0000-0000-000000000001"
	oldRoleName  = "aaaaaaaa-0000-0000-0000-000000000002"
	imageGallery = "/subscriptions/images/resourceGroups/os/providers/Microsoft.Compute/galleries/"
)

func machine(name string) subject { return of("AzureMachine", name) }

func vm(name string) source { return sent("virtualMachines/" + name) }

var _ = example("machines",
	func(s *fixture.Fixture) ready {
		outside := azuresim.GroupID(s.Subscription, "outside")
		nodes := azuresim.UserAssignedIdentities.ID(outside, "nodes")
		flex := azuresim.ScaleSets.ID(outside, "flex")
		seed(azuresim.Resource{"id": nodes},
			azuresim.Resource{"id": flex, "properties": azuresim.Resource{"orchestrationMode": "Flexible"}})
		return ready{
			s.Cluster("networkSpec: {subnets: [{name: one, role: node}, {name: two, role: node}]}"),
			s.Worker("large", fmt.Sprintf(`
vmSize: Standard_D4s_v3
failureDomain: "3"
additionalTags: {tier: high}
allocatePublicIP: true
enableIPForwarding: true
dnsServers: [10.9.0.2, 10.9.0.1]
sshPublicKey: %s
networkInterfaces: [{subnetName: one, privateIPConfigs: 3, acceleratedNetworking: false}, {subnetName: two}]
image: {marketplace: {publisher: kinvolk, offer: flatcar, sku: stable, version: 1.2.3, thirdPartyImage: true}}
osDisk: {diskSizeGB: 77, cachingType: ReadWrite,
  managedDisk: {storageAccountType: Premium_LRS, diskEncryptionSet: {id: %[2]sos}}}
dataDisks:
- {nameSuffix: etcd, diskSizeGB: 33, lun: 5, cachingType: ReadOnly,
   managedDisk: {storageAccountType: StandardSSD_LRS, diskEncryptionSet: {id: %[2]sdata},
     securityProfile: {securityEncryptionType: VMGuestStateOnly}}}
additionalCapabilities: {ultraSSDEnabled: true}
securityProfile: {encryptionAtHost: true}
diagnostics: {boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://logs.example.com"}}}
capacityReservationGroupID: %[3]sMicrosoft.Compute/capacityReservationGroups/held
identity: SystemAssigned
systemAssignedIdentityRole: {name: %[4]s, scope: %[5]s, definitionID: %[6]s}
disableVMBootstrapExtension: false
vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: "2.1", settings: {open: a},
  protectedSettings: {closed: b}}]
`, base64.StdEncoding.EncodeToString([]byte(machineKey)), diskKeys, elsewhere, newRoleName, outside, readerRole)),
			s.Worker("spot", `
subnetName: two
acceleratedNetworking: false
spotVMOptions: {maxPrice: "0.07", evictionPolicy: Delete}
osDisk: {cachingType: ReadOnly, diffDiskSettings: {option: Local, placement: ResourceDisk}}
image: {computeGallery: {subscriptionID: images, resourceGroup: os, gallery: new, name: ubuntu, version: 4.5.6,
  plan: {publisher: p, offer: o, sku: k}}}
diagnostics: {boot: {storageAccountType: Disabled}}
identity: SystemAssigned
roleAssignmentName: `+oldRoleName),
			s.Worker("confidential", fmt.Sprintf(`
subnetName: one
vmSize: Standard_DC2as_v5
image: {sharedGallery: {subscriptionID: images, resourceGroup: os, gallery: old, name: cvm, version: 7.8.9,
  publisher: sp, offer: so, sku: sk}}
securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}}
osDisk: {managedDisk: {securityProfile: {securityEncryptionType: DiskWithVMGuestState,
  diskEncryptionSet: {id: %sguest}}}}
identity: UserAssigned
userAssignedIdentities: [{providerID: "azure://%s"}]
`, diskKeys, nodes)),
			s.Worker("windows", `
subnetName: one
osDisk: {osType: Windows}
image: {id: `+elsewhere+`Microsoft.Compute/images/windows}
disableExtensionOperations: true
virtualMachineScaleSetID: `+flex),
		}
	},
	machine("large").show(vm("large"), rows{
		{"vmSize", "properties.hardwareProfile.vmSize", "Standard_D4s_v3"},
		{"failureDomain", "zones", []string{"3"}},
		{"additionalTags", "tags.tier", "high"},
		{"sshPublicKey", "properties.osProfile.linuxConfiguration.ssh.publicKeys.0.keyData", machineKey},
		{"image.marketplace.publisher", "properties.storageProfile.imageReference.publisher", "kinvolk"},
		{"image.marketplace.offer", "properties.storageProfile.imageReference.offer", "flatcar"},
		{"image.marketplace.sku", "properties.storageProfile.imageReference.sku", "stable"},
		{"image.marketplace.version", "properties.storageProfile.imageReference.version", "1.2.3"},
		{
			"image.marketplace.thirdPartyImage",
			"plan",
			map[string]string{"publisher": "kinvolk", "product": "flatcar", "name": "stable"},
		},
		{"osDisk.diskSizeGB", "properties.storageProfile.osDisk.diskSizeGB", 77},
		{"osDisk.cachingType", "properties.storageProfile.osDisk.caching", "ReadWrite"},
		{
			"osDisk.managedDisk.storageAccountType",
			"properties.storageProfile.osDisk.managedDisk.storageAccountType", "Premium_LRS",
		},
		{
			"osDisk.managedDisk.diskEncryptionSet.id",
			"properties.storageProfile.osDisk.managedDisk.diskEncryptionSet.id",
			diskKeys + "os",
		},
		{"dataDisks.nameSuffix", "properties.storageProfile.dataDisks.0.name", "large_etcd"},
		{"dataDisks.diskSizeGB", "properties.storageProfile.dataDisks.0.diskSizeGB", 33},
		{"dataDisks.lun", "properties.storageProfile.dataDisks.0.lun", 5},
		{"dataDisks.cachingType", "properties.storageProfile.dataDisks.0.caching", "ReadOnly"},
		{
			"dataDisks.managedDisk.storageAccountType",
			"properties.storageProfile.dataDisks.0.managedDisk.storageAccountType", "StandardSSD_LRS",
		},
		{
			"dataDisks.managedDisk.diskEncryptionSet.id",
			"properties.storageProfile.dataDisks.0.managedDisk.diskEncryptionSet.id",
			diskKeys + "data",
		},
		{"additionalCapabilities.ultraSSDEnabled", "properties.additionalCapabilities.ultraSSDEnabled", true},
		{"securityProfile.encryptionAtHost", "properties.securityProfile.encryptionAtHost", true},
		{
			"diagnostics.boot.userManaged.storageAccountURI",
			"properties.diagnosticsProfile.bootDiagnostics.storageUri", "https://logs.example.com",
		},
		{
			"capacityReservationGroupID",
			"properties.capacityReservation.capacityReservationGroup.id",
			elsewhere + "Microsoft.Compute/capacityReservationGroups/held",
		},
		{"identity", "identity.type", "SystemAssigned"},
	}),
	machine("large").noEffect("dataDisks.managedDisk.securityProfile",
		"Azure encrypts the guest state with the OS disk only", "securityProfile has no effect on a data disk"),
	machine("large").show(stored("AzureMachine", "large"), rows{
		{
			"providerID",
			"spec.providerID",
			"azure://" + groups + "demo/providers/Microsoft.Compute/virtualMachines/large",
		},
	}),
	machine("large").show(sent("large-nic-0"), rows{
		{
			"allocatePublicIP",
			"properties.ipConfigurations.0.properties.publicIPAddress.id",
			networkID("demo", "publicIPAddresses/pip-large"),
		},
		{"enableIPForwarding", "properties.enableIPForwarding", true},
		{"dnsServers", "properties.dnsSettings.dnsServers", []string{"10.9.0.2", "10.9.0.1"}},
		{"networkInterfaces.privateIPConfigs", "properties.ipConfigurations", HaveLen(3)},
		{"networkInterfaces.acceleratedNetworking", "properties.enableAcceleratedNetworking", false},
	}),
	machine("large").show(sent("large-nic-1"), rows{
		{
			"networkInterfaces.subnetName",
			"properties.ipConfigurations.0.properties.subnet.id",
			networkID("demo", "virtualNetworks/demo-vnet/subnets/two"),
		},
	}),
	machine("large").under("systemAssignedIdentityRole").show(sent(newRoleName), rows{
		{"name scope", "id", groups + "outside/providers/Microsoft.Authorization/roleAssignments/" + newRoleName},
		{"definitionID", "properties.roleDefinitionId", readerRole},
	}),
	machine("large").under("vmExtensions").show(sent("large/extensions/CustomScript"), rows{
		{"name", "properties.type", "CustomScript"},
		{"publisher", "properties.publisher", "Microsoft.Azure.Extensions"},
		{"version", "properties.typeHandlerVersion", "2.1"},
		{"settings", "properties.settings.open", "a"},
		{"protectedSettings", "properties.protectedSettings.closed", "b"},
	}),
	machine("large").show(sent("large/extensions/CAPZ.Linux.Bootstrapping"), rows{
		{"disableVMBootstrapExtension", "properties.publisher", "Microsoft.Azure.ContainerUpstream"},
	}),

	machine("spot").show(vm("spot"), rows{
		{"spotVMOptions.maxPrice", "properties.billingProfile.maxPrice", 0.07},
		{"spotVMOptions.evictionPolicy", "properties.evictionPolicy", "Delete"},
		{"osDisk.diffDiskSettings.option", "properties.storageProfile.osDisk.diffDiskSettings.option", "Local"},
		{
			"osDisk.diffDiskSettings.placement",
			"properties.storageProfile.osDisk.diffDiskSettings.placement", "ResourceDisk",
		},
		{"diagnostics.boot.storageAccountType", "properties.diagnosticsProfile.bootDiagnostics.enabled", false},
	}),
	machine("spot").show(stored("AzureMachine", "spot"),
		rows{{"spotVMOptions.maxPrice", "status.interruptible", true}}),
	machine("spot").under("image.computeGallery").show(vm("spot"), rows{
		{
			"subscriptionID resourceGroup gallery name version",
			"properties.storageProfile.imageReference.id",
			imageGallery + "new/images/ubuntu/versions/4.5.6",
		},
		{
			"plan.publisher plan.offer plan.sku",
			"plan",
			map[string]string{"publisher": "p", "product": "o", "name": "k"},
		},
	}),
	machine("spot").show(sent("spot-nic"), rows{
		{
			"subnetName",
			"properties.ipConfigurations.0.properties.subnet.id",
			networkID("demo", "virtualNetworks/demo-vnet/subnets/two"),
		},
		{"acceleratedNetworking", "properties.enableAcceleratedNetworking", false},
	}),
	machine("spot").show(sent(oldRoleName), rows{
		{"roleAssignmentName", "id", groups + "demo/providers/Microsoft.Authorization/roleAssignments/" + oldRoleName},
	}),

	machine("confidential").show(vm("confidential"), rows{
		{"securityProfile.securityType", "properties.securityProfile.securityType", "ConfidentialVM"},
		{"securityProfile.uefiSettings.vTpmEnabled", "properties.securityProfile.uefiSettings.vTpmEnabled", true},
		{
			"securityProfile.uefiSettings.secureBootEnabled",
			"properties.securityProfile.uefiSettings.secureBootEnabled", true,
		},
		{"userAssignedIdentities.providerID", "identity.userAssignedIdentities", map[string]struct{}{
			groups + "outside/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes": {},
		}},
	}),
	machine("confidential").under("osDisk.managedDisk.securityProfile").show(vm("confidential"), rows{
		{
			"securityEncryptionType",
			"properties.storageProfile.osDisk.managedDisk.securityProfile.securityEncryptionType",
			"DiskWithVMGuestState",
		},
		{
			"diskEncryptionSet.id",
			"properties.storageProfile.osDisk.managedDisk.securityProfile.diskEncryptionSet.id",
			diskKeys + "guest",
		},
	}),
	machine("confidential").under("image.sharedGallery").show(vm("confidential"), rows{
		{
			"subscriptionID resourceGroup gallery name version",
			"properties.storageProfile.imageReference.id",
			imageGallery + "old/images/cvm/versions/7.8.9",
		},
		{"publisher offer sku", "plan", map[string]string{"publisher": "sp", "product": "so", "name": "sk"}},
	}),

	machine("windows").show(vm("windows"), rows{
		{"osDisk.osType", "properties.storageProfile.osDisk.osType", "Windows"},
		{"image.id", "properties.storageProfile.imageReference.id", elsewhere + "Microsoft.Compute/images/windows"},
		{"disableExtensionOperations", "properties.osProfile.allowExtensionOperations", false},
		{
			"virtualMachineScaleSetID",
			"properties.virtualMachineScaleSet.id",
			groups + "outside/providers/Microsoft.Compute/virtualMachineScaleSets/flex",
		},
	}),
)
