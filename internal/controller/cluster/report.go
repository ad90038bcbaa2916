package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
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

func report(
	ctx context.Context, r *lifecycle.Request,
	c *infrav1.AzureCluster, planned *clusterplan.Plan, result converge.Result,
) error {
	r.Report(result, conditionTypes)
	r.Kube.SetCondition(conditions.For(infrav1.NetworkInfrastructureReadyCondition, outcome.Of(result.Err)))
	c.Status.LongRunningOperationStates = nil // only CAPZ uses these
	if result.Err != nil {
		return result.Err
	}

	if err := writeBack(ctx, r, c, planned, result.Observed); err != nil {
		return err
	}
	if endpoint := c.Spec.ControlPlaneEndpoint; endpoint.Host == "" || endpoint.Port == 0 {
		return outcome.Block(infrav1.ExternallyManagedControlPlaneReason,
			"spec.controlPlaneEnabled is false; "+
				"waiting for the control plane provider to set the host and port of spec.controlPlaneEndpoint")
	}
	c.Status.Ready = true
	c.Status.Initialization.Provisioned = true
	return nil
}

// writeBack stores in the spec what other programs read from it.
func writeBack(
	ctx context.Context, r *lifecycle.Request, c *infrav1.AzureCluster, planned *clusterplan.Plan, seen graph.Observed,
) error {
	filled := c.DeepCopy()
	planned.WriteBack(&filled.Spec, seen)
	if err := r.Kube.StoreDefaults(ctx, filled); err != nil {
		return err
	}
	// The endpoint is no default: Cluster API needs it, whoever else has applied an empty one.
	endpoint := &c.Spec.ControlPlaneEndpoint
	endpoint.Host = cmp.Or(endpoint.Host, planned.Endpoint().Host)
	endpoint.Port = cmp.Or(endpoint.Port, planned.Endpoint().Port)
	r.Record.SetDefaults(planned.WithStoredSubnets(r.Record.Defaults(), c.Spec))
	return r.SaveRecord(ctx)
}

// reportFailureDomains must come before the plan, which spreads public IPs over these zones.
func reportFailureDomains(ctx context.Context, r *lifecycle.Request, c *infrav1.AzureCluster) error {
	domains := &c.Status.FailureDomains
	place := r.Record.Place()
	catalog, err := r.Login().Azure.Catalog(ctx, place.Subscription, place.Location)
	if err != nil {
		return fmt.Errorf("listing the zones of %s: %w", place.Location, err)
	}
	zones := catalog.Zones
	// Azure can restrict a zone that has machines in it, and that must not remove the failure domain.
	if r.Record.Provisioned() {
		zones = slices.Compact(slices.Sorted(slices.Values(slices.Concat(zones, domains.Names()))))
	}
	domains.Items = clusterplan.FailureDomains(c.Spec, zones)
	return nil
}
