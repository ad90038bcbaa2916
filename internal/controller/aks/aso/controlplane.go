package aso

import (
	"cmp"
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/kubeconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/upgrade"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

type controlPlaneSteps struct {
	env         *lifecycle.Env
	holds       *Holds
	kubeconfigs *kubeconfig.Keeper
}

func (s controlPlaneSteps) Sync(ctx context.Context, r *lifecycle.Request, c *controlPlane) error {
	if capi.OwnerName(c, kinds.Cluster.Name) == "" {
		return gather.NoOwner(c)
	}
	c.Status.ExternalManagedControlPlane = true
	m := newManifests(s.env, s.holds, r, c)
	wanted := kubeconfig.Wanted{Writer: m.writer()}
	applyErr := s.apply(ctx, m, c, &wanted)

	// The token in the kubeconfig is renewed whatever else has gone wrong.
	main, listed := mainHeadOf(c)
	if !listed {
		return applyErr
	}
	login, publishErr := m.clients.login(ctx, main.Credential)
	if publishErr == nil {
		wanted.Login = login.Login
		publishErr = s.kubeconfigs.Keep(ctx, r, wanted, applyErr)
	}
	if err := outcome.First(applyErr, publishErr); err != nil {
		return err
	}
	c.Status.Ready = true
	c.Status.Initialized = true
	c.Status.Initialization.ControlPlaneInitialized = true
	return nil
}

// mainHeadOf finds the ManagedCluster, even in a spec that is invalid.
func mainHeadOf(c *controlPlane) (aso.Head, bool) {
	for _, head := range kinds.HeadsOf(c) {
		if head.Kind == aso.ClusterKind {
			return head, true
		}
	}
	return aso.Head{}, false
}

// apply also tells the request for kubeconfigs what it has learned about the cluster.
func (s controlPlaneSteps) apply(ctx context.Context, m *manifests, c *controlPlane, wanted *kubeconfig.Wanted) error {
	planned, err := s.plan(ctx, m, c)
	if err != nil {
		return err
	}
	main := planned.Plan.Main
	result := m.apply(ctx, planned.Plan, planned.Graph)
	live, err := aks.ReadCluster(result.Observed.Get(main.ID))
	if err != nil {
		return err
	}
	if notOurs := m.engine(ctx).CheckOwner(live.Live); notOurs != nil && main.Policy != aso.PolicySkip {
		live = aks.Cluster{}
		result.Err = notOurs
	}
	reportCluster(m.request, c, live, result, main)

	if live.Succeeded() || c.Status.Initialized {
		wanted.Live = live
	}
	wanted.Admin = targetOf(main, aso.AdminCredentials)
	wanted.User = targetOf(main, aso.UserCredentials)
	wanted.PreferUser = wanted.Admin == kubeconfig.Target{} && wanted.User != kubeconfig.Target{}
	// The cluster can match its manifest while AKS, or someone else, still works on it.
	if result.Err == nil && !live.Succeeded() && !c.Status.Initialized {
		return outcome.Wait(infrav1.AzureBusyReason, 0,
			"waiting for %s, whose state in Azure is %s, to be running", live.ID.Label(), live.State)
	}
	return result.Err
}

func (s controlPlaneSteps) plan(
	ctx context.Context, m *manifests, c *controlPlane,
) (planned aso.ControlPlane, _ error) {
	r := m.request
	if err := checkPartners(r.Cluster); err != nil {
		return planned, err
	}
	spec, err := aso.ReadControlPlane(c.Spec.Resources, gather.ASOClusterSettings(c, r.Cluster))
	if err != nil {
		return planned, err
	}
	h, err := s.historyOf(ctx, m, c)
	if err != nil {
		return planned, err
	}
	if planned.Plan, err = m.prepare(ctx, spec, h); err != nil {
		return planned, err
	}
	// A cluster that has been up is never created again.
	main := planned.Plan.Main
	wasUp := r.Record.Provisioned() && r.Record.Entry(main.ID).NeverRebuild
	if !wasUp && main.Policy != aso.PolicySkip {
		planned.FirstPools, err = gather.FirstASOPools(ctx, s.env.Kube.Cache, c, m.namespace(ctx), main)
		planned.NoFirstPools = reconcile.HaltOf(err)
	}
	return planned, nil
}

// historyOf tells whether another manager saw the cluster running. CAPZ resets the ready fields on a pause, and a move
// drops all status, so the endpoint in the AzureASOManagedCluster's spec counts too.
func (s controlPlaneSteps) historyOf(ctx context.Context, m *manifests, c *controlPlane) (history, error) {
	switch {
	case c.Status.Initialized, c.Status.Ready, c.Status.ControlPlaneEndpoint.Host != "":
		return wasBuilt, nil
	case !m.inherited:
		return neverReached, nil
	}
	sibling, err := gather.Sibling(ctx, s.env.Kube.Cache, kinds.ASOCluster, c, m.request.Cluster)
	parent, _ := sibling.(*cluster)
	return parent != nil && parent.Spec.ControlPlaneEndpoint.Host != "", err
}

func reportCluster(
	r *lifecycle.Request, c *controlPlane, live aks.Cluster, result converge.Result, main *aso.Resource,
) {
	status := &c.Status
	status.Version = cmp.Or(live.RunningVersion(), status.Version)
	status.Versions = upgrade.Versions(status.Version)
	if live.Exists() {
		r.Kube.SetCondition(upgrade.RollingOut(status.Version, c.Spec.Version, live))
	}
	if host := cmp.Or(live.PrivateFQDN, live.FQDN); host != "" && live.Succeeded() {
		status.ControlPlaneEndpoint = infrav1.InlineEndpoint{Host: host, Port: aks.Port}
	}
	if _, known := readiness(result, main.ID); known {
		var halt *outcome.Halt
		if live.GoneOrDeleting() || live.Stopped() || status.ControlPlaneEndpoint.Host == "" {
			notYet := outcome.Wait(infrav1.AzureBusyReason, 0, "%s is not running yet", main.ID.Label())
			halt = cmp.Or(outcome.Of(result.Err), notYet)
		}
		r.Kube.SetCondition(conditions.For(infrav1.AvailableCondition, halt))
	}
	admin := targetOf(main, aso.AdminCredentials).Name
	if admin != "" && admin != kubeconfig.SecretName(r.Cluster.Name) && live.DisableLocalAccounts {
		result.Notes = append(result.Notes, fmt.Sprintf("Secret %s is not written, because a cluster without local "+
			"accounts has no adminCredentials: ask for userCredentials", admin))
		r.Report(result, conditionTypes)
	}
}

func targetOf(resource *aso.Resource, source aso.Source) kubeconfig.Target {
	for _, o := range resource.Outputs {
		if o.Source == source {
			return kubeconfig.Target{Name: o.Store.Name, Key: o.Key}
		}
	}
	return kubeconfig.Target{}
}

func (s controlPlaneSteps) Deletion(
	_ context.Context, r *lifecycle.Request, c *controlPlane, _ lifecycle.Parents,
) (lifecycle.Deletion, error) {
	return newManifests(s.env, s.holds, r, c).deletion(), nil
}
