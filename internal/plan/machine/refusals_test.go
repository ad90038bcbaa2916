package machine_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

func osDisk(fields string) string { return "osDisk: {" + fields + "}" }
func dataDisk(fields string) string {
	return "dataDisks: [{nameSuffix: a, diskSizeGB: 4, " + fields + "}]"
}

func encrypted(extent string) string {
	return osDisk("managedDisk: {securityProfile: {securityEncryptionType: "+extent+"}}") + ", "
}

const (
	plainSize    = "vmSize: Standard_D2ps_v5, "
	confidential = "securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true}}"
)

var _ = DescribeTable("An AzureMachine is refused",
	func(field, spec string) { ExpectRefusal(NewCluster("").Machine("a", spec).Refusal(), field) },
	func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },

	Entry(nil, "spec.providerID", "providerID: 'azure://"+Group.Child(arm.VMs, "b").String()+"'"),
	Entry(nil, "spec.providerID", "providerID: '"+arm.GroupID(Subscription, "other").Child(arm.VMs, "a").String()+"'"),
	Entry(nil, "does not offer", "vmSize: Standard_Huge"),
	Entry(nil, "at least 2", "vmSize: Standard_B1s"),
	Entry(nil, "who may delete", "additionalTags: {capaz_owner: a}"),
	Entry(nil, "additionalTags has 46", "additionalTags: {"+Repeated(46, "t%d: a")+"}"),
	Entry(nil, "sshPublicKey is not base64", "sshPublicKey: ssh-rsa AAAA"),
	Entry(nil, "sshPublicKey does not hold", "sshPublicKey: AAAA"),

	Entry(nil, "image picks an image in 0", "image: {}"),
	Entry(nil, "image picks an image in 2", "image: {id: a, computeGallery: {gallery: a, name: b, version: c}}"),
	Entry(nil, "marketplace.version", "image: {marketplace: {publisher: a, offer: b, sku: c}}"),
	Entry(nil, "sharedGallery.subscriptionID", "image: {sharedGallery: {}}"),
	Entry(nil, "computeGallery.gallery", "image: {computeGallery: {}}"),
	Entry(nil, "computeGallery.plan.publisher", "image: {computeGallery: {gallery: a, name: b, version: c, plan: {}}}"),
	Entry(nil, "computeGallery has one of",
		"image: {computeGallery: {gallery: a, name: b, version: c, resourceGroup: d}}"),

	Entry(nil, "osDisk.diskSizeGB", osDisk("diskSizeGB: 0")),
	Entry(nil, "osDisk.cachingType", osDisk("cachingType: All")),
	Entry(nil, "osDisk.managedDisk.storageAccountType", osDisk("managedDisk: {storageAccountType: Tape}")),
	Entry(nil, "cannot boot", osDisk("managedDisk: {storageAccountType: UltraSSD_LRS}")),
	Entry(nil, "diskEncryptionSet.id", osDisk("managedDisk: {diskEncryptionSet: {id: a}}")),
	Entry(nil, "diffDiskSettings.option", osDisk("diffDiskSettings: {}")),
	Entry(nil, "diffDiskSettings.placement", osDisk("diffDiskSettings: {option: Local, placement: Floor}")),
	Entry(nil, "your own key", osDisk("diffDiskSettings: {option: Local}, managedDisk: {diskEncryptionSet: {}}")),
	Entry(nil, "diffDiskSettings asks", plainSize+osDisk("diffDiskSettings: {option: Local}")),
	Entry(nil, "securityEncryptionType is", encrypted("All")),
	Entry(nil, "securityProfile.diskEncryptionSet", osDisk("managedDisk: {securityProfile: {diskEncryptionSet: {}}}")),
	Entry(nil, "dataDisks has 65", "dataDisks: ["+Repeated(65, "{nameSuffix: d%d}")+"]"),
	Entry(nil, "nameSuffix is empty", "dataDisks: [{diskSizeGB: 4}]"),
	Entry(nil, "nameSuffix gives", "dataDisks: [{nameSuffix: a/b}]"),
	Entry(nil, "nameSuffix repeats", "dataDisks: [{nameSuffix: osdisk}]"),
	Entry(nil, "dataDisks[0].diskSizeGB", "dataDisks: [{nameSuffix: a}]"),
	Entry(nil, "dataDisks[0].lun", dataDisk("lun: 64")),
	Entry(nil, "dataDisks[1].lun repeats", "dataDisks: ["+Repeated(2, "{nameSuffix: d%d, diskSizeGB: 4, lun: 1}")+"]"),
	Entry(nil, "cannot be cached", dataDisk("cachingType: ReadOnly, managedDisk: {storageAccountType: UltraSSD_LRS}")),
	Entry(nil, "cannot take in zone", dataDisk("managedDisk: {storageAccountType: UltraSSD_LRS}")),

	Entry(nil, "securityProfile.securityType is", "securityProfile: {securityType: Strong}"),
	Entry(nil, "securityProfile does not suit the OS disk", encrypted("VMGuestStateOnly")),
	Entry(nil, "securityProfile does not suit the OS disk",
		encrypted("VMGuestStateOnly")+"securityProfile: {securityType: ConfidentialVM}"),
	Entry(nil, "securityProfile does not suit DiskWithVMGuestState", encrypted("DiskWithVMGuestState")+confidential),
	Entry(nil, "securityType is ConfidentialVM", confidential),
	Entry(nil, "uefiSettings needs", "securityProfile: {uefiSettings: {secureBootEnabled: true}}"),
	Entry(nil, "managedDisk.securityProfile asks", plainSize+encrypted("VMGuestStateOnly")+confidential),
	Entry(nil, "encryptionAtHost asks", plainSize+"securityProfile: {encryptionAtHost: true}"),
	Entry(nil, "securityType asks", plainSize+"securityProfile: {securityType: TrustedLaunch}"),

	Entry(nil, "spec.identity", "identity: Both"),
	Entry(nil, "go together", "identity: UserAssigned"),
	Entry(nil, "go together", "userAssignedIdentities: [{providerID: "+SomeID+"}]"),
	Entry(nil, "userAssignedIdentities[0].providerID",
		"identity: UserAssigned, userAssignedIdentities: [{providerID: a}]"),
	Entry(nil, "systemAssignedIdentityRole needs", "systemAssignedIdentityRole: {scope: a}"),
	Entry(nil, "systemAssignedIdentityRole.name", Role("name: a")),
	Entry(nil, "systemAssignedIdentityRole.scope", Role("scope: /subscriptions/s/resourceGroups/..")),
	Entry(nil, "systemAssignedIdentityRole.scope", Role("scope: /")),
	Entry(nil, "systemAssignedIdentityRole.definitionID", Role("definitionID: Reader")),
	Entry(nil, "roleAssignmentName disagrees", "roleAssignmentName: a, "+Role("name: b")),

	Entry(nil, "networkInterfaces has 65", "networkInterfaces: ["+Repeated(65, "{subnetName: s%d}")+"]"),
	Entry(nil, "networkInterfaces[0].subnetName", "networkInterfaces: [{subnetName: a/b}]"),
	Entry(nil, "networkInterfaces[1].subnetName", "networkInterfaces: [{}, {}]"),
	Entry(nil, "privateIPConfigs", "networkInterfaces: [{privateIPConfigs: 257}]"),
	Entry(nil, "spec.subnetName gives", "subnetName: a b"),
	Entry(nil, "spec.subnetName disagrees", "subnetName: a, networkInterfaces: [{subnetName: b}]"),
	Entry(nil, "spec.acceleratedNetworking disagrees", "acceleratedNetworking: true, networkInterfaces: [{}]"),
	Entry(nil, "dnsServers[0]", "dnsServers: [dns.example.com]"),

	Entry(nil, "vmExtensions cannot", "disableExtensionOperations: true, vmExtensions: [{}]"),
	Entry(nil, "vmExtensions[0].name", "vmExtensions: [{}]"),
	Entry(nil, "vmExtensions[0].publisher", "vmExtensions: [{name: a}]"),
	Entry(nil, "vmExtensions[0].version", "vmExtensions: [{name: a, publisher: b}]"),
	Entry(nil, "vmExtensions[1].name repeats",
		"vmExtensions: ["+Repeated(2, "{name: a, publisher: b, version: v%d}")+"]"),
	Entry(nil, "evictionPolicy", "spotVMOptions: {evictionPolicy: Pause}"),
	Entry(nil, "maxPrice", "spotVMOptions: {maxPrice: -2}"),
	Entry(nil, "capacityReservationGroupID", "capacityReservationGroupID: a"),
	Entry(nil, "virtualMachineScaleSetID", "virtualMachineScaleSetID: "+SomeID),
	Entry(nil, "boot.storageAccountType", "diagnostics: {boot: {}}"),
	Entry(nil, "boot.userManaged and", "diagnostics: {boot: {storageAccountType: UserManaged}}"),
	Entry(nil, "storageAccountURI",
		"diagnostics: {boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: 'http://a'}}}"),
)

var _ = DescribeTable("An AzureMachine is refused for what surrounds its spec",
	func(field string, change func(*Machine)) {
		m := NewCluster("").Machine("a", "")
		change(m)
		ExpectRefusal(m.Refusal(), field)
	},
	func(field string, _ func(*Machine)) string { return field },
	Entry(nil, "vmSize is empty", func(m *Machine) { m.Object.Spec.VMSize = "" }),
	Entry(nil, "at most 64 characters", func(m *Machine) { m.Object.Name = Long(65) }),
	Entry(nil, "not only digits", func(m *Machine) { m.Edit(osDisk("osType: Windows")).Object.Name = "123" }),
	Entry(nil, "Machine's version", func(m *Machine) { m.Version = "" }),
	Entry(nil, "shorten the bootstrap data", func(m *Machine) { m.Launch.BootstrapData = make([]byte, 65536) }),
	Entry(nil, "MachineDeployment", func(m *Machine) { m.Deployment = Long(80) }),
	Entry(nil, "no availability sets", func(m *Machine) {
		m.Set = "s"
		m.Launch.Catalog.FaultDomains = 0
	}),
	Entry(nil, "several subnets", func(m *Machine) { m.Cluster.Edit(Subnets(Repeated(2, "{name: s%d, role: node}"))) }),
	Entry(nil, "no subnet with the role", func(m *Machine) {
		m.InControlPlane().Cluster.Edit("controlPlaneEnabled: false")
	}),
	Entry(nil, "with the AzureCluster's", func(m *Machine) {
		m.Edit("additionalTags: {a: b}").Cluster.Edit("additionalTags: {" + Repeated(45, "t%d: a") + "}")
	}),
	Entry(nil, "annotations.windowsServerVersion", func(m *Machine) {
		m.Edit(osDisk("osType: Windows")).Object.Annotations = map[string]string{"windowsServerVersion": "2022"}
	}),
	Entry(nil, "annotations.runtime", func(m *Machine) {
		m.Edit(osDisk("osType: Windows")).Object.Annotations = map[string]string{"runtime": "docker"}
	}),
)

var _ = DescribeTable("An edit to a running AzureMachine is refused",
	func(field, before, after string) {
		ExpectRefusal(NewCluster("").Machine("a-rather-long-name", before).Built().Edit(after).Refusal(), field)
	},
	func(field, _, _ string) string { return field },
	Entry(nil, "networkInterfaces[0].subnetName", "", "subnetName: other"),
	Entry(nil, "length of spec.networkInterfaces", "", "networkInterfaces: [{}, {subnetName: b}]"),
	Entry(nil, "allocatePublicIP", "allocatePublicIP: true", ""),
	Entry(nil, "osType", "", osDisk("osType: Windows")),
	Entry(nil, "systemAssignedIdentityRole.scope", Role(""), Role("scope: /subscriptions/other")),
	Entry(nil, "systemAssignedIdentityRole.definitionID", Role(""), Role("definitionID: /roleDefinitions/other")),
)

var _ = It("A machine that is planned from a template is spoken of with the template's fields", func() {
	m := NewCluster("").Machine("a", "roleAssignmentName: a")
	m.SpecPath = plan.Subject("AzureMachineTemplate t: spec.template.spec")
	Expect(m.Graph().Notes).To(ConsistOf(HavePrefix("AzureMachineTemplate t: spec.template.spec.roleAssignmentName ")))
	ExpectRefusal(m.Edit("dnsServers: [a]").Refusal(), "AzureMachineTemplate t: spec.template.spec.dnsServers[0] is")
})
