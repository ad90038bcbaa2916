package plan

import (
	"regexp"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// ClusterRemains lists what a cluster may have left in Azure, for deleting it without a record.
// It gives IDs and owners only, and no spec is too bad for it.
func ClusterRemains(facts ClusterFacts) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		l := newLayout(facts, wellNamed{seen})
		var p problems
		if p.checkPlace(l.place); p.err != nil || l.external {
			return converge.Graph{}, nil //nolint:nilerr // nothing was built in a place that Azure would refuse
		}
		l.facts.Features.APIServerILB = true // it may have been on once
		l.resolve()
		l.addResources()
		// CAPZ leaves behind the first address of an outbound load balancer whose count was changed.
		for _, b := range []*loadBalancer{l.nodeOutbound, l.controlPlaneOutbound} {
			if b != nil {
				name := strings.TrimSuffix(l.pins[b.key+".publicIP"], "-1")
				l.add(converge.Resource{ID: l.group().Child(arm.PublicIPs, name)})
				l.add(converge.Resource{ID: l.group().Child(arm.PublicIPs, numbered(name, 1))})
			}
		}
		return l.remains(), nil
	}
}

// MachineRemains is ClusterRemains for a machine, whose cluster may be nil. It includes what CAPZ
// creates and never attaches. Cluster API copies the labels that it reads from the Machine.
func MachineRemains(place record.Place, o *infrav1.AzureMachine, c *Cluster) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		d, vm := newDraft(place, nil, wellNamed{seen}), VMID(place, o)
		live := read[liveVM](d, vm)
		d.add(converge.Resource{ID: vm})

		nics := remainingInterfaces(vm, o.Spec, live)
		first := nics[max(slices.IndexFunc(nics, d.exists), 0)]
		for _, nic := range nics {
			d.add(converge.Resource{ID: nic})
		}
		d.addDisks(vm, live, o.Spec, first)
		d.addAddresses(vm, o, c, first)

		_, controlPlane := o.Labels[clusterv1.MachineControlPlaneLabel]
		deployment, set := o.Labels[clusterv1.MachineDeploymentNameLabel], o.Labels[clusterv1.MachineSetNameLabel]
		name := live.Properties.AvailabilitySet.nameIn(d.group())
		if !d.exists(vm) && (c == nil || len(c.facts.Zones) == 0) {
			name = availabilitySetName(o.Labels[clusterv1.ClusterNameLabel], controlPlane, deployment, set)
		}
		d.add(converge.Resource{ID: d.group().Child(arm.AvailabilitySets, name)})
		d.addRemainingRoles(vm, o.Spec, live.Identity.PrincipalID, c)
		return d.remains(), nil
	}
}

// UnattachedRemains is what a record lacks: the public IP and the SSH rule that CAPZ creates for a control
// plane machine and never attaches, so that no plan lists them.
func UnattachedRemains(place record.Place, o *infrav1.AzureMachine) converge.Plan {
	if _, controlPlane := o.Labels[clusterv1.MachineControlPlaneLabel]; !controlPlane {
		return nil
	}
	return func(seen converge.Observed) (converge.Graph, error) {
		d, vm := newDraft(place, nil, wellNamed{seen}), VMID(place, o)
		if d.seen.Get(vm).Tag(converge.OwnerTag) == "" {
			nics := remainingInterfaces(vm, o.Spec, read[liveVM](d, vm))
			d.addAddresses(vm, o, nil, nics[max(slices.IndexFunc(nics, d.exists), 0)])
		}
		return d.remains(), nil
	}
}

// addAddresses adds a machine's public IP and SSH rule.
func (d *draft) addAddresses(vm arm.ID, o *infrav1.AzureMachine, c *Cluster, nic arm.ID) {
	config := properties[liveInterface](d, nic).primary()
	if o.Spec.AllocatePublicIP || config.PublicIPAddress.ID != "" {
		d.add(converge.Resource{ID: d.group().Child(arm.PublicIPs, machineIPName(vm))})
	}
	makers := o.Labels[clusterv1.MachineDeploymentNameLabel] + o.Labels[clusterv1.MachineSetNameLabel]
	if worker := makers != "" || d.seen.Get(vm).Tag(roleTag) == string(infrav1.SubnetNode); !worker {
		for _, balancer := range remainingBalancers(c, config) {
			d.add(converge.Resource{ID: balancer.Child(arm.InboundNATRules, vm.Name()), OwnedWith: d.ifExists(nic)})
		}
	}
}

func remainingInterfaces(vm arm.ID, spec infrav1.AzureMachineSpec, live liveVM) []arm.ID {
	var nics []arm.ID
	for _, count := range []int{max(len(spec.NetworkInterfaces), 1), len(live.Properties.NetworkProfile.NetworkInterfaces)} {
		for i := range min(count, mostInterfaces) {
			nics = append(nics, interfaceID(vm, i, count))
		}
	}
	return nics
}

func remainingBalancers(c *Cluster, config liveIPConfig) []arm.ID {
	if c != nil && c.accepted.apiServer != nil {
		return []arm.ID{c.accepted.apiServer.id}
	}
	var balancers []arm.ID
	for _, pool := range config.LoadBalancerBackendAddressPools {
		balancers = append(balancers, pool.ID.Parent())
	}
	return balancers
}

func (d *draft) remains() converge.Graph {
	var graph converge.Graph
	for _, r := range d.resources {
		if plausible(r.ID) {
			graph.Resources = append(graph.Resources, converge.Resource{ID: r.ID, OwnedWith: r.OwnedWith})
		}
	}
	return graph
}

// wellNamed keeps a bad spec from sending Azure a read that it would refuse, on every try.
type wellNamed struct{ converge.Observed }

func (w wellNamed) Get(id arm.ID) arm.Live {
	if !plausible(id) {
		return arm.Live{}
	}
	return w.Observed.Get(id)
}

func (w wellNamed) Owns(id arm.ID) bool { return plausible(id) && w.Observed.Owns(id) }

var plausibleID = regexp.MustCompile(`^(/[-\pL\pN_.()]*[-\pL\pN_()]\.?)+$`)

func plausible(id arm.ID) bool {
	return plausibleID.MatchString(id.String()) && len(id.Name()) <= zoneName.longest
}
