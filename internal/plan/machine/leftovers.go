package machine

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// Leftovers lists what a machine may have left in Azure, for deleting it without a record. That includes what CAPZ
// creates and never attaches. It reads the labels that Cluster API copies from the Machine. The network may be nil.
func Leftovers(place record.Place, o *infrav1.AzureMachine, network *cluster.Network) graph.Plan {
	return func(seen graph.Observed) (graph.Graph, error) {
		l := newLeftovers(place, o, network, seen)
		spec := vm.SpecOfMachine(o.Spec)
		live := plan.Read[liveVM](l.Draft, l.vmID)
		nics := l.interfaces(live)

		l.Add(graph.Resource{ID: l.vmID})
		for _, nic := range nics {
			l.Add(graph.Resource{ID: nic})
		}
		addDisks(l.Draft, l.vmID, live, spec, l.firstExisting(nics))
		l.addPublicIPAndSSHRule(l.firstExisting(nics))
		l.addAvailabilitySet(live)
		vm.AddLeftoverRoles(l.Draft, l.vmID, spec, network)
		return l.Leftovers(), nil
	}
}

// UnattachedLeftovers lists what a machine's record lacks: the public IP and the SSH rule that CAPZ creates for a
// control plane machine and never attaches, so that no plan lists them. It is nil for other machines.
func UnattachedLeftovers(place record.Place, o *infrav1.AzureMachine) graph.Plan {
	if !inControlPlane(o) {
		return nil
	}
	return func(seen graph.Observed) (graph.Graph, error) {
		l := newLeftovers(place, o, nil, seen)
		if createdByCAPZ := l.Observed.Get(l.vmID).Tag(graph.OwnerTag) == ""; createdByCAPZ {
			nics := l.interfaces(plan.Read[liveVM](l.Draft, l.vmID))
			l.addPublicIPAndSSHRule(l.firstExisting(nics))
		}
		return l.Leftovers(), nil
	}
}

type leftovers struct {
	*plan.Draft
	object  *infrav1.AzureMachine
	network *cluster.Network
	vmID    arm.ID
}

func newLeftovers(
	place record.Place, o *infrav1.AzureMachine, network *cluster.Network, seen graph.Observed,
) leftovers {
	return leftovers{Draft: plan.NewLeftoversDraft(place, nil, seen), object: o, network: network, vmID: VMID(place, o)}
}

func inControlPlane(o *infrav1.AzureMachine) bool {
	_, labeled := o.Labels[clusterv1.MachineControlPlaneLabel]
	return labeled
}

// interfaces lists the names for both the number in the spec and the number that the VM has.
func (l leftovers) interfaces(live liveVM) []arm.ID {
	stated := max(len(l.object.Spec.NetworkInterfaces), 1)
	attached := len(live.Properties.NetworkProfile.NetworkInterfaces)
	var nics []arm.ID
	for _, count := range []int{stated, attached} {
		for i := range min(count, vm.MaxInterfaces) {
			nics = append(nics, interfaceID(l.vmID, i, count))
		}
	}
	return nics
}

// firstExisting is the first of the interfaces that exists, or else the first.
func (l leftovers) firstExisting(nics []arm.ID) arm.ID {
	return nics[max(slices.IndexFunc(nics, l.Exists), 0)]
}

func (l leftovers) addPublicIPAndSSHRule(nic arm.ID) {
	config := plan.Properties[vm.LiveInterface](l.Draft, nic).Primary()
	if l.object.Spec.AllocatePublicIP || config.PublicIPAddress.ID != "" {
		l.Add(graph.Resource{ID: l.Group().Child(arm.PublicIPs, publicIPName(l.vmID))})
	}
	labels := l.object.Labels
	isWorker := labels[clusterv1.MachineDeploymentNameLabel] != "" || labels[clusterv1.MachineSetNameLabel] != "" ||
		l.Observed.Get(l.vmID).Tag(plan.RoleTag) == string(infrav1.SubnetNode)
	if isWorker {
		return
	}
	for _, balancer := range l.loadBalancers(config) {
		rule := balancer.Child(arm.InboundNATRules, l.vmID.Name())
		l.Add(graph.Resource{ID: rule, OwnedWith: ifExists(l.Draft, nic)})
	}
}

// loadBalancers are those that may have the machine's SSH rule.
func (l leftovers) loadBalancers(config vm.LiveIPConfig) []arm.ID {
	if l.network != nil && l.network.APIServer != nil {
		return []arm.ID{l.network.APIServer.ID}
	}
	var balancers []arm.ID
	for _, pool := range config.LoadBalancerBackendAddressPools {
		balancers = append(balancers, pool.ID.Parent())
	}
	return balancers
}

func (l leftovers) addAvailabilitySet(live liveVM) {
	name := live.Properties.AvailabilitySet.NameIn(l.Group())
	if !l.Exists(l.vmID) && (l.network == nil || len(l.network.Zones) == 0) {
		labels := l.object.Labels
		name = availabilitySetName(labels[clusterv1.ClusterNameLabel], inControlPlane(l.object),
			labels[clusterv1.MachineDeploymentNameLabel], labels[clusterv1.MachineSetNameLabel])
	}
	l.Add(graph.Resource{ID: l.Group().Child(arm.AvailabilitySets, name)})
}
