package scaleset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// instanceModel is the part of a scale set that instances are built from and that can change. Its hash decides whether
// they are replaced, so a release that alters it for the same spec replaces the instances of every pool.
func (d *draft) instanceModel() armcompute.VirtualMachineScaleSet {
	image, purchasePlan := d.Image()
	profile := &armcompute.VirtualMachineScaleSetVMProfile{
		StorageProfile: &armcompute.VirtualMachineScaleSetStorageProfile{
			ImageReference: image,
			OSDisk:         d.osDisk(),
			DataDisks:      d.dataDisks(),
		},
		NetworkProfile: &armcompute.VirtualMachineScaleSetNetworkProfile{
			NetworkInterfaceConfigurations: d.interfaces(),
		},
		SecurityProfile:        d.SecurityProfile(),
		DiagnosticsProfile:     d.Diagnostics(),
		ExtensionProfile:       &armcompute.VirtualMachineScaleSetExtensionProfile{Extensions: d.extensions()},
		BillingProfile:         d.Spot().BillingProfile,
		ScheduledEventsProfile: d.scheduledEvents(),
	}
	model := armcompute.VirtualMachineScaleSet{
		SKU:   &armcompute.SKU{Name: new(strings.ToLower(d.Spec.VMSize))},
		Plan:  purchasePlan,
		Zones: plan.Pointers(d.zones()),
		Properties: &armcompute.VirtualMachineScaleSetProperties{
			VirtualMachineProfile:  profile,
			AdditionalCapabilities: d.Capabilities(),
		},
	}
	if identity := d.Identity(); identity != nil {
		model.Identity = &armcompute.VirtualMachineScaleSetIdentity{
			Type:                   identity.Type,
			UserAssignedIdentities: identity.UserAssignedIdentities,
		}
	}
	return model
}

// addScaleSet lists the scale set. It adds to instanceModel the settings whose change replaces no instance.
func (d *draft) addScaleSet(revision string) {
	want := d.instanceModel()
	want.Location = &d.Place.Location
	want.ExtendedLocation = d.ExtendedLocation()
	want.Identity = d.mergeIdentities(want.Identity)
	want.SKU = &armcompute.SKU{Name: &d.Spec.VMSize, Tier: new("Standard"), Capacity: new(int64(d.facts.Replicas))}
	d.setOrchestration(want.Properties)

	profile := want.Properties.VirtualMachineProfile
	spot := d.Spot()
	profile.Priority = spot.Priority
	profile.EvictionPolicy = spot.EvictionPolicy
	profile.OSProfile = d.osProfile()
	d.completeStorage(profile.StorageProfile, revision)
	d.joinClusterNetwork(profile.NetworkProfile.NetworkInterfaceConfigurations)

	tags := d.Tags(d.ID).WithRole(string(d.Role))
	// A scale set that was adopted does not get the tag until there is something else to write.
	if d.writesModel(revision) || d.live.Tag(revisionTag) != "" {
		tags[revisionTag] = revision
	}
	// To Azure, new bootstrap data makes a new model. So it is sent only when the model is written anyway.
	if data := d.Launch.BootstrapData; data != nil && d.writesModel(revision) {
		profile.OSProfile.CustomData = new(customData(data))
		tags[graph.BootstrapHashTag] = bootstrapHash(data)
	}
	want.Tags = tags.Model()
	d.Add(graph.Resource{ID: d.ID, Want: want})
}

func (d *draft) setOrchestration(properties *armcompute.VirtualMachineScaleSetProperties) {
	properties.SinglePlacementGroup = new(false)
	properties.PlatformFaultDomainCount = d.pool.PlatformFaultDomainCount
	if len(d.facts.FailureDomains) > 1 {
		properties.ZoneBalance = d.pool.ZoneBalance
	}
	if d.flexible() {
		properties.OrchestrationMode = new(armcompute.OrchestrationModeFlexible)
		properties.PlatformFaultDomainCount = cmp.Or(d.pool.PlatformFaultDomainCount, new(int32(1)))
		network := properties.VirtualMachineProfile.NetworkProfile
		network.NetworkAPIVersion = new(armcompute.NetworkAPIVersionTwoThousandTwenty1101)
		return
	}
	properties.OrchestrationMode = new(armcompute.OrchestrationModeUniform)
	properties.Overprovision = new(false)
	properties.UpgradePolicy = &armcompute.UpgradePolicy{Mode: new(armcompute.UpgradeModeManual)}
}

// zones includes those that the scale set has, because Azure cannot take one away.
func (d *draft) zones() []string {
	return sortedSet(slices.Concat(d.facts.FailureDomains, d.live.model.Zones))
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (d *draft) osProfile() *armcompute.VirtualMachineScaleSetOSProfile {
	profile := &armcompute.VirtualMachineScaleSetOSProfile{
		ComputerNamePrefix: new(d.ID.Name()),
		AdminUsername:      new(vm.AdminUser),
	}
	if d.Spec.IsWindows() {
		profile.AdminPassword = &d.Launch.Password
		profile.WindowsConfiguration = vm.WindowsConfiguration()
	} else {
		profile.LinuxConfiguration = vm.LinuxConfiguration(d.sshKey())
	}
	return profile
}

// sshKey keeps the scale set's key if the spec has none. CAPZ fills that field in, and applying the manifest again
// empties it.
func (d *draft) sshKey() string {
	return cmp.Or(plan.DecodeSSHKey(d.Spec.SSHPublicKey), d.live.model.sshKey(), vm.PlaceholderKey(d.ID))
}

func (d *draft) extensions() []*armcompute.VirtualMachineScaleSetExtension {
	specs := slices.Clip(d.Spec.VMExtensions)
	bootstrap := d.BootstrapExtension()
	if bootstrap != nil {
		specs = append(specs, *bootstrap)
	}
	var extensions []*armcompute.VirtualMachineScaleSetExtension
	for _, spec := range specs {
		extensions = append(extensions, &armcompute.VirtualMachineScaleSetExtension{
			Name: &spec.Name,
			Properties: &armcompute.VirtualMachineScaleSetExtensionProperties{
				Publisher:          &spec.Publisher,
				Type:               &spec.Name,
				TypeHandlerVersion: &spec.Version,
				Settings:           vm.ExtensionSettings(spec.Settings),
				ProtectedSettings:  vm.ExtensionSettings(spec.ProtectedSettings),
			},
		})
	}
	return extensions
}

func (d *draft) scheduledEvents() *armcompute.ScheduledEventsProfile {
	minutes := d.pool.Template.TerminateNotificationTimeout
	if minutes == nil {
		return nil
	}
	return &armcompute.ScheduledEventsProfile{TerminateNotificationProfile: &armcompute.TerminateNotificationProfile{
		Enable:           new(true),
		NotBeforeTimeout: new(fmt.Sprintf("PT%dM", *minutes)),
	}}
}
