package handback

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// requirement is a key that CAPZ's schema wants even when it is empty, wherever its parent is present.
// Its webhook stored the zero values that Go gave it.
type requirement struct {
	path string
	zero any
}

func under(prefix string, requirements ...requirement) (moved []requirement) {
	for _, r := range requirements {
		moved = append(moved, requirement{prefix + "." + r.path, r.zero})
	}
	return moved
}

var (
	ofSubnetTemplate = []requirement{{"name", ""}, {"natGateway.name", ""}, {"securityGroup.securityRules.description", ""}}
	ofSubnet         = append([]requirement{{"natGateway.ip.name", ""}, {"routeTable.name", ""}, {"securityGroup.name", ""}}, ofSubnetTemplate...)
	ofMachine        = []requirement{{"vmSize", ""}, {"osDisk", map[string]any{"osType": "Linux", "cachingType": "None"}}}
	ofControlPlane   = []requirement{
		{"location", ""}, {"resourceGroupName", ""}, {"virtualNetwork.name", ""},
		{"aadProfile.managed", false}, {"aadProfile.adminGroupObjectIDs", []any{}}, {"addonProfiles.enabled", false},
		{"securityProfile.azureKeyVaultKms.enabled", false}, {"securityProfile.azureKeyVaultKms.keyID", ""},
		{"securityProfile.defender.logAnalyticsWorkspaceResourceID", ""},
		{"securityProfile.defender.securityMonitoring", map[string]any{}}, {"securityProfile.defender.securityMonitoring.enabled", false},
		{"securityProfile.imageCleaner.enabled", false}, {"securityProfile.workloadIdentity.enabled", false},
	}
	ofAgentPool = []requirement{{"sku", ""}, {"taints.value", ""}}

	required = map[string][]requirement{
		infrav1.AzureClusterKind:                     under("spec", ofNetwork(ofSubnet)...),
		infrav1.AzureClusterTemplateKind:             under(templateSpec, ofNetwork(ofSubnetTemplate)...),
		infrav1.AzureMachineKind:                     under("spec", ofMachine...),
		infrav1.AzureMachineTemplateKind:             under(templateSpec, ofMachine...),
		infrav1.AzureMachinePoolKind:                 under("spec.template", ofMachine...),
		infrav1.AzureManagedControlPlaneKind:         under("spec", ofControlPlane...),
		infrav1.AzureManagedControlPlaneTemplateKind: under(templateSpec, ofControlPlane...),
		infrav1.AzureManagedMachinePoolKind:          under("spec", ofAgentPool...),
		infrav1.AzureManagedMachinePoolTemplateKind:  under(templateSpec, ofAgentPool...),
	}
)

const templateSpec = "spec.template.spec"

func ofNetwork(subnet []requirement) []requirement {
	return slices.Concat([]requirement{{"location", ""}}, under("networkSpec.subnets", subnet...), under("bastionSpec.azureBastion.subnet", subnet...))
}

func fillRequired(obj *migrate.Object) {
	for _, r := range required[obj.GetKind()] {
		visit(obj.Object, r.path, func(parent map[string]any, key string) {
			if parent[key] == nil {
				parent[key] = runtime.DeepCopyJSONValue(r.zero)
			}
		})
	}
	// To CAPZ these differ from what is left out: it refuses the first, and draws a key for the second.
	dropEmpty := func(parent map[string]any, key string) {
		if parent[key] == "" {
			delete(parent, key)
		}
	}
	switch obj.GetKind() {
	case infrav1.AzureMachinePoolKind:
		visit(obj.Object, "spec.template.dataDisks.cachingType", dropEmpty)
	case infrav1.AzureManagedControlPlaneKind:
		visit(obj.Object, "spec.sshPublicKey", dropEmpty)
	}
}

// visit calls do for the last key of a dotted path, in each object that the rest leads to through objects and lists.
func visit(value any, path string, do func(parent map[string]any, key string)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			visit(element, path, do)
		}
	case map[string]any:
		if key, rest, nested := strings.Cut(path, "."); nested {
			visit(value[key], rest, do)
		} else {
			do(value, key)
		}
	}
}
