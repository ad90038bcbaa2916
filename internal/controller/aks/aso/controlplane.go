package aso

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const noProxyPath = "properties.httpProxyConfig.noProxy"

type controlPlaneSteps struct {
	shared
	kubeconfigs *output.Kubeconfigs
}

type controlPlanePass struct{ *pass[*controlPlane] }

func (s controlPlaneSteps) Sync(ctx context.Context, v *lifecycle.Visit[*controlPlane]) error {
	if capi.OwnerName(v.Object, "Cluster") == "" {
		return lifecycle.NoOwner("Cluster")
	}
	p := controlPlanePass{newPass(s.shared, v)}
	request := output.Request{Writer: p.writer()}
	err := p.run(ctx, &request)

	// The token in the kubeconfig is renewed whatever else has gone wrong.
	heads := kinds.HeadsOf(v.Object)
	i := slices.IndexFunc(heads, func(h aso.Head) bool { return h.Kind == aso.ClusterKind })
	if i < 0 {
		return err
	}
	login, failure := p.login(ctx, heads[i].Credential)
	if request.Login = login.Login; failure == nil {
		failure = v.KeepKubeconfigs(ctx, s.kubeconfigs, request, err)
	}
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	status := &v.Object.Status
	status.Ready, status.Initialized, status.Initialization.ControlPlaneInitialized = true, true, true
	return nil
}

// run applies the manifests, and tells the request what it has learnt of the cluster.
func (p controlPlanePass) run(ctx context.Context, request *output.Request) error {
	p.Object.Status.ExternalManagedControlPlane = true
	if err := cmp.Or(checkPartners(p.Cluster), p.read(aso.ClusterKind)); err != nil {
		return err
	}
	built, err := p.wasBuilt(ctx)
	if err = cmp.Or(imposeOnCluster(p.main, p.Object, p.Cluster), err); err != nil {
		return err
	}
	w, err := p.prepare(ctx, built)
	if err != nil {
		return err
	}

	wanted := w.main.Body.Text("properties.kubernetesVersion")
	noProxy := w.main.Body.Texts(noProxyPath)
	firstPools := sync.OnceValues(func() ([]*aso.Resource, error) { return p.firstPools(ctx, w.main, wanted) })
	result := p.apply(ctx, w, func(observed converge.Observed, node *converge.Resource) error {
		live, err := aks.ReadCluster(observed.Get(node.ID))
		w.main.Body.Set("properties.kubernetesVersion", live.VersionToSend(wanted))
		if len(noProxy) > 0 {
			w.main.Body.Set(noProxyPath, live.NoProxyToSend(noProxy))
		}
		node.Awaits = cmp.Or(node.Awaits, outcome.Of(live.CanChange()))
		if !live.Exists() && !node.Borrowed {
			pools, problem := firstPools()
			p.addProfiles(node, w.main, pools, problem)
		}
		return err
	})

	live, err := aks.ReadCluster(result.Observed.Get(w.main.ID))
	if err != nil {
		return err
	}
	if taken := p.open().Taken(live.Live); taken != nil && w.main.Policy != aso.PolicySkip {
		live, result.Err = aks.Cluster{}, taken
	}
	p.describe(live, result, w.main)
	if live.Succeeded() || p.Object.Status.Initialized {
		request.Live = live
	}
	request.Admin, request.User = target(w.main, aso.AdminCredentials), target(w.main, aso.UserCredentials)
	request.PreferUser = request.Admin == output.Target{} && request.User != output.Target{}
	if result.Err == nil && !live.Succeeded() {
		return p.unsettled(live)
	}
	return result.Err
}

// imposeOnCluster gives the ManagedCluster what the control plane and the Cluster decide.
func imposeOnCluster(m *aso.Manifest, cp *controlPlane, owner *capi.Cluster) error {
	if m.Has("agentPoolProfiles") {
		return m.Refuse("agentPoolProfiles", "is made from the cluster's machine pools; remove it, and describe each pool in an "+infrav1.AzureASOManagedMachinePoolKind)
	}
	if version := cp.Spec.Version; version != "" && !aks.ValidVersion(version) {
		return outcome.Block(infrav1.InvalidSpecReason, "spec.version is %.40q; use a version such as v1.34.1", version)
	}
	network := owner.Spec.ClusterNetwork
	return cmp.Or(
		m.Impose("kubernetesVersion", aks.Bare(cp.Spec.Version), "the control plane's spec.version"),
		m.Impose("networkProfile.serviceCidr", first(network.Services.CIDRBlocks), "the Cluster's first service range"),
		m.Impose("networkProfile.podCidr", first(network.Pods.CIDRBlocks), "the Cluster's first pod range"),
	)
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// wasBuilt reports whether another manager saw the cluster running. CAPZ resets the ready fields on a
// pause, and a move drops all status, so the endpoint in the AzureASOManagedCluster's spec counts too.
func (p controlPlanePass) wasBuilt(ctx context.Context) (bool, error) {
	status := p.Object.Status
	if built := status.Initialized || status.Ready || status.ControlPlaneEndpoint.Host != ""; built || !p.inherited {
		return built, nil
	}
	sibling, err := p.SiblingOf(ctx, kinds.InlineCluster, p.Object, p.Cluster)
	home, _ := sibling.(*cluster)
	return home != nil && home.Spec.ControlPlaneEndpoint.Host != "", err
}

// unsettled is for a cluster that matches its manifest while AKS, or someone else, works on it.
func (p controlPlanePass) unsettled(live aks.Cluster) error {
	if p.Object.Status.Initialized {
		return nil
	}
	return outcome.Wait(infrav1.AzureBusyReason, 0, "waiting for %s, whose state in Azure is %s, to be running", live.ID.Label(), live.State)
}

func (p controlPlanePass) describe(live aks.Cluster, result converge.Result, main *aso.Resource) {
	status := &p.Object.Status
	status.Version = cmp.Or(live.RunningVersion(), status.Version)
	if host := cmp.Or(live.PrivateFQDN, live.FQDN); host != "" && live.Succeeded() {
		status.ControlPlaneEndpoint = infrav1.InlineEndpoint{Host: host, Port: aks.Port}
	}
	if _, known := readiness(result, main.ID); known {
		var halt *outcome.Halt
		if live.Doomed() || live.Stopped() || status.ControlPlaneEndpoint.Host == "" {
			halt = cmp.Or(outcome.Of(result.Err), outcome.Wait(infrav1.AzureBusyReason, 0, "%s is not running yet", main.ID.Label()))
		}
		p.SetCondition(p.Object, lifecycle.ConditionFor(infrav1.AvailableCondition, halt))
	}
	if admin := target(main, aso.AdminCredentials); admin.Name != "" && live.DisableLocalAccounts && admin.Name != output.KubeconfigName(p.Cluster.Name) {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"Secret %s is not written, because a cluster without local accounts has no adminCredentials: ask for userCredentials", admin.Name))
		p.Report(result, conditionTypes)
	}
}

func target(r *aso.Resource, source aso.Source) output.Target {
	for _, o := range r.Outputs {
		if o.Source == source {
			return output.Target{Name: o.Store.Name, Key: o.Key}
		}
	}
	return output.Target{}
}

func (s controlPlaneSteps) Deletion(_ context.Context, v *lifecycle.Visit[*controlPlane], _ lifecycle.Homes) (lifecycle.Deletion, error) {
	return newPass(s.shared, v).deletion(), nil
}
