package machine

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

type liveVM struct {
	Identity   vm.LiveIdentity
	Properties struct {
		AvailabilitySet plan.Ref
		StorageProfile  struct{ DataDisks []liveDisk }
		NetworkProfile  struct{ NetworkInterfaces plan.Refs }
	}
}

func (d *draft) addVM(nics []arm.ID, availabilitySet arm.ID) {
	image, purchasePlan := d.Image()
	spot := d.Spot()
	properties := &armcompute.VirtualMachineProperties{
		HardwareProfile: &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(d.Spec.VMSize))},
		StorageProfile: &armcompute.StorageProfile{
			ImageReference: image,
			OSDisk:         d.OSDisk(),
			DataDisks:      d.DataDisks(),
		},
		OSProfile:              d.osProfile(),
		NetworkProfile:         networkProfile(nics),
		SecurityProfile:        d.SecurityProfile(),
		DiagnosticsProfile:     d.Diagnostics(),
		AdditionalCapabilities: d.Capabilities(),
		AvailabilitySet:        reference(availabilitySet.String()),
		VirtualMachineScaleSet: reference(d.machine.VirtualMachineScaleSetID),
		Priority:               spot.Priority,
		EvictionPolicy:         spot.EvictionPolicy,
		BillingProfile:         spot.BillingProfile,
	}
	if group := reference(d.machine.CapacityReservationGroupID); group != nil {
		properties.CapacityReservation = &armcompute.CapacityReservationProfile{CapacityReservationGroup: group}
	}
	want := armcompute.VirtualMachine{
		Location:         &d.Place.Location,
		ExtendedLocation: d.ExtendedLocation(),
		Zones:            plan.Pointers(plan.SplitList(d.zone)),
		Tags:             d.Tags(d.ID).WithRole(string(d.Role)).Model(),
		Plan:             purchasePlan,
		Identity:         d.Identity(),
		Properties:       properties,
	}

	after := nics
	if availabilitySet != "" {
		after = append(slices.Clip(nics), availabilitySet)
	}
	d.Add(graph.Resource{ID: d.ID, Want: want, After: after})
}

// reference takes a resource ID or a provider ID. It is nil for an empty one.
func reference(id string) *armcompute.SubResource {
	if id == "" {
		return nil
	}
	return &armcompute.SubResource{ID: new(strings.TrimPrefix(id, "azure://"))}
}

func (d *draft) osProfile() *armcompute.OSProfile {
	profile := &armcompute.OSProfile{ComputerName: new(d.ID.Name()), AdminUsername: new(vm.AdminUser)}
	if d.Launch != nil || d.Spec.DisableExtensionOperations {
		profile.AllowExtensionOperations = new(!d.Spec.DisableExtensionOperations)
	}
	if d.Launch != nil {
		profile.CustomData = new(base64.StdEncoding.EncodeToString(d.Launch.BootstrapData))
	}
	switch key := plan.DecodeSSHKey(d.Spec.SSHPublicKey); {
	case d.Spec.IsWindows() && d.Launch != nil:
		profile.AdminPassword = &d.Launch.Password
		profile.WindowsConfiguration = vm.WindowsConfiguration()
	case !d.Spec.IsWindows() && key != "":
		profile.LinuxConfiguration = vm.LinuxConfiguration(key)
	case !d.Spec.IsWindows() && d.Launch != nil:
		profile.LinuxConfiguration = vm.LinuxConfiguration(vm.PlaceholderKey(d.ID))
	}
	return profile
}

func networkProfile(nics []arm.ID) *armcompute.NetworkProfile {
	profile := &armcompute.NetworkProfile{}
	for i, id := range nics {
		profile.NetworkInterfaces = append(profile.NetworkInterfaces, &armcompute.NetworkInterfaceReference{
			ID:         plan.IDOf(id),
			Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(i == 0)},
		})
	}
	return profile
}

func (d *draft) checkPlacement() {
	if id := d.machine.CapacityReservationGroupID; id != "" {
		d.CheckResourceID(d.SpecPath.Child("capacityReservationGroupID"), id)
	}
	if stated := d.machine.VirtualMachineScaleSetID; stated != "" {
		path := d.SpecPath.Child("virtualMachineScaleSetID")
		id := d.CheckResourceID(path, stated)
		if !strings.EqualFold(string(id.Type()), string(arm.ScaleSets)) {
			d.Refuse(path, "is not a scale set's: use an ID that ends in %s/NAME", string(arm.ScaleSets))
		}
	}
}
