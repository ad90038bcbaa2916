package rules

import (
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

const (
	aksBalancer = "properties.networkProfile.loadBalancerProfile."
	aksGateway  = "properties.networkProfile.natGatewayProfile."
	aksPools    = "properties.agentPoolProfiles"
)

var aksTypes = map[arm.Type]Type{
	arm.ManagedClusters: {
		Update:       diff.OwnFields,
		ScarceWrites: true,
		Abortable:    true,
		GoneRemedy:   recreateCluster,
		Sharing:      Exclusive,
		Stage:        stageCompute,
		Service:      aks{},
		Fields:       clusterFields,
		Unsent:       []string{"properties.httpProxyConfig.effectiveNoProxy"},
	},
	arm.AgentPools: {
		Update:       diff.OwnFields,
		ScarceWrites: true,
		Abortable:    true,
		Tags:         ParentTags,
		Deletion:     WithParent,
		Prunable:     true,
		Fields:       poolFields,
	},
	// AKS refuses the start date that it has filled in once that has passed, and a second kind of schedule.
	arm.MaintenanceConfigurations: {
		Update:   diff.Replace,
		Tags:     ParentTags,
		Deletion: WithParent,
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.*": {Remove: diff.IfSet},
		},
	},
	arm.ClusterExtensions: {
		Update:   diff.Replace,
		Tags:     ParentTags,
		Deletion: WithParent,
		Prunable: true,
		Fields: diff.FieldRules{
			// On an AKS cluster, Azure accepts the types of both identities and returns neither.
			"identity.type":                       {Send: diff.IfShown},
			"properties.aksAssignedIdentity.type": {Send: diff.IfShown},

			"plan.promotionCode":                        {Send: diff.Initial},
			"properties.configurationProtectedSettings": {Send: diff.WriteOnly},
			"properties.configurationSettings":          {Object: diff.Whole},
			"properties.configurationSettings.*":        {Remove: diff.LikeTag},
			"properties.scope":                          {Send: diff.Initial, Object: diff.Whole},
		},
	},
	arm.Fleets: untouched,
	arm.FleetMembers: {
		Update:   diff.Replace,
		Tags:     ParentTagsOrRecord,
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.clusterResourceId": {Send: diff.Fixed},
			"properties.labels":            {Object: diff.Whole},
		},
	},
}

// ServiceTypes are the types whose rows have a Service, in order.
var ServiceTypes = serviceTypes()

func serviceTypes() []arm.Type {
	var types []arm.Type
	for t, row := range All() {
		if row.Service != nil {
			types = append(types, t)
		}
	}
	slices.Sort(types)
	return types
}

// IsService reports whether a resource is a ManagedService.
func IsService(id arm.ID) bool { return For(id).Service != nil }

// ServiceAround returns the ManagedService, such as an AKS cluster, that a resource is or lies in. It is empty for
// any other resource.
func ServiceAround(id arm.ID) arm.ID {
	for id != "" && !IsService(id) {
		id = id.Parent()
	}
	return id
}

// aks is the ManagedService of an AKS cluster.
type aks struct{}

func (aks) OwnerNoun() string { return "control plane" }

func (aks) NodeGroup(id arm.ID, cluster arm.Live) arm.ID {
	name := jsondoc.String(bodyOf(cluster), "properties.nodeResourceGroup")
	if name == "" {
		return ""
	}
	return arm.GroupID(id.Subscription(), name)
}

func (aks) Pools(id arm.ID, cluster arm.Live) []arm.ID {
	var pools []arm.ID
	for _, name := range valuesAt(cluster, aksPools+"[].name") {
		pools = append(pools, id.Child(arm.AgentPools, fmt.Sprint(name)))
	}
	return pools
}

func (aks) BusyPool(cluster arm.Live) string {
	for _, pool := range valuesAt(cluster, aksPools+"[]") {
		state, hasState := jsondoc.Get(pool, "provisioningState").(string)
		if hasState && (arm.Live{ID: cluster.ID, State: state}).Busy() {
			return fmt.Sprint(jsondoc.Get(pool, "name"))
		}
	}
	return ""
}

func (aks) MayHaveMade(cluster arm.Live) func(arm.Live) bool {
	outbound := managedOutboundIPs(cluster)
	return func(listed arm.Live) bool {
		return slices.ContainsFunc(outbound, listed.ID.Is) || mayBeFromAKS(listed)
	}
}

// managedOutboundIPs returns the outbound addresses that AKS made for a cluster, and not those that it was given.
func managedOutboundIPs(cluster arm.Live) []arm.ID {
	given := referencesAt(cluster, aksBalancer+"outboundIPs.publicIPs[]", aksGateway+"outboundIPs.publicIPs[]")
	inUse := referencesAt(cluster, aksBalancer+"effectiveOutboundIPs[]", aksGateway+"effectiveOutboundIPs[]")
	return slices.DeleteFunc(inUse, func(id arm.ID) bool { return slices.ContainsFunc(given, id.Is) })
}
