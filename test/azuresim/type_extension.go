package azuresim

import "net/http"

// VMExtensions are the extensions of a VM.
const VMExtensions Type = VirtualMachines + "/extensions"

func init() { register(extensionTypes) }

func extensionTypes() []*resourceType {
	return []*resourceType{{
		name: VMExtensions, provider: compute, tracked: true, names: usualNames,
		protocol: protocol{
			create: answer{status: http.StatusCreated, state: stateCreating, async: true},
			update: answer{status: http.StatusOK, state: stateUpdating, async: true},
			remove: polledDelete(0),
		},
		defaults:  Resource{"properties.autoUpgradeMinorVersion": false, "properties.settings": Resource{}},
		derived:   []string{"properties.instanceView"},
		writeOnly: []string{"properties.protectedSettings"},
		immutable: []immutable{
			{"properties.publisher", propertyChangeNotAllowed}, {"properties.type", propertyChangeNotAllowed},
		},
		check: checkExtension,
		checkDelete: func(s *Simulator, r *resource) *Error {
			if power := s.root(r).power; power == Stopped || power == Deallocated {
				return vmNotRunning()
			}
			return nil
		},
		render: func(s *Simulator, r *resource, doc Resource, v view) {
			if v.instanceView {
				doc.Set("properties.instanceView", s.extensionView(r))
			}
		},
		missing: func(address) *Error { return entityNotFound("extensionName") },
	}}
}

func checkExtensionFields(extension Resource) *Error {
	for _, field := range []string{"publisher", "type", "typeHandlerVersion"} {
		if extension.Text("properties."+field) == "" {
			return missingParameter(field)
		}
	}
	return nil
}

func checkExtension(w *write, r *resource, _ Resource) *Error {
	if err := checkExtensionFields(r.doc); err != nil {
		return err
	}
	switch vm := w.root(r); {
	case vm.power != Running:
		return vmNotRunning()
	case vm.doc.At(osProfile+".allowExtensionOperations") == false:
		return notAllowed(
			"This operation cannot be performed when extension operations are disallowed on VM '%s'.", vm.name)
	}
	return nil
}

func vmNotRunning() *Error {
	return notAllowed("Cannot modify extensions in the VM when the VM is not running.")
}
