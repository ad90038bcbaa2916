package rules

import (
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

var scaleSet = Type{
	Update:            diff.PatchChanges,
	FailsWithChildren: true,
	GoneRemedy:        "Delete the MachinePool and create it again.",
	Sharing:           Exclusive,
	Stage:             stageCompute,
	// Azure lists only the instances as users of a subnet or a load balancer, and there may be none.
	UnlistedUser: true,
	Fields:       scaleSetFields,
}

const (
	vmProfile  = "properties.virtualMachineProfile."
	osDisk     = vmProfile + "storageProfile.osDisk."
	dataDisks  = vmProfile + "storageProfile.dataDisks"
	extensions = vmProfile + "extensionProfile.extensions"
	interfaces = vmProfile + "networkProfile.networkInterfaceConfigurations"
	addresses  = interfaces + "[].properties.ipConfigurations"
)

var scaleSetFields = diff.FieldRules{
	"identity": {Object: diff.Atomic},
	"plan":     {Object: diff.Atomic, Remove: diff.IfSet},
	"sku":      {Object: diff.Whole},
	// Actions change the capacity, because it depends on the instances and not on the spec alone.
	"sku.capacity": {Send: diff.Initial},

	// New bootstrap data matters only to new instances, so it is no reason for an update.
	"tags." + graph.BootstrapHashTag:   {Send: diff.WithUpdates},
	vmProfile + "osProfile.customData": {Send: diff.WithUpdates},

	"properties.additionalCapabilities.ultraSSDEnabled": {Remove: diff.IfSet},
	"properties.orchestrationMode":                      {Send: diff.Fixed},
	"properties.platformFaultDomainCount":               {Send: diff.Fixed},
	"properties.zoneBalance":                            {Send: diff.Fixed},

	vmProfile + "billingProfile.maxPrice":                                    {Remove: diff.IfSet},
	vmProfile + "diagnosticsProfile.bootDiagnostics.storageUri":              {Remove: diff.IfSet},
	vmProfile + "evictionPolicy":                                             {Send: diff.Fixed},
	vmProfile + "osProfile.adminPassword":                                    {Send: diff.Initial},
	vmProfile + "osProfile.adminUsername":                                    {Send: diff.Fixed},
	vmProfile + "osProfile.computerNamePrefix":                               {Send: diff.Fixed},
	vmProfile + "priority":                                                   {Send: diff.Fixed},
	vmProfile + "scheduledEventsProfile.terminateNotificationProfile.enable": {Remove: diff.IfSet},
	vmProfile + "securityProfile.encryptionAtHost":                           {Remove: diff.IfSet},
	vmProfile + "securityProfile.securityType":                               {Remove: diff.IfSet},
	vmProfile + "securityProfile.uefiSettings.*":                             {Remove: diff.IfSet},

	// A patch with part of the storage has been refused for lack of an image, and has reset the OS disk to the image's.
	vmProfile + "storageProfile":                {Object: diff.Whole},
	vmProfile + "storageProfile.imageReference": {Object: diff.Atomic},
	// The plan names a controller only along with a size that needs it.
	vmProfile + "storageProfile.diskControllerType": {Send: diff.WithUpdates},

	osDisk + "createOption":                   {Send: diff.Fixed, NoPatch: true},
	osDisk + "diffDiskSettings":               {Remove: diff.IfSet},
	osDisk + "managedDisk.diskEncryptionSet":  {Remove: diff.IfSet},
	osDisk + "managedDisk.securityProfile":    {Remove: diff.IfSet},
	osDisk + "managedDisk.storageAccountType": {Send: diff.Fixed},
	osDisk + "osType":                         {Send: diff.Fixed, NoPatch: true},

	dataDisks:                {MergeKey: "name"},
	dataDisks + "[].caching": {Remove: diff.IfSet},
	dataDisks + "[].managedDisk.diskEncryptionSet": {Remove: diff.IfSet},

	extensions: {MergeKey: "name"},
	extensions + "[].properties.protectedSettings": {Send: diff.WithUpdates, Secret: true},
	extensions + "[].properties.settings":          {Remove: diff.Always},
	extensions + "[].properties.settings.*":        {Remove: diff.Always, Verbatim: true},

	// A Flexible scale set may want its networkApiVersion with every change to its interfaces.
	vmProfile + "networkProfile": {Object: diff.Whole},

	interfaces: {MergeKey: "name"},
	addresses:  {MergeKey: "name"},
	addresses + "[].properties.loadBalancerBackendAddressPools": {MergeKey: "id"},
}
