package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

// model is the part of a scale set that instances are built from and that can change. Its hash
// decides whether they are replaced, so a release that alters it for the same spec rolls every pool.
func (p *poolDraft) model() armcompute.VirtualMachineScaleSet {
	image, purchase := p.image()
	profile := &armcompute.VirtualMachineScaleSetVMProfile{
		StorageProfile:     &armcompute.VirtualMachineScaleSetStorageProfile{ImageReference: image, OSDisk: p.osDisk(), DataDisks: p.dataDisks()},
		NetworkProfile:     &armcompute.VirtualMachineScaleSetNetworkProfile{NetworkInterfaceConfigurations: p.interfaces()},
		SecurityProfile:    securityProfile(p.spec.SecurityProfile),
		DiagnosticsProfile: p.diagnostics(),
		ExtensionProfile:   &armcompute.VirtualMachineScaleSetExtensionProfile{Extensions: p.extensions()},
		BillingProfile:     p.spot().BillingProfile,
	}
	if minutes := p.pool.Object.Spec.Template.TerminateNotificationTimeout; minutes != nil {
		profile.ScheduledEventsProfile = &armcompute.ScheduledEventsProfile{TerminateNotificationProfile: &armcompute.TerminateNotificationProfile{
			Enable: new(true), NotBeforeTimeout: new(fmt.Sprintf("PT%dM", *minutes)),
		}}
	}
	set := armcompute.VirtualMachineScaleSet{
		SKU: &armcompute.SKU{Name: new(strings.ToLower(p.spec.VMSize))}, Plan: purchase, Zones: pointers(p.zones()),
		Properties: &armcompute.VirtualMachineScaleSetProperties{VirtualMachineProfile: profile, AdditionalCapabilities: p.capabilities()},
	}
	if identity := p.identity(); identity != nil {
		set.Identity = &armcompute.VirtualMachineScaleSetIdentity{Type: identity.Type, UserAssignedIdentities: identity.UserAssignedIdentities}
	}
	return set
}

// addScaleSet adds to the model all that replaces no instance.
func (p *poolDraft) addScaleSet(revision string) {
	spec, want := p.pool.Object.Spec, p.model()
	properties, profile := want.Properties, want.Properties.VirtualMachineProfile
	want.Location, want.Identity = &p.place.Location, p.sharedIdentity(want.Identity)
	want.SKU = &armcompute.SKU{Name: &p.spec.VMSize, Tier: new("Standard"), Capacity: new(int64(p.pool.Replicas))}
	if p.cluster.edgeZone != "" {
		want.ExtendedLocation = &armcompute.ExtendedLocation{Name: &p.cluster.edgeZone, Type: new(armcompute.ExtendedLocationTypesEdgeZone)}
	}

	properties.SinglePlacementGroup, properties.PlatformFaultDomainCount = new(false), spec.PlatformFaultDomainCount
	if len(p.pool.FailureDomains) > 1 {
		properties.ZoneBalance = spec.ZoneBalance
	}
	if p.flexible() {
		properties.OrchestrationMode = new(armcompute.OrchestrationModeFlexible)
		properties.PlatformFaultDomainCount = cmp.Or(spec.PlatformFaultDomainCount, new(int32(1)))
		profile.NetworkProfile.NetworkAPIVersion = new(armcompute.NetworkAPIVersionTwoThousandTwenty1101)
	} else {
		properties.OrchestrationMode, properties.Overprovision = new(armcompute.OrchestrationModeUniform), new(false)
		properties.UpgradePolicy = &armcompute.UpgradePolicy{Mode: new(armcompute.UpgradeModeManual)}
	}

	spot, disk := p.spot(), p.machineDraft.osDisk()
	profile.Priority, profile.EvictionPolicy, profile.OSProfile = spot.Priority, spot.EvictionPolicy, p.osProfile()
	profile.StorageProfile.OSDisk.OSType = disk.OSType
	profile.StorageProfile.OSDisk.ManagedDisk = scaleSetStorage(disk.ManagedDisk)
	p.followCluster(profile.NetworkProfile.NetworkInterfaceConfigurations)

	labels := p.memberTags().named(p.vm.Name()).inRole(string(p.role()))
	rewriting := !p.set.Exists() || !p.set.Has(revision)
	// A scale set that was adopted gets no tag until there is something else to write.
	if rewriting || p.set.Tag(revisionTag) != "" {
		labels[revisionTag] = revision
	}
	// Each new text of the bootstrap data is a new model to Azure, so it goes only where that costs nothing.
	if data := p.launch.BootstrapData; rewriting && data != nil {
		profile.OSProfile.CustomData, labels[converge.BootstrapHashTag] = customData(data)
	}
	want.Tags = labels.model()
	p.add(converge.Resource{ID: p.vm, Want: want})
}

// zones can only be added to.
func (p *poolDraft) zones() []string {
	return distinctSorted(slices.Concat(p.pool.FailureDomains, p.set.model.Zones))
}

func (p *poolDraft) spot() (vm armcompute.VirtualMachineProperties) {
	p.setSpot(&vm)
	return vm
}

func (p *poolDraft) osProfile() *armcompute.VirtualMachineScaleSetOSProfile {
	profile := &armcompute.VirtualMachineScaleSetOSProfile{ComputerNamePrefix: new(p.vm.Name()), AdminUsername: new(adminUser)}
	if isWindows(p.spec) {
		profile.AdminPassword = &p.launch.Password
		profile.WindowsConfiguration = &armcompute.WindowsConfiguration{EnableAutomaticUpdates: new(false)}
	} else {
		profile.LinuxConfiguration = linuxConfiguration(p.sshKey())
	}
	return profile
}

// sshKey keeps the scale set's key where the spec has none, since CAPZ fills that field in and
// applying the manifest again empties it.
func (p *poolDraft) sshKey() string {
	return cmp.Or(decodeSSHKey(p.spec.SSHPublicKey), p.set.model.sshKey(), placeholderKey(p.vm))
}

// osDisk leaves out what is set at creation only.
func (p *poolDraft) osDisk() *armcompute.VirtualMachineScaleSetOSDisk {
	vm := p.machineDraft.osDisk()
	disk := &armcompute.VirtualMachineScaleSetOSDisk{
		CreateOption: vm.CreateOption, Caching: vm.Caching, DiskSizeGB: vm.DiskSizeGB, DiffDiskSettings: vm.DiffDiskSettings,
		ManagedDisk: cmp.Or(scaleSetStorage(vm.ManagedDisk), &armcompute.VirtualMachineScaleSetManagedDiskParameters{}),
	}
	disk.ManagedDisk.StorageAccountType = nil
	return disk
}

func (p *poolDraft) dataDisks() []*armcompute.VirtualMachineScaleSetDataDisk {
	var disks []*armcompute.VirtualMachineScaleSetDataDisk
	for i, vm := range p.machineDraft.dataDisks() {
		disks = append(disks, &armcompute.VirtualMachineScaleSetDataDisk{
			Name: vm.Name, CreateOption: vm.CreateOption, Lun: vm.Lun, DiskSizeGB: vm.DiskSizeGB, ManagedDisk: scaleSetStorage(vm.ManagedDisk),
			Caching: optional(armcompute.CachingTypes(p.spec.DataDisks[i].CachingType)), // unlike a machine's, it has no default
		})
	}
	return disks
}

func scaleSetStorage(vm *armcompute.ManagedDiskParameters) *armcompute.VirtualMachineScaleSetManagedDiskParameters {
	if vm == nil {
		return nil
	}
	return &armcompute.VirtualMachineScaleSetManagedDiskParameters{
		StorageAccountType: vm.StorageAccountType, DiskEncryptionSet: vm.DiskEncryptionSet, SecurityProfile: vm.SecurityProfile,
	}
}

func (p *poolDraft) extensions() []*armcompute.VirtualMachineScaleSetExtension {
	var extensions []*armcompute.VirtualMachineScaleSetExtension
	stated := slices.Clip(p.spec.VMExtensions)
	if p.checksBootstrap() {
		stated = append(stated, p.bootstrapCheck())
	}
	for _, spec := range stated {
		want := &armcompute.VirtualMachineScaleSetExtensionProperties{Publisher: &spec.Publisher, Type: &spec.Name, TypeHandlerVersion: &spec.Version}
		want.Settings, want.ProtectedSettings = settings(spec.Settings), settings(spec.ProtectedSettings)
		extensions = append(extensions, &armcompute.VirtualMachineScaleSetExtension{Name: &spec.Name, Properties: want})
	}
	return extensions
}

func (p *poolDraft) interfaces() []*armcompute.VirtualMachineScaleSetNetworkConfiguration {
	var interfaces []*armcompute.VirtualMachineScaleSetNetworkConfiguration
	stated := p.statedInterfaces()
	// The default is pinned, so that a change in Azure's catalog replaces nothing.
	accelerates := p.settle("acceleratedNetworking/"+strings.ToLower(p.spec.VMSize), "", strconv.FormatBool(p.size.AcceleratedNetworking)) == "true"
	for i, spec := range stated {
		subnetName := p.resolveSubnet("", i, spec.SubnetName, p.set.model.subnet(i).nameIn(p.network()))
		want := &armcompute.VirtualMachineScaleSetNetworkConfigurationProperties{
			Primary: optional(i == 0), EnableIPForwarding: &p.spec.EnableIPForwarding,
			EnableAcceleratedNetworking: cmp.Or(spec.AcceleratedNetworking, stated[0].AcceleratedNetworking, &accelerates),
		}
		for n := range max(spec.PrivateIPConfigs, 1) {
			want.IPConfigurations = append(want.IPConfigurations,
				scaleSetAddress("ipConfig"+strconv.Itoa(n), p.network().Child(arm.Subnets, subnetName), armcompute.IPVersionIPv4, optional(n == 0)))
		}
		interfaces = append(interfaces, &armcompute.VirtualMachineScaleSetNetworkConfiguration{Name: new(p.vm.Name() + "-nic-" + strconv.Itoa(i)), Properties: want})
	}
	return interfaces
}

// followCluster gives the interfaces what the cluster's spec decides, so that an edit of that rolls no pool.
func (p *poolDraft) followCluster(interfaces []*armcompute.VirtualMachineScaleSetNetworkConfiguration) {
	for i, nic := range interfaces {
		first := nic.Properties.IPConfigurations[0].Properties
		if subnet := arm.ID(valueOf(first.Subnet.ID)); p.hasIPv6("", subnet.Name(), liveInterface{}) {
			nic.Properties.IPConfigurations = append(nic.Properties.IPConfigurations, scaleSetAddress("ipConfigv6", subnet, armcompute.IPVersionIPv6, new(false)))
		}
		if outbound := p.cluster.nodeOutbound; i == 0 && outbound != nil {
			first.LoadBalancerBackendAddressPools = []*armcompute.SubResource{{ID: idOf(outbound.poolID())}}
		}
	}
}

func scaleSetAddress(name string, subnet arm.ID, version armcompute.IPVersion, primary *bool) *armcompute.VirtualMachineScaleSetIPConfiguration {
	return &armcompute.VirtualMachineScaleSetIPConfiguration{Name: &name, Properties: &armcompute.VirtualMachineScaleSetIPConfigurationProperties{
		Primary: primary, PrivateIPAddressVersion: &version, Subnet: &armcompute.APIEntityReference{ID: idOf(subnet)},
	}}
}

// sharedIdentity adds to the stated identities those that others have attached, and takes away
// those that were ours. The record lists ours for as long as they are attached.
func (p *poolDraft) sharedIdentity(stated *armcompute.VirtualMachineScaleSetIdentity) *armcompute.VirtualMachineScaleSetIdentity {
	const key, systemAssigned = "identities", string(armcompute.ResourceIdentityTypeSystemAssigned)
	var ours []string
	users := map[string]*armcompute.UserAssignedIdentitiesValue{}
	for id, value := range valueOf(stated).UserAssignedIdentities {
		users[id], ours = value, append(ours, shortHash(arm.ID(id).Key()))
	}
	system, anyUser := p.spec.Identity == infrav1.VMIdentitySystemAssigned, len(users) > 0
	if system {
		ours = append(ours, systemAssigned)
	}

	var leaving []string
	wasOurs := func(name string) bool {
		was := slices.Contains(split(p.pinned[key]), name)
		if was {
			leaving = append(leaving, name)
		}
		return was
	}
	if !system && p.live.Identity.PrincipalID != "" {
		system = !wasOurs(systemAssigned)
	}
	for id := range p.live.Identity.UserAssignedIdentities {
		switch name := shortHash(id.Key()); {
		case slices.Contains(ours, name):
		case wasOurs(name):
			users[id.String()] = nil // which is how a patch detaches one
		default:
			users[id.String()], anyUser = &armcompute.UserAssignedIdentitiesValue{}, true
		}
	}
	if p.pins[key] = joined(distinctSorted(slices.Concat(ours, leaving))); p.pins[key] == "" {
		return nil
	}
	switch {
	case system && anyUser:
		return &armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeSystemAssignedUserAssigned), UserAssignedIdentities: users}
	case anyUser:
		return &armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: users}
	case system:
		return &armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeSystemAssigned)}
	}
	return &armcompute.VirtualMachineScaleSetIdentity{Type: new(armcompute.ResourceIdentityTypeNone)}
}
