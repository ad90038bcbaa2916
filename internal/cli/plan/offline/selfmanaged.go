package offline

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// replicated is what the contract says of every control plane that has machines.
type replicated struct {
	Spec struct {
		Replicas int32  `json:"replicas"`
		Version  string `json:"version"`
	} `json:"spec"`
}

func (s *clusterPlanner) planSelfManaged(ctx context.Context, obj *unstructured.Unstructured) {
	infra := s.planAzureCluster(ctx, obj)
	if infra == nil {
		return
	}
	s.planControlPlaneMachines(ctx, infra)
	for _, kind := range []string{"MachineDeployment", "MachineSet"} {
		for _, group := range s.members(kind) {
			s.planReplicas(ctx, group, workerOf(group), infra, "spec.template.spec.infrastructureRef")
		}
	}
	for _, machine := range s.members("Machine") {
		target := s.follow(machine, "spec.infrastructureRef")
		owner := decoded[capi.Machine](s, machine, "Machine")
		m := decoded[infrav1.AzureMachine](s, target, infrav1.AzureMachineKind)
		if owner != nil && m != nil {
			s.planMachine(s.about(target), s.planner.gather.MachineFacts(ctx, m, owner, infra, &record.Record{}))
		}
	}
	for _, p := range s.pools() {
		s.planScaleSet(ctx, p, infra)
	}
}

// planAzureCluster returns the cluster as its machines see it, or nil if it is refused.
func (s *clusterPlanner) planAzureCluster(ctx context.Context, obj *unstructured.Unstructured) *gather.Infrastructure {
	c := decoded[infrav1.AzureCluster](s, obj, infrav1.AzureClusterKind)
	if c == nil {
		return nil
	}
	report := s.about(obj)
	s.checkIdentity(obj, c)
	s.admit(c, nil)
	place, err := s.planner.gather.ClusterPlace(c)
	if report.fail(err) {
		return nil
	}
	if kinds.Of(kinds.AzureCluster).ManagedElsewhere(c) {
		report.note("another program manages its resources")
	}
	c.Status.FailureDomains.Items = clusterplan.FailureDomains(c.Spec, s.planner.options.Zones)
	planned, err := clusterplan.New(s.planner.gather.ClusterFacts(c, s.cluster, &record.Record{}))
	if report.fail(err) {
		return nil
	}
	defaults, created := s.create(report, c, planned.Graph)
	if !created || report.fail(s.writeRecord(c, place, defaults)) {
		return nil
	}
	assumeIdentity(&c.Spec.IdentityRef)
	infra, err := s.planner.gather.Infrastructure(ctx, s.cluster)
	report.fail(err)
	return infra
}

// assumeIdentity lets a cluster's machines be planned though its identityRef is missing or wrong. That has been
// reported.
func assumeIdentity(ref **infrav1.ObjectReference) { *ref = &infrav1.ObjectReference{Name: "assumed"} }

func (s *clusterPlanner) planControlPlaneMachines(ctx context.Context, infra *gather.Infrastructure) {
	key := manifest.Target(s.cluster.Namespace, jsondoc.Get(s.object.Object, "spec.controlPlaneRef"))
	if key.Name == "" {
		return
	}
	plane := s.need(s.object, key)
	if plane == nil {
		return
	}
	_, err := manifest.As[replicated](plane) // no other check knows its kind
	s.about(plane).fail(err)

	owner := &capi.Machine{}
	owner.Name = plane.GetName() + "-" + manifest.RandomSuffix
	owner.Labels = map[string]string{capi.ControlPlaneLabel: ""}
	owner.Spec.Version = jsondoc.String(plane.Object, "spec.version")
	s.planReplicas(ctx, plane, owner, infra,
		"spec.machineTemplate.spec.infrastructureRef",
		"spec.machineTemplate.infrastructureRef", "spec.infrastructureRef")
}

// workerOf is one of the Machines that a MachineDeployment or a MachineSet would create.
func workerOf(group *unstructured.Unstructured) *capi.Machine {
	labels := map[string]string{capi.SetNameLabel: group.GetName()}
	if group.GetKind() == "MachineDeployment" {
		labels[capi.DeploymentNameLabel] = group.GetName()
		labels[capi.SetNameLabel] = group.GetName() + "-" + manifest.RandomSuffix
	}
	owner := &capi.Machine{}
	owner.Name = labels[capi.SetNameLabel] + "-" + manifest.RandomSuffix
	owner.Labels = labels
	owner.Spec.Version = jsondoc.String(group.Object, "spec.template.spec.version")
	owner.Spec.FailureDomain = jsondoc.String(group.Object, "spec.template.spec.failureDomain")
	return owner
}

// planReplicas plans one of the machines of a control plane, MachineDeployment or MachineSet. The paths are where that
// may refer to its template.
func (s *clusterPlanner) planReplicas(
	ctx context.Context,
	group *unstructured.Unstructured,
	owner *capi.Machine,
	infra *gather.Infrastructure,
	paths ...string,
) {
	template := decoded[infrav1.AzureMachineTemplate](s, s.follow(group, paths...), infrav1.AzureMachineTemplateKind)
	if template == nil {
		return
	}
	m := &infrav1.AzureMachine{Spec: template.Spec.Template.Spec}
	m.Namespace = template.Namespace
	m.Name = owner.Name
	m.Annotations = template.Spec.Template.Metadata.Annotations

	report := s.about(group)
	report.Replicas = new(s.replicasOf(group))
	facts := s.planner.gather.MachineFacts(ctx, m, owner, infra, &record.Record{})
	facts.SpecPath = plan.Subject("AzureMachineTemplate " + template.Name + ": spec.template.spec")
	s.planMachine(report, facts)
}

func (s *clusterPlanner) planMachine(report *Object, facts machineplan.Facts) {
	facts.Launch = s.launch(facts.Object.Spec.VMSize)
	if planned, err := machineplan.New(facts); !report.fail(err) {
		s.create(report, facts.Object, planned.Graph)
	}
}

func (s *clusterPlanner) planScaleSet(ctx context.Context, p pool, infra *gather.Infrastructure) {
	obj := decoded[infrav1.AzureMachinePool](s, p.object, infrav1.AzureMachinePoolKind)
	if obj == nil || !s.enabled(kinds.AzureMachinePool, p.object) {
		return
	}
	report := s.about(p.object)
	_, err := rollout.StrategyOf(obj.Spec.Strategy)
	report.fail(err)

	facts := s.planner.gather.ScaleSetFacts(ctx, obj, p.owner, infra, &record.Record{})
	facts.Launch = *s.launch(obj.Spec.Template.VMSize)
	facts.ScaleSet, err = scaleset.Read(arm.Live{}, nil)
	if report.fail(err) {
		return
	}
	if planned, err := scaleset.New(facts); !report.fail(err) {
		s.create(report, obj, planned.Graph)
	}
}

// launch offers a size that can do anything, since only Azure can tell what it lacks.
func (s *clusterPlanner) launch(size string) *vmplan.Launch {
	able := arm.Size{
		VCPUs: 2, MemoryGB: 8, Architecture: "x64", UltraSSDZones: append([]string{""}, s.planner.options.Zones...),
		AcceleratedNetworking: true,
		EphemeralOSDisk:       true,
		EncryptionAtHost:      true,
		Confidential:          true,
		TrustedLaunch:         true,
	}
	return &vmplan.Launch{
		BootstrapData: []byte(graph.Unknown), Password: graph.Unknown,
		Catalog: &arm.Catalog{
			Sizes:        map[string]*arm.Size{strings.ToLower(size): &able},
			Zones:        s.planner.options.Zones,
			FaultDomains: 2,
		},
	}
}
