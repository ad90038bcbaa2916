package aso

import (
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

var conditionTypes = map[arm.Type]string{
	arm.Groups:            infrav1.ResourceGroupReadyCondition,
	arm.Networks:          infrav1.VNetReadyCondition,
	arm.Subnets:           infrav1.SubnetsReadyCondition,
	arm.NATGateways:       infrav1.NATGatewaysReadyCondition,
	arm.BastionHosts:      infrav1.BastionHostReadyCondition,
	arm.PrivateEndpoints:  infrav1.PrivateEndpointsReadyCondition,
	arm.ManagedClusters:   infrav1.ManagedClusterRunningCondition,
	arm.AgentPools:        infrav1.AgentPoolsReadyCondition,
	arm.FleetMembers:      infrav1.FleetReadyCondition,
	arm.ClusterExtensions: infrav1.AKSExtensionsReadyCondition,
}

// report sets the conditions and status.resources. What the engine could not read stays as it was.
func (m *manifests) report(result converge.Result) {
	m.request.Report(result, conditionTypes)

	var statuses []infrav1.ResourceStatus
	for _, head := range kinds.HeadsOf(m.object) {
		ready, known := readiness(result, m.pins().Of(head.Name))
		if !known {
			ready = gather.ReportsReady(m.object, head.Name)
		}
		statuses = append(statuses, statusOf(head, ready && m.object.GetDeletionTimestamp().IsZero()))
	}
	for _, pin := range m.pins().Removed() {
		if rec := m.request.Record; rec.Has(pin.ID) {
			statuses = append(statuses, statusOf(aso.Identify(pin.Name, rec.Entry(pin.ID).APIVersion), false))
		}
	}
	_, status := m.object.Inline()
	status.Resources = statuses
}

func statusOf(head aso.Head, ready bool) infrav1.ResourceStatus {
	return infrav1.ResourceStatus{
		Resource: infrav1.StatusResource{
			Group:   head.Group,
			Version: head.Version,
			Kind:    head.Kind,
			Name:    head.Name.Name,
		},
		Ready: ready,
	}
}

func readiness(result converge.Result, id arm.ID) (ready, known bool) {
	i := slices.IndexFunc(result.Resources, func(s converge.Status) bool { return s.ID.Is(id) })
	return i >= 0 && result.Resources[i].Halt == nil, i >= 0
}
