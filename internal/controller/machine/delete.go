package machine

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
)

func (steps) Deletion(
	_ context.Context, r *lifecycle.Request, m *infrav1.AzureMachine, parents lifecycle.Parents,
) (lifecycle.Deletion, error) {
	return lifecycle.Deletion{
		CreatedBy: creatorsOf(m, r.Cluster),
		Locate:    func(context.Context) (graph.Plan, error) { return locate(r, m, parents) },
		Report: func(result converge.Result) {
			r.Report(result, conditionTypes)
			m.Status.VMState = infrav1.ProvisioningStateDeleting
		},
	}, nil
}

// creatorsOf are the kinds that created the machine. Each of them deletes its Machines when it is deleted.
func creatorsOf(m *infrav1.AzureMachine, cluster *capi.Cluster) lifecycle.Creators {
	_, controlPlane := m.Labels[capi.ControlPlaneLabel]
	switch {
	case m.Labels[capi.DeploymentNameLabel] != "":
		return lifecycle.Creators{Group: capi.Group, Kinds: []string{"MachineDeployment", "MachineSet"}}
	case m.Labels[capi.SetNameLabel] != "":
		return lifecycle.Creators{Group: capi.Group, Kinds: []string{"MachineSet"}}
	case controlPlane && cluster != nil:
		ref := cluster.Spec.ControlPlaneRef
		return lifecycle.Creators{Group: ref.Group(), Kinds: []string{ref.Kind}}
	}
	return lifecycle.Creators{}
}

func locate(r *lifecycle.Request, m *infrav1.AzureMachine, parents lifecycle.Parents) (graph.Plan, error) {
	switch {
	case len(r.Record.Unverified()) > 0:
		// The spec has to confirm what the record lists.
	case r.Record.HasPlace():
		return machineplan.UnattachedLeftovers(r.Record.Place(), m), nil
	default:
		if placed, err := r.PlaceFromParents(parents, "the machine has no record and no AzureCluster"); !placed {
			return nil, err
		}
	}
	return machineplan.Leftovers(r.Record.Place(), m, r.ParentNetwork(parents)), nil
}
