package azuresim

import (
	"net/http"
)

// PowerState is what a VM's instance view says after "PowerState/".
type PowerState string

// The power states. An evicted spot VM is Deallocated, or deleted.
const (
	Starting     PowerState = "starting"
	Running      PowerState = "running"
	Stopping     PowerState = "stopping"
	Stopped      PowerState = "stopped"
	Deallocating PowerState = "deallocating"
	Deallocated  PowerState = "deallocated"
)

// SetPowerState stops, starts or evicts a VM or an instance.
func (s *Simulator) SetPowerState(id string, state PowerState) error {
	return s.withResource(id, func(r *resource) *Error { return s.setPower(r, state) })
}

func (s *Simulator) setPower(r *resource, state PowerState) *Error {
	if r.typ != VirtualMachines && r.typ != ScaleSetVMs {
		return unsupported("a power state", r.address)
	}
	r.power = state
	s.touch(r)
	return nil
}

// PowerState is that of a VM, or "" if the VM is missing or its creation has not succeeded.
func (s *Simulator) PowerState(id string) PowerState {
	defer s.enter()()
	if r := s.find(id); r != nil {
		return r.power
	}
	return ""
}

// vmState takes in the VM's extensions: it is Updating while one is written, and Failed when one has failed.
func (s *Simulator) vmState(vm *resource) (state string, cause *Error) {
	state = s.stateOf(vm)
	cause = vm.failure
	if state == stateDeleting {
		return state, nil
	}
	if state != stateSucceeded {
		return state, cause
	}
	for _, extension := range s.childrenOf(vm.id, VMExtensions) {
		if extension.operation != nil {
			return stateUpdating, nil
		}
		if extension.state == stateFailed {
			state = stateFailed
			cause = extension.failure
		}
	}
	return state, cause
}

func (s *Simulator) getInstanceView(c *call) (*reply, *Error) {
	vm, _ := parseAddress(c.address.parent)
	r, err := s.readable(vm)
	if err != nil {
		return nil, err
	}
	return newReply(http.StatusOK, s.instanceView(r)), nil
}

// statusOf is an entry of a subscription's list with statusOnly, which has neither tags nor profiles.
func (s *Simulator) statusOf(vm *resource) Resource {
	return Resource{
		"id": upperCaseGroup(vm.id), "name": vm.name, "type": string(vm.typ), "location": vm.doc["location"],
		"properties": Resource{"vmId": vm.doc.At("properties.vmId"), "instanceView": s.instanceView(vm)},
	}
}

func (s *Simulator) instanceView(vm *resource) Resource {
	doc := Resource{"hyperVGeneration": "V2"}
	doc.Append("statuses", s.provisioningStatus(s.vmState(vm)))
	if vm.typ == ScaleSetVMs {
		doc.fillFrom(Resource{
			"placementGroupId":     s.find(vm.parent).doc.At("properties.uniqueId"),
			"platformUpdateDomain": vm.ordinal % 5,
			"platformFaultDomain":  0,
		})
	}
	if vm.power != "" {
		doc.Append("statuses", Resource{
			"code":          "PowerState/" + string(vm.power),
			"level":         "Info",
			"displayStatus": "VM " + string(vm.power),
		})
	}
	if vm.power == Running {
		doc.Set("computerName", vm.doc.At(osProfile+".computerName"))
		doc.Set("vmAgent", Resource{"vmAgentVersion": "2.12.0.2", "statuses": []any{Resource{
			"code":          "ProvisioningState/succeeded",
			"level":         "Info",
			"displayStatus": "Ready",
			"message":       "Guest Agent is running",
			"time":          timestamp(s.now),
		}}})
	}
	for _, disk := range append(vm.doc.Items(osDisk), vm.doc.Items(dataDisks)...) {
		doc.Append("disks", Resource{"name": disk.Name(), "statuses": []any{s.provisioningStatus(stateSucceeded, nil)}})
	}
	for _, extension := range s.childrenOf(vm.id, VMExtensions) {
		doc.Append("extensions", s.extensionView(extension))
	}
	return doc
}

func (s *Simulator) extensionView(r *resource) Resource {
	return Resource{
		"name": r.name, "type": r.doc.Text("properties.publisher") + "." + r.doc.Text("properties.type"),
		"typeHandlerVersion": r.doc.At("properties.typeHandlerVersion"),
		"statuses":           []any{s.provisioningStatus(r.state, r.failure)},
	}
}

func (s *Simulator) provisioningStatus(state string, cause *Error) Resource {
	status := Resource{"code": "ProvisioningState/" + key(state), "level": "Info", "displayStatus": state}
	if state == stateSucceeded || state == stateFailed {
		status["displayStatus"] = "Provisioning " + key(state)
		status["time"] = timestamp(s.now)
	}
	if state == stateFailed {
		status["level"] = "Error"
	}
	if cause != nil && !s.options.Variants.NoCauseInInstanceView {
		status["code"] = "ProvisioningState/failed/" + cause.Code
		status["message"] = cause.Message
	}
	return status
}
