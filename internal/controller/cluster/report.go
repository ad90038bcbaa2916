package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

var conditionTypes = map[arm.Type]string{
	arm.Groups:           infrav1.ResourceGroupReadyCondition,
	arm.Networks:         infrav1.VNetReadyCondition,
	arm.Peerings:         infrav1.VnetPeeringReadyCondition,
	arm.SecurityGroups:   infrav1.SecurityGroupsReadyCondition,
	arm.RouteTables:      infrav1.RouteTablesReadyCondition,
	arm.PublicIPs:        infrav1.PublicIPsReadyCondition,
	arm.NATGateways:      infrav1.NATGatewaysReadyCondition,
	arm.Subnets:          infrav1.SubnetsReadyCondition,
	arm.LoadBalancers:    infrav1.LoadBalancersReadyCondition,
	arm.DNSZones:         infrav1.PrivateDNSZoneReadyCondition,
	arm.DNSLinks:         infrav1.PrivateDNSLinkReadyCondition,
	arm.DNSRecordsA:      infrav1.PrivateDNSRecordReadyCondition,
	arm.DNSRecordsAAAA:   infrav1.PrivateDNSRecordReadyCondition,
	arm.BastionHosts:     infrav1.BastionHostReadyCondition,
	arm.PrivateEndpoints: infrav1.PrivateEndpointsReadyCondition,
}

func (s steps) report(v *visit, cluster *plan.Cluster, result converge.Result) error {
	c := v.Object
	v.Report(result, conditionTypes)
	s.SetCondition(c, lifecycle.ConditionFor(infrav1.NetworkInfrastructureReadyCondition, outcome.Of(result.Err)))
	c.Status.LongRunningOperationStates = nil // CAPZ's; the resources themselves tell how they ended
	if result.Err != nil {
		return result.Err
	}

	cluster.WriteBack(&c.Spec, result.Observed)
	endpoint, planned := &c.Spec.ControlPlaneEndpoint, cluster.Endpoint()
	endpoint.Host, endpoint.Port = cmp.Or(endpoint.Host, planned.Host), cmp.Or(endpoint.Port, planned.Port)
	if endpoint.Host == "" || endpoint.Port == 0 {
		return outcome.Block(infrav1.ExternallyManagedControlPlaneReason,
			"spec.controlPlaneEnabled is false; waiting for the control plane provider to set the host and port of spec.controlPlaneEndpoint")
	}
	c.Status.Ready, c.Status.Initialization.Provisioned = true, true
	return nil
}

// reportFailureDomains comes before the plan, which spreads public IPs over these zones.
func (s steps) reportFailureDomains(ctx context.Context, v *visit, azure *arm.Client) error {
	domains := &v.Object.Status.FailureDomains
	labels, readable, err := s.Gate.Labels(ctx, kinds.AzureCluster)
	switch {
	case err != nil:
		return err
	case !readable:
		domains.Shape = s.FailureDomainsShape
	case labels[capi.ContractV1beta2Label] != "":
		domains.Shape = infrav1.FailureDomainsList
	default:
		domains.Shape = infrav1.FailureDomainsMap
	}

	place := v.Record.Place()
	catalog, err := azure.Catalog(ctx, place.Subscription, place.Location)
	if err != nil {
		return fmt.Errorf("listing the zones of %s: %w", place.Location, err)
	}
	zones := catalog.Zones
	if v.Record.Provisioned() { // a zone that has machines in it must not vanish with a restriction
		zones = slices.Compact(slices.Sorted(slices.Values(slices.Concat(zones, domains.Names()))))
	}
	domains.Items = plan.FailureDomains(v.Object.Spec, zones)
	return nil
}
