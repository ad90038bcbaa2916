package controlplane

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

var conditionTypes = map[arm.Type]string{
	arm.Groups:            infrav1.ResourceGroupReadyCondition,
	arm.Networks:          infrav1.VNetReadyCondition,
	arm.Subnets:           infrav1.SubnetsReadyCondition,
	arm.PrivateEndpoints:  infrav1.PrivateEndpointsReadyCondition,
	arm.ManagedClusters:   infrav1.ManagedClusterRunningCondition,
	arm.FleetMembers:      infrav1.FleetReadyCondition,
	arm.ClusterExtensions: infrav1.AKSExtensionsReadyCondition,
}

// initialize tells Cluster API that it can reach the cluster. It does not wait for extensions or the
// fleet, so that neither can hold up the pools.
func initialize(c *infrav1.AzureManagedControlPlane, live aks.Cluster) {
	host := live.FQDN
	if access := live.APIServerAccessProfile; access.EnablePrivateCluster && !access.EnablePrivateClusterPublicFQDN {
		host = live.PrivateFQDN
	}
	if host = cmp.Or(host, live.PrivateFQDN, live.FQDN); host != "" {
		c.Spec.ControlPlaneEndpoint = infrav1.ManagedEndpoint{Host: host, Port: aks.Port}
	}

	status := &c.Status
	status.Ready, status.Initialized, status.Initialization.ControlPlaneInitialized = true, true, true
	status.ExternalManagedControlPlane = true
	status.Version = cmp.Or(live.RunningVersion(), status.Version)
	status.OIDCIssuerProfile.IssuerURL = live.OIDCIssuerProfile.IssuerURL
	if live.UpgradesItself() {
		status.AutoUpgradeVersion = status.Version
	}
}

// reportAvailability sets Available, unless the cluster could not be read. It returns what makes the
// cluster unavailable, if anything does. Cause is what has ended the pass so far.
func (s steps) reportAvailability(ctx context.Context, v *visit, azure *arm.Client, live aks.Cluster, cause error) error {
	var unavailable error
	switch halt := outcome.Of(cause); {
	case live.Exists() && !live.Deleting():
		unavailable = cmp.Or(live.CanChange(), s.reportHealth(ctx, v, azure, live))
	case live.Exists(), halt != nil && (halt.Reason == infrav1.ResourceGoneReason || halt.Reason == infrav1.NotOwnedReason):
		unavailable = cause
		s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.ManagedClusterRunningCondition, halt))
	default:
		return nil
	}
	if v.Object.Status.Initialized {
		s.SetCondition(v.Object, lifecycle.ConditionFor(infrav1.AvailableCondition, outcome.Of(unavailable)))
	}
	return unavailable
}
