package vm

import (
	"errors"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	maxBootstrapBytes = 65535

	minVCPUs    = 2
	minMemoryGB = 2
)

// Launch is what only the creation of a VM needs.
type Launch struct {
	BootstrapData []byte
	Catalog       *arm.Catalog
	// Password is for the administrator of a Windows VM. It should be random, and kept nowhere.
	Password string
}

// CheckLaunch checks what matters only to new VMs in the zones, so that a running VM never fails for it. An empty zone
// stands for none. It sets Size, and unsets a Launch that is incomplete.
func (p *Planner) CheckLaunch(zones ...string) {
	if n := len(p.Launch.BootstrapData); n > maxBootstrapBytes {
		p.Refuse(plan.Subject("the "+p.Owner+"'s spec.bootstrap"),
			"gives %d bytes, and Azure takes %d: shorten the bootstrap data", n, maxBootstrapBytes)
	}
	if p.Launch.Catalog == nil || p.Spec.IsWindows() && p.Launch.Password == "" {
		p.Fail(errors.New("a launch needs a catalog and, for Windows, a password"))
		p.Launch = nil
		return
	}
	p.checkSecurityAtLaunch()
	p.checkCaching()
	p.checkSize()
	p.checkSizeFeatures()
	for _, zone := range zones {
		if p.Spec.hasUltraDisk() && !slices.Contains(p.Size.UltraSSDZones, zone) {
			p.Refuse(p.TemplatePath.Child("dataDisks"),
				"has an UltraSSD_LRS disk, which size %s cannot take in zone %s: "+
					"choose another zone, size or disk type", plan.Quote(p.Spec.VMSize), plan.Quote(zone))
		}
	}
}

func (p *Planner) checkSize() {
	path := p.TemplatePath.Child("vmSize")
	name := plan.Quote(p.Spec.VMSize)
	size, offered := p.Launch.Catalog.Size(p.Spec.VMSize)
	p.Size = size
	if !offered {
		p.Refuse(path, "is %s, which %s does not offer: choose another size", name, p.Place.Location)
	}
	if math.Round(size.VCPUs) < minVCPUs || math.Round(size.MemoryGB) < minMemoryGB {
		p.Refuse(path, "is %s, with %g vCPUs and %g GB: choose a size with at least %d and %d",
			name, size.VCPUs, size.MemoryGB, minVCPUs, minMemoryGB)
	}
}

func (p *Planner) checkSizeFeatures() {
	require := func(path *field.Path, asked, offered bool) {
		if asked && !offered {
			p.Refuse(path, "asks for what size %s does not have: remove it, or choose another size",
				plan.Quote(p.Spec.VMSize))
		}
	}
	disk := p.TemplatePath.Child("osDisk")
	security := p.securityPath()
	profile := plan.ValueOf(p.Spec.SecurityProfile)
	trustedLaunch := profile.SecurityType == infrav1.SecurityTypeTrustedLaunch
	require(disk.Child("diffDiskSettings"), p.Spec.OSDisk.DiffDiskSettings != nil, p.Size.EphemeralOSDisk)
	require(disk.Child("managedDisk", "securityProfile"), p.Spec.diskEncryption() != "", p.Size.Confidential)
	require(security.Child("encryptionAtHost"), plan.ValueOf(profile.EncryptionAtHost), p.Size.EncryptionAtHost)
	require(security.Child("securityType"), trustedLaunch, p.Size.TrustedLaunch)
}
