package machine

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

type livePublicIP struct{ IPAddress string }

// Addresses lists the VM's name, and then each private address followed by its public one. It skips the interfaces and
// addresses that have not been read.
func Addresses(vmID arm.ID, seen graph.Observed) ([]infrav1.MachineAddress, error) {
	d := plan.NewDraft(record.Place{}, nil, seen)
	if !d.Exists(vmID) {
		return nil, nil
	}
	addresses := []infrav1.MachineAddress{{Type: infrav1.MachineInternalDNS, Address: vmID.Name()}}
	add := func(t infrav1.MachineAddressType, address string) {
		if address != "" {
			addresses = append(addresses, infrav1.MachineAddress{Type: t, Address: address})
		}
	}
	for _, nic := range plan.Read[liveVM](d, vmID).Properties.NetworkProfile.NetworkInterfaces {
		for _, config := range plan.Properties[vm.LiveInterface](d, nic.ID).IPConfigurations {
			public := plan.Properties[livePublicIP](d, config.Properties.PublicIPAddress.ID)
			add(infrav1.MachineInternalIP, config.Properties.PrivateIPAddress)
			add(infrav1.MachineExternalIP, public.IPAddress)
		}
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return addresses, nil
}

// MissingIdentities names the user-assigned identities that a spec lists and its VM does not have. The VM must exist.
func MissingIdentities(vmID arm.ID, spec infrav1.AzureMachineSpec, seen graph.Observed) []string {
	live := vm.ReadIdentity(plan.NewDraft(record.Place{}, nil, seen), vmID)
	var names []string
	for _, id := range vm.SpecOfMachine(spec).UserAssignedIDs() {
		if !live.Has(id) {
			names = append(names, id.Name())
		}
	}
	return names
}
