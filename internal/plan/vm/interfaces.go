package vm

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	// MaxInterfaces is above Azure's limit for any size.
	MaxInterfaces = 64
	// InterfaceCountPin keeps the number of interfaces for a spec that loses its list.
	InterfaceCountPin = "networkInterfaces"
	// IPv6ConfigName is the name of an interface's IPv6 configuration.
	IPv6ConfigName = "ipConfigv6"

	maxIPConfigs = 256
)

// LiveInterface is what plans read of a network interface's properties.
type LiveInterface struct {
	IPConfigurations []struct {
		Name       string
		Properties LiveIPConfig
	}
}

// LiveIPConfig is what plans read of an IP configuration's properties.
type LiveIPConfig struct {
	Primary                         bool
	PrivateIPAddress                string
	Subnet, PublicIPAddress         plan.Ref
	LoadBalancerBackendAddressPools plan.Refs
	LoadBalancerInboundNatRules     plan.Refs
}

// Primary is the configuration that is marked so, or else the first.
func (n LiveInterface) Primary() LiveIPConfig {
	var found LiveIPConfig
	for i, config := range n.IPConfigurations {
		if i == 0 || config.Properties.Primary {
			found = config.Properties
		}
	}
	return found
}

// HasIPv6 reports whether the interface was created with an IPv6 configuration.
func (n LiveInterface) HasIPv6() bool {
	for _, config := range n.IPConfigurations {
		if strings.EqualFold(config.Name, IPv6ConfigName) {
			return true
		}
	}
	return false
}

// InterfacesPath is the path of the spec's networkInterfaces.
func (p *Planner) InterfacesPath() *field.Path { return p.TemplatePath.Child("networkInterfaces") }

// Interfaces lists at least one interface. The first gets the values of the older fields for a single interface.
func (s Spec) Interfaces(pinned map[string]string) []infrav1.NetworkInterface {
	count := len(s.NetworkInterfaces)
	if count == 0 {
		count = min(max(int(plan.ParseInt(pinned[InterfaceCountPin])), 1), MaxInterfaces)
	}
	interfaces := make([]infrav1.NetworkInterface, count)
	copy(interfaces, s.NetworkInterfaces)
	first := &interfaces[0]
	first.SubnetName = cmp.Or(first.SubnetName, s.SubnetName)
	first.AcceleratedNetworking = cmp.Or(first.AcceleratedNetworking, s.AcceleratedNetworking)
	return interfaces
}

func subnetPin(i int) string { return "subnet/" + strconv.Itoa(i) }

// PinSubnet resolves the subnet of the interface at index i, which has the subnet found in Azure. If immutable is set,
// the spec may not move the interface to another.
func (p *Planner) PinSubnet(i int, stated string, found plan.Ref, immutable bool) arm.ID {
	path := p.InterfacesPath().Index(i).Child("subnetName")
	foundName := found.NameIn(p.VNet())
	fallback := foundName
	if stated == "" && foundName == "" && p.OldPins[subnetPin(i)] == "" {
		if i == 0 {
			fallback = p.defaultSubnet(path)
		} else {
			p.Refuse(path, "is empty, and only the first interface has a default: set it")
		}
	}
	built := func(string) bool { return immutable && !strings.EqualFold(foundName, stated) }
	return p.VNet().Child(arm.Subnets, p.PinImmutable(subnetPin(i), path, stated, fallback, built))
}

func (p *Planner) defaultSubnet(path *field.Path) string {
	var withRole []string
	var shared string
	for _, s := range p.Network.Subnets {
		switch s.Role {
		case p.Role:
			withRole = append(withRole, s.ID.Name())
		case infrav1.SubnetCluster:
			shared = s.ID.Name()
		}
	}
	if len(withRole) == 1 {
		return withRole[0]
	}
	if len(withRole) > 1 {
		p.Refuse(path, "is empty, and several subnets have the role %s: set it to one of %s",
			p.Role, plan.Quote(plan.JoinList(withRole)))
	}
	name := cmp.Or(shared, p.Network.AssumedSubnets[p.Role])
	if name == "" {
		p.Refuse(path, "is empty, and the AzureCluster has no subnet with the role %s: set it", p.Role)
	}
	return name
}

func (p *Planner) checkInterfaces() {
	const replaced = "disagrees with networkInterfaces, which replaces it: move it to the first interface"
	spec := p.Spec
	p.AtMost(p.InterfacesPath(), len(spec.NetworkInterfaces), MaxInterfaces)
	p.CheckOptionalName(p.TemplatePath.Child("subnetName"), spec.SubnetName, plan.ResourceName)
	for i, nic := range spec.NetworkInterfaces {
		path := p.InterfacesPath().Index(i)
		p.CheckOptionalName(path.Child("subnetName"), nic.SubnetName, plan.ResourceName)
		p.Between(path.Child("privateIPConfigs"), nic.PrivateIPConfigs, 0, maxIPConfigs)
	}
	if len(spec.NetworkInterfaces) == 0 {
		return
	}
	first := spec.NetworkInterfaces[0]
	if spec.SubnetName != "" && spec.SubnetName != first.SubnetName {
		p.Refuse(p.TemplatePath.Child("subnetName"), replaced)
	}
	if spec.AcceleratedNetworking != nil && !ptr.Equal(spec.AcceleratedNetworking, first.AcceleratedNetworking) {
		p.Refuse(p.TemplatePath.Child("acceleratedNetworking"), replaced)
	}
}
