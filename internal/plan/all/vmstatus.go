package plan

import (
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

// ProviderID must equal the one that the cloud provider gives the Node: the VM's ID as Azure
// spells it, with only the group's name in lower case.
func ProviderID(vm arm.ID) string {
	const groupAt = 4 // "", "subscriptions", its ID, "resourceGroups"
	parts := strings.Split(vm.String(), "/")
	if len(parts) > groupAt {
		parts[groupAt] = strings.ToLower(parts[groupAt])
	}
	return providerPrefix + strings.Join(parts, "/")
}

// Addresses lists the VM's name, then each private address followed by its public one. It passes
// over interfaces and addresses that were not seen.
func Addresses(vm arm.ID, seen converge.Observed) ([]infrav1.MachineAddress, error) {
	d := &draft{seen: seen}
	if !d.exists(vm) {
		return nil, nil
	}
	addresses := []infrav1.MachineAddress{{Type: infrav1.MachineInternalDNS, Address: vm.Name()}}
	add := func(t infrav1.MachineAddressType, address string) {
		if address != "" {
			addresses = append(addresses, infrav1.MachineAddress{Type: t, Address: address})
		}
	}
	for _, nic := range read[liveVM](d, vm).Properties.NetworkProfile.NetworkInterfaces {
		for _, config := range properties[liveInterface](d, nic.ID).IPConfigurations {
			add(infrav1.MachineInternalIP, config.Properties.PrivateIPAddress)
			add(infrav1.MachineExternalIP, properties[livePublicIP](d, config.Properties.PublicIPAddress.ID).IPAddress)
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	return addresses, nil
}
