package scaleset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// uncachedPin is there once the model has been written with the caching None for the disks that take no other.
const uncachedPin = "uncachedDisks"

// osDisk leaves out what can only be set at creation.
func (d *draft) osDisk() *armcompute.VirtualMachineScaleSetOSDisk {
	disk := d.OSDisk()
	managed := cmp.Or(managedDisk(disk.ManagedDisk), &armcompute.VirtualMachineScaleSetManagedDiskParameters{})
	managed.StorageAccountType = nil
	return &armcompute.VirtualMachineScaleSetOSDisk{
		CreateOption:     disk.CreateOption,
		Caching:          disk.Caching,
		DiskSizeGB:       disk.DiskSizeGB,
		DiffDiskSettings: disk.DiffDiskSettings,
		ManagedDisk:      managed,
	}
}

func (d *draft) dataDisks() []*armcompute.VirtualMachineScaleSetDataDisk {
	var disks []*armcompute.VirtualMachineScaleSetDataDisk
	for i, disk := range d.DataDisks() {
		disks = append(disks, &armcompute.VirtualMachineScaleSetDataDisk{
			Name:         disk.Name,
			CreateOption: disk.CreateOption,
			Lun:          disk.Lun,
			DiskSizeGB:   disk.DiskSizeGB,
			ManagedDisk:  managedDisk(disk.ManagedDisk),
			// Unlike a machine, a pool has no default for the caching.
			Caching: plan.Optional(armcompute.CachingTypes(d.Spec.DataDisks[i].CachingType)),
		})
	}
	return disks
}

func managedDisk(disk *armcompute.ManagedDiskParameters) *armcompute.VirtualMachineScaleSetManagedDiskParameters {
	if disk == nil {
		return nil
	}
	return &armcompute.VirtualMachineScaleSetManagedDiskParameters{
		StorageAccountType: disk.StorageAccountType,
		DiskEncryptionSet:  disk.DiskEncryptionSet,
		SecurityProfile:    disk.SecurityProfile,
	}
}

// completeStorage adds to the disks of instanceModel what is not part of the revision.
func (d *draft) completeStorage(storage *armcompute.VirtualMachineScaleSetStorageProfile, revision string) {
	disk := d.OSDisk()
	storage.OSDisk.OSType = disk.OSType
	storage.OSDisk.ManagedDisk = managedDisk(disk.ManagedDisk)
	if d.writesModel(revision) {
		storage.DiskControllerType = d.diskController()
	}

	// Azure's default for premium storage is a cache. A scale set that has its model already needs no write for this.
	if !d.writesModel(revision) && d.OldPins[uncachedPin] == "" {
		return
	}
	for i, spec := range d.Spec.DataDisks {
		if spec.CachingType == "" && !vm.Cacheable(spec) {
			storage.DataDisks[i].Caching = new(armcompute.CachingTypesNone)
			d.NewPins[uncachedPin] = "true"
		}
	}
}

// diskController is nil unless the scale set moves to a size that cannot boot with the controller that it has. Azure
// picks one for a new scale set, but is not known to pick again for a new size.
func (d *draft) diskController() *string {
	if !d.live.Exists() || strings.EqualFold(d.live.model.SKU.Name, d.Spec.VMSize) {
		return nil
	}
	const scsi = string(armcompute.DiskControllerTypesSCSI)
	present := cmp.Or(d.live.model.Properties.VirtualMachineProfile.StorageProfile.DiskControllerType, scsi)
	offered := d.Size.DiskControllers
	if len(offered) == 0 {
		offered = []string{scsi}
	}
	if slices.ContainsFunc(offered, func(controller string) bool { return strings.EqualFold(controller, present) }) {
		return nil
	}
	return &offered[0]
}
