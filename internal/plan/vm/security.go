package vm

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// SecurityProfile is the model of the spec's securityProfile.
func (p *Planner) SecurityProfile() *armcompute.SecurityProfile {
	spec := p.Spec.SecurityProfile
	if spec == nil {
		return nil
	}
	profile := &armcompute.SecurityProfile{
		EncryptionAtHost: spec.EncryptionAtHost,
		SecurityType:     plan.Optional(armcompute.SecurityTypes(spec.SecurityType)),
	}
	// A VM without a security type has no UEFI settings. A launch refuses flags that are true, so none is lost.
	if uefi := spec.UefiSettings; uefi != nil && spec.SecurityType != "" {
		profile.UefiSettings = &armcompute.UefiSettings{
			SecureBootEnabled: uefi.SecureBootEnabled,
			VTpmEnabled:       uefi.VTpmEnabled,
		}
	}
	return profile
}

func (s Spec) diskEncryption() infrav1.SecurityEncryptionType {
	return plan.ValueOf(plan.ValueOf(s.OSDisk.ManagedDisk).SecurityProfile).SecurityEncryptionType
}

func (p *Planner) securityPath() *field.Path { return p.TemplatePath.Child("securityProfile") }

func (p *Planner) checkSecurityProfile() {
	profile := p.Spec.SecurityProfile
	if profile == nil {
		return
	}
	plan.OneOf(p.Problems, p.securityPath().Child("securityType"), profile.SecurityType,
		"", infrav1.SecurityTypeTrustedLaunch, infrav1.SecurityTypeConfidentialVM)

	uefi := plan.ValueOf(profile.UefiSettings)
	confidential := profile.SecurityType == infrav1.SecurityTypeConfidentialVM && plan.ValueOf(uefi.VTpmEnabled)
	if p.Spec.diskEncryption() != "" && !confidential {
		p.refuseNotConfidential()
	}
	wholeDisk := p.Spec.diskEncryption() == infrav1.SecurityEncryptionTypeDiskWithVMGuestState
	if wholeDisk && (!plan.ValueOf(uefi.SecureBootEnabled) || plan.ValueOf(profile.EncryptionAtHost)) {
		p.Refuse(p.securityPath(), "does not suit DiskWithVMGuestState: "+
			"set uefiSettings.secureBootEnabled to true and leave encryptionAtHost off")
	}
}

func (p *Planner) checkSecurityAtLaunch() {
	profile := plan.ValueOf(p.Spec.SecurityProfile)
	uefi := plan.ValueOf(profile.UefiSettings)
	confidential := profile.SecurityType == infrav1.SecurityTypeConfidentialVM
	switch {
	case !confidential && p.Spec.diskEncryption() != "":
		p.refuseNotConfidential()
	case confidential && p.Spec.diskEncryption() == "":
		p.Refuse(p.securityPath().Child("securityType"),
			"is ConfidentialVM: also set osDisk.managedDisk.securityProfile.securityEncryptionType")
	case profile.SecurityType == "" && (plan.ValueOf(uefi.SecureBootEnabled) || plan.ValueOf(uefi.VTpmEnabled)):
		p.Refuse(p.securityPath().Child("uefiSettings"), "needs a securityType: set it to TrustedLaunch")
	}
}

func (p *Planner) refuseNotConfidential() {
	p.Refuse(p.securityPath(), "does not suit the OS disk's securityEncryptionType: "+
		"set securityType to ConfidentialVM and uefiSettings.vTpmEnabled to true")
}
