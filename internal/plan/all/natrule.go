package plan

import (
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The frontend ports that lead to control plane machines' SSH, after port 22.
const firstSSHPort, lastSSHPort = 2201, 2299

// addSSHRule leaves a running machine without the rule once someone has taken it away, since nobody asked for it.
func (m *machineDraft) addSSHRule(api *loadBalancer, nic arm.ID, live liveIPConfig) (id arm.ID, attach bool) {
	id = api.id.Child(arm.InboundNATRules, m.vm.Name())
	attach = !m.exists(m.vm) || !m.exists(nic) || live.hasNATRule(id)
	if !attach {
		m.note(nic.Label(), "is without %s in Azure, and SSH to it is not opened again: "+
			"to get that back, replace the machine", id.Label())
	}
	if !attach && !m.exists(id) {
		return id, false
	}
	port := properties[liveNATRule](m.draft, id).FrontendPort
	// A rule that has not been read yet looks absent too. Unless the interface is there to show
	// otherwise, the load balancer would be read on every pass of every running machine.
	if !m.exists(id) && (m.facts.Launch != nil || m.exists(nic)) {
		port = m.freeSSHPort(api)
	}
	m.add(converge.Resource{ID: id, OwnedWith: m.ifExists(nic), Want: armnetwork.InboundNatRule{
		Properties: &armnetwork.InboundNatRulePropertiesFormat{
			Protocol: new(armnetwork.TransportProtocolTCP), FrontendPort: optional(port), BackendPort: new(int32(sshPort)),
			FrontendIPConfiguration: reference(api.frontendID(api.frontends[0])),
			IdleTimeoutInMinutes:    new(int32(shortestIdleTimeout)),
			EnableFloatingIP:        new(false),
		},
	}})
	return id, attach
}

func (d *draft) ifExists(id arm.ID) arm.ID {
	if !d.exists(id) {
		return ""
	}
	return id
}

func (m *machineDraft) freeSSHPort(api *loadBalancer) int32 {
	live := properties[liveLoadBalancer](m.draft, api.id)
	free := func(port int32) bool {
		return !slices.ContainsFunc(slices.Concat(live.InboundNatRules, live.LoadBalancingRules), func(rule liveRule) bool {
			used := rule.Properties
			return used.FrontendPort == port || used.FrontendPortRangeStart <= port && port <= used.FrontendPortRangeEnd
		})
	}
	if free(sshPort) {
		return sshPort
	}
	for port := int32(firstSSHPort); port <= lastSSHPort; port++ {
		if free(port) {
			return port
		}
	}
	m.fail(outcome.Block(infrav1.QuotaExceededReason, "%s has no port left for SSH among %d and %d to %d: use fewer control plane machines, or ask those who added inbound NAT rules to it for a port",
		api.id.Label(), sshPort, firstSSHPort, lastSSHPort))
	return 0
}
