package azuresim

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
)

// This file has what Resource Manager refuses in the body of a request for any type. A client that sends back what it
// has read meets all of it.

// checkLinkedRights refuses a body that names a resource in a group in which the caller has no role.
func (w *write) checkLinkedRights() *Error {
	for _, linked := range w.request.linked() {
		if group := w.find(linked.groupID()); group != nil && group.roles != nil && len(group.roles) == 0 {
			return gatewayError(http.StatusForbidden, "LinkedAuthorizationFailed",
				"The client '%s' has permission to perform action '%s/write' on scope '%s'; however, it does not "+
					"have permission to perform the linked action on the linked scope(s) '%s'.",
				w.request.ClientID, w.request.Type, w.request.ID, linked.id)
		}
	}
	return nil
}

// checkIdentityValues refuses the client and principal IDs of a user-assigned identity, unless they are the ones that
// Resource Manager has. It never finds those of a managed cluster, whose keys AKS spells in its own way.
func (w *write) checkIdentityValues() *Error {
	const path = "identity.userAssignedIdentities"
	given := w.request.Body.object(path)
	for _, id := range slices.Sorted(maps.Keys(given)) {
		values, _ := given[id].(map[string]any)
		known := w.request.Type != ManagedClusters && reflect.DeepEqual(given[id], w.stored[0].old.object(path)[id])
		if len(values) > 0 && !known {
			return gatewayError(http.StatusBadRequest, "InvalidIdentityValues",
				"Invalid value for the identities '%s'. The 'UserAssignedIdentities' property keys should only be "+
					"empty json objects, null or the resource existing property.", id)
		}
	}
	return nil
}

// checkNestedResources refuses the list in which a VM shows its extensions, because it reads as part of a template.
func (w *write) checkNestedResources() *Error {
	nested := w.request.Body.Items("resources")
	if len(nested) == 0 {
		return nil
	}
	return gatewayError(http.StatusBadRequest, "MismatchingNestedResourceSegments",
		"The resource with name '%s' and type '%s' has incorrect segment lengths.",
		nested[0].Name(), nested[0].Text("type"))
}
