package controlplane

import (
	"cmp"
	"context"
	"errors"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/upgrade"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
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
func initialize(r *lifecycle.Request, c *controlPlane, live aks.Cluster) {
	host := live.FQDN
	if access := live.APIServerAccessProfile; access.EnablePrivateCluster && !access.EnablePrivateClusterPublicFQDN {
		host = live.PrivateFQDN
	}
	host = cmp.Or(host, live.PrivateFQDN, live.FQDN)
	if host != "" {
		c.Spec.ControlPlaneEndpoint = infrav1.ManagedEndpoint{Host: host, Port: aks.Port}
	}

	status := &c.Status
	status.Ready = true
	status.Initialized = true
	status.Initialization.ControlPlaneInitialized = true
	status.ExternalManagedControlPlane = true
	status.Version = cmp.Or(live.RunningVersion(), status.Version)
	status.Versions = upgrade.Versions(status.Version)
	r.Kube.SetCondition(upgrade.RollingOut(status.Version, c.Spec.Version, live))
	status.OIDCIssuerProfile.IssuerURL = live.OIDCIssuerProfile.IssuerURL
	if live.UpgradesItself() {
		status.AutoUpgradeVersion = status.Version
	}
}

// reportAvailability sets Available, unless the cluster could not be read. It returns what makes the cluster
// unavailable, if anything does. ApplyErr is how the write of the cluster ended.
func (s steps) reportAvailability(
	ctx context.Context, r *lifecycle.Request, c *controlPlane, live aks.Cluster, applyErr error,
) error {
	var unavailable error
	switch {
	case live.Exists() && !live.Deleting():
		unhealthy := s.reportHealth(ctx, r, c, live.ID)
		unavailable = outcome.First(live.CanChange(), unhealthy)
	case live.Exists(), errors.Is(applyErr, converge.ErrGone), errors.Is(applyErr, converge.ErrNotOwned):
		unavailable = applyErr
		r.Kube.SetCondition(conditions.For(infrav1.ManagedClusterRunningCondition, outcome.Of(applyErr)))
	default:
		return nil
	}
	if c.Status.Initialized {
		r.Kube.SetCondition(conditions.For(infrav1.AvailableCondition, outcome.Of(unavailable)))
	}
	return unavailable
}
