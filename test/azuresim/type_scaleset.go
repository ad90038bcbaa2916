package azuresim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// ScaleSets are scale sets in either orchestration mode.
const ScaleSets Type = "Microsoft.Compute/virtualMachineScaleSets"

const (
	capacityPath      = "sku.capacity"
	orchestrationMode = "properties.orchestrationMode"

	vmProfile       = "properties.virtualMachineProfile"
	modelImage      = vmProfile + ".storageProfile.imageReference"
	modelOSDisk     = vmProfile + ".storageProfile.osDisk"
	modelDataDisks  = vmProfile + ".storageProfile.dataDisks"
	modelController = vmProfile + ".storageProfile.diskControllerType"
	modelOSProfile  = vmProfile + ".osProfile"
	modelCustomData = modelOSProfile + ".customData"
	modelPassword   = modelOSProfile + ".adminPassword"
	modelNICs       = vmProfile + ".networkProfile.networkInterfaceConfigurations"
	modelNetworkAPI = vmProfile + ".networkProfile.networkApiVersion"
	modelExtensions = vmProfile + ".extensionProfile.extensions"

	// protectedPrefix and an extension's name is where a scale set hides that extension's protected settings.
	protectedPrefix = "protectedSettings/"
)

func init() { register(scaleSetTypes) }

func scaleSetTypes() []*resourceType {
	var fixed []immutable
	for _, path := range []string{
		orchestrationMode, "properties.platformFaultDomainCount", vmProfile + ".priority",
		modelOSProfile + ".computerNamePrefix", modelOSProfile + ".adminUsername",
		modelOSDisk + ".osType",
		modelOSDisk + ".diffDiskSettings.option",
		modelOSDisk + ".managedDisk.storageAccountType",
	} {
		fixed = append(fixed, immutable{path, propertyChangeNotAllowed})
	}
	return []*resourceType{{
		name: ScaleSets, provider: compute, tracked: true, names: namesOf(1, 64),
		protocol: protocol{
			create: answer{status: http.StatusCreated, state: stateCreating, async: true, retryAfter: 10},
			update: answer{status: http.StatusOK, state: stateUpdating, async: true, retryAfter: 10},
			remove: polledDelete(10),
		},
		defaults:   Resource{orchestrationMode: "Uniform"},
		generated:  []string{"properties.uniqueId", "properties.timeCreated", vmProfile + ".timeCreated"},
		writeOnly:  []string{modelCustomData, modelPassword},
		immutable:  fixed,
		references: networkOfModel(modelNICs),
		merge:      mergeScaleSet,
		complete:   completeScaleSet,
		check:      checkScaleSet,
		carryOut:   func(w *write, v version, op *operation) { w.adjustInstances(v.resource, op, w.by) },
		actions:    map[string]action{"delete": deleteInstances, "manualupgrade": upgradeInstances},
		removed: func(s *Simulator, r *resource, by author) {
			for _, vm := range s.instancesOf(r) {
				s.remove(vm, by)
			}
		},
		etag: computeETag,
	}, instanceType()}
}

// networkOfModel is what the NIC configurations at a path use.
func networkOfModel(nics string) []reference {
	const configurations = ".properties.ipConfigurations.properties."
	return []reference{
		{path: nics + ".properties.networkSecurityGroup", target: SecurityGroups},
		{path: nics + configurations + "subnet", target: Subnets},
		{path: nics + configurations + "loadBalancerBackendAddressPools", target: BackendPools},
		{path: nics + configurations + "loadBalancerInboundNatPools", target: inboundNATPools},
	}
}

func flexible(set *resource) bool {
	return set.doc.is(orchestrationMode, "Flexible")
}

// mergeScaleSet keeps what a PUT or PATCH leaves out, but for the extensions of a profile that is PUT without them.
func mergeScaleSet(w *write, doc, old Resource) {
	whole := []string{"tags", "plan"}
	if image := doc.object(modelImage); image["version"] == nil || image["publisher"] != nil {
		whole = append(whole, modelImage)
	}
	if w.request.Method == http.MethodPut {
		whole = append(whole, "identity")
		if doc.At(vmProfile) != nil {
			old.Remove(vmProfile + ".extensionProfile")
		}
	} else if !strings.Contains(key(cmp.Or(doc.Text("identity.type"), "UserAssigned")), "userassigned") {
		old.Remove("identity.userAssignedIdentities")
	}
	if w.request.Method == http.MethodPatch {
		w.forgetUnpatched(doc, old)
	}
	// A PATCH takes an identity away by giving it as null.
	for id := range w.request.Body.object("identity.userAssignedIdentities") {
		maps.DeleteFunc(old.object("identity.userAssignedIdentities"), func(other string, _ any) bool {
			return strings.EqualFold(other, id)
		})
	}
	doc.inherit(old, whole...)
}

// forgetUnpatched takes from the old model what Azure has been reported not to keep when a PATCH leaves it out.
func (w *write) forgetUnpatched(patch, old Resource) {
	switch {
	case patch.At(modelImage) != nil && patch.At(modelOSDisk) == nil:
		// The OS disk goes back to what the image has.
		old.Remove(modelOSDisk + ".diskSizeGB")
	case patch.At(modelDataDisks) != nil && patch.At(modelImage) == nil:
		old.Remove(modelImage)
	}
	if patch.At(modelNICs) != nil && !w.options.Variants.KeepNetworkAPIVersion {
		old.Remove(modelNetworkAPI)
	}
}

func completeScaleSet(w *write, r *resource, old Resource) *Error {
	set := r.doc
	set.setDefault("properties.uniqueId", w.newGUID())
	set.setDefault("properties.timeCreated", timestamp(w.now))
	set.setDefault("properties.singlePlacementGroup", !flexible(r) && set.At("zones") == nil)
	if set.At("sku") != nil {
		set.fillFrom(Resource{"sku": map[string]any{"tier": "Standard", "capacity": 0}})
	}
	if !flexible(r) {
		set.fillFrom(Resource{"properties": map[string]any{
			"overprovision": true, "doNotRunExtensionsOnOverprovisionedVMs": false, "platformFaultDomainCount": 5,
			"upgradePolicy": map[string]any{"mode": "Manual"},
		}})
	}
	if policy := set.object("properties.upgradePolicy.automaticOSUpgradePolicy"); policy != nil {
		policy.setDefault("useRollingUpgradePolicy", false)
	}
	if set.At(vmProfile) != nil {
		w.completeModel(r)
		w.completeDiskController(r, old)
		w.completeModelExtensions(r)
	}
	if digest := w.digestOfModel(r); digest != r.digest {
		r.digest = digest
		r.model++
	}
	return w.completeIdentity(r, old)
}

func (w *write) completeModel(r *resource) {
	set := r.doc
	set.setDefault(vmProfile+".timeCreated", timestamp(w.now))
	osType := "Linux"
	diskSize := 30
	name := "linuxConfiguration"
	agent := Resource{"disablePasswordAuthentication": false, "enableVMAgentPlatformUpdates": true}
	if set.is(modelOSDisk+".osType", "Windows") || set.At(modelOSProfile+".windowsConfiguration") != nil ||
		strings.Contains(set.Text(modelImage+".offer"), "Windows") {
		osType = "Windows"
		diskSize = 127
		name = "windowsConfiguration"
		agent = Resource{"enableAutomaticUpdates": true}
	}
	agent["provisionVMAgent"] = true
	if profile := set.object(modelOSProfile); profile != nil {
		profile.fillFrom(Resource{
			name:                          agent,
			"secrets":                     []any{},
			"allowExtensionOperations":    true,
			"requireGuestProvisionSignal": true,
		}.clone())
	}

	set.setDefault(modelOSDisk+".createOption", "FromImage")
	system := set.object(modelOSDisk)
	if system.At("diffDiskSettings") != nil {
		system.fillFrom(Resource{
			"caching": "ReadOnly", "managedDisk": map[string]any{"storageAccountType": "Standard_LRS"},
		})
	}
	system.fillFrom(Resource{"osType": osType, "diskSizeGB": diskSize})
	storage := "Standard_LRS"
	if size, _ := w.vmSize(set.Text("sku.name")); size.has("PremiumIO") {
		storage = "Premium_LRS"
	}
	for _, disk := range append(set.Items(modelDataDisks), system) {
		if disk.is("managedDisk.storageAccountType", premiumV2) {
			disk.setDefault("caching", "ReadOnly") // the default that the API's reference gives for premium storage
		}
		disk.fillFrom(Resource{"caching": "None", "managedDisk": map[string]any{"storageAccountType": storage}})
		if flexible(r) {
			disk.setDefault("deleteOption", "Delete")
		}
	}

	for _, nic := range set.Items(modelNICs) {
		nic.fillFrom(Resource{"properties": map[string]any{
			"enableAcceleratedNetworking": false, "disableTcpStateTracking": false, "enableIPForwarding": false,
			"dnsSettings": map[string]any{"dnsServers": []any{}},
		}})
		if flexible(r) {
			nic.setDefault("properties.deleteOption", "Delete")
		}
		for _, configuration := range nic.Items("properties.ipConfigurations") {
			configuration.setDefault(addressVersion, "IPv4")
		}
	}
}

// completeDiskController picks the controller that the size of a new scale set needs. After that it stays as it is.
func (w *write) completeDiskController(r *resource, old Resource) {
	size, _ := w.vmSize(r.doc.Text("sku.name"))
	picks := old == nil || w.options.Variants.DiskControllerFollowsSize
	if picks && w.request.Body.At(modelController) == nil && !size.bootsWith(r.doc.Text(modelController)) {
		r.doc.Set(modelController, size.diskControllers()[0])
	}
}

// completeModelExtensions adds the extensions of policies, and hides protected settings.
func (w *write) completeModelExtensions(r *resource) {
	extensions := r.doc.list(modelExtensions)
	if w.by == byRequest && len(w.options.PolicyExtensions) > 0 {
		var forced []any
		for _, extension := range w.options.PolicyExtensions {
			forced = append(forced, extension)
			if i := position(extensions, extension.Name()); i >= 0 {
				extensions = slices.Delete(extensions, i, i+1)
			}
		}
		extensions = append(forced, extensions...)
		r.doc.Set(modelExtensions, extensions)
	}
	maps.DeleteFunc(r.hidden, func(path string, _ any) bool {
		name, ok := strings.CutPrefix(path, protectedPrefix)
		return ok && position(r.doc.list(modelExtensions), name) < 0
	})
	for _, extension := range r.doc.Items(modelExtensions) {
		extension.setDefault("properties.autoUpgradeMinorVersion", false)
		if protected := extension.At("properties.protectedSettings"); protected != nil {
			r.hidden[protectedPrefix+key(extension.Name())] = protected
			extension.Remove("properties.protectedSettings")
		}
	}
}

// digestOfModel covers all that an instance is made from.
func (w *write) digestOfModel(r *resource) string {
	hidden := r.hidden.clone()
	if w.options.Variants.CustomDataKeepsModel {
		delete(hidden, modelCustomData)
	}
	return digest(key(r.doc.Text("sku.name")), r.doc.At(vmProfile), r.doc.At("plan"),
		r.doc.At("properties.additionalCapabilities"), hidden)
}

func digest(values ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(encode(values)))
}

func (s *Simulator) getScaleSetView(c *call) (*reply, *Error) {
	a, _ := parseAddress(c.address.parent)
	set, err := s.readable(a)
	if err != nil {
		return nil, err
	}
	if flexible(set) {
		return nil, notForFlexible("VirtualMachineScaleSets.instanceView.GET", set)
	}
	counts := map[string]int{}
	for _, instance := range s.instancesOf(set) {
		counts["ProvisioningState/"+key(s.stateOf(instance))]++
	}
	doc := Resource{"statuses": []any{s.provisioningStatus(set.state, set.failure)}}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		doc.Append("virtualMachine.statusesSummary", Resource{"code": code, "count": counts[code]})
	}
	return newReply(http.StatusOK, doc), nil
}

func notForFlexible(operation string, set *resource) *Error {
	return refusal(http.StatusBadRequest, "BadRequest",
		"Operation '%s' is not allowed on Virtual Machine Scale Set '%s'.", operation, set.name)
}
