package managed

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

var extensionsPath = plan.SpecPath.Child("extensions")

type aksExtension struct {
	Identity   aksIdentity            `json:"identity,omitzero"`
	Plan       *infrav1.ExtensionPlan `json:"plan,omitempty"`
	Properties aksExtensionProperties `json:"properties"`
}

type aksExtensionProperties struct {
	ExtensionType           string            `json:"extensionType"`
	AutoUpgradeMinorVersion *bool             `json:"autoUpgradeMinorVersion,omitempty"`
	ReleaseTrain            string            `json:"releaseTrain,omitempty"`
	Version                 string            `json:"version,omitempty"`
	ConfigurationSettings   map[string]string `json:"configurationSettings,omitempty"`
	AKSAssignedIdentity     aksIdentity       `json:"aksAssignedIdentity,omitzero"`

	Scope struct {
		Cluster   *aksClusterScope   `json:"cluster,omitempty"`
		Namespace *aksNamespaceScope `json:"namespace,omitempty"`
	} `json:"scope,omitzero"`
}

type aksClusterScope struct {
	ReleaseNamespace string `json:"releaseNamespace,omitempty"`
}

type aksNamespaceScope struct {
	TargetNamespace string `json:"targetNamespace,omitempty"`
}

func (d *draft) addExtensions() {
	for _, spec := range d.spec.Extensions {
		id := d.facts.ID().Child(arm.ClusterExtensions, spec.Name)
		d.Add(graph.Resource{ID: id, Want: d.extension(spec), Ownership: graph.ByName})
	}
}

func (d *draft) extension(spec infrav1.ClusterExtension) aksExtension {
	extension := aksExtension{
		Identity: aksIdentity{Type: spec.Identity},
		Plan:     spec.Plan.DeepCopy(),
		Properties: aksExtensionProperties{
			ExtensionType:           spec.ExtensionType,
			AutoUpgradeMinorVersion: spec.AutoUpgradeMinorVersion,
			ReleaseTrain:            spec.ReleaseTrain,
			Version:                 spec.Version,
			ConfigurationSettings:   spec.ConfigurationSettings,
			AKSAssignedIdentity:     aksIdentity{Type: spec.AKSAssignedIdentityType},
		},
	}
	if spec.Plan != nil {
		extension.Plan.Name = cmp.Or(spec.Plan.Name, d.name+"-"+spec.Plan.Product)
	}
	switch scope := plan.ValueOf(spec.Scope); scope.ScopeType {
	case "Cluster":
		extension.Properties.Scope.Cluster = &aksClusterScope{scope.ReleaseNamespace}
	case "Namespace":
		extension.Properties.Scope.Namespace = &aksNamespaceScope{scope.TargetNamespace}
	}
	return extension
}

func (d *draft) checkExtensions() {
	distinct := d.Distinct()
	for i, spec := range d.spec.Extensions {
		path := extensionsPath.Index(i)
		d.CheckName(path.Child("name"), spec.Name, plan.ResourceName)
		distinct(path.Child("name"), spec.Name)
		d.Required(path.Child("extensionType"), spec.ExtensionType)
	}
}
