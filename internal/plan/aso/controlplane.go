package aso

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

const (
	versionPath  = "properties.kubernetesVersion"
	noProxyPath  = "properties.httpProxyConfig.noProxy"
	profilesPath = "properties.agentPoolProfiles"
)

// ClusterSettings are what the control plane and its Cluster decide about the ManagedCluster.
type ClusterSettings struct {
	Version                  string
	PodRanges, ServiceRanges []string
}

// ReadControlPlane parses the manifests of an AzureASOManagedControlPlane, and gives the ManagedCluster its settings.
func ReadControlPlane(resources []runtime.RawExtension, s ClusterSettings) (Spec, error) {
	spec, err := ReadSpec(resources, ClusterKind)
	switch {
	case err != nil:
		return spec, err
	case spec.Main.Has("agentPoolProfiles"):
		return spec, spec.Main.Refuse("agentPoolProfiles", "is made from the cluster's machine pools; "+
			"remove it, and describe each pool in an "+infrav1.AzureASOManagedMachinePoolKind)
	case s.Version != "" && !aks.ValidVersion(s.Version):
		return spec, outcome.Block(infrav1.InvalidSpecReason,
			"spec.version is %.40q; use a version such as v1.34.1", s.Version)
	}
	for _, setting := range []struct{ path, value, source string }{
		{"kubernetesVersion", aks.Bare(s.Version), "the control plane's spec.version"},
		{"networkProfile.serviceCidr", first(s.ServiceRanges), "the Cluster's first service range"},
		{"networkProfile.podCidr", first(s.PodRanges), "the Cluster's first pod range"},
	} {
		if err := spec.Main.Impose(setting.path, setting.value, setting.source); err != nil {
			return spec, err
		}
	}
	return spec, nil
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// ControlPlane is the plan of an AzureASOManagedControlPlane.
type ControlPlane struct {
	Plan *Plan
	// FirstPools are the agent pools to create the AKS cluster with, because it cannot exist without one.
	FirstPools []*Resource
	// NoFirstPools is why they are not known, or nil.
	NoFirstPools *outcome.Halt
}

// Graph implements graph.Plan.
func (c ControlPlane) Graph(seen graph.Observed) (graph.Graph, error) {
	g, err := c.Plan.Graph(seen)
	if err != nil {
		return g, err
	}
	node, body := c.Plan.mainIn(g)
	live, err := aks.ReadCluster(seen.Get(node.ID))
	if err != nil {
		return g, err
	}
	body.Set(versionPath, live.VersionToSend(body.Text(versionPath)))
	if stated := body.Texts(noProxyPath); len(stated) > 0 {
		body.Set(noProxyPath, live.NoProxyToSend(stated))
	}
	node.Awaits = cmp.Or(node.Awaits, outcome.Of(live.CanChange()))
	if !live.Exists() && node.Ownership != graph.Borrowed {
		c.addFirstPools(node, body)
	}
	return g, nil
}

// addFirstPools puts the pools in the cluster's creation, which then comes after all that they refer to.
func (c ControlPlane) addFirstPools(node *graph.Resource, body Body) {
	if halt := cmp.Or(c.NoFirstPools, c.CheckSystemPool()); halt != nil {
		node.Awaits = cmp.Or(node.Awaits, halt)
		return
	}
	var profiles []any
	for _, pool := range c.FirstPools {
		profiles = append(profiles, pool.Profile())
		node.After = append(node.After, slices.DeleteFunc(pool.Node().After, node.ID.Is)...)
		node.Awaits = cmp.Or(node.Awaits, c.Plan.firstUnready(pool.Needs))
	}
	body.Set(profilesPath, profiles)
}

// CheckSystemPool halts unless one of the first pools is a system pool.
func (c ControlPlane) CheckSystemPool() *outcome.Halt {
	if slices.ContainsFunc(c.FirstPools, wantsSystemMode) {
		return nil
	}
	return outcome.Block(infrav1.WaitingForSystemPoolReason,
		"AKS needs a system pool; create a MachinePool whose %s has a %s with mode System",
		infrav1.AzureASOManagedMachinePoolKind, PoolKind)
}

// FirstPool translates the main manifest of a pool, as the creation of a cluster would list it.
func (ns Namespace) FirstPool(cluster *Resource, resources []runtime.RawExtension, s PoolSettings) (*Resource, error) {
	spec, err := ReadPool(resources, s)
	if err != nil {
		return nil, err
	}
	pool, err := ns.Translate(spec.Main)
	if err != nil {
		return nil, err
	}
	pool.Body.Set(countPath, scaleOf(pool, s).Count(aks.Pool{}))
	version := pool.Body.Text(poolVersionPath)
	if clusterVersion := cluster.Body.Text(versionPath); aks.Newer(version, clusterVersion) {
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"version %.40s is above the control plane's %.40s; lower it, or raise that", version, clusterVersion)
	}
	return pool, nil
}
