package azuresim

import (
	"net/http"
	"slices"
	"strings"
)

// The types with which Azure Monitor's agents collect data.
const (
	DataCollectionRules        Type = "Microsoft.Insights/dataCollectionRules"
	DataCollectionEndpoints    Type = "Microsoft.Insights/dataCollectionEndpoints"
	DataCollectionAssociations Type = "Microsoft.Insights/dataCollectionRuleAssociations"
)

const (
	immutableID        = "properties.immutableId"
	collectionEndpoint = "properties.dataCollectionEndpointId"
	collectionRule     = "properties.dataCollectionRuleId"
	logDestinations    = "properties.destinations.logAnalytics"
)

func init() { register(dataCollectionTypes) }

func dataCollectionTypes() []*resourceType {
	atOnce := synchronous(http.StatusOK)
	return []*resourceType{{
		name: DataCollectionRules, provider: monitor, protocol: atOnce, tracked: true, etag: quotedETag,
		generated: []string{immutableID},
		complete: func(w *write, r *resource, _ Resource) *Error {
			r.doc.setDefault(immutableID, "dcr-"+strings.ReplaceAll(w.newGUID(), "-", ""))
			for _, destination := range r.doc.Items(logDestinations) {
				if workspace := w.find(destination.Text("workspaceResourceId")); workspace != nil {
					destination.Set("workspaceId", workspace.doc.At(customerID))
				}
			}
			return nil
		},
		check:       checkCollectionRule,
		checkDelete: checkNoAssociation,
	}, {
		name: DataCollectionEndpoints, provider: monitor, protocol: atOnce, tracked: true, etag: quotedETag,
		defaults:  Resource{"properties.networkAcls.publicNetworkAccess": "Enabled"},
		generated: []string{immutableID},
		complete: func(w *write, r *resource, _ Resource) *Error {
			r.doc.setDefault(immutableID, "dce-"+strings.ReplaceAll(w.newGUID(), "-", ""))
			return nil
		},
	}, {
		name: DataCollectionAssociations, provider: monitor, protocol: atOnce, stateless: true, etag: quotedETag,
		check:   checkAssociation,
		missing: func(address) *Error { return &Error{Status: http.StatusNotFound, Code: "ResourceNotFound"} },
	}}
}

func invalidPayload(format string, args ...any) *Error {
	return refusal(http.StatusBadRequest, "InvalidPayload", format, args...)
}

func checkCollectionRule(w *write, r *resource, _ Resource) *Error {
	for _, destination := range r.doc.Items(logDestinations) {
		if id := destination.Text("workspaceResourceId"); !w.holds(Workspaces, id) {
			return refusal(http.StatusBadRequest, "WorkspaceNotFound", "The workspace '%s' was not found.", id)
		}
	}
	if id := r.doc.Text(collectionEndpoint); id != "" && !w.holds(DataCollectionEndpoints, id) {
		return invalidPayload("The data collection endpoint '%s' was not found.", id)
	}
	var defined []string
	for _, ofOneSort := range r.doc.object("properties.destinations") {
		for _, destination := range objectsIn(ofOneSort) {
			defined = append(defined, destination.Name())
		}
	}
	for _, flow := range r.doc.Items("properties.dataFlows") {
		for _, name := range flow.texts("destinations") {
			if !slices.Contains(defined, name) {
				return invalidPayload("A data flow names the destination '%s', which is not defined.", name)
			}
		}
	}
	return nil
}

func checkNoAssociation(s *Simulator, rule *resource) *Error {
	for _, r := range s.resources {
		if r.typ == DataCollectionAssociations && r.doc.is(collectionRule, rule.id) {
			return refusal(http.StatusBadRequest, "ExistingAssociationsPreventDelete",
				"The data collection rule '%s' has associations, which must be deleted first.", rule.name)
		}
	}
	return nil
}

func checkAssociation(w *write, r *resource, _ Resource) *Error {
	rule := r.doc.Text(collectionRule)
	endpoint := r.doc.Text(collectionEndpoint)
	switch {
	case (rule == "") == (endpoint == ""):
		return invalidPayload("An association needs either a rule or an endpoint.")
	case rule != "" && !w.holds(DataCollectionRules, rule), rule == "" && !w.holds(DataCollectionEndpoints, endpoint):
		return invalidPayload("The resource '%s' was not found.", rule+endpoint)
	case endpoint != "" && key(r.name) != "configurationaccessendpoint":
		return invalidPayload("The association with an endpoint must be named configurationAccessEndpoint.")
	}
	return nil
}
