package machine

import (
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

func interfaceID(vmID arm.ID, i, count int) arm.ID {
	name := vmID.Name() + "-nic"
	if count > 1 {
		name += "-" + strconv.Itoa(i)
	}
	return vmID.Group().Child(arm.NetworkInterfaces, name)
}

func publicIPName(vmID arm.ID) string { return "pip-" + vmID.Name() }

func (d *draft) addInterfaces() []arm.ID {
	stated := d.Spec.Interfaces(d.OldPins)
	// The name of an interface depends on how many there are.
	built := func(old string) bool { return d.Exists(interfaceID(d.ID, 0, int(plan.ParseInt(old)))) }
	length := plan.Subject("the length of " + d.InterfacesPath().String())
	d.PinImmutable(vm.InterfaceCountPin, length, strconv.Itoa(len(stated)), "", built)

	attached := d.live.Properties.NetworkProfile.NetworkInterfaces
	var ids []arm.ID
	for i, spec := range stated {
		id := interfaceID(d.ID, i, len(stated))
		if len(attached) > 0 && d.Observed.Owns(d.ID) && !attached.HasName(id.Name()) {
			d.Refuse(d.InterfacesPath(),
				"gives interface %s, which the VM does not have: restore the list, or replace the machine",
				plan.Quote(id.Name()))
		}
		d.addInterface(id, i, spec)
		ids = append(ids, id)
	}
	return ids
}

func (d *draft) addInterface(id arm.ID, i int, spec infrav1.NetworkInterface) {
	live := plan.Properties[vm.LiveInterface](d.Draft, id)
	subnet := d.PinSubnet(i, spec.SubnetName, live.Primary().Subnet, d.Exists(id))

	properties := &armnetwork.InterfacePropertiesFormat{
		EnableIPForwarding:          &d.machine.EnableIPForwarding,
		EnableAcceleratedNetworking: spec.AcceleratedNetworking,
		IPConfigurations:            d.ipv4Configurations(id, max(spec.PrivateIPConfigs, 1), subnet),
	}
	if spec.AcceleratedNetworking == nil && d.Launch != nil && !d.Exists(id) {
		properties.EnableAcceleratedNetworking = &d.Size.AcceleratedNetworking
	}
	// An interface that exists keeps the address families that it was created with.
	if live.HasIPv6() || !d.Exists(id) && d.Network.HasIPv6(subnet.Name()) {
		properties.IPConfigurations = append(properties.IPConfigurations, ipv6Configuration(subnet))
	}

	var after []arm.ID
	if i == 0 {
		if len(d.machine.DNSServers) > 0 {
			properties.DNSSettings = &armnetwork.InterfaceDNSSettings{DNSServers: plan.Pointers(d.machine.DNSServers)}
		}
		after = d.connect(properties.IPConfigurations[0].Properties, id, subnet, live.Primary())
	}
	d.Add(graph.Resource{ID: id, After: after, Want: armnetwork.Interface{
		Location:         &d.Place.Location,
		ExtendedLocation: vnet.ExtendedLocation(d.Network.EdgeZone),
		Tags:             d.Tags(id).Model(),
		Properties:       properties,
	}})
}

func (d *draft) ipv4Configurations(nic arm.ID, count int, subnet arm.ID) []*armnetwork.InterfaceIPConfiguration {
	var configs []*armnetwork.InterfaceIPConfiguration
	for n := range count {
		name := "pipConfig"
		if n > 0 {
			name = plan.Numbered(nic.Name(), n)
		}
		d.CheckName(plan.NamePath, name, plan.ResourceName)
		configs = append(configs, &armnetwork.InterfaceIPConfiguration{
			Name: &name,
			Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
				Primary:                   new(n == 0),
				Subnet:                    &armnetwork.Subnet{ID: plan.IDOf(subnet)},
				PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
			},
		})
	}
	return configs
}

func ipv6Configuration(subnet arm.ID) *armnetwork.InterfaceIPConfiguration {
	return &armnetwork.InterfaceIPConfiguration{
		Name: new(vm.IPv6ConfigName),
		Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
			Primary:                 new(false),
			Subnet:                  &armnetwork.Subnet{ID: plan.IDOf(subnet)},
			PrivateIPAddressVersion: new(armnetwork.IPVersionIPv6),
		},
	}
}

// connect gives the machine's primary IP configuration its public IP, SSH rule and backend pools. It returns the
// resources that must exist first.
func (d *draft) connect(
	config *armnetwork.InterfaceIPConfigurationPropertiesFormat, nic, subnet arm.ID, live vm.LiveIPConfig,
) []arm.ID {
	var after []arm.ID
	public := d.pinPublicIP()
	if public {
		ip := d.Network.AddPublicIP(d.Draft, publicIPName(d.ID))
		config.PublicIPAddress = &armnetwork.PublicIPAddress{ID: plan.IDOf(ip)}
		after = append(after, ip)
	}
	rule := d.addSSHRule(nic, live)
	if rule != "" {
		config.LoadBalancerInboundNatRules = []*armnetwork.InboundNatRule{{ID: plan.IDOf(rule)}}
		after = append(after, rule)
	}
	hasOutbound := public || d.Network.HasNATGateway(subnet.Name())
	for _, id := range d.pinBackendPools(nic, live, hasOutbound) {
		pool := &armnetwork.BackendAddressPool{ID: plan.IDOf(id)}
		config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools, pool)
	}
	return after
}

// pinPublicIP reports whether the machine has a public IP. One that exists cannot be taken away.
func (d *draft) pinPublicIP() bool {
	const name = "allocatePublicIP"
	if d.facts.ControlPlane {
		return false
	}
	built := func(old string) bool {
		return old == "true" && d.Exists(d.Group().Child(arm.PublicIPs, publicIPName(d.ID)))
	}
	stated := strconv.FormatBool(d.machine.AllocatePublicIP)
	return d.PinImmutable(name, d.SpecPath.Child(name), stated, "", built) == "true"
}

// pinBackendPools returns the pools that the machine is in. They are chosen when its interface is created, so that no
// later change to the cluster reroutes the traffic of a running machine.
func (d *draft) pinBackendPools(nic arm.ID, live vm.LiveIPConfig, hasOutbound bool) []arm.ID {
	const pin = "loadBalancers"
	network := d.Network
	candidates := []*cluster.LoadBalancer{network.NodeOutbound}
	if d.facts.ControlPlane {
		candidates = []*cluster.LoadBalancer{network.ControlPlaneOutbound, network.APIServer, network.InternalTwin}
	}
	joins := func(b *cluster.LoadBalancer) bool {
		if !d.Exists(nic) {
			return d.facts.ControlPlane || !hasOutbound
		}
		pinned := slices.Contains(plan.SplitList(d.OldPins[pin]), b.ID.Name())
		return b == network.APIServer || pinned || live.LoadBalancerBackendAddressPools.Has(b.BackendPool)
	}

	var pools []arm.ID
	var names []string
	for _, b := range candidates {
		if b != nil && joins(b) {
			pools = append(pools, b.BackendPool)
			names = append(names, b.ID.Name())
		}
	}
	d.NewPins[pin] = plan.JoinList(names)
	return pools
}

func (d *draft) checkDNSServers() {
	path := d.SpecPath.Child("dnsServers")
	d.AtMost(path, len(d.machine.DNSServers), plan.MaxListLength)
	for i, server := range d.machine.DNSServers {
		if server != "AzureProvidedDNS" {
			d.CheckAddress(path.Index(i), server)
		}
	}
}
