package azuresim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

const (
	maxCapacity       = 1000
	maxPlacementGroup = 100
	maxModels         = 10
)

func checkScaleSet(w *write, r *resource, old Resource) *Error {
	set := r.doc
	dropped := func(zone string) bool { return !slices.Contains(set.texts("zones"), zone) }
	switch capacity, single := set.number(capacityPath), set.flag("properties.singlePlacementGroup"); {
	case capacity < 0 || capacity > maxCapacity || single && capacity > maxPlacementGroup:
		return invalidParameter(capacityPath,
			"The capacity %d is outside the range that this Virtual Machine Scale Set allows.", capacity)
	case old != nil && single && !old.flag("properties.singlePlacementGroup"):
		return propertyChangeNotAllowed(r, "singlePlacementGroup")
	case slices.ContainsFunc(old.texts("zones"), dropped):
		return propertyChangeNotAllowed(r, "zones")
	case set.At("properties.zoneBalance") != nil && len(set.list("zones")) < 2:
		return invalidParameter("zoneBalance",
			"The property zoneBalance can be set only if there is more than one zone.")
	}
	if err := checkOrchestration(r); err != nil || flexible(r) && set.At(vmProfile) == nil && set.At("sku") == nil {
		return err
	}
	return firstRefusal(w.checkPatchedOSDisk(), w.checkModel(r, old), w.checkModelCount(r))
}

// checkPatchedOSDisk refuses the fields that the OS disk has in the API's model of a PUT, and not in that of a PATCH.
func (w *write) checkPatchedOSDisk() *Error {
	for _, name := range []string{"createOption", "osType"} {
		if w.request.Method == http.MethodPatch && w.request.Body.At(modelOSDisk+"."+name) != nil {
			return parameterNotAllowed("osDisk." + name)
		}
	}
	return nil
}

// checkOrchestration refuses what only the other mode has.
func checkOrchestration(r *resource) *Error {
	set := r.doc
	if flexible(r) {
		switch {
		case set.At("properties.platformFaultDomainCount") == nil:
			return missingParameter("platformFaultDomainCount")
		case set.At("properties.overprovision") != nil:
			return parameterNotAllowed("overprovision")
		case strings.Contains(key(set.Text("identity.type")), "systemassigned"):
			return invalidParameter("identity",
				"A Virtual Machine Scale Set with Flexible orchestration takes user-assigned identities only.")
		case set.At(vmProfile) != nil && set.Text(modelNetworkAPI) == "":
			return missingParameter("networkApiVersion")
		}
		return nil
	}
	hasDeleteOption := func(disk Resource) bool { return disk["deleteOption"] != nil }
	switch {
	case !set.is(orchestrationMode, "Uniform"):
		return invalidParameter("orchestrationMode",
			"The orchestration mode '%s' is not valid.", set.Text(orchestrationMode))
	case set.At(modelNetworkAPI) != nil:
		return parameterNotAllowed("networkApiVersion")
	case slices.ContainsFunc(append(set.Items(modelOSDisk), set.Items(modelDataDisks)...), hasDeleteOption):
		return parameterNotAllowed("deleteOption")
	}
	return nil
}

// checkModel refuses a profile from which no VM could be made.
func (w *write) checkModel(r *resource, old Resource) *Error {
	set := r.doc
	size, err := w.checkSize(r, set.Text("sku.name"), old.Text("sku.name"))
	switch {
	case err != nil:
		return err
	case set.At(vmProfile) == nil:
		return missingParameter("virtualMachineProfile")
	case set.Text(modelOSProfile+".computerNamePrefix") == "":
		return missingParameter("computerNamePrefix")
	case set.At(modelOSDisk+".name") != nil:
		return parameterNotAllowed("osDisk.name")
	case !size.bootsWith(set.Text(modelController)):
		return invalidParameter("vmSize", "The VM size '%s' cannot boot with DiskControllerType '%s'.",
			size.Name, cmp.Or(set.Text(modelController), scsi))
	}
	sample := &resource{
		doc:    vmOfModel(r, 0),
		hidden: Resource{customData: r.hidden[modelCustomData], password: r.hidden[modelPassword]},
	}
	if old != nil {
		sample.hidden.setDefaultKey(password, "unknown") // a set that was seeded from a read has none
	}
	return firstRefusal(w.checkOSProfile(sample, nil), checkModelNICs(r, size), checkVMDisks(sample.doc, size),
		checkVMSecurity(sample.doc, size), checkModelExtensions(set))
}

func checkModelNICs(r *resource, size VMSize) *Error {
	nics := r.doc.Items(modelNICs)
	primaries := 0
	for _, nic := range nics {
		configurations := nic.Items("properties.ipConfigurations")
		switch {
		case nic.Name() == "":
			return missingParameter("networkInterfaceConfiguration.name")
		case len(configurations) == 0 || slices.ContainsFunc(configurations, func(c Resource) bool {
			return c.Text(subnetID) == ""
		}):
			return missingParameter("ipConfiguration.subnet")
		case nic.flag("properties.enableAcceleratedNetworking") && !size.has("AcceleratedNetworkingEnabled"):
			return noAcceleratedNetworking(r, size)
		case nic.flag("properties.primary"):
			primaries++
		}
	}
	return checkNICCount(r, size, len(nics), primaries)
}

func checkModelExtensions(set Resource) *Error {
	seen := map[string]bool{}
	for _, extension := range set.Items(modelExtensions) {
		if err := checkExtensionFields(extension); err != nil {
			return err
		}
		handler := key(extension.Text("properties.publisher") + "." + extension.Text("properties.type"))
		if seen[handler] {
			return refusal(http.StatusBadRequest, "BadRequest",
				"Multiple VMExtensions per handler not supported. VMExtension "+
					"'%s' with handler '%s' already added or specified in input.", extension.Name(), handler)
		}
		seen[handler] = true
	}
	return nil
}

// checkModelCount refuses a new model while the instances are spread over as many as Azure keeps.
func (w *write) checkModelCount(r *resource) *Error {
	if inUse := w.modelsInUse(r); flexible(r) || len(inUse) < maxModels || inUse[r.model] {
		return nil
	}
	return refusal(http.StatusBadRequest, "BadRequest",
		"Virtual Machine Scale Set '%s' has reached its limit of %d models that may "+
			"be referenced by one or more VMs belonging to the Virtual Machine Scale Set. "+
			"Upgrade the VMs to the latest model of the Virtual Machine Scale Set before trying again.",
		r.name, maxModels)
}

func (s *Simulator) modelsInUse(set *resource) map[int]bool {
	models := map[int]bool{}
	for _, instance := range s.instancesOf(set) {
		models[instance.model] = true
	}
	return models
}

func parameterNotAllowed(name string) *Error {
	return invalidParameter(name, "Parameter '%s' is not allowed.", name)
}
