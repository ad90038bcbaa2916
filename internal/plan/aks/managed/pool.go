package managed

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const poolNamePin = "name"

// AgentPool is all that the plan of an AzureManagedMachinePool depends on, apart from what is in Azure.
type AgentPool struct {
	// Object is never changed.
	Object       *infrav1.AzureManagedMachinePool
	ControlPlane ControlPlane
	// Defaults are those in the object's record.
	Defaults map[string]string

	// Replicas and Version are the MachinePool's.
	Replicas int32
	Version  string
	// External is set if the MachinePool says that someone other than AKS manages its replicas.
	External bool
}

// Name is the pool's name in Azure.
func (p AgentPool) Name() string {
	return cmp.Or(p.Object.Spec.Name, p.Defaults[poolNamePin], defaultName(p.Object.ObjectMeta))
}

// ID names the agent pool.
func (p AgentPool) ID() arm.ID { return p.ControlPlane.ID().Child(arm.AgentPools, p.Name()) }

// Check checks all of the spec that can be checked without Azure. It also reports whether AKS is to scale the pool,
// which a patch can decide.
func (p AgentPool) Check() (autoscaled bool, err error) {
	d := p.newDraft(plan.Unobserved{})
	body, _ := p.body(d, aks.Cluster{}, aks.Pool{})
	return body.IsTrue("properties.enableAutoScaling"), d.Err()
}

// Expected is the pool as it is created together with its cluster. Check must have passed.
func (p AgentPool) Expected() graph.Resource {
	body, _ := p.body(p.newDraft(plan.Unobserved{}), aks.Cluster{}, aks.Pool{})
	return graph.Resource{ID: p.ID(), Want: body, Ownership: graph.ByName}
}

// Graph lists the agent pool, whose cluster must exist. Check must have passed.
func (p AgentPool) Graph(seen graph.Observed) (graph.Graph, error) {
	d := p.newDraft(seen)
	clusterID := p.ControlPlane.ID()
	liveCluster := p.ControlPlane.readCluster(d)
	// The name cannot change, because that would delete the old pool with all its nodes.
	built := d.OnceNameExists(clusterID, arm.AgentPools)
	d.PinImmutable(poolNamePin, plan.SpecPath.Child("name"), p.Object.Spec.Name, p.Name(), built)
	live, err := aks.ReadPool(seen.Get(p.ID()))
	d.Fail(err)

	body, held := p.body(d, liveCluster, live)
	switch {
	case liveCluster.GoneOrDeleting():
		d.Fail(outcome.Wait(infrav1.WaitingForControlPlaneReason, 0, "%s is being deleted in Azure", clusterID.Label()))
	case held != nil && !live.Exists():
		d.Fail(held)
	}
	d.NewPins[poolSubnetPin] = arm.ID(body.Text("properties.vnetSubnetID")).Name()
	d.Add(graph.Resource{ID: p.ID(), Want: body, Ownership: graph.ByName, APIVersion: p.ControlPlane.apiVersion()})

	planned, err := d.Graph()
	if err != nil {
		return graph.Graph{}, err
	}
	planned.Held = held
	return planned, nil
}

func (p AgentPool) newDraft(seen graph.Observed) *plan.Draft {
	return plan.NewDraft(p.ControlPlane.place(), p.Defaults, seen)
}

// body is the request that may be sent now. If that asks for less than the spec does, the halt says why.
func (p AgentPool) body(d *plan.Draft, liveCluster aks.Cluster, live aks.Pool) (aso.Body, *outcome.Halt) {
	p.check(d)
	body, err := p.patch(aksPool{Properties: p.properties(d, live)})
	if err != nil {
		d.Fail(err)
		return aso.Body{}, nil
	}

	if count := body.Count("properties.count"); count != nil {
		scale := aks.Scale{
			Replicas:   *count,
			External:   p.External,
			Autoscaled: body.IsTrue("properties.enableAutoScaling"),
			Min:        plan.ValueOf(body.Count("properties.minCount")),
			Max:        plan.ValueOf(body.Count("properties.maxCount")),
		}
		body.Set("properties.count", scale.Count(live))
	}
	version, held := liveCluster.PoolVersion(body.Text("properties.orchestratorVersion"), live)
	setOrOmit(body, "orchestratorVersion", version)
	if err := liveCluster.CanLoseSystemPool(p.Name()); err != nil && !isSystem(body) {
		body.Set("properties.mode", string(infrav1.PoolModeSystem))
		held = outcome.Of(err)
	}
	return body, held
}

func isSystem(pool aso.Body) bool { return aks.Pool{Mode: pool.Text("properties.mode")}.System() }

func (p AgentPool) properties(d *plan.Draft, live aks.Pool) aksPoolProperties {
	spec := p.Object.Spec
	pool := aksPoolProperties{
		Type:                "VirtualMachineScaleSets",
		Mode:                spec.Mode,
		VMSize:              spec.SKU,
		OrchestratorVersion: aks.Bare(p.Version),

		Count:             p.Replicas,
		ScaleDownMode:     spec.ScaleDownMode,
		ScaleSetPriority:  spec.ScaleSetPriority,
		SpotMaxPrice:      plan.Price(spec.SpotMaxPrice),
		AvailabilityZones: spec.AvailabilityZones,

		OSType:                 cmp.Or(spec.OSType, "Linux"),
		OSDiskType:             spec.OSDiskType,
		OSDiskSizeGB:           plan.ValueOf(spec.OSDiskSizeGB),
		KubeletDiskType:        spec.KubeletDiskType,
		EnableUltraSSD:         spec.EnableUltraSSD,
		EnableFIPS:             spec.EnableFIPS,
		EnableEncryptionAtHost: spec.EnableEncryptionAtHost,

		VnetSubnetID:         d.VNet().Child(arm.Subnets, cmp.Or(spec.SubnetName, p.ControlPlane.SubnetName())),
		EnableNodePublicIP:   spec.EnableNodePublicIP,
		NodePublicIPPrefixID: spec.NodePublicIPPrefixID,

		MaxPods:       spec.MaxPods,
		NodeLabels:    spec.NodeLabels,
		NodeTaints:    nodeTaints(spec.Taints, live),
		Tags:          spec.AdditionalTags,
		KubeletConfig: spec.KubeletConfig,
		LinuxOSConfig: (*aksLinuxConfig)(spec.LinuxOSConfig),
	}
	if live.Exists() && spec.SubnetName == "" {
		pool.VnetSubnetID = live.VnetSubnetID
	}
	if scaling := spec.Scaling; scaling != nil {
		pool.EnableAutoScaling = true
		pool.MinCount = scaling.MinSize
		pool.MaxCount = scaling.MaxSize
	}
	return pool
}

func nodeTaints(stated []infrav1.Taint, live aks.Pool) []string {
	var taints []string
	for _, taint := range stated {
		taints = append(taints, taint.Key+"="+taint.Value+":"+taint.Effect)
	}
	return live.TaintsToSend(taints)
}
