package machine

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// The first control plane machine gets port 22 of the load balancer for SSH, and the others get one of these.
const firstSSHPort, lastSSHPort = 2201, 2299

type liveLoadBalancer struct{ InboundNatRules, LoadBalancingRules []liveRule }

type liveRule struct {
	Properties struct{ FrontendPort, FrontendPortRangeStart, FrontendPortRangeEnd int32 }
}

// addSSHRule lists the inbound NAT rule that leads from a public load balancer to a control plane machine's SSH. It
// returns the rule to attach to the interface, if any.
func (d *draft) addSSHRule(nic arm.ID, live vm.LiveIPConfig) arm.ID {
	api := d.Network.APIServer
	if !d.facts.ControlPlane || api == nil || api.PublicFrontend == "" {
		return ""
	}
	id := api.ID.Child(arm.InboundNATRules, d.ID.Name())
	access := plan.DefaultAccess{
		Provided: d.Exists(d.ID) && d.Exists(nic), Intact: live.LoadBalancerInboundNatRules.Has(id),
	}
	if !access.Overridden() {
		d.addNATRule(id, nic)
		return id
	}
	d.Note(plan.Subject(nic.Label()),
		"is without %s in Azure, and SSH to it is not opened again: to get that back, replace the machine", id.Label())
	if d.Exists(id) {
		d.addNATRule(id, nic)
	}
	return ""
}

func (d *draft) addNATRule(id, nic arm.ID) {
	port := plan.Read[liveRule](d.Draft, id).Properties.FrontendPort
	// A rule that has not been read yet also looks absent. The port is chosen only for a launch, or once the interface
	// shows that the reads are in. Otherwise every reconcile of a running machine would read the load balancer.
	if !d.Exists(id) && (d.facts.Launch != nil || d.Exists(nic)) {
		port = d.freeSSHPort()
	}
	want := armnetwork.InboundNatRule{Properties: &armnetwork.InboundNatRulePropertiesFormat{
		Protocol:                new(armnetwork.TransportProtocolTCP),
		FrontendPort:            plan.Optional(port),
		BackendPort:             new(int32(cluster.SSHPort)),
		FrontendIPConfiguration: vnet.Reference(d.Network.APIServer.PublicFrontend),
		IdleTimeoutInMinutes:    new(int32(cluster.DefaultIdleTimeout)),
		EnableFloatingIP:        new(false),
	}}
	d.Add(graph.Resource{ID: id, Want: want, OwnedWith: ifExists(d.Draft, nic)})
}

func ifExists(d *plan.Draft, id arm.ID) arm.ID {
	if !d.Exists(id) {
		return ""
	}
	return id
}

func (d *draft) freeSSHPort() int32 {
	id := d.Network.APIServer.ID
	live := plan.Properties[liveLoadBalancer](d.Draft, id)
	rules := slices.Concat(live.InboundNatRules, live.LoadBalancingRules)
	isFree := func(port int32) bool {
		return !slices.ContainsFunc(rules, func(rule liveRule) bool {
			used := rule.Properties
			return used.FrontendPort == port || used.FrontendPortRangeStart <= port && port <= used.FrontendPortRangeEnd
		})
	}
	if isFree(cluster.SSHPort) {
		return cluster.SSHPort
	}
	for port := int32(firstSSHPort); port <= lastSSHPort; port++ {
		if isFree(port) {
			return port
		}
	}
	d.Fail(outcome.Block(infrav1.QuotaExceededReason, "%s has no port left for SSH among %d and %d to %d: "+
		"use fewer control plane machines, or ask those who added inbound NAT rules to it for a port",
		id.Label(), cluster.SSHPort, firstSSHPort, lastSSHPort))
	return 0
}
