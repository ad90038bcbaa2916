package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// ScaleSetVMs are the instances of Uniform scale sets. Those of Flexible ones are VirtualMachines.
const ScaleSetVMs Type = ScaleSets + "/virtualMachines"

const (
	instanceNICs = "properties.networkProfileConfiguration.networkInterfaceConfigurations"
	latestModel  = "properties.latestModelApplied"
	scaleSetID   = "properties.virtualMachineScaleSet.id"
)

const maxVMName = 64

// instanceType is an instance of a Uniform scale set. One of a Flexible set is an ordinary VM.
func instanceType() *resourceType {
	return &resourceType{
		name: ScaleSetVMs, provider: compute,
		protocol: protocol{
			update: answer{status: http.StatusOK, state: stateUpdating, async: true},
			remove: polledDelete(10),
		},
		derived:    []string{"instanceId", "properties.instanceView"},
		writeOnly:  []string{customData, password},
		references: networkOfModel(instanceNICs),
		merge:      func(_ *write, doc, old Resource) { doc.inherit(old) },
		complete:   completeInstance,
		carryOut:   joinScaleSet,
		succeeded:  powerOn,
		render:     renderInstance,
		deleting:   leaveScaleSetWith,
		removed:    func(s *Simulator, r *resource, _ author) { s.leaveScaleSet(r) },
		etag:       computeETag,
		missing:    func(address) *Error { return entityNotFound("") },
	}
}

// vmOfModel is the body of a VM as a scale set's model has it now, without network, identity or secrets.
func vmOfModel(set *resource, ordinal int) Resource {
	profile := set.doc.object(vmProfile).clone()
	for _, name := range []string{"networkProfile", "extensionProfile", "timeCreated"} {
		delete(profile, name)
	}
	vm := Resource{"properties": profile, "plan": set.doc["plan"]}.clone()
	vm.Set(vmSizePath, set.doc.At("sku.name"))
	vm.Set("properties.additionalCapabilities", set.doc.At("properties.additionalCapabilities"))
	prefix := cmp.Or(vm.Text(osProfile+".computerNamePrefix"), set.name)
	vm.Remove(osProfile + ".computerNamePrefix")
	vm.Set(osProfile+".computerName",
		fmt.Sprintf("%s%06s", prefix, strings.ToUpper(strconv.FormatInt(int64(ordinal), 36))))
	return vm
}

// completeInstance takes from the model all that a new instance was not seeded with.
func completeInstance(w *write, r *resource, old Resource) *Error {
	set := w.find(r.parent)
	outdated := r.doc.At(latestModel) == false
	r.doc.Remove(latestModel)
	if old != nil {
		return nil
	}
	r.ordinal, _ = strconv.Atoi(r.name) // only a test can give another name
	r.model = set.model
	if outdated {
		r.model = 0
	}
	r.doc.setDefault("properties.vmId", w.newGUID())
	r.doc.setDefault("properties.timeCreated", timestamp(w.now))
	r.hidden.setDefaultKey(customData, set.hidden[modelCustomData])
	made := instanceOfModel(set, r)
	if r.doc.At(vmImage) != nil {
		made.Remove(vmImage)
	}
	r.doc.fillFrom(made)
	return nil
}

func instanceOfModel(set, r *resource) Resource {
	vm := vmOfModel(set, r.ordinal)
	vm.Set("sku", Resource{"name": set.doc.At("sku.name"), "tier": set.doc.At("sku.tier")})
	vm.Set("properties.modelDefinitionApplied", "VirtualMachineScaleSet")
	vm.Set("properties.resilientVMDeletionStatus", "Disabled")
	vm.Set(instanceNICs, set.doc.At(modelNICs))
	for _, nic := range set.doc.Items(modelNICs) {
		vm.Append(vmNICs, Resource{"id": r.id + "/networkInterfaces/" + nic.Name()})
	}
	resolveImage(vm)
	vm.setDefault(dataDisks, []any{})
	for i, disk := range append(vm.Items(osDisk), vm.Items(dataDisks)...) {
		role := "OS__1"
		if i > 0 {
			role = fmt.Sprintf("disk%d", i+1)
		}
		name := fmt.Sprintf("%s_%s_%s_%s_%s",
			set.name, set.name, r.name, role, strings.ReplaceAll(r.doc.Text("properties.vmId"), "-", ""))
		disk["name"] = name
		disk.Set("managedDisk.id", Disks.ID(set.parent, name))
	}
	for _, extension := range set.doc.Items(modelExtensions) {
		vm.Append("resources", Resource{
			"id": r.id + "/extensions/" + extension.Name(), "name": extension.Name(), "type": string(VMExtensions),
			"location": set.doc["location"], "properties": extension["properties"],
		})
	}
	return vm
}

// applyModel brings an instance up to date in place. It boots with new custom data only if its image changes.
func (s *Simulator) applyModel(set, r *resource) {
	doc := instanceOfModel(set, r)
	for _, path := range []string{"zones", "properties.vmId", "properties.timeCreated", "properties.protectionPolicy"} {
		doc.Set(path, r.doc.At(path))
	}
	if !sameValue(doc.At(vmImage), r.doc.At(vmImage)) {
		r.hidden[customData] = set.hidden[modelCustomData]
	}
	s.unlink(r)
	r.doc = doc
	r.model = set.model
	s.link(r)
	s.touch(r)
}

func renderInstance(s *Simulator, r *resource, doc Resource, v view) {
	set := s.find(r.parent)
	doc["name"] = set.name + "_" + r.name
	doc["instanceId"] = r.name
	for _, shared := range []string{"location", "tags", "identity"} {
		doc.Set(shared, set.doc[shared])
	}
	doc.Set(latestModel, r.model == set.model)
	for _, extension := range doc.Items("resources") {
		extension.Set("properties.provisioningState", stateSucceeded)
		if r.bootFailed {
			extension.Set("properties.provisioningState", stateFailed)
		}
	}
	if v.instanceView {
		doc.Set("properties.instanceView", s.instanceView(r))
	}
}

// flexibleInstance is a VM of a Flexible scale set, its NICs and its extensions. The VM comes first.
func (s *Simulator) flexibleInstance(set *resource, ordinal int, zones []string) []Resource {
	suffix := s.newGUID()[:8]
	vm := vmOfModel(set, ordinal)
	prefix := set.name
	if s.options.Variants.ShortenInstanceNames {
		prefix = prefix[:min(len(prefix), maxVMName-len("_"+suffix))]
	}
	vm["id"] = VirtualMachines.ID(set.parent, prefix+"_"+suffix)
	vm.Set(scaleSetID, set.id)
	vm.Set(customData, set.hidden[modelCustomData])
	vm.fillFrom(Resource{
		"location": set.doc["location"],
		"tags":     set.doc["tags"],
		"identity": set.doc["identity"],
	}.clone())
	if zones != nil {
		vm.Set("zones", zones)
	}
	for _, disk := range vm.Items(dataDisks) {
		delete(disk, "name")
	}
	docs := []Resource{vm}
	for _, configuration := range set.doc.Items(modelNICs) {
		nic := Resource{
			"id": NetworkInterfaces.ID(set.parent, configuration.Name()+"-"+suffix), "location": set.doc["location"],
			"tags": set.doc["tags"], "properties": configuration["properties"],
		}.clone()
		vm.Append(vmNICs, Resource{"id": nic.ID(), "properties": Resource{
			"primary": nic.At("properties.primary"), "deleteOption": nic.At("properties.deleteOption"),
		}})
		nic.Remove("properties.deleteOption")
		docs = append(docs, nic)
	}
	for _, extension := range set.doc.Items(modelExtensions) {
		docs = append(docs, Resource{
			"id":         VMExtensions.ID(vm.ID(), extension.Name()),
			"location":   set.doc["location"],
			"properties": extension["properties"],
		})
	}
	return docs
}

// checkInstanceAddress refuses a request for an instance that is not named by a number, as those of a Flexible set are.
func (s *Simulator) checkInstanceAddress(c *call) *Error {
	a := c.address
	if a.typ.is(ScaleSetVMs + "/instanceView") {
		a, _ = parseAddress(a.parent)
	}
	if !a.typ.is(ScaleSetVMs) || a.name == "" || s.find(a.parent) == nil {
		return nil
	}
	if _, err := strconv.ParseUint(a.name, 10, 32); err != nil {
		return invalidParameter("instanceId", "Virtual Machine Scale Set VM instanceId must be a number.")
	}
	if s.find(a.id) == nil && c.IsWrite() &&
		(c.Method != http.MethodDelete || s.options.Variants.MissingInstancesAreInvalid) {
		return inactiveInstance(a.name)
	}
	return nil
}

func inactiveInstance(id string) *Error {
	return invalidParameter("instanceIds",
		"The provided instanceId %s is not an active Virtual Machine Scale Set VM instanceId.", id)
}

// listFlexibleInstances gives little more than names, under IDs that cannot be read.
func (s *Simulator) listFlexibleInstances(c *call, set *resource) (*reply, *Error) {
	if c.view().instanceView {
		return nil, notForFlexible("VirtualMachineScaleSets.virtualMachines.GET", set)
	}
	instances := s.instancesOf(set)
	sortByID(instances)
	return s.listed(c, instances, func(vm *resource) Resource {
		return Resource{
			"id": ScaleSetVMs.ID(set.id, vm.name), "name": vm.name, "instanceId": vm.name, "type": string(ScaleSetVMs),
			"location": vm.doc["location"], "zones": vm.doc["zones"],
		}.clone()
	}), nil
}
