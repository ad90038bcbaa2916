package machine

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func (steps) Deletion(_ context.Context, v *visit, homes lifecycle.Homes) (lifecycle.Deletion, error) {
	home := lifecycle.HomeOf[*infrav1.AzureCluster](homes)
	deletion := lifecycle.Deletion{
		MadeBy: makersOf(v.Object, v.Cluster),
		Locate: func(context.Context) (converge.Plan, error) { return remains(v, home) },
		Report: func(result converge.Result) {
			v.Report(result, conditionTypes)
			v.Object.Status.VMState = infrav1.ProvisioningStateDeleting
		},
	}
	if home != nil {
		deletion.Identity, _ = identity.RefOf(home) // if the spec names none, the record may
	}
	return deletion, nil
}

// makersOf are the kinds that made the machine. Each of them deletes its Machines before it goes.
func makersOf(m *infrav1.AzureMachine, cluster *capi.Cluster) lifecycle.Makers {
	_, controlPlane := m.Labels[capi.ControlPlaneLabel]
	switch {
	case m.Labels[capi.DeploymentNameLabel] != "":
		return lifecycle.Makers{Group: capi.Group, Kinds: []string{"MachineDeployment", "MachineSet"}}
	case m.Labels[capi.SetNameLabel] != "":
		return lifecycle.Makers{Group: capi.Group, Kinds: []string{"MachineSet"}}
	case controlPlane && cluster != nil:
		ref := cluster.Spec.ControlPlaneRef
		return lifecycle.Makers{Group: ref.Group(), Kinds: []string{ref.Kind}}
	}
	return lifecycle.Makers{}
}

// remains is what the spec suggests may exist besides what the record lists. It starts a record for a
// machine that has none.
func remains(v *visit, home *infrav1.AzureCluster) (converge.Plan, error) {
	switch {
	case len(v.Record.Unverified()) > 0:
		found, _ := v.WhereaboutsIn(home) // the record has the place
		return plan.MachineRemains(v.Record.Place(), v.Object, found.Plan), nil
	case v.Record.Pinned():
		return plan.UnattachedRemains(v.Record.Place(), v.Object), nil
	case home == nil:
		v.Record.ReleaseAll("the machine has no record and no AzureCluster") // CAPZ never stored where a machine is
		return nil, nil
	}
	found, err := v.WhereaboutsIn(home)
	if err != nil {
		return nil, err
	}
	v.Record.Pin(found.ClusterName, found.Place)
	return plan.MachineRemains(found.Place, v.Object, found.Plan), nil
}
