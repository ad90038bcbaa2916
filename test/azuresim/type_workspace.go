package azuresim

import (
	"net/http"
	"regexp"
)

// Workspaces are those of Log Analytics.
const Workspaces Type = "Microsoft.OperationalInsights/workspaces"

// SharedKeyPrefix starts the keys of every workspace.
const SharedKeyPrefix = "azuresim-shared-key-"

const (
	customerID = "properties.customerId"
	retention  = "properties.retentionInDays"
)

func init() { register(workspaceTypes) }

func workspaceTypes() []*resourceType {
	return []*resourceType{{
		name: Workspaces, provider: monitor, tracked: true,
		names: regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{2,61}[A-Za-z0-9]$`),
		protocol: protocol{
			create: answer{status: http.StatusCreated, state: stateCreating, async: true, retryAfter: 20},
			update: answer{status: http.StatusOK, state: stateUpdating, async: true, location: true, retryAfter: 20},
			remove: answer{status: http.StatusOK},
		},
		defaults: Resource{
			retention: 30, "properties.sku.name": "PerGB2018", "properties.workspaceCapping.dailyQuotaGb": -1,
			"properties.publicNetworkAccessForIngestion": "Enabled",
			"properties.publicNetworkAccessForQuery":     "Enabled",

			"properties.features.enableLogAccessUsingOnlyResourcePermissions": true,
		},
		generated: []string{customerID, "properties.createdDate"},
		complete: func(w *write, r *resource, _ Resource) *Error {
			r.doc.setDefault(customerID, w.newGUID())
			r.doc.setDefault("properties.createdDate", timestamp(w.now))
			return nil
		},
		check: func(_ *write, r *resource, _ Resource) *Error {
			if r.doc.number(retention) > 730 {
				return invalidParameter("retentionInDays", "The retention can be 730 days at most.")
			}
			return nil
		},
		actions: map[string]action{"sharedkeys": listSharedKeys},
		etag:    quotedETag,
	}}
}

// listSharedKeys derives the keys from the customer ID, so a test regenerates them by changing that.
func listSharedKeys(_ *Simulator, _ *call, r *resource) (*reply, *Error) {
	return newReply(http.StatusOK, Resource{
		"primarySharedKey":   SharedKeyPrefix + "primary-" + digest(r.doc.Text(customerID), "primary"),
		"secondarySharedKey": SharedKeyPrefix + "secondary-" + digest(r.doc.Text(customerID), "secondary"),
	}), nil
}
