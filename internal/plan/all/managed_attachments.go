package plan

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

func (l *managedLayout) addFleetMember() {
	spec := l.managed.FleetsMember
	if spec == nil {
		return
	}
	fleet := arm.GroupID(l.place.Subscription, spec.ManagerResourceGroup).Child(arm.Fleets, spec.ManagerName)
	var member aksFleetMember
	member.Properties.ClusterResourceID, member.Properties.Group = l.plane.ID(), cmp.Or(spec.Group, "default")
	l.add(converge.Resource{ID: fleet.Child(arm.FleetMembers, l.memberName()), Want: member, After: []arm.ID{l.plane.ID()}})
}

func (l *managedLayout) memberName() string {
	return cmp.Or(l.managed.FleetsMember.Name, l.plane.ClusterName)
}

func (l *managedLayout) addClusterExtensions() {
	for _, spec := range l.managed.Extensions {
		l.add(converge.Resource{ID: l.plane.ID().Child(arm.ClusterExtensions, spec.Name), Want: l.clusterExtension(spec), Adopt: true})
	}
}

func (l *managedLayout) clusterExtension(spec infrav1.ClusterExtension) aksExtension {
	extension := aksExtension{Identity: aksIdentity{Type: spec.Identity}, Properties: aksExtensionProperties{
		ExtensionType: spec.ExtensionType, AutoUpgradeMinorVersion: spec.AutoUpgradeMinorVersion,
		ReleaseTrain: spec.ReleaseTrain, Version: spec.Version, ConfigurationSettings: spec.ConfigurationSettings,
		AKSAssignedIdentity: aksIdentity{Type: spec.AKSAssignedIdentityType},
	}}
	if extension.Plan = spec.Plan.DeepCopy(); extension.Plan != nil {
		extension.Plan.Name = cmp.Or(spec.Plan.Name, l.name+"-"+spec.Plan.Product)
	}
	switch scope := valueOf(spec.Scope); scope.ScopeType {
	case "Cluster":
		extension.Properties.Scope.Cluster = &aksClusterScope{scope.ReleaseNamespace}
	case "Namespace":
		extension.Properties.Scope.Namespace = &aksNamespaceScope{scope.TargetNamespace}
	}
	return extension
}

func (l *managedLayout) checkAttachments() {
	if member := l.managed.FleetsMember; member != nil {
		l.checkName("spec.fleetsMember.managerResourceGroup", member.ManagerResourceGroup, groupName)
		l.checkName("spec.fleetsMember.managerName", member.ManagerName, fleetName)
		l.checkName("spec.fleetsMember.name", l.memberName(), fleetName)
	}
	names := l.distinct()
	for i, spec := range l.managed.Extensions {
		field := item("spec.extensions", i)
		l.checkName(field+".name", spec.Name, resourceName)
		names(field+".name", spec.Name)
		l.required(field+".extensionType", spec.ExtensionType)
	}
	addons := l.distinct()
	for i, addon := range l.managed.AddonProfiles {
		l.required(item("spec.addonProfiles", i)+".name", addon.Name)
		addons(item("spec.addonProfiles", i)+".name", addon.Name)
	}
}
