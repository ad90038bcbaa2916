package offline

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
)

func (s *clusterPlanner) controlPlane() *unstructured.Unstructured {
	if !manifest.Target("", jsondoc.Get(s.object.Object, "spec.controlPlaneRef")).Azure() {
		s.about(s.object).fail(errors.New(
			"spec.controlPlaneRef names no control plane of AKS, which its infrastructure needs; set it to one"))
		return nil
	}
	return s.follow(s.object, "spec.controlPlaneRef")
}

// refuseMachines tells of the machines that an AKS cluster cannot have.
func (s *clusterPlanner) refuseMachines() {
	for _, kind := range []string{"MachineDeployment", "MachineSet", "Machine"} {
		for _, obj := range s.members(kind) {
			if s.follow(obj, "spec.template.spec.infrastructureRef", "spec.infrastructureRef") != nil {
				s.about(obj).fail(fmt.Errorf(
					"an AzureMachine needs an AzureCluster, and Cluster %s is one of AKS; use a MachinePool",
					s.cluster.Name))
			}
		}
	}
}

func (s *clusterPlanner) planManaged(ctx context.Context) {
	s.refuseMachines()
	obj := s.controlPlane()
	plane := decoded[infrav1.AzureManagedControlPlane](s, obj, infrav1.AzureManagedControlPlaneKind)
	if plane == nil || !s.enabled(kinds.AzureManagedControlPlane, obj) {
		return
	}
	report := s.about(obj)
	s.checkIdentity(obj, plane)
	s.admit(plane, nil)
	facts := s.planner.gather.ControlPlaneFacts(plane, s.cluster, &record.Record{})
	place, err := facts.Place()
	if report.fail(err) || report.fail(facts.Check()) {
		return
	}

	var scaleSets []pool
	var accepted []agentPool
	for _, p := range s.pools() {
		if p.object.GetKind() == infrav1.AzureMachinePoolKind {
			scaleSets = append(scaleSets, p)
		} else if agents, ok := s.acceptAgentPool(p, facts, place); ok {
			accepted = append(accepted, agents)
		}
	}
	facts.Pools, err = s.planner.gather.FirstPools(ctx, facts)
	if report.fail(err) {
		return
	}
	gather.AddPatchInputs(&facts, s.inputs(ctx, plane))
	defaults, created := s.create(report, plane, facts.Graph)
	if !created || report.fail(s.writeRecord(plane, place, defaults)) {
		return
	}
	for _, agents := range accepted {
		s.create(agents.report, agents.facts.Object, func(graph.Observed) (graph.Graph, error) {
			return graph.Graph{Resources: []graph.Resource{agents.facts.Expected()}}, nil
		})
	}

	assumeIdentity(&plane.Spec.IdentityRef)
	infra, err := s.planner.gather.PoolInfrastructure(ctx, s.cluster)
	if report.fail(err) {
		return
	}
	for _, p := range scaleSets {
		s.planScaleSet(ctx, p, infra)
	}
}

type agentPool struct {
	report *Object
	facts  managedplan.AgentPool
}

// acceptAgentPool does what a pool's controller does before the AKS cluster exists. A valid pool is put on its object's
// record, which lets the control plane create it.
func (s *clusterPlanner) acceptAgentPool(p pool, plane managedplan.ControlPlane, place record.Place) (agentPool, bool) {
	obj := decoded[infrav1.AzureManagedMachinePool](s, p.object, infrav1.AzureManagedMachinePoolKind)
	if obj == nil {
		return agentPool{}, false
	}
	report := s.about(p.object)
	facts := gather.AgentPoolFacts(obj, p.owner, plane, &record.Record{})
	_, err := facts.Check()
	if report.fail(err) || report.fail(checkNotAhead(facts.Version, plane.Object.Spec.Version)) {
		return agentPool{}, false
	}
	s.admit(obj, p.owner)
	return agentPool{report: report, facts: facts}, !report.fail(s.writeRecord(obj, place, nil, facts.ID()))
}

// checkNotAhead refuses a pool whose version is above that of the new cluster.
func checkNotAhead(pool, controlPlane string) error {
	cluster := aks.Cluster{CurrentKubernetesVersion: aks.Bare(controlPlane)}
	_, ahead := cluster.PoolVersion(pool, aks.Pool{})
	return ahead.OrNil()
}
