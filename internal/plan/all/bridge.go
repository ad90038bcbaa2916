// Package plan keeps the names that the plans had while they were one package, until their callers have moved.
package plan

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	shared "github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/machine"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

type (
	Features       = features.Gates
	NodeCredential = azurejson.Credential
	Launch         = vm.Launch
	Machine        = machine.Plan
	Pool           = scaleset.Plan
	Instance       = scaleset.Instance
)

var (
	PlaceOf                      = cluster.PlaceOf
	FailureDomains               = cluster.FailureDomains
	NarrowedRules                = cluster.NarrowedRules
	WithGuestSubnet              = cluster.WithCreatedSubnet
	GrantsOnGroups               = rolescope.GrantsOnGroups
	MemberTags                   = vm.Tags
	VMID                         = machine.VMID
	Addresses                    = machine.Addresses
	MissingIdentities            = machine.MissingIdentities
	ExplicitMachine              = machine.Explicit
	ExplicitMachineTemplate      = machine.ExplicitTemplate
	UnattachedRemains            = machine.UnattachedLeftovers
	ScaleSetID                   = scaleset.ID
	ExplicitPool                 = scaleset.Explicit
	ScaleSetZones                = scaleset.RecordedZones
	AtModelLimit                 = scaleset.AtModelLimit
	HasProtectedSettings         = scaleset.HasProtectedSettings
	ExplicitControlPlaneTemplate = managed.ExplicitControlPlaneTemplate
	ExplicitAgentPool            = managed.ExplicitAgentPool
	ProviderID                   = arm.ID.ProviderID
)

type ClusterFacts struct {
	Object              *infrav1.AzureCluster
	ClusterName         string
	APIServerPort       int32
	DefaultSubscription string
	Features            Features
	Defaults            map[string]string
	Zones               []string
}

func (f ClusterFacts) moved() cluster.Facts {
	return cluster.Facts{
		Object: f.Object, ClusterName: f.ClusterName, APIServerPort: f.APIServerPort,
		DefaultSubscription: f.DefaultSubscription, Defaults: f.Defaults, Zones: f.Zones,
		Features: cluster.Features{EdgeZone: f.Features.EdgeZone, APIServerILB: f.Features.APIServerILB},
	}
}

type Cluster struct {
	*cluster.Plan
	network  *cluster.Network
	features Features
}

func NewCluster(facts ClusterFacts) (*Cluster, error) {
	planned, err := cluster.New(facts.moved())
	if err != nil {
		return nil, err
	}
	return &Cluster{planned, planned.Network(), facts.Features}, nil
}

func (c *Cluster) Network() *cluster.Network { return shared.ValueOf(c).network }

func (c *Cluster) CloudConfig(credential NodeCredential) ([]byte, error) {
	return azurejson.Render(c.network.AzureJSON(), credential, c.features.MachinePool)
}

func ClusterRemains(facts ClusterFacts) graph.Plan { return cluster.Leftovers(facts.moved()) }

type MachineFacts struct {
	Object                                  *infrav1.AzureMachine
	Cluster                                 *Cluster
	ControlPlane                            bool
	Version, FailureDomain, Deployment, Set string
	Defaults                                map[string]string
	EldestOnSubscription                    bool
	Launch                                  *Launch
}

func NewMachine(f MachineFacts) (*Machine, error) {
	return machine.New(machine.Facts{
		Object: f.Object, Network: f.Cluster.Network(), ControlPlane: f.ControlPlane, Version: f.Version,
		FailureDomain: f.FailureDomain, Deployment: f.Deployment, Set: f.Set, Defaults: f.Defaults,
		OldestOnSubscription: f.EldestOnSubscription, Launch: f.Launch,
	})
}

func MachineRemains(place record.Place, o *infrav1.AzureMachine, c *Cluster) graph.Plan {
	return machine.Leftovers(place, o, c.Network())
}

type PoolFacts struct {
	Object               *infrav1.AzureMachinePool
	Cluster              *Cluster
	Version              string
	FailureDomains       []string
	Replicas             int
	Defaults             map[string]string
	EldestOnSubscription bool
	ScaleSet             *ScaleSet
	Key                  record.Key
	Launch               Launch
}

func NewPool(f PoolFacts) (*Pool, error) {
	return scaleset.New(scaleset.Facts{
		Object: f.Object, Network: f.Cluster.Network(), Version: f.Version, FailureDomains: f.FailureDomains,
		Replicas: f.Replicas, Defaults: f.Defaults, OldestOnSubscription: f.EldestOnSubscription,
		ScaleSet: &f.ScaleSet.ScaleSet, Key: f.Key, Launch: f.Launch,
	})
}

func PoolRemains(place record.Place, o *infrav1.AzureMachinePool, c *Cluster) graph.Plan {
	return scaleset.Leftovers(place, o, c.Network())
}

func MachineOfPool(o *infrav1.AzureMachinePool) infrav1.AzureMachineSpec {
	spec, t := o.Spec, o.Spec.Template
	machine := infrav1.AzureMachineSpec{
		VMSize: t.VMSize, Image: t.Image, OSDisk: t.OSDisk, DataDisks: t.DataDisks, SSHPublicKey: t.SSHPublicKey,
		NetworkInterfaces: t.NetworkInterfaces, SubnetName: t.SubnetName, EnableIPForwarding: true,
		SpotVMOptions:               t.SpotVMOptions,
		SecurityProfile:             t.SecurityProfile,
		AdditionalCapabilities:      t.AdditionalCapabilities,
		Diagnostics:                 t.Diagnostics,
		VMExtensions:                t.VMExtensions,
		DisableVMBootstrapExtension: t.DisableVMBootstrapExtension,

		ProviderID:                 spec.ProviderID,
		AdditionalTags:             spec.AdditionalTags,
		Identity:                   spec.Identity,
		UserAssignedIdentities:     spec.UserAssignedIdentities,
		SystemAssignedIdentityRole: spec.SystemAssignedIdentityRole, RoleAssignmentName: spec.RoleAssignmentName,
	}
	if len(t.NetworkInterfaces) == 0 {
		machine.AcceleratedNetworking = t.AcceleratedNetworking
	}
	return machine
}

func HasDefaultRole(spec infrav1.AzureMachineSpec) bool {
	return vm.HasDefaultRole(vm.SpecOfMachine(spec))
}

func ChoosesRoleScope(spec infrav1.AzureMachineSpec, defaults map[string]string) bool {
	return vm.ChoosesRoleScope(vm.SpecOfMachine(spec), defaults)
}

func HasRoleOnSubscription(spec infrav1.AzureMachineSpec, defaults map[string]string) bool {
	return vm.HasRoleOnSubscription(vm.SpecOfMachine(spec), defaults)
}

func Capacity(size arm.Size, spec infrav1.AzureMachineSpec) (infrav1.AzureMachineTemplateStatus, error) {
	return vm.Capacity(size, vm.SpecOfMachine(spec))
}

type ControlPlane struct {
	Object                   *infrav1.AzureManagedControlPlane
	ClusterName              string
	PodRanges, ServiceRanges []string
	DefaultSubscription      string
	Defaults                 map[string]string
	Pools                    []AgentPool
	Inputs                   aso.Inputs
}

func (c ControlPlane) moved() managed.ControlPlane {
	moved := managed.ControlPlane{
		Object: c.Object, ClusterName: c.ClusterName, PodRanges: c.PodRanges, ServiceRanges: c.ServiceRanges,
		DefaultSubscription: c.DefaultSubscription, Defaults: c.Defaults, Inputs: map[aso.Store]managed.Input{},
	}
	for _, pool := range c.Pools {
		moved.Pools = append(moved.Pools, pool.moved())
	}
	return moved
}

func (c ControlPlane) Place() (record.Place, error)       { return c.moved().Place() }
func (c ControlPlane) ID() arm.ID                         { return c.moved().ID() }
func (c ControlPlane) SubnetName() string                 { return c.moved().SubnetName() }
func (c ControlPlane) NodeGroup() string                  { return c.moved().NodeGroup() }
func (c ControlPlane) Check() error                       { return c.moved().Check() }
func (c ControlPlane) Remains(adopt bool) graph.Plan      { return c.moved().Leftovers(adopt) }
func (c ControlPlane) Ranges() (network, subnet []string) { return c.moved().Ranges() }

func (c ControlPlane) Explicit() infrav1.AzureManagedControlPlaneSpec { return c.moved().Explicit() }

func (c ControlPlane) Graph(seen graph.Observed) (graph.Graph, error) {
	moved := c.moved()
	for stores := moved.UnreadInputs(); c.Inputs != nil && len(stores) > 0; stores = moved.UnreadInputs() {
		for _, store := range stores {
			data, err := c.Inputs(store)
			moved.Inputs[store] = managed.Input{Data: data, Err: err}
		}
	}
	return moved.Graph(seen)
}

func (c ControlPlane) ForScaleSets(gates Features) (*Cluster, record.Place) {
	network := c.moved().Network()
	return &Cluster{network: network, features: gates}, network.Place
}

type AgentPool struct {
	Object       *infrav1.AzureManagedMachinePool
	ControlPlane ControlPlane
	Defaults     map[string]string
	Replicas     int32
	Version      string
	External     bool
}

func (p AgentPool) moved() managed.AgentPool {
	return managed.AgentPool{
		Object: p.Object, ControlPlane: p.ControlPlane.moved(), Defaults: p.Defaults,
		Replicas: p.Replicas, Version: p.Version, External: p.External,
	}
}

func (p AgentPool) Name() string             { return p.moved().Name() }
func (p AgentPool) ID() arm.ID               { return p.moved().ID() }
func (p AgentPool) Check() (bool, error)     { return p.moved().Check() }
func (p AgentPool) Expected() graph.Resource { return p.moved().Expected() }

func (p AgentPool) Graph(held func(*outcome.Halt)) graph.Plan {
	return func(seen graph.Observed) (graph.Graph, error) {
		planned, err := p.moved().Graph(seen)
		held(planned.Held)
		return planned, err
	}
}

type ScaleSet struct{ scaleset.ScaleSet }

func ReadScaleSet(live arm.Live, defaults map[string]string) (*ScaleSet, error) {
	set, err := scaleset.Read(live, defaults)
	return &ScaleSet{*set}, err
}

func (s *ScaleSet) ScaleOut(add int, data []byte, r *record.Record) graph.Action {
	return s.ScaleSet.ScaleOut(add, data, r.Defaults())
}

func (s *ScaleSet) Refresh(data []byte, r *record.Record) graph.Action {
	return s.ScaleSet.Refresh(data, r.Defaults())
}

func (s *ScaleSet) Consolidate(r *record.Record) (graph.Action, bool) {
	return s.ScaleSet.Consolidate(r.Defaults())
}
