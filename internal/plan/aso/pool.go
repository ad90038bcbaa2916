package aso

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

const (
	autoscalingPath = "properties." + autoscalingField
	countPath       = "properties.count"
	poolVersionPath = "properties.orchestratorVersion"
	taintsPath      = "properties.nodeTaints"

	// autoscalingField is a field of the manifest's spec.
	autoscalingField = "enableAutoScaling"
)

// PoolSettings are what a MachinePool decides about its agent pool.
type PoolSettings struct {
	Version  string
	Replicas int32
	// Autoscaled is set if anyone has claimed the MachinePool's replicas, and External if that is not AKS.
	Autoscaled, External bool
}

// ReadPool parses the manifests of an AzureASOManagedMachinePool, and gives the agent pool its settings.
func ReadPool(resources []runtime.RawExtension, s PoolSettings) (Spec, error) {
	spec, err := ReadSpec(resources, PoolKind)
	if err != nil {
		return spec, err
	}
	err = spec.Main.Impose("orchestratorVersion", aks.Bare(s.Version), "the MachinePool's version")
	if err != nil || spec.Main.IsTrue(autoscalingField) || s.Autoscaled {
		return spec, err
	}
	return spec, spec.Main.Impose("count", s.Replicas, "the MachinePool's spec.replicas")
}

// Pool is the plan of an AzureASOManagedMachinePool.
type Pool struct {
	Plan     *Plan
	Settings PoolSettings
	// Tracked lists the agent pool's fields that earlier manifests have set, as the record has them.
	Tracked []string
}

// Graph implements graph.Plan. A version that is above the cluster's is held back until the cluster has it.
func (p Pool) Graph(seen graph.Observed) (graph.Graph, error) {
	g, err := p.Plan.Graph(seen)
	if err != nil {
		return g, err
	}
	cluster, live, err := p.Read(seen)
	if err != nil {
		return g, err
	}
	node, body := p.Plan.mainIn(g)
	if taints := live.TaintsToSend(body.Texts(taintsPath)); len(taints) > 0 {
		body.Set(taintsPath, taints)
	}
	version, ahead := cluster.PoolVersion(body.Text(poolVersionPath), live)
	body.Set(poolVersionPath, version)
	scale := scaleOf(p.Plan.Main, p.Settings)
	scale.External = scale.External || p.autoscaledByHand(live)
	body.Set(countPath, scale.Count(live))

	node.Awaits = cmp.Or(node.Awaits, p.whyRefused(cluster, live))
	if !live.Exists() {
		node.Awaits = cmp.Or(node.Awaits, ahead)
	}
	g.Held = ahead
	return g, nil
}

// Read gives the agent pool and its AKS cluster as they are in Azure.
func (p Pool) Read(seen graph.Observed) (aks.Cluster, aks.Pool, error) {
	id := p.Plan.Main.ID
	cluster, errCluster := aks.ReadCluster(seen.Get(id.Parent()))
	live, errPool := aks.ReadPool(seen.Get(id))
	return cluster, live, errors.Join(errCluster, errPool)
}

// AutoscaledByAKS reports whether AKS decides on the count once the plan has been applied.
func (p Pool) AutoscaledByAKS(live aks.Pool) bool {
	return p.Plan.Main.IsTrue(autoscalingField) || p.autoscaledByHand(live)
}

// autoscaledByHand reports whether someone has turned autoscaling on in Azure, and the manifest leaves it so. If a
// manifest had the field and has dropped it, the engine turns autoscaling off.
func (p Pool) autoscaledByHand(live aks.Pool) bool {
	stated := p.Plan.Main.Has(autoscalingField) || slices.Contains(p.Tracked, autoscalingPath)
	return live.EnableAutoScaling && !stated
}

// whyRefused is why AKS would refuse any write to the pool, or nil.
func (p Pool) whyRefused(cluster aks.Cluster, live aks.Pool) *outcome.Halt {
	main := p.Plan.Main
	if cluster.GoneOrDeleting() {
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"%s does not exist, or is being deleted; the Ready condition of the control plane says why",
			main.ID.Parent().Label())
	}
	if err := cluster.CanChange(); err != nil {
		return outcome.Of(err)
	}
	if live.System() && main.Has("mode") && !wantsSystemMode(main) {
		return outcome.Of(cluster.CanLoseSystemPool(live.Name))
	}
	return nil
}

func scaleOf(pool *Resource, s PoolSettings) aks.Scale {
	return aks.Scale{
		Replicas:   s.Replicas,
		External:   s.External,
		Autoscaled: pool.IsTrue(autoscalingField),
		Min:        ptr.Deref(pool.Body.Count("properties.minCount"), 0),
		Max:        ptr.Deref(pool.Body.Count("properties.maxCount"), 0),
	}
}

func wantsSystemMode(pool *Resource) bool {
	return strings.EqualFold(pool.Body.Text("properties.mode"), "System")
}
