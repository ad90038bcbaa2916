package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const interfacesField = "spec.networkInterfaces"

func interfaceID(vm arm.ID, i, count int) arm.ID {
	name := vm.Name() + "-nic"
	if count > 1 {
		name += "-" + strconv.Itoa(i)
	}
	return vm.Group().Child(arm.NetworkInterfaces, name)
}

func machineIPName(vm arm.ID) string { return "pip-" + vm.Name() }

// statedInterfaces folds in the older spelling of a single interface.
func (m *machineDraft) statedInterfaces() []infrav1.NetworkInterface {
	count := len(m.spec.NetworkInterfaces)
	if count == 0 {
		count = min(max(int(number(m.pinned["networkInterfaces"])), 1), mostInterfaces)
	}
	stated := make([]infrav1.NetworkInterface, count)
	copy(stated, m.spec.NetworkInterfaces)
	stated[0].SubnetName = cmp.Or(stated[0].SubnetName, m.spec.SubnetName)
	stated[0].AcceleratedNetworking = cmp.Or(stated[0].AcceleratedNetworking, m.spec.AcceleratedNetworking)
	return stated
}

func (m *machineDraft) addInterfaces() []arm.ID {
	stated := m.statedInterfaces()
	m.hold("networkInterfaces", "the length of "+interfacesField, strconv.Itoa(len(stated)), "",
		func(old string) bool { return m.exists(interfaceID(m.vm, 0, int(number(old)))) })

	var ids []arm.ID
	for i, spec := range stated {
		id := interfaceID(m.vm, i, len(stated))
		if attached := m.live.Properties.NetworkProfile.NetworkInterfaces; len(attached) > 0 && m.seen.Owns(m.vm) && !refersTo(attached, id.Name()) {
			m.refuse(interfacesField, "gives interface %s, which the VM does not have: restore the list, or replace the machine", quote(id.Name()))
		}
		m.add(m.networkInterface(id, i, spec))
		ids = append(ids, id)
	}
	return ids
}

func (m *machineDraft) networkInterface(id arm.ID, i int, spec infrav1.NetworkInterface) converge.Resource {
	live := properties[liveInterface](m.draft, id)
	subnetName := m.resolveSubnet(id, i, spec.SubnetName, live.primary().Subnet.nameIn(m.network()))
	subnet := &armnetwork.Subnet{ID: idOf(m.network().Child(arm.Subnets, subnetName))}

	want := &armnetwork.InterfacePropertiesFormat{EnableIPForwarding: &m.spec.EnableIPForwarding, EnableAcceleratedNetworking: spec.AcceleratedNetworking}
	if spec.AcceleratedNetworking == nil && m.launch != nil && !m.exists(id) {
		want.EnableAcceleratedNetworking = &m.size.AcceleratedNetworking
	}
	for n := range max(spec.PrivateIPConfigs, 1) {
		name := numbered(id.Name(), n)
		if n == 0 {
			name = "pipConfig"
		}
		m.checkName("metadata.name", name, resourceName)
		want.IPConfigurations = append(want.IPConfigurations, &armnetwork.InterfaceIPConfiguration{
			Name: &name,
			Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
				Primary: new(n == 0), Subnet: subnet, PrivateIPAllocationMethod: new(armnetwork.IPAllocationMethodDynamic),
			},
		})
	}
	if m.hasIPv6(id, subnetName, live) {
		want.IPConfigurations = append(want.IPConfigurations, &armnetwork.InterfaceIPConfiguration{
			Name: new("ipConfigv6"),
			Properties: &armnetwork.InterfaceIPConfigurationPropertiesFormat{
				Primary: new(false), Subnet: subnet, PrivateIPAddressVersion: new(armnetwork.IPVersionIPv6),
			},
		})
	}

	var after []arm.ID
	if i == 0 {
		if len(m.spec.DNSServers) > 0 {
			want.DNSSettings = &armnetwork.InterfaceDNSSettings{DNSServers: pointers(m.spec.DNSServers)}
		}
		after = m.connect(id, subnetName, live.primary(), want.IPConfigurations[0].Properties)
	}
	return converge.Resource{ID: id, After: after, Want: armnetwork.Interface{
		Location: &m.place.Location, ExtendedLocation: m.cluster.extendedLocation(), Tags: m.extra.named(id.Name()).model(), Properties: want,
	}}
}

func (m *machineDraft) resolveSubnet(nic arm.ID, i int, stated, found string) string {
	key, field := "subnet/"+strconv.Itoa(i), item(interfacesField, i)+".subnetName"
	fallback := found
	if stated == "" && found == "" && m.pinned[key] == "" {
		if i == 0 {
			fallback = m.defaultSubnet(field)
		} else {
			m.refuse(field, "is empty, and only the first interface has a default: set it")
		}
	}
	return m.hold(key, field, stated, fallback, func(string) bool { return m.exists(nic) && !strings.EqualFold(found, stated) })
}

func (m *machineDraft) defaultSubnet(field string) string {
	var inRole []string
	var shared string
	for _, s := range m.cluster.subnets {
		switch s.spec.Role {
		case m.role():
			inRole = append(inRole, s.id.Name())
		case infrav1.SubnetCluster:
			shared = s.id.Name()
		}
	}
	switch {
	case len(inRole) == 1:
		return inRole[0]
	case len(inRole) > 1:
		m.refuse(field, "is empty, and several subnets have the role %s: set it to one of %s", m.role(), quote(joined(inRole)))
	case shared == "" && m.cluster.external:
		return m.cluster.defaultSubnetName(m.role(), 0)
	case shared == "":
		m.refuse(field, "is empty, and the AzureCluster has no subnet with the role %s: set it", m.role())
	}
	return shared
}

// hasIPv6 leaves an interface that exists as it was made.
func (m *machineDraft) hasIPv6(nic arm.ID, subnetName string, live liveInterface) bool {
	if m.exists(nic) {
		return slices.ContainsFunc(live.IPConfigurations, func(config liveNamedIPConfig) bool { return strings.EqualFold(config.Name, "ipConfigv6") })
	}
	if s := m.cluster.subnetNamed(subnetName); s != nil && (!m.cluster.external || len(s.spec.CIDRBlocks) > 0) {
		return hasIPv6(s.ranges)
	}
	return hasIPv6(m.cluster.addressSpace)
}

// connect joins the primary address to the outside, and returns what must exist for that.
func (m *machineDraft) connect(nic arm.ID, subnetName string, live liveIPConfig, config *armnetwork.InterfaceIPConfigurationPropertiesFormat) []arm.ID {
	var after []arm.ID
	public := m.hasPublicIP()
	if public {
		id := m.addPublicIP(publicIP{
			spec: infrav1.PublicIPSpec{Name: machineIPName(m.vm)}, zones: m.cluster.facts.Zones, site: m.cluster.extendedLocation(), extra: m.cluster.extra,
		})
		config.PublicIPAddress, after = &armnetwork.PublicIPAddress{ID: idOf(id)}, append(after, id)
	}
	if api := m.cluster.apiServer; m.facts.ControlPlane && api != nil && !api.internal() {
		if id, attach := m.addSSHRule(api, nic, live); attach {
			config.LoadBalancerInboundNatRules, after = []*armnetwork.InboundNatRule{{ID: idOf(id)}}, append(after, id)
		}
	}
	hasOwnWayOut := public || valueOf(m.cluster.subnetNamed(subnetName)).gateway != ""
	for _, b := range m.loadBalancers(nic, live, hasOwnWayOut) {
		config.LoadBalancerBackendAddressPools = append(config.LoadBalancerBackendAddressPools, &armnetwork.BackendAddressPool{ID: idOf(b.poolID())})
	}
	return after
}

func (m *machineDraft) hasPublicIP() bool {
	const key = "allocatePublicIP"
	return !m.facts.ControlPlane && m.hold(key, "spec."+key, strconv.FormatBool(m.spec.AllocatePublicIP), "", func(old string) bool {
		return old == "true" && m.exists(m.group().Child(arm.PublicIPs, machineIPName(m.vm)))
	}) == "true"
}

// loadBalancers are those whose pools the machine is in. They are chosen when its interface is
// made, so that no later change to the cluster takes a running machine's traffic elsewhere.
func (m *machineDraft) loadBalancers(nic arm.ID, live liveIPConfig, hasOwnWayOut bool) []*loadBalancer {
	const key = "loadBalancers"
	candidates := []*loadBalancer{m.cluster.nodeOutbound}
	if m.facts.ControlPlane {
		candidates = []*loadBalancer{m.cluster.controlPlaneOutbound, m.cluster.apiServer, m.cluster.twin}
	}
	var chosen []*loadBalancer
	var names []string
	for _, b := range candidates {
		if b == nil {
			continue
		}
		joins := m.facts.ControlPlane || !hasOwnWayOut
		if m.exists(nic) {
			joins = b == m.cluster.apiServer || slices.Contains(split(m.pinned[key]), b.id.Name()) ||
				slices.ContainsFunc(live.LoadBalancerBackendAddressPools, func(pool liveRef) bool { return pool.ID.Is(b.poolID()) })
		}
		if joins {
			chosen, names = append(chosen, b), append(names, b.id.Name())
		}
	}
	m.pins[key] = joined(names)
	return chosen
}

func (m *machineDraft) checkInterfaces() {
	spec := m.spec
	m.atMost(interfacesField, len(spec.NetworkInterfaces), mostInterfaces)
	m.checkOptionalName("spec.subnetName", spec.SubnetName, resourceName)
	for i, nic := range spec.NetworkInterfaces {
		m.checkOptionalName(item(interfacesField, i)+".subnetName", nic.SubnetName, resourceName)
		m.between(item(interfacesField, i)+".privateIPConfigs", nic.PrivateIPConfigs, 0, mostIPConfigs)
	}
	if len(spec.NetworkInterfaces) > 0 {
		const replaced = "disagrees with networkInterfaces, which replaces it: move it to the first interface"
		first := spec.NetworkInterfaces[0]
		if spec.SubnetName != "" && spec.SubnetName != first.SubnetName {
			m.refuse("spec.subnetName", replaced)
		}
		if spec.AcceleratedNetworking != nil && !reflect.DeepEqual(spec.AcceleratedNetworking, first.AcceleratedNetworking) {
			m.refuse("spec.acceleratedNetworking", replaced)
		}
	}
	m.atMost("spec.dnsServers", len(spec.DNSServers), mostListed)
	for i, server := range spec.DNSServers {
		if server != "AzureProvidedDNS" {
			m.address(item("spec.dnsServers", i), server)
		}
	}
}
