package scaleset

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// Explicit is a pool's spec with the defaults in effect written out, in the form that CAPZ stores. It changes nothing
// that goes into the pool's revision.
func Explicit(o *infrav1.AzureMachinePool, r *record.Record) infrav1.AzureMachinePoolSpec {
	o = o.DeepCopy()
	id := ID(r.Place(), o)
	filled := vm.SpecOfPool(o)
	filled.FillTemplateDefaults(id, r.Defaults())
	filled.FillObjectDefaults(r)

	spec := &o.Spec
	template := &o.Spec.Template
	plan.Fill(&spec.Location, r.Place().Location)
	spec.SystemAssignedIdentityRole = filled.SystemAssignedIdentityRole
	spec.RoleAssignmentName = ""
	// If the scale set was adopted with a key, the record has only its hash. The field then stays as it is, which is
	// safe because CAPZ lets it change.
	if hash, pinned := r.Defaults()[sshKeyPin]; !pinned || hash == sshKeyHash(vm.PlaceholderKey(id)) {
		template.SSHPublicKey = filled.SSHPublicKey
	}
	template.OSDisk = filled.OSDisk
	template.DataDisks = filled.DataDisks
	template.Diagnostics = filled.Diagnostics
	template.SpotVMOptions = filled.SpotVMOptions
	template.NetworkInterfaces = filled.NetworkInterfaces
	template.SubnetName = filled.SubnetName
	template.AcceleratedNetworking = filled.AcceleratedNetworking
	return *spec
}

// RecordedZones are the zones in a pool's record, in the order in which capaz sends them.
func RecordedZones(defaults map[string]string) []string { return plan.SplitList(defaults[zonesPin]) }
