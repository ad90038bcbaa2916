package machine

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

type liveDisk struct{ Name string }

// addDisks lists the disks that Azure creates with a VM. They get no tags and outlive the VM, so the tags of the first
// interface say who owns them.
func addDisks(d *plan.Draft, vmID arm.ID, live liveVM, spec vm.Spec, nic arm.ID) {
	if spec.OSDisk.DiffDiskSettings == nil {
		d.Add(graph.Resource{ID: vm.DiskID(vmID, vm.OSDiskSuffix), OwnedWith: nic})
	}
	for _, disk := range spec.DataDisks {
		id := vm.DiskID(vmID, disk.NameSuffix)
		// A name that was added to the spec after the VM was created could be that of anyone's disk.
		attached := slices.ContainsFunc(live.Properties.StorageProfile.DataDisks, func(has liveDisk) bool {
			return strings.EqualFold(has.Name, id.Name())
		})
		if attached || !d.Exists(vmID) {
			d.Add(graph.Resource{ID: id, OwnedWith: nic})
		}
	}
}
