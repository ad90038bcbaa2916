package plan

import (
	"errors"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const leastVCPUs, leastMemoryGB = 2, 2

// checkLaunch checks what matters only to a new VM, so that one that runs is never failed for it.
func (m *machineDraft) checkLaunch() {
	if n := len(m.launch.BootstrapData); n > mostBootstrapBytes {
		m.refuse("the Machine's spec.bootstrap", "gives %d bytes, and Azure takes %d: shorten the bootstrap data", n, mostBootstrapBytes)
	}
	if m.launch.Catalog == nil || isWindows(m.spec) && m.launch.Password == "" {
		m.fail(errors.New("a launch needs a catalog and, for Windows, a password"))
		m.launch = nil
		return
	}

	profile := valueOf(m.spec.SecurityProfile)
	uefi := valueOf(profile.UefiSettings)
	switch confidential := profile.SecurityType == infrav1.SecurityTypeConfidentialVM; {
	case !confidential && m.diskEncryption() != "":
		m.refuseUnconfidential()
	case confidential && m.diskEncryption() == "":
		m.refuse(securityField+".securityType", "is ConfidentialVM: also set osDisk.managedDisk.securityProfile.securityEncryptionType")
	case profile.SecurityType == "" && (valueOf(uefi.SecureBootEnabled) || valueOf(uefi.VTpmEnabled)):
		m.refuse(securityField+".uefiSettings", "needs a securityType: set it to TrustedLaunch")
	}
	m.checkSize()
}

func (m *machineDraft) checkSize() {
	name := quote(m.spec.VMSize)
	size, offered := m.launch.Catalog.Size(m.spec.VMSize)
	if m.size = size; !offered {
		m.refuse("spec.vmSize", "is %s, which %s does not offer: choose another size", name, m.place.Location)
	}
	if math.Round(size.VCPUs) < leastVCPUs || math.Round(size.MemoryGB) < leastMemoryGB {
		m.refuse("spec.vmSize", "is %s, with %g vCPUs and %g GB: choose a size with at least %d and %d", name, size.VCPUs, size.MemoryGB, leastVCPUs, leastMemoryGB)
	}
	profile := valueOf(m.spec.SecurityProfile)
	for _, need := range []struct {
		field          string
		asked, offered bool
	}{
		{"spec.osDisk.diffDiskSettings", m.spec.OSDisk.DiffDiskSettings != nil, size.EphemeralOSDisk},
		{"spec.osDisk.managedDisk.securityProfile", m.diskEncryption() != "", size.Confidential},
		{securityField + ".encryptionAtHost", valueOf(profile.EncryptionAtHost), size.EncryptionAtHost},
		{securityField + ".securityType", profile.SecurityType == infrav1.SecurityTypeTrustedLaunch, size.TrustedLaunch},
	} {
		if need.asked && !need.offered {
			m.refuse(need.field, "asks for what size %s does not have: remove it, or choose another size", name)
		}
	}
	if slices.ContainsFunc(m.spec.DataDisks, isUltra) && !slices.Contains(size.UltraSSDZones, m.zone) {
		m.refuse("spec.dataDisks", "has an UltraSSD_LRS disk, which size %s cannot take in zone %s: choose another zone, size or disk type", name, quote(m.zone))
	}
}

// Capacity describes the nodes that a template makes, for an autoscaler that has none to look at.
func Capacity(size arm.Size, spec infrav1.AzureMachineSpec) (infrav1.AzureMachineTemplateStatus, error) {
	architecture, known := map[string]infrav1.Architecture{"x64": infrav1.ArchitectureAmd64, "arm64": infrav1.ArchitectureArm64}[strings.ToLower(size.Architecture)]
	if !known || size.VCPUs <= 0 || size.MemoryGB <= 0 {
		var p problems
		p.refuse("spec.template.spec.vmSize", "is %s, for which Azure gives no vCPUs, memory or known architecture: choose another size", quote(spec.VMSize))
		return infrav1.AzureMachineTemplateStatus{}, p.err
	}
	system := infrav1.OperatingSystemLinux
	if isWindows(spec) {
		system = infrav1.OperatingSystemWindows
	}
	const mebibyte = 1 << 20
	return infrav1.AzureMachineTemplateStatus{
		Capacity: map[string]infrav1.Quantity{
			"cpu":    {Quantity: *resource.NewQuantity(int64(size.VCPUs), resource.DecimalSI)},
			"memory": {Quantity: *resource.NewQuantity(int64(size.MemoryGB*1024)*mebibyte, resource.BinarySI)},
		},
		NodeInfo: infrav1.NodeInfo{Architecture: architecture, OperatingSystem: system},
	}, nil
}
