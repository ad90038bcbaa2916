package azuresim

import "net/http"

// AvailabilitySets spread VMs over fault domains.
const AvailabilitySets Type = "Microsoft.Compute/availabilitySets"

func init() { register(availabilitySetTypes) }

func availabilitySetTypes() []*resourceType {
	const faultDomains, updateDomains = "properties.platformFaultDomainCount", "properties.platformUpdateDomainCount"
	return []*resourceType{{
		name:      AvailabilitySets,
		provider:  compute,
		protocol:  synchronous(http.StatusOK),
		tracked:   true,
		stateless: true,
		names:     usualNames,
		defaults:  Resource{"sku.name": "Classic", faultDomains: 2, updateDomains: 5},
		immutable: []immutable{{faultDomains, propertyChangeNotAllowed}, {updateDomains, propertyChangeNotAllowed}},
		check: func(w *write, r *resource, _ Resource) *Error {
			if count, most := r.doc.number(faultDomains), faultDomainsOf(w.locationOf(r)); count < 1 || count > most {
				return invalidParameter("platformFaultDomainCount",
					"The specified fault domain count %d must fall in the range 1 to %d.", count, most)
			}
			return nil
		},
		render: func(_ *Simulator, _ *resource, doc Resource, v view) {
			if !v.firstReply {
				doc.setDefault("properties.virtualMachines", []any{})
			}
		},
		inUse: func(r, _ *resource) *Error {
			return notAllowed(
				"Availability Set '%s' cannot be deleted. Before deleting an Availability Set please ensure that it "+
					"does not contain any VM.", r.name)
		},
	}}
}
