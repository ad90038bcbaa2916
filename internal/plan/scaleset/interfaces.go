package scaleset

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

func (d *draft) interfaces() []*armcompute.VirtualMachineScaleSetNetworkConfiguration {
	// The default is pinned, so that a change in Azure's catalog replaces no instance.
	key := "acceleratedNetworking/" + strings.ToLower(d.Spec.VMSize)
	byDefault := d.Pin(key, "", strconv.FormatBool(d.Size.AcceleratedNetworking)) == "true"

	stated := d.Spec.Interfaces(d.OldPins)
	var interfaces []*armcompute.VirtualMachineScaleSetNetworkConfiguration
	for i, spec := range stated {
		subnet := d.PinSubnet(i, spec.SubnetName, d.live.model.subnet(i), false)
		accelerated := cmp.Or(spec.AcceleratedNetworking, stated[0].AcceleratedNetworking, &byDefault)
		properties := &armcompute.VirtualMachineScaleSetNetworkConfigurationProperties{
			Primary:                     plan.Optional(i == 0),
			EnableIPForwarding:          new(true),
			EnableAcceleratedNetworking: accelerated,
		}
		for n := range max(spec.PrivateIPConfigs, 1) {
			name := "ipConfig" + strconv.Itoa(n)
			config := ipConfiguration(name, subnet, armcompute.IPVersionIPv4, plan.Optional(n == 0))
			properties.IPConfigurations = append(properties.IPConfigurations, config)
		}
		interfaces = append(interfaces, &armcompute.VirtualMachineScaleSetNetworkConfiguration{
			Name:       new(d.ID.Name() + "-nic-" + strconv.Itoa(i)),
			Properties: properties,
		})
	}
	return interfaces
}

// joinClusterNetwork adds what the cluster's spec decides: IPv6 and the outbound load balancer. These are not part of
// the revision, so that an edit of the cluster replaces no instance.
func (d *draft) joinClusterNetwork(interfaces []*armcompute.VirtualMachineScaleSetNetworkConfiguration) {
	for i, nic := range interfaces {
		first := nic.Properties.IPConfigurations[0].Properties
		if subnet := arm.ID(plan.ValueOf(first.Subnet.ID)); d.Network.HasIPv6(subnet.Name()) {
			config := ipConfiguration(vm.IPv6ConfigName, subnet, armcompute.IPVersionIPv6, new(false))
			nic.Properties.IPConfigurations = append(nic.Properties.IPConfigurations, config)
		}
		if outbound := d.Network.NodeOutbound; i == 0 && outbound != nil {
			first.LoadBalancerBackendAddressPools = []*armcompute.SubResource{{ID: plan.IDOf(outbound.BackendPool)}}
		}
	}
}

func ipConfiguration(
	name string, subnet arm.ID, version armcompute.IPVersion, primary *bool,
) *armcompute.VirtualMachineScaleSetIPConfiguration {
	return &armcompute.VirtualMachineScaleSetIPConfiguration{
		Name: &name,
		Properties: &armcompute.VirtualMachineScaleSetIPConfigurationProperties{
			Primary:                 primary,
			PrivateIPAddressVersion: &version,
			Subnet:                  &armcompute.APIEntityReference{ID: plan.IDOf(subnet)},
		},
	}
}
