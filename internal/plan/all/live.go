package plan

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// These are the few fields that a plan reads from Azure. The SDK's models decode each level of a
// document anew, which is too slow to do on every pass.

type liveRef struct{ ID arm.ID }

type liveNetwork struct {
	Properties struct {
		AddressSpace struct{ AddressPrefixes []string }
		Subnets      []struct{ Properties liveSubnet }
	}
}

type liveSubnet struct {
	AddressPrefix                                string
	AddressPrefixes                              []string
	NetworkSecurityGroup, RouteTable, NatGateway liveRef
}

func (s liveSubnet) ranges() []string {
	if len(s.AddressPrefixes) > 0 {
		return s.AddressPrefixes
	}
	return split(s.AddressPrefix)
}

type liveSecurityGroup struct {
	SecurityRules []struct {
		Name       string
		Properties liveSecurityRule
	}
}

func (g liveSecurityGroup) rule(name string) (_ liveSecurityRule, found bool) {
	for _, rule := range g.SecurityRules {
		if strings.EqualFold(rule.Name, name) {
			return rule.Properties, true
		}
	}
	return liveSecurityRule{}, false
}

type liveSecurityRule struct {
	Access, Direction, Protocol                    string
	Priority                                       int32
	SourceAddressPrefix, SourcePortRange           string
	DestinationAddressPrefix, DestinationPortRange string
}

// admitsEveryone reports whether the rule lets in all TCP traffic to a port.
func (r liveSecurityRule) admitsEveryone(port string) bool {
	first, last, isRange := strings.Cut(r.DestinationPortRange, "-")
	inRange := isRange && number(port) > 0 && number(first) <= number(port) && number(port) <= number(last)
	covers := func(have, want string) bool { return have == "*" || strings.EqualFold(have, want) }
	return covers(r.Access, "Allow") && covers(r.Direction, "Inbound") && covers(r.Protocol, "Tcp") &&
		(covers(r.DestinationPortRange, port) || inRange) &&
		r.SourceAddressPrefix == "*" && r.SourcePortRange == "*" && r.DestinationAddressPrefix == "*"
}

type livePeering struct{ RemoteVirtualNetwork liveRef }

type liveGateway struct{ PublicIPAddresses []liveRef }

type livePublicIP struct {
	IPAddress   string
	DNSSettings struct{ DomainNameLabel, FQDN string }
}

type liveLoadBalancer struct {
	FrontendIPConfigurations []struct {
		Name       string
		Properties struct{ PrivateIPAddress string }
	}
	InboundNatRules, LoadBalancingRules []liveRule
}

type liveRule struct{ Properties liveNATRule }

type liveNATRule struct{ FrontendPort, FrontendPortRangeStart, FrontendPortRangeEnd int32 }

type liveInterface struct{ IPConfigurations []liveNamedIPConfig }

type liveNamedIPConfig struct {
	Name       string
	Properties liveIPConfig
}

type liveIPConfig struct {
	Primary                         bool
	PrivateIPAddress                string
	Subnet, PublicIPAddress         liveRef
	LoadBalancerBackendAddressPools []liveRef
	LoadBalancerInboundNatRules     []liveRef
}

func (c liveIPConfig) hasNATRule(id arm.ID) bool {
	return slices.ContainsFunc(c.LoadBalancerInboundNatRules, func(rule liveRef) bool { return rule.ID.Is(id) })
}

func (n liveInterface) primary() liveIPConfig {
	var found liveIPConfig
	for i, config := range n.IPConfigurations {
		if i == 0 || config.Properties.Primary {
			found = config.Properties
		}
	}
	return found
}

type liveVM struct {
	Identity struct {
		PrincipalID            string
		UserAssignedIdentities map[arm.ID]struct{}
	}
	Properties struct {
		AvailabilitySet liveRef
		StorageProfile  struct{ DataDisks []liveDisk }
		NetworkProfile  struct{ NetworkInterfaces []liveRef }
	}
}

type liveDisk struct{ Name string }

type liveExtension struct{ TypeHandlerVersion string }

// read decodes a resource. One that does not exist gives the zero value.
func read[T any](d *draft, id arm.ID) T {
	var model T
	if d.exists(id) {
		var err error
		model, err = arm.Decode[T](d.seen.Get(id))
		d.fail(err)
	}
	return model
}

func properties[T any](d *draft, id arm.ID) T { return read[struct{ Properties T }](d, id).Properties }

// nameIn is the name of the resource referred to, provided that it lies in the group.
func (r liveRef) nameIn(group arm.ID) string {
	if !r.ID.Within(group) {
		return ""
	}
	return r.ID.Name()
}
