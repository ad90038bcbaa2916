package handback

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// The tables here and in required.go have every way in which CAPZ's CRDs are narrower than capaz's. A test compares
// the two sets of CRDs, and fails on a difference that no table has.

// lackingKinds are the kinds that CAPZ does not have, each with the remedy.
var lackingKinds = map[string]string{
	infrav1.AzureMachinePoolTemplateKind: "take the pools that use it out of their Clusters' topology and " +
		"ClusterClass, " +
		"and delete it",
}

const templateMetadata = "spec.template.metadata"

// lackingFields has, by kind, the fields that CAPZ's CRDs do not have. The API server would drop them without a word.
var lackingFields = map[string][]string{
	infrav1.AzureClusterTemplateKind:                {templateMetadata},
	infrav1.AzureManagedClusterTemplateKind:         {templateMetadata},
	infrav1.AzureManagedControlPlaneTemplateKind:    {templateMetadata, templateSpec + ".fleetsMember.name"},
	infrav1.AzureManagedMachinePoolTemplateKind:     {templateMetadata},
	infrav1.AzureASOManagedClusterTemplateKind:      {templateMetadata},
	infrav1.AzureASOManagedControlPlaneTemplateKind: {templateMetadata},
	infrav1.AzureASOManagedMachinePoolTemplateKind:  {templateMetadata},
}

// neededFields has, by kind, the fields that CAPZ requires wherever their parent is present, and that may not be empty.
// The completers fill in those that have a default.
var neededFields = map[string][]string{
	infrav1.AzureClusterKind: {
		"spec.networkSpec.subnets[].role",
		"spec.networkSpec.apiServerLB.frontendIPs[].name",
		"spec.networkSpec.nodeOutboundLB.frontendIPs[].name",
		"spec.networkSpec.controlPlaneOutboundLB.frontendIPs[].name",
		"spec.bastionSpec.azureBastion.subnet.role",
	},
	infrav1.AzureClusterTemplateKind: {
		templateSpec + ".networkSpec.subnets[].role",
		templateSpec + ".bastionSpec.azureBastion.subnet.role",
	},
	infrav1.AzureManagedControlPlaneKind:         {"spec.version", "spec.identityRef"},
	infrav1.AzureManagedControlPlaneTemplateKind: {templateSpec + ".version", templateSpec + ".identityRef"},
}

// checkSchema stops at whatever CAPZ's CRDs would drop or refuse of the wanted object.
func (p *objectPlan) checkSchema() {
	kind := p.wanted.GetKind()
	if remedy, lacking := lackingKinds[kind]; lacking {
		p.stop(remedy, "is of a kind that CAPZ lacks")
	}
	for _, path := range lackingFields[kind] {
		if slices.ContainsFunc(jsondoc.All(p.wanted.Object, path), hasContent) {
			p.stop(p.schemaRemedy("remove the field"), "has %s, which CAPZ lacks and would drop", path)
		}
	}
	for _, path := range neededFields[kind] {
		parents, name := parentsOf(p.wanted, path)
		if slices.ContainsFunc(parents, func(parent jsondoc.Object) bool { return !hasContent(parent[name]) }) {
			p.stop(p.schemaRemedy("set the field"), "has no %s, which CAPZ requires", path)
		}
	}
}

func (p *objectPlan) schemaRemedy(edit string) string {
	if isTemplate(p.stored.GetKind()) {
		return edit + ", or " + replaceTheTemplate + ". A ClusterClass can give each Cluster the value instead"
	}
	return edit
}

// hasContent reports whether a JSON value is more than an empty one.
func hasContent(value any) bool {
	switch value := value.(type) {
	case jsondoc.Object:
		return len(value) > 0
	case []any:
		return len(value) > 0
	}
	return value != nil && value != ""
}

func isTemplate(kind string) bool { return strings.HasSuffix(kind, "Template") }
