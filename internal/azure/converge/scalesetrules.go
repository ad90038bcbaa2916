package converge

const (
	vmProfile       = "properties.virtualMachineProfile."
	osDisk          = vmProfile + "storageProfile.osDisk."
	dataDisks       = vmProfile + "storageProfile.dataDisks"
	imageReference  = vmProfile + "storageProfile.imageReference"
	extensions      = vmProfile + "extensionProfile.extensions"
	interfaces      = vmProfile + "networkProfile.networkInterfaceConfigurations"
	ipConfiguration = interfaces + "[].properties.ipConfigurations"
)

// scaleSetRules leave the capacity to actions: it follows the instances, and not the spec alone.
var scaleSetRules = rules{
	stage: 1, write: patch, exclusive: true, vital: true, failsWithChildren: true,
	lists: map[string]string{
		dataDisks: "name", extensions: "name", interfaces: "name", ipConfiguration: "name",
		ipConfiguration + "[].properties.loadBalancerBackendAddressPools": "id",
	},
	fixed: []string{
		"properties.orchestrationMode", "properties.platformFaultDomainCount", "properties.zoneBalance",
		vmProfile + "priority", vmProfile + "evictionPolicy", vmProfile + "osProfile.adminUsername", vmProfile + "osProfile.computerNamePrefix",
		osDisk + "osType", osDisk + "createOption", osDisk + "managedDisk.storageAccountType",
	},
	initial:   []string{"sku.capacity", vmProfile + "osProfile.adminPassword"},
	passenger: []string{"tags." + BootstrapHashTag, vmProfile + "osProfile.customData", extensions + "[].properties.protectedSettings"},
	secret:    []string{extensions + "[].properties.protectedSettings"},
	optional: []string{
		"plan", "properties.additionalCapabilities.ultraSSDEnabled",
		vmProfile + "billingProfile.maxPrice", vmProfile + "diagnosticsProfile.bootDiagnostics.storageUri",
		vmProfile + "scheduledEventsProfile.terminateNotificationProfile.enable",
		vmProfile + "securityProfile.encryptionAtHost", vmProfile + "securityProfile.securityType", vmProfile + "securityProfile.uefiSettings.*",
		osDisk + "diffDiskSettings", osDisk + "managedDisk.diskEncryptionSet", osDisk + "managedDisk.securityProfile",
		dataDisks + "[].caching", dataDisks + "[].managedDisk.diskEncryptionSet",
	},
	exact:    []string{extensions + "[].properties.settings", extensions + "[].properties.settings.*"},
	verbatim: []string{extensions + "[].properties.settings.*"},
	atomic:   []string{"plan", "identity", imageReference},
	whole:    []string{"sku", "plan", "identity", imageReference},
}
