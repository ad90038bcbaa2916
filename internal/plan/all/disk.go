package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	osDiskSuffix    = "OSDisk"
	largestOSDisk   = 4096
	largestDataDisk = 65536
)

func diskID(vm arm.ID, suffix string) arm.ID {
	return vm.Group().Child(arm.Disks, vm.Name()+"_"+suffix)
}

func isUltra(disk infrav1.DataDisk) bool {
	return valueOf(disk.ManagedDisk).StorageAccountType == infrav1.StorageUltraSSDLRS
}

// addDisks lists what a VM's creation makes. Disks get no tags, and outlive the VM, so they are
// owned with the first interface.
func (d *draft) addDisks(vm arm.ID, live liveVM, spec infrav1.AzureMachineSpec, nic arm.ID) {
	if spec.OSDisk.DiffDiskSettings == nil {
		d.add(converge.Resource{ID: diskID(vm, osDiskSuffix), OwnedWith: nic})
	}
	for _, disk := range spec.DataDisks {
		id := diskID(vm, disk.NameSuffix)
		// A name that entered the spec after the VM was made could be that of anyone's disk.
		attached := slices.ContainsFunc(live.Properties.StorageProfile.DataDisks, func(has liveDisk) bool { return strings.EqualFold(has.Name, id.Name()) })
		if attached || !d.exists(vm) {
			d.add(converge.Resource{ID: id, OwnedWith: nic})
		}
	}
}

func (m *machineDraft) osDisk() *armcompute.OSDisk {
	spec := m.spec.OSDisk
	disk := &armcompute.OSDisk{
		Name: new(diskID(m.vm, osDiskSuffix).Name()), DiskSizeGB: spec.DiskSizeGB, ManagedDisk: managedDisk(spec.ManagedDisk),
		Caching: optional(armcompute.CachingTypes(spec.CachingType)),
	}
	if m.launch != nil {
		disk.CreateOption = new(armcompute.DiskCreateOptionTypesFromImage)
		disk.Caching = cmp.Or(disk.Caching, new(armcompute.CachingTypesNone))
	}
	if isWindows(m.spec) {
		disk.OSType = new(armcompute.OperatingSystemTypesWindows)
	} else if spec.OSType != "" {
		disk.OSType = new(armcompute.OperatingSystemTypesLinux)
	}
	if ephemeral := spec.DiffDiskSettings; ephemeral != nil {
		disk.DiffDiskSettings = &armcompute.DiffDiskSettings{
			Option: new(armcompute.DiffDiskOptions(ephemeral.Option)), Placement: optional(armcompute.DiffDiskPlacement(ephemeral.Placement)),
		}
	}
	if security := valueOf(spec.ManagedDisk).SecurityProfile; security != nil {
		disk.ManagedDisk.SecurityProfile = &armcompute.VMDiskSecurityProfile{
			SecurityEncryptionType: optional(armcompute.SecurityEncryptionTypes(security.SecurityEncryptionType)),
			DiskEncryptionSet:      encryptionSet(security.DiskEncryptionSet),
		}
	}
	return disk
}

func (m *machineDraft) dataDisks() []*armcompute.DataDisk {
	taken := map[int32]bool{}
	for _, spec := range m.spec.DataDisks {
		if spec.Lun != nil {
			taken[*spec.Lun] = true
		}
	}
	var disks []*armcompute.DataDisk
	for _, spec := range m.spec.DataDisks {
		disk := &armcompute.DataDisk{
			Name: new(diskID(m.vm, spec.NameSuffix).Name()), DiskSizeGB: &spec.DiskSizeGB, Lun: spec.Lun,
			Caching: optional(armcompute.CachingTypes(spec.CachingType)), ManagedDisk: managedDisk(spec.ManagedDisk),
		}
		disks = append(disks, disk)
		if m.launch == nil {
			continue
		}
		disk.CreateOption = new(armcompute.DiskCreateOptionTypesEmpty)
		if isUltra(spec) {
			disk.Caching = new(armcompute.CachingTypesNone)
		}
		disk.Caching = cmp.Or(disk.Caching, new(armcompute.CachingTypesReadWrite))
		for lun := int32(0); disk.Lun == nil; lun++ {
			if !taken[lun] {
				disk.Lun, taken[lun] = new(lun), true
			}
		}
	}
	return disks
}

func managedDisk(spec *infrav1.ManagedDisk) *armcompute.ManagedDiskParameters {
	if spec == nil {
		return nil
	}
	return &armcompute.ManagedDiskParameters{
		StorageAccountType: optional(armcompute.StorageAccountTypes(spec.StorageAccountType)),
		DiskEncryptionSet:  encryptionSet(spec.DiskEncryptionSet),
	}
}

func encryptionSet(spec *infrav1.DiskEncryptionSet) *armcompute.DiskEncryptionSetParameters {
	if valueOf(spec).ID == "" {
		return nil
	}
	return &armcompute.DiskEncryptionSetParameters{ID: &spec.ID}
}

func (p *problems) checkOSDisk(disk infrav1.OSDisk) {
	const field = "spec.osDisk"
	managed := valueOf(disk.ManagedDisk)
	p.checkStorage(field, managed, disk.CachingType)
	if disk.DiskSizeGB != nil {
		p.between(field+".diskSizeGB", int(*disk.DiskSizeGB), 1, largestOSDisk)
	}
	if managed.StorageAccountType == infrav1.StorageUltraSSDLRS {
		p.refuse(field+".managedDisk.storageAccountType", "is UltraSSD_LRS, which a VM cannot boot from: choose another")
	}
	if ephemeral := disk.DiffDiskSettings; ephemeral != nil {
		oneOf(p, field+".diffDiskSettings.option", ephemeral.Option, infrav1.DiffDiskOptionLocal)
		oneOf(p, field+".diffDiskSettings.placement", ephemeral.Placement,
			"", infrav1.DiffDiskPlacementCacheDisk, infrav1.DiffDiskPlacementNvmeDisk, infrav1.DiffDiskPlacementResourceDisk)
		if managed.DiskEncryptionSet != nil {
			p.refuse(field+".diffDiskSettings", "cannot go with your own key: remove it, or managedDisk.diskEncryptionSet")
		}
	}
	const securityField = field + ".managedDisk.securityProfile"
	security := valueOf(managed.SecurityProfile)
	oneOf(p, securityField+".securityEncryptionType", security.SecurityEncryptionType,
		"", infrav1.SecurityEncryptionTypeVMGuestStateOnly, infrav1.SecurityEncryptionTypeDiskWithVMGuestState)
	if security.DiskEncryptionSet != nil && security.SecurityEncryptionType != infrav1.SecurityEncryptionTypeDiskWithVMGuestState {
		p.refuse(securityField+".diskEncryptionSet", "needs the whole disk encrypted: remove it, or set securityEncryptionType to DiskWithVMGuestState")
	}
}

func (m *machineDraft) checkDataDisks() {
	m.atMost("spec.dataDisks", len(m.spec.DataDisks), mostDataDisks)
	suffixes, luns := m.distinct(), m.distinct()
	suffixes("", osDiskSuffix)
	for i, disk := range m.spec.DataDisks {
		field := item("spec.dataDisks", i)
		m.required(field+".nameSuffix", disk.NameSuffix)
		m.checkName(field+".nameSuffix", m.vm.Name()+"_"+disk.NameSuffix, resourceName)
		suffixes(field+".nameSuffix", disk.NameSuffix)
		m.between(field+".diskSizeGB", int(disk.DiskSizeGB), 1, largestDataDisk)
		if disk.Lun != nil {
			m.between(field+".lun", int(*disk.Lun), 0, mostDataDisks-1)
			luns(field+".lun", numberText(disk.Lun))
		}
		m.checkStorage(field, valueOf(disk.ManagedDisk), disk.CachingType)
		if isUltra(disk) && cmp.Or(disk.CachingType, infrav1.CachingTypeNone) != infrav1.CachingTypeNone {
			m.refuse(field+".cachingType", "is %s, but UltraSSD_LRS cannot be cached: set it to None", disk.CachingType)
		}
	}
}

func (p *problems) checkStorage(field string, managed infrav1.ManagedDisk, caching infrav1.CachingType) {
	oneOf(p, field+".cachingType", caching, "", infrav1.CachingTypeNone, infrav1.CachingTypeReadOnly, infrav1.CachingTypeReadWrite)
	oneOf(p, field+".managedDisk.storageAccountType", managed.StorageAccountType, "",
		infrav1.StorageStandardLRS, infrav1.StorageStandardSSDLRS, infrav1.StorageStandardSSDZRS,
		infrav1.StoragePremiumLRS, infrav1.StoragePremiumZRS, infrav1.StoragePremiumV2LRS, infrav1.StorageUltraSSDLRS)
	if id := valueOf(managed.DiskEncryptionSet).ID; id != "" {
		p.resourceID(field+".managedDisk.diskEncryptionSet.id", id)
	}
}
