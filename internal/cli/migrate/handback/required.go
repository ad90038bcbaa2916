package handback

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// requiredField is a field that CAPZ's schema requires wherever its parent is present, even if it is empty. CAPZ's
// webhook stores its default there, which as a rule is Go's zero value.
type requiredField struct {
	// path is in the notation of package jsondoc.
	path string
	zero any
}

const templateSpec = "spec.template.spec"

var (
	ofSubnetTemplate = []requiredField{
		{"name", ""},
		{"natGateway.name", ""},
		{"securityGroup.securityRules[].description", ""},
		{"securityGroup.securityRules[].direction", string(infrav1.SecurityRuleDirectionInbound)},
	}
	ofSubnet = append([]requiredField{
		{"natGateway.ip.name", ""},
		{"routeTable.name", ""},
		{"securityGroup.name", ""},
	}, ofSubnetTemplate...)
	ofClusterNames = []requiredField{
		{"networkSpec.vnet.name", ""},
		{"networkSpec.apiServerLB.frontendIPs[].publicIP.name", ""},
		{"networkSpec.nodeOutboundLB.frontendIPs[].publicIP.name", ""},
		{"networkSpec.controlPlaneOutboundLB.frontendIPs[].publicIP.name", ""},
		{"bastionSpec.azureBastion.publicIP.name", ""},
	}
	ofVM = []requiredField{
		{"vmSize", ""},
		{"osDisk", jsondoc.Object{"osType": "Linux", "cachingType": "None"}},
	}
	ofIdentities = []requiredField{{"userAssignedIdentities[].providerID", ""}}
	ofMachine    = slices.Concat(ofVM, ofIdentities)
	ofPool       = slices.Concat(
		[]requiredField{{"location", ""}, {"template", jsondoc.Object{}}}, under("template", ofVM), ofIdentities)
	ofControlPlane = []requiredField{
		{"location", ""},
		{"resourceGroupName", ""},
		{"virtualNetwork.name", ""},
		{"virtualNetwork.subnet.name", ""},
		{"aadProfile.managed", false},
		{"aadProfile.adminGroupObjectIDs", []any{}},
		{"addonProfiles[].enabled", false},
		{"securityProfile.azureKeyVaultKms.enabled", false},
		{"securityProfile.azureKeyVaultKms.keyID", ""},
		{"securityProfile.defender.logAnalyticsWorkspaceResourceID", ""},
		{"securityProfile.defender.securityMonitoring", jsondoc.Object{}},
		{"securityProfile.defender.securityMonitoring.enabled", false},
		{"securityProfile.imageCleaner.enabled", false},
		{"securityProfile.workloadIdentity.enabled", false},
	}
	ofAgentPool = []requiredField{
		{"sku", ""},
		{"taints[].value", ""},
	}
)

// requiredFields has the required fields of each kind. A parent comes before its own fields.
var requiredFields = map[string][]requiredField{
	infrav1.AzureClusterKind:                     under("spec", append(ofCluster(ofSubnet), ofClusterNames...)),
	infrav1.AzureClusterTemplateKind:             under(templateSpec, ofCluster(ofSubnetTemplate)),
	infrav1.AzureMachineKind:                     under("spec", ofMachine),
	infrav1.AzureMachineTemplateKind:             under(templateSpec, ofMachine),
	infrav1.AzureMachinePoolKind:                 under("spec", ofPool),
	infrav1.AzureManagedControlPlaneKind:         under("spec", ofControlPlane),
	infrav1.AzureManagedControlPlaneTemplateKind: under(templateSpec, ofControlPlane),
	infrav1.AzureManagedMachinePoolKind:          under("spec", ofAgentPool),
	infrav1.AzureManagedMachinePoolTemplateKind:  under(templateSpec, ofAgentPool),
}

// omittedIfEmpty has, by kind, the fields in which "" stands for no value, and in which CAPZ refuses or misreads it.
var omittedIfEmpty = map[string][]string{
	infrav1.AzureClusterKind:             ruleDirections("spec"),
	infrav1.AzureClusterTemplateKind:     ruleDirections(templateSpec),
	infrav1.AzureMachineKind:             cachingTypes("spec"),
	infrav1.AzureMachineTemplateKind:     cachingTypes(templateSpec),
	infrav1.AzureMachinePoolKind:         cachingTypes("spec.template"),
	infrav1.AzureManagedControlPlaneKind: {"spec.sshPublicKey"}, // CAPZ generates a key for "".
}

func ruleDirections(spec string) []string {
	const direction = ".securityGroup.securityRules[].direction"
	return []string{spec + ".networkSpec.subnets[]" + direction, spec + ".bastionSpec.azureBastion.subnet" + direction}
}

func cachingTypes(spec string) []string {
	return []string{spec + ".osDisk.cachingType", spec + ".dataDisks[].cachingType"}
}

func ofCluster(subnet []requiredField) []requiredField {
	return slices.Concat(
		[]requiredField{{"location", ""}},
		under("networkSpec.subnets[]", subnet),
		under("bastionSpec.azureBastion.subnet", subnet),
	)
}

func under(parent string, fields []requiredField) []requiredField {
	moved := make([]requiredField, len(fields))
	for i, field := range fields {
		moved[i] = requiredField{jsondoc.Join(parent, field.path), field.zero}
	}
	return moved
}

// fitCAPZSchema removes the empty fields that CAPZ would refuse or misread, and adds those that it requires.
func fitCAPZSchema(obj *migrate.Object) {
	for _, path := range omittedIfEmpty[obj.GetKind()] {
		parents, name := parentsOf(obj, path)
		for _, parent := range parents {
			if parent[name] == "" {
				delete(parent, name)
			}
		}
	}
	for _, field := range requiredFields[obj.GetKind()] {
		parents, name := parentsOf(obj, field.path)
		for _, parent := range parents {
			if parent[name] == nil {
				parent[name] = runtime.DeepCopyJSONValue(field.zero)
			}
		}
	}
}

// parentsOf returns the objects that hold the field at a path, or would, and the field's name.
func parentsOf(obj *migrate.Object, path string) (parents []jsondoc.Object, name string) {
	dot := strings.LastIndex(path, ".")
	return jsondoc.Objects(obj.Object, path[:dot]), path[dot+1:]
}
