package azuresim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// The types that are attached to managed clusters.
const (
	MaintenanceConfigurations Type = ManagedClusters + "/maintenanceConfigurations"
	Fleets                    Type = "Microsoft.ContainerService/fleets"
	FleetMembers              Type = Fleets + "/members"
	ClusterExtensions         Type = "Microsoft.KubernetesConfiguration/extensions"
)

const memberCluster = "properties.clusterResourceId"

func init() { register(aksExtraTypes) }

// aksExtraTypes is what is attached to managed clusters without being part of their one operation at a time.
func aksExtraTypes() []*resourceType {
	fleetNames := regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	return []*resourceType{{
		name:      MaintenanceConfigurations,
		provider:  aksAttachments,
		protocol:  synchronous(http.StatusOK),
		stateless: true,
		complete: func(w *write, r *resource, _ Resource) *Error {
			if window := r.doc.object("properties.maintenanceWindow"); window != nil {
				window.fillFrom(Resource{"utcOffset": "+00:00", "startDate": w.today()})
			}
			return nil
		},
		check:   checkMaintenance,
		missing: func(a address) *Error { return unwrapped(notFound(a)) },
	}, {
		name: Fleets, provider: aksAttachments, protocol: aksProtocol, tracked: true, names: fleetNames,
	}, {
		name: FleetMembers, provider: aksAttachments, protocol: aksProtocol, names: fleetNames,
		immutable: []immutable{{memberCluster, propertyChangeNotAllowed}},
		check:     checkFleetMember,
	}, {
		name: ClusterExtensions, provider: aksAttachments, protocol: aksProtocol, names: usualNames,
		defaults: Resource{
			"properties.autoUpgradeMinorVersion": true,
			"properties.releaseTrain":            "Stable",
			"properties.isSystemExtension":       false,
		},
		generated: []string{"properties.currentVersion", "properties.aksAssignedIdentity.principalId"},
		writeOnly: []string{
			"identity", "properties.aksAssignedIdentity.type", "properties.configurationProtectedSettings",
		},
		immutable: []immutable{
			{"properties.extensionType", propertyChangeNotAllowed}, {"properties.scope", propertyChangeNotAllowed},
		},
		complete: completeClusterExtension,
		check:    checkClusterExtension,
		missing:  resourceNotFound,
	}}
}

func checkMaintenance(w *write, r *resource, _ Resource) *Error {
	window := r.doc.object("properties.maintenanceWindow")
	switch hours := window.number("durationHours"); {
	case !slices.Contains([]string{"default", "aksmanagedautoupgradeschedule", "aksmanagednodeosupgradeschedule"},
		key(r.name)):
		return aksError("InvalidParameter",
			"The name of a maintenance configuration must be default, aksManagedAutoUpgradeSchedule "+
				"or aksManagedNodeOSUpgradeSchedule, not '%s'.", r.name)
	case window != nil && (hours < 4 || hours > 24):
		return aksError("InvalidParameter", "The durationHours of a maintenance window must be from 4 to 24.")
	case window != nil && len(window.object("schedule")) != 1:
		return aksError("InvalidParameter", "The schedule of a maintenance window must have exactly one of daily, "+
			"weekly, absoluteMonthly and relativeMonthly.")
	case window != nil && window.Text("startDate") < w.today():
		return aksError("InvalidParameter", "The input 'maintenanceWindow.startDate' %s is before the current time.",
			window.Text("startDate"))
	}
	return nil
}

func (s *Simulator) today() string { return s.now.UTC().Format(time.DateOnly) }

func checkFleetMember(w *write, r *resource, old Resource) *Error {
	id := r.doc.Text(memberCluster)
	if cluster := w.find(id); old == nil && (cluster == nil || cluster.typ != ManagedClusters) {
		return invalidParameter("clusterResourceId", "The managed cluster '%s' was not found.", id)
	}
	for _, other := range w.resources {
		if other.typ == FleetMembers && other != r && other.doc.is(memberCluster, id) {
			return refusal(http.StatusConflict, "Conflict",
				"The managed cluster '%s' is already a member of a fleet.", id)
		}
	}
	return nil
}

func completeClusterExtension(w *write, r *resource, old Resource) *Error {
	extension := r.doc.object("properties")
	extension.Set("extensionType", key(extension.Text("extensionType")))
	extension.Set("currentVersion", cmp.Or(extension.Text("version"), extension.Text("currentVersion"), "1.0.0"))
	extension.setDefault("scope", old.At("properties.scope"))
	if extension.At("scope.namespace") == nil {
		extension.setDefault("scope.cluster.releaseNamespace", r.name)
	}
	extension.setDefault("configurationSettings", Resource{})
	if extension.At("aksAssignedIdentity.principalId") == nil {
		extension.Set("aksAssignedIdentity.principalId", w.newPrincipalID())
	}
	return nil
}

func checkClusterExtension(w *write, r *resource, _ Resource) *Error {
	switch cluster, extension := w.find(r.parent), r.doc.object("properties"); {
	case cluster == nil || cluster.typ != ManagedClusters:
		return unsupported(http.MethodPut, r.address)
	case cluster.power == "" || cluster.state == stateDeleting:
		return refusal(http.StatusConflict, "Conflict",
			"Cluster %s takes no extension while it is %s.", cluster.name, cluster.state)
	case extension.Text("extensionType") == "":
		return missingParameter("extensionType")
	case extension.Text("version") != "" && extension.flag("autoUpgradeMinorVersion"):
		return invalidParameter("version", "A version can be given only if autoUpgradeMinorVersion is false.")
	}
	return nil
}
