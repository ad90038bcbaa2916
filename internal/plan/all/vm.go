package plan

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	adminUser      = "capi"
	providerPrefix = "azure://"
)

func (m *machineDraft) addVM(nics []arm.ID, set arm.ID) {
	spec := m.spec
	image, purchase := m.image()
	want := armcompute.VirtualMachine{
		Location: &m.place.Location, Zones: pointers(split(m.zone)), Plan: purchase, Identity: m.identity(),
		Tags: m.extra.named(m.vm.Name()).inRole(string(m.role())).model(),
		Properties: &armcompute.VirtualMachineProperties{
			HardwareProfile:        &armcompute.HardwareProfile{VMSize: new(armcompute.VirtualMachineSizeTypes(spec.VMSize))},
			StorageProfile:         &armcompute.StorageProfile{ImageReference: image, OSDisk: m.osDisk(), DataDisks: m.dataDisks()},
			OSProfile:              m.osProfile(),
			NetworkProfile:         networkProfile(nics),
			SecurityProfile:        securityProfile(spec.SecurityProfile),
			DiagnosticsProfile:     m.diagnostics(),
			AdditionalCapabilities: m.capabilities(),
			AvailabilitySet:        computeReference(set.String()),
			VirtualMachineScaleSet: computeReference(spec.VirtualMachineScaleSetID),
		},
	}
	if m.cluster.edgeZone != "" {
		want.ExtendedLocation = &armcompute.ExtendedLocation{Name: &m.cluster.edgeZone, Type: new(armcompute.ExtendedLocationTypesEdgeZone)}
	}
	if group := computeReference(spec.CapacityReservationGroupID); group != nil {
		want.Properties.CapacityReservation = &armcompute.CapacityReservationProfile{CapacityReservationGroup: group}
	}
	m.setSpot(want.Properties)

	after := nics
	if set != "" {
		after = append(slices.Clip(nics), set)
	}
	m.add(converge.Resource{ID: m.vm, Want: want, After: after})
}

func computeReference(id string) *armcompute.SubResource {
	if id == "" {
		return nil
	}
	return &armcompute.SubResource{ID: new(strings.TrimPrefix(id, providerPrefix))}
}

func (m *machineDraft) osProfile() *armcompute.OSProfile {
	profile := &armcompute.OSProfile{ComputerName: new(m.vm.Name()), AdminUsername: new(adminUser)}
	if m.launch != nil || m.spec.DisableExtensionOperations {
		profile.AllowExtensionOperations = new(!m.spec.DisableExtensionOperations)
	}
	key := decodeSSHKey(m.spec.SSHPublicKey)
	if m.launch != nil {
		profile.CustomData = new(base64.StdEncoding.EncodeToString(m.launch.BootstrapData))
		if isWindows(m.spec) {
			profile.AdminPassword = &m.launch.Password
			profile.WindowsConfiguration = &armcompute.WindowsConfiguration{EnableAutomaticUpdates: new(false)}
		} else if key == "" {
			key = placeholderKey(m.vm)
		}
	}
	if key != "" && !isWindows(m.spec) {
		profile.LinuxConfiguration = linuxConfiguration(key)
	}
	return profile
}

func linuxConfiguration(key string) *armcompute.LinuxConfiguration {
	return &armcompute.LinuxConfiguration{
		DisablePasswordAuthentication: new(true),
		SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{
			{Path: new("/home/" + adminUser + "/.ssh/authorized_keys"), KeyData: &key},
		}},
	}
}

func networkProfile(nics []arm.ID) *armcompute.NetworkProfile {
	profile := &armcompute.NetworkProfile{}
	for i, id := range nics {
		profile.NetworkInterfaces = append(profile.NetworkInterfaces, &armcompute.NetworkInterfaceReference{
			ID: idOf(id), Properties: &armcompute.NetworkInterfaceReferenceProperties{Primary: new(i == 0)},
		})
	}
	return profile
}

func securityProfile(spec *infrav1.SecurityProfile) *armcompute.SecurityProfile {
	if spec == nil {
		return nil
	}
	profile := &armcompute.SecurityProfile{EncryptionAtHost: spec.EncryptionAtHost, SecurityType: optional(armcompute.SecurityTypes(spec.SecurityType))}
	// Without a security type there is no UEFI to set, and the flags, all false, hold as it is.
	if uefi := spec.UefiSettings; uefi != nil && spec.SecurityType != "" {
		profile.UefiSettings = &armcompute.UefiSettings{SecureBootEnabled: uefi.SecureBootEnabled, VTpmEnabled: uefi.VTpmEnabled}
	}
	return profile
}

func (m *machineDraft) diagnostics() *armcompute.DiagnosticsProfile {
	stated := valueOf(m.spec.Diagnostics).Boot
	if stated == nil && m.launch == nil {
		return nil
	}
	boot := valueOf(stated)
	return &armcompute.DiagnosticsProfile{BootDiagnostics: &armcompute.BootDiagnostics{
		Enabled:    new(boot.StorageAccountType != infrav1.BootDiagnosticsDisabled),
		StorageURI: optional(valueOf(boot.UserManaged).StorageAccountURI),
	}}
}

func (m *machineDraft) capabilities() *armcompute.AdditionalCapabilities {
	ultra := cmp.Or(valueOf(m.spec.AdditionalCapabilities).UltraSSDEnabled, optional(slices.ContainsFunc(m.spec.DataDisks, isUltra)))
	if ultra == nil {
		return nil
	}
	return &armcompute.AdditionalCapabilities{UltraSSDEnabled: ultra}
}

func (m *machineDraft) evictionPolicy() infrav1.SpotEvictionPolicy {
	policy := infrav1.SpotEvictionPolicyDeallocate
	if m.spec.OSDisk.DiffDiskSettings != nil {
		policy = infrav1.SpotEvictionPolicyDelete // an ephemeral disk cannot be deallocated
	}
	return cmp.Or(m.spec.SpotVMOptions.EvictionPolicy, policy)
}

func (m *machineDraft) setSpot(vm *armcompute.VirtualMachineProperties) {
	spot := m.spec.SpotVMOptions
	if spot == nil {
		return
	}
	vm.Priority = new(armcompute.VirtualMachinePriorityTypesSpot)
	vm.EvictionPolicy = new(armcompute.VirtualMachineEvictionPolicyTypes(m.evictionPolicy()))
	if spot.MaxPrice != nil {
		vm.BillingProfile = &armcompute.BillingProfile{MaxPrice: price(spot.MaxPrice)}
	}
}
