// Package vm has what an AzureMachine's VM and the instances of an AzureMachinePool have in common: the image, disks,
// identity, role and extensions, and the checks of those. Packages machine and scaleset build their plans on it.
package vm

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Spec has the settings that both kinds have. AzureMachineSpec describes the fields.
type Spec struct {
	VMSize                 string
	Image                  *infrav1.Image
	OSDisk                 infrav1.OSDisk
	DataDisks              []infrav1.DataDisk
	SSHPublicKey           string
	SpotVMOptions          *infrav1.SpotVMOptions
	SecurityProfile        *infrav1.SecurityProfile
	AdditionalCapabilities *infrav1.AdditionalCapabilities
	Diagnostics            *infrav1.Diagnostics

	NetworkInterfaces     []infrav1.NetworkInterface
	SubnetName            string
	AcceleratedNetworking *bool

	VMExtensions                []infrav1.VMExtension
	DisableVMBootstrapExtension *bool
	DisableExtensionOperations  bool

	// An AzureMachinePool has the fields above in its template, and these directly in its spec.
	ProviderID                 string
	AdditionalTags             infrav1.Tags
	Identity                   infrav1.VMIdentity
	UserAssignedIdentities     []infrav1.UserAssignedIdentity
	SystemAssignedIdentityRole *infrav1.SystemAssignedIdentityRole
	RoleAssignmentName         string
}

// SpecOfMachine is the Spec of an AzureMachine or an AzureMachineTemplate. It makes no deep copy.
func SpecOfMachine(machine infrav1.AzureMachineSpec) Spec {
	return Spec{
		VMSize:                      machine.VMSize,
		Image:                       machine.Image,
		OSDisk:                      machine.OSDisk,
		DataDisks:                   machine.DataDisks,
		SSHPublicKey:                machine.SSHPublicKey,
		SpotVMOptions:               machine.SpotVMOptions,
		SecurityProfile:             machine.SecurityProfile,
		AdditionalCapabilities:      machine.AdditionalCapabilities,
		Diagnostics:                 machine.Diagnostics,
		NetworkInterfaces:           machine.NetworkInterfaces,
		SubnetName:                  machine.SubnetName,
		AcceleratedNetworking:       machine.AcceleratedNetworking,
		VMExtensions:                machine.VMExtensions,
		DisableVMBootstrapExtension: machine.DisableVMBootstrapExtension,
		DisableExtensionOperations:  machine.DisableExtensionOperations,
		ProviderID:                  machine.ProviderID,
		AdditionalTags:              machine.AdditionalTags,
		Identity:                    machine.Identity,
		UserAssignedIdentities:      machine.UserAssignedIdentities,
		SystemAssignedIdentityRole:  machine.SystemAssignedIdentityRole,
		RoleAssignmentName:          machine.RoleAssignmentName,
	}
}

// SpecOfPool is the Spec of each of a pool's instances. It makes no deep copy.
func SpecOfPool(pool *infrav1.AzureMachinePool) Spec {
	template := pool.Spec.Template
	spec := Spec{
		VMSize:                      template.VMSize,
		Image:                       template.Image,
		OSDisk:                      template.OSDisk,
		DataDisks:                   template.DataDisks,
		SSHPublicKey:                template.SSHPublicKey,
		SpotVMOptions:               template.SpotVMOptions,
		SecurityProfile:             template.SecurityProfile,
		AdditionalCapabilities:      template.AdditionalCapabilities,
		Diagnostics:                 template.Diagnostics,
		NetworkInterfaces:           template.NetworkInterfaces,
		SubnetName:                  template.SubnetName,
		VMExtensions:                template.VMExtensions,
		DisableVMBootstrapExtension: template.DisableVMBootstrapExtension,
		ProviderID:                  pool.Spec.ProviderID,
		AdditionalTags:              pool.Spec.AdditionalTags,
		Identity:                    pool.Spec.Identity,
		UserAssignedIdentities:      pool.Spec.UserAssignedIdentities,
		SystemAssignedIdentityRole:  pool.Spec.SystemAssignedIdentityRole,
		RoleAssignmentName:          pool.Spec.RoleAssignmentName,
	}
	if len(template.NetworkInterfaces) == 0 { // beside a list of interfaces, a pool ignores the older field
		spec.AcceleratedNetworking = template.AcceleratedNetworking
	}
	return spec
}

// IsWindows reports whether the operating system is Windows. Any other value is set up as Linux.
func (s Spec) IsWindows() bool { return s.OSDisk.OSType == infrav1.OSTypeWindows }
