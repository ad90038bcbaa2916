package vm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// OSDiskSuffix ends the name of the OS disk.
const OSDiskSuffix = "OSDisk"

const (
	maxOSDiskGB   = 4096
	maxDataDiskGB = 65536
	maxDataDisks  = 64
)

// dataOnlyStorage are the types of disk that Azure can neither boot from nor cache.
var dataOnlyStorage = []infrav1.StorageAccountType{infrav1.StorageUltraSSDLRS, infrav1.StoragePremiumV2LRS}

// DiskID names a disk of a VM.
func DiskID(vm arm.ID, suffix string) arm.ID {
	return vm.Group().Child(arm.Disks, vm.Name()+"_"+suffix)
}

func isUltra(disk infrav1.DataDisk) bool {
	return plan.ValueOf(disk.ManagedDisk).StorageAccountType == infrav1.StorageUltraSSDLRS
}

// Cacheable reports whether Azure can cache a data disk on the host. If not, it takes only the caching None.
func Cacheable(disk infrav1.DataDisk) bool {
	return !slices.Contains(dataOnlyStorage, plan.ValueOf(disk.ManagedDisk).StorageAccountType)
}

func (s Spec) hasUltraDisk() bool { return slices.ContainsFunc(s.DataDisks, isUltra) }

// OSDisk is the model of the OS disk.
func (p *Planner) OSDisk() *armcompute.OSDisk {
	spec := p.Spec.OSDisk
	disk := &armcompute.OSDisk{
		Name:        new(DiskID(p.ID, OSDiskSuffix).Name()),
		DiskSizeGB:  spec.DiskSizeGB,
		ManagedDisk: managedDisk(spec.ManagedDisk),
		Caching:     plan.Optional(armcompute.CachingTypes(spec.CachingType)),
	}
	if p.Launch != nil {
		disk.CreateOption = new(armcompute.DiskCreateOptionTypesFromImage)
		disk.Caching = cmp.Or(disk.Caching, new(armcompute.CachingTypesNone))
	}
	switch {
	case p.Spec.IsWindows():
		disk.OSType = new(armcompute.OperatingSystemTypesWindows)
	case spec.OSType != "":
		disk.OSType = new(armcompute.OperatingSystemTypesLinux)
	}
	if ephemeral := spec.DiffDiskSettings; ephemeral != nil {
		disk.DiffDiskSettings = &armcompute.DiffDiskSettings{
			Option:    new(armcompute.DiffDiskOptions(ephemeral.Option)),
			Placement: plan.Optional(armcompute.DiffDiskPlacement(ephemeral.Placement)),
		}
	}
	if security := plan.ValueOf(spec.ManagedDisk).SecurityProfile; security != nil {
		disk.ManagedDisk.SecurityProfile = &armcompute.VMDiskSecurityProfile{
			SecurityEncryptionType: plan.Optional(armcompute.SecurityEncryptionTypes(security.SecurityEncryptionType)),
			DiskEncryptionSet:      encryptionSet(security.DiskEncryptionSet),
		}
	}
	return disk
}

// DataDisks are the models of the data disks, in the order of the spec.
func (p *Planner) DataDisks() []*armcompute.DataDisk {
	var disks []*armcompute.DataDisk
	luns := p.Spec.luns()
	for i, spec := range p.Spec.DataDisks {
		disk := &armcompute.DataDisk{
			Name:        new(DiskID(p.ID, spec.NameSuffix).Name()),
			DiskSizeGB:  &spec.DiskSizeGB,
			Lun:         spec.Lun,
			Caching:     plan.Optional(armcompute.CachingTypes(spec.CachingType)),
			ManagedDisk: managedDisk(spec.ManagedDisk),
		}
		if p.Launch != nil {
			disk.CreateOption = new(armcompute.DiskCreateOptionTypesEmpty)
			disk.Caching = new(armcompute.CachingTypes(cachingOf(spec)))
			disk.Lun = &luns[i]
		}
		disks = append(disks, disk)
	}
	return disks
}

func cachingOf(disk infrav1.DataDisk) infrav1.CachingType {
	if !Cacheable(disk) {
		return cmp.Or(disk.CachingType, infrav1.CachingTypeNone)
	}
	return cmp.Or(disk.CachingType, infrav1.CachingTypeReadWrite)
}

// luns has the LUN of each data disk: the stated one, or else the lowest that is free.
func (s Spec) luns() []int32 {
	taken := map[int32]bool{}
	for _, disk := range s.DataDisks {
		if disk.Lun != nil {
			taken[*disk.Lun] = true
		}
	}
	var luns []int32
	var free int32
	for _, disk := range s.DataDisks {
		for taken[free] {
			free++
		}
		lun := *cmp.Or(disk.Lun, &free)
		taken[lun] = true
		luns = append(luns, lun)
	}
	return luns
}

// Capabilities enables Ultra disks if the spec has one, unless the spec says otherwise.
func (p *Planner) Capabilities() *armcompute.AdditionalCapabilities {
	ultra := cmp.Or(plan.ValueOf(p.Spec.AdditionalCapabilities).UltraSSDEnabled, plan.Optional(p.Spec.hasUltraDisk()))
	if ultra == nil {
		return nil
	}
	return &armcompute.AdditionalCapabilities{UltraSSDEnabled: ultra}
}

func managedDisk(spec *infrav1.ManagedDisk) *armcompute.ManagedDiskParameters {
	if spec == nil {
		return nil
	}
	return &armcompute.ManagedDiskParameters{
		StorageAccountType: plan.Optional(armcompute.StorageAccountTypes(spec.StorageAccountType)),
		DiskEncryptionSet:  encryptionSet(spec.DiskEncryptionSet),
	}
}

func encryptionSet(spec *infrav1.DiskEncryptionSet) *armcompute.DiskEncryptionSetParameters {
	if plan.ValueOf(spec).ID == "" {
		return nil
	}
	return &armcompute.DiskEncryptionSetParameters{ID: &spec.ID}
}

func (p *Planner) checkOSDisk() {
	disk := p.Spec.OSDisk
	path := p.TemplatePath.Child("osDisk")
	managed := plan.ValueOf(disk.ManagedDisk)
	p.checkStorage(path, managed, disk.CachingType)
	if disk.DiskSizeGB != nil {
		p.Between(path.Child("diskSizeGB"), int(*disk.DiskSizeGB), 1, maxOSDiskGB)
	}
	if storage := managed.StorageAccountType; slices.Contains(dataOnlyStorage, storage) {
		p.Refuse(path.Child("managedDisk", "storageAccountType"),
			"is %s, which a VM cannot boot from: choose another", storage)
	}
	if ephemeral := disk.DiffDiskSettings; ephemeral != nil {
		path := path.Child("diffDiskSettings")
		plan.OneOf(p.Problems, path.Child("option"), ephemeral.Option, infrav1.DiffDiskOptionLocal)
		plan.OneOf(p.Problems, path.Child("placement"), ephemeral.Placement,
			"", infrav1.DiffDiskPlacementCacheDisk, infrav1.DiffDiskPlacementNvmeDisk,
			infrav1.DiffDiskPlacementResourceDisk)
		if managed.DiskEncryptionSet != nil {
			p.Refuse(path, "cannot go with your own key: remove it, or managedDisk.diskEncryptionSet")
		}
	}

	security := plan.ValueOf(managed.SecurityProfile)
	securityPath := path.Child("managedDisk", "securityProfile")
	plan.OneOf(p.Problems, securityPath.Child("securityEncryptionType"), security.SecurityEncryptionType,
		"", infrav1.SecurityEncryptionTypeVMGuestStateOnly, infrav1.SecurityEncryptionTypeDiskWithVMGuestState)
	wholeDisk := security.SecurityEncryptionType == infrav1.SecurityEncryptionTypeDiskWithVMGuestState
	if security.DiskEncryptionSet != nil && !wholeDisk {
		p.Refuse(securityPath.Child("diskEncryptionSet"),
			"needs the whole disk encrypted: remove it, or set securityEncryptionType to DiskWithVMGuestState")
	}
}

func (p *Planner) checkDataDisks() {
	list := p.TemplatePath.Child("dataDisks")
	p.AtMost(list, len(p.Spec.DataDisks), maxDataDisks)
	distinctSuffix := p.Distinct(OSDiskSuffix)
	distinctLUN := p.Distinct()
	for i, disk := range p.Spec.DataDisks {
		path := list.Index(i)
		p.Required(path.Child("nameSuffix"), disk.NameSuffix)
		p.CheckName(path.Child("nameSuffix"), p.ID.Name()+"_"+disk.NameSuffix, plan.ResourceName)
		distinctSuffix(path.Child("nameSuffix"), disk.NameSuffix)
		p.Between(path.Child("diskSizeGB"), int(disk.DiskSizeGB), 1, maxDataDiskGB)
		if disk.Lun != nil {
			p.Between(path.Child("lun"), int(*disk.Lun), 0, maxDataDisks-1)
			distinctLUN(path.Child("lun"), plan.FormatInt(disk.Lun))
		}
		p.checkStorage(path, plan.ValueOf(disk.ManagedDisk), disk.CachingType)
	}
}

// checkCaching is for new VMs only, because the disk of one that runs can have been converted from another type.
func (p *Planner) checkCaching() {
	for i, disk := range p.Spec.DataDisks {
		if !Cacheable(disk) && cachingOf(disk) != infrav1.CachingTypeNone {
			p.Refuse(p.TemplatePath.Child("dataDisks").Index(i).Child("cachingType"),
				"is %s, but %s cannot be cached: set it to None", disk.CachingType, disk.ManagedDisk.StorageAccountType)
		}
	}
}

func (p *Planner) checkStorage(disk *field.Path, managed infrav1.ManagedDisk, caching infrav1.CachingType) {
	plan.OneOf(p.Problems, disk.Child("cachingType"), caching,
		"", infrav1.CachingTypeNone, infrav1.CachingTypeReadOnly, infrav1.CachingTypeReadWrite)
	plan.OneOf(p.Problems, disk.Child("managedDisk", "storageAccountType"), managed.StorageAccountType, "",
		infrav1.StorageStandardLRS, infrav1.StorageStandardSSDLRS, infrav1.StorageStandardSSDZRS,
		infrav1.StoragePremiumLRS, infrav1.StoragePremiumZRS, infrav1.StoragePremiumV2LRS, infrav1.StorageUltraSSDLRS)
	if id := plan.ValueOf(managed.DiskEncryptionSet).ID; id != "" {
		p.CheckResourceID(disk.Child("managedDisk", "diskEncryptionSet", "id"), id)
	}
}

func (p *Planner) noteOSType() {
	osType := string(p.Spec.OSDisk.OSType)
	if osType != "" && !p.Spec.IsWindows() && !strings.EqualFold(osType, string(infrav1.OSTypeLinux)) {
		p.Note(p.TemplatePath.Child("osDisk", "osType"),
			"is %s, which is set up as Linux: only Windows, spelled so, is not", plan.Quote(osType))
	}
}

func (p *Planner) noteDataDisks() {
	for i, disk := range p.Spec.DataDisks {
		if plan.ValueOf(disk.ManagedDisk).SecurityProfile != nil {
			path := p.TemplatePath.Child("dataDisks").Index(i).Child("managedDisk", "securityProfile")
			p.Note(path, "has no effect on a data disk")
		}
	}
}
