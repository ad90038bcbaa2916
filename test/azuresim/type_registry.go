package azuresim

import (
	"net/http"
	"regexp"
	"slices"
)

// Registries are container registries.
const Registries Type = "Microsoft.ContainerRegistry/registries"

func init() { register(registryTypes) }

func registryTypes() []*resourceType {
	return []*resourceType{{
		name: Registries, provider: containerRegistry, tracked: true, names: regexp.MustCompile(`^[a-zA-Z0-9]{5,50}$`),
		protocol: protocol{
			create: answer{status: http.StatusOK},
			update: answer{status: http.StatusOK},
			remove: answer{status: http.StatusAccepted, state: stateDeleting, location: true, retryAfter: 10},
		},
		defaults: Resource{
			"properties.adminUserEnabled": false, "properties.anonymousPullEnabled": false,
			"properties.dataEndpointEnabled": false, "properties.encryption.status": "disabled",
			"properties.networkRuleBypassOptions": "AzureServices", "properties.publicNetworkAccess": "Enabled",
			"properties.policies.exportPolicy.status": "enabled", "properties.zoneRedundancy": "Disabled",
		},
		derived: []string{"sku.tier", "properties.loginServer"},
		check:   checkRegistry,
		render: func(_ *Simulator, r *resource, doc Resource, _ view) {
			doc.Set("sku.tier", doc.At("sku.name"))
			doc.Set("properties.loginServer", key(r.name)+".azurecr.io")
		},
	}}
}

func checkRegistry(w *write, r *resource, _ Resource) *Error {
	if !slices.Contains([]string{"basic", "standard", "premium"}, key(r.doc.Text("sku.name"))) {
		return invalidParameter("sku", "The SKU must be Basic, Standard or Premium.")
	}
	for _, other := range w.resources {
		if other.typ == Registries && other != r && key(other.name) == key(r.name) {
			return refusal(http.StatusConflict, "AlreadyInUse",
				"The registry DNS name %s.azurecr.io is already in use.", key(r.name))
		}
	}
	return nil
}
