package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const (
	agentPoolPin = "name"

	mostPoolTags   = 50
	mostPoolLabels = 1024
)

var (
	agentPoolName   = nameRule{regexp.MustCompile(`^[a-z][a-z0-9]*$`), 12, "lower-case letters and digits that start with a letter"}
	windowsPoolName = nameRule{agentPoolName.pattern, 6, agentPoolName.wording}
	unsafeSysctl    = regexp.MustCompile(`^(kernel\.shm.+|kernel\.msg.+|kernel\.sem|fs\.mqueue\..+|net\..+)$`)
)

// AgentPool is all that the plan of an AzureManagedMachinePool rests on, apart from what is in Azure.
type AgentPool struct {
	// Object is never changed.
	Object       *infrav1.AzureManagedMachinePool
	ControlPlane ControlPlane
	// Defaults are those in the object's record.
	Defaults map[string]string

	// Replicas and Version are the MachinePool's. External is set if it has handed its replicas to
	// someone other than AKS.
	Replicas int32
	Version  string
	External bool
}

// Name is the pool's name in Azure.
func (p AgentPool) Name() string {
	return cmp.Or(p.Object.Spec.Name, p.Defaults[agentPoolPin], nameOrTemplate(p.Object.Name, p.Object.Annotations))
}

// ID names the agent pool.
func (p AgentPool) ID() arm.ID { return p.ControlPlane.ID().Child(arm.AgentPools, p.Name()) }

// Check finds what is wrong with the spec, as far as that needs no look at Azure. It also reports
// whether AKS is to scale the pool, which a patch can decide.
func (p AgentPool) Check() (autoscaled bool, err error) {
	d := newDraft(p.ControlPlane.place(), p.Defaults, unseen{})
	body, _ := p.body(d, aks.Cluster{}, aks.Pool{})
	return body.IsTrue("properties.enableAutoScaling"), d.err
}

// Expected is the pool as the creation of its cluster makes it. Check must have passed.
func (p AgentPool) Expected() converge.Resource {
	body, _ := p.body(newDraft(p.ControlPlane.place(), p.Defaults, unseen{}), aks.Cluster{}, aks.Pool{})
	return converge.Resource{ID: p.ID(), Want: body, Adopt: true}
}

// Graph lists the agent pool, which needs its cluster to exist. Check must have passed. What the pool
// must go without for now is passed to held.
func (p AgentPool) Graph(held func(*outcome.Halt)) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		d := newDraft(p.ControlPlane.place(), p.Defaults, seen)
		cluster := d.aksCluster(p.ControlPlane.ID())
		// A new name would delete the old pool with all its nodes.
		d.hold(agentPoolPin, "spec.name", p.Object.Spec.Name, p.Name(), d.existsIn(p.ControlPlane.ID(), arm.AgentPools))
		live, err := aks.ReadPool(seen.Get(p.ID()))
		d.fail(err)

		body, halt := p.body(d, cluster, live)
		d.pins[poolSubnetPin] = arm.ID(body.Text("properties.vnetSubnetID")).Name()
		switch held(halt); {
		case cluster.Doomed():
			d.fail(outcome.Wait(infrav1.WaitingForControlPlaneReason, 0, "%s is being deleted in Azure", p.ControlPlane.ID().Label()))
		case halt != nil && !live.Exists():
			d.fail(halt)
		}
		d.add(converge.Resource{ID: p.ID(), Want: body, Adopt: true, APIVersion: p.ControlPlane.apiVersion()})
		return d.graph()
	}
}

// body is the pool as it may be asked for now. The halt says what has been left as it is.
func (p AgentPool) body(d *draft, cluster aks.Cluster, live aks.Pool) (aso.Body, *outcome.Halt) {
	p.check(&d.problems)
	body, err := aso.Patches{
		Kind: aso.PoolKind, Field: "spec.asoManagedClustersAgentPoolPatches", Texts: p.Object.Spec.ASOManagedClustersAgentPoolPatches,
	}.Apply(aksPool{Properties: p.properties(d, live)})
	if err != nil {
		d.fail(err)
		return aso.Body{}, nil
	}

	if count := body.Count("properties.count"); count != nil {
		body.Set("properties.count", aks.Scale{
			Replicas: *count, External: p.External, Autoscaled: body.IsTrue("properties.enableAutoScaling"),
			Min: valueOf(body.Count("properties.minCount")), Max: valueOf(body.Count("properties.maxCount")),
		}.Count(live))
	}
	version, halt := cluster.PoolVersion(body.Text("properties.orchestratorVersion"), live)
	setOrOmit(body, "orchestratorVersion", version)
	if err := cluster.CanSpare(p.Name()); err != nil && !isSystem(body) {
		body.Set("properties.mode", string(infrav1.PoolModeSystem))
		halt = outcome.Of(err)
	}
	return body, halt
}

func isSystem(pool aso.Body) bool { return aks.Pool{Mode: pool.Text("properties.mode")}.System() }

func (p AgentPool) properties(d *draft, live aks.Pool) aksPoolProperties {
	spec := p.Object.Spec
	pool := aksPoolProperties{
		Type: "VirtualMachineScaleSets", Mode: spec.Mode, VMSize: spec.SKU, Count: p.Replicas, OrchestratorVersion: aks.Bare(p.Version),
		OSType: cmp.Or(spec.OSType, "Linux"), OSDiskType: spec.OSDiskType, OSDiskSizeGB: valueOf(spec.OSDiskSizeGB),
		KubeletDiskType: spec.KubeletDiskType, AvailabilityZones: spec.AvailabilityZones, MaxPods: spec.MaxPods,
		ScaleDownMode: spec.ScaleDownMode, ScaleSetPriority: spec.ScaleSetPriority, SpotMaxPrice: price(spec.SpotMaxPrice),
		NodeLabels: spec.NodeLabels, NodeTaints: nodeTaints(spec.Taints, live), Tags: spec.AdditionalTags,
		EnableNodePublicIP: spec.EnableNodePublicIP, NodePublicIPPrefixID: spec.NodePublicIPPrefixID,
		EnableUltraSSD: spec.EnableUltraSSD, EnableFIPS: spec.EnableFIPS, EnableEncryptionAtHost: spec.EnableEncryptionAtHost,
		KubeletConfig: spec.KubeletConfig, LinuxOSConfig: (*aksLinuxConfig)(spec.LinuxOSConfig),
		VnetSubnetID: d.network().Child(arm.Subnets, cmp.Or(spec.SubnetName, p.ControlPlane.SubnetName())),
	}
	if live.Exists() && spec.SubnetName == "" {
		pool.VnetSubnetID = live.VnetSubnetID
	}
	if scaling := spec.Scaling; scaling != nil {
		pool.EnableAutoScaling, pool.MinCount, pool.MaxCount = true, scaling.MinSize, scaling.MaxSize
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

func (p AgentPool) check(problems *problems) {
	spec, nameRule := p.Object.Spec, agentPoolName
	if spec.OSType == "Windows" {
		nameRule = windowsPoolName
	}
	problems.checkName("spec.name", p.Name(), nameRule)
	problems.required("spec.sku", spec.SKU)
	oneOf(problems, "spec.mode", spec.Mode, infrav1.PoolModeSystem, infrav1.PoolModeUser)
	problems.checkPrice("spec.spotMaxPrice", spec.SpotMaxPrice)
	problems.checkOptionalName("spec.subnetName", spec.SubnetName, resourceName)
	problems.checkTags(tags(spec.AdditionalTags), p.ControlPlane.ClusterName, mostPoolTags)
	if spec.NodePublicIPPrefixID != "" {
		problems.resourceID("spec.nodePublicIPPrefixID", spec.NodePublicIPPrefixID)
	}
	if p.Version != "" && !aks.ValidVersion(p.Version) {
		problems.refuse("the MachinePool's spec.template.spec.version", "is %s: use a Kubernetes version, such as v1.34.1", quote(p.Version))
	}
	if s := spec.Scaling; s != nil && (s.MinSize == nil || s.MaxSize == nil || *s.MinSize < 0 || *s.MinSize > *s.MaxSize) {
		problems.refuse("spec.scaling", "needs a minSize of 0 or more, and a maxSize that is no less: set both, or remove it")
	}
	problems.atMost("spec.nodeLabels", len(spec.NodeLabels), mostPoolLabels)
	for _, key := range slices.Sorted(maps.Keys(spec.NodeLabels)) {
		if strings.HasPrefix(key, aks.Prefix) {
			problems.refuse("spec.nodeLabels", "has %s, and AKS keeps %s to itself: use another key", quote(key), aks.Prefix)
		}
	}
	problems.checkNodeConfig(spec.AzureManagedMachinePoolClassSpec)
}

func (p *problems) checkNodeConfig(spec infrav1.AzureManagedMachinePoolClassSpec) {
	for i, sysctl := range valueOf(spec.KubeletConfig).AllowedUnsafeSysctls {
		if !unsafeSysctl.MatchString(sysctl) {
			p.refuse(item("spec.kubeletConfig.allowedUnsafeSysctls", i), "is %s: use kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*", quote(sysctl))
		}
	}
	ports := valueOf(valueOf(spec.LinuxOSConfig).Sysctls).NetIpv4IPLocalPortRange
	var first, last int
	_, err := fmt.Sscanf(ports+"\n", "%d %d\n", &first, &last)
	if ports != "" && (err != nil || first < 1024 || first > min(60999, last) || last < 32768 || last > 65000) {
		p.refuse("spec.linuxOSConfig.sysctls.netIpv4IPLocalPortRange",
			"is %s: use a first port from 1024 to 60999, a space, and a last port from 32768 to 65000", quote(ports))
	}
}
