package plan

import (
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

func (m *machineDraft) checkSpec() {
	spec := m.spec
	m.checkName("metadata.name", m.vm.Name(), shortResourceName)
	if isWindows(spec) {
		m.checkName("metadata.name", m.vm.Name(), windowsName)
	}
	if named, err := arm.ParseID(spec.ProviderID); err == nil && !named.Is(m.vm) {
		m.refuse("spec.providerID", "names %s in group %s, but this machine's VM is %s in %s: restore it, or remove it",
			quote(named.Name()), quote(named.GroupName()), m.vm.Name(), quote(m.vm.GroupName()))
	}
	m.required("spec.vmSize", spec.VMSize)
	m.checkTags(tags(spec.AdditionalTags), m.cluster.facts.ClusterName, mostMachineTags)
	if m.err != nil {
		return
	}
	if count := len(m.cluster.extra.overlaid(tags(spec.AdditionalTags))); count > mostMachineTags {
		m.refuse(tagsField, "makes %d tags with the AzureCluster's: keep at most %d", count, mostMachineTags)
	}
	m.checkImage(spec.Image)
	m.checkSSHKey(spec.SSHPublicKey)
	m.checkOSDisk(spec.OSDisk)
	m.checkDataDisks()
	m.checkSecurityProfile()
	m.checkIdentity()
	m.checkInterfaces()
	m.checkExtensions()
	m.checkPlacement()
	m.checkDiagnostics(valueOf(spec.Diagnostics).Boot)
}

func (m *machineDraft) checkPlacement() {
	if spot := m.spec.SpotVMOptions; spot != nil {
		oneOf(&m.problems, "spec.spotVMOptions.evictionPolicy", spot.EvictionPolicy, "", infrav1.SpotEvictionPolicyDeallocate, infrav1.SpotEvictionPolicyDelete)
		m.checkPrice("spec.spotVMOptions.maxPrice", spot.MaxPrice)
	}
	if id := m.spec.CapacityReservationGroupID; id != "" {
		m.resourceID("spec.capacityReservationGroupID", id)
	}
	if id := m.spec.VirtualMachineScaleSetID; id != "" {
		const field, scaleSets = "spec.virtualMachineScaleSetID", "Microsoft.Compute/virtualMachineScaleSets"
		if !strings.EqualFold(string(m.resourceID(field, id).Type()), scaleSets) {
			m.refuse(field, "is not a scale set's: use an ID that ends in %s/NAME", scaleSets)
		}
	}
}

func (p *problems) checkDiagnostics(boot *infrav1.BootDiagnostics) {
	if boot == nil {
		return
	}
	const field = "spec.diagnostics.boot"
	oneOf(p, field+".storageAccountType", boot.StorageAccountType, infrav1.BootDiagnosticsManaged, infrav1.BootDiagnosticsUserManaged, infrav1.BootDiagnosticsDisabled)
	if (boot.StorageAccountType == infrav1.BootDiagnosticsUserManaged) != (boot.UserManaged != nil) {
		p.refuse(field+".userManaged", "and storageAccountType: UserManaged go together: set both or neither")
	}
	if storage := boot.UserManaged; storage != nil && (!strings.HasPrefix(storage.StorageAccountURI, "https://") || len(storage.StorageAccountURI) > longestURI) {
		p.refuse(field+".userManaged.storageAccountURI", "is not a blob endpoint: use an https:// address of at most %d characters", longestURI)
	}
}

const securityField = "spec.securityProfile"

func (m *machineDraft) diskEncryption() infrav1.SecurityEncryptionType {
	return valueOf(valueOf(m.spec.OSDisk.ManagedDisk).SecurityProfile).SecurityEncryptionType
}

func (m *machineDraft) checkSecurityProfile() {
	profile := m.spec.SecurityProfile
	if profile == nil {
		return
	}
	oneOf(&m.problems, securityField+".securityType", profile.SecurityType, "", infrav1.SecurityTypeTrustedLaunch, infrav1.SecurityTypeConfidentialVM)
	uefi := valueOf(profile.UefiSettings)
	if m.diskEncryption() != "" && (profile.SecurityType != infrav1.SecurityTypeConfidentialVM || !valueOf(uefi.VTpmEnabled)) {
		m.refuseUnconfidential()
	}
	if m.diskEncryption() == infrav1.SecurityEncryptionTypeDiskWithVMGuestState && (!valueOf(uefi.SecureBootEnabled) || valueOf(profile.EncryptionAtHost)) {
		m.refuse(securityField, "does not suit DiskWithVMGuestState: set uefiSettings.secureBootEnabled to true and leave encryptionAtHost off")
	}
}

func (p *problems) refuseUnconfidential() {
	p.refuse(securityField, "does not suit the OS disk's securityEncryptionType: set securityType to ConfidentialVM and uefiSettings.vTpmEnabled to true")
}
