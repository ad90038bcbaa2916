package machine

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// Explicit is a machine's spec with the defaults in effect written out, in the form that CAPZ stores.
func Explicit(o *infrav1.AzureMachine, r *record.Record) infrav1.AzureMachineSpec {
	spec := *o.Spec.DeepCopy()
	filled := vm.SpecOfMachine(spec)
	filled.FillTemplateDefaults(VMID(r.Place(), o), r.Defaults())
	filled.FillDataDiskCaching()
	filled.FillObjectDefaults(r)
	return withFilled(spec, filled)
}

// ExplicitTemplate is Explicit for the spec in an AzureMachineTemplate, in which CAPZ stores fewer defaults.
func ExplicitTemplate(template infrav1.AzureMachineSpec) infrav1.AzureMachineSpec {
	spec := *template.DeepCopy()
	filled := vm.SpecOfMachine(spec)
	filled.FillTemplateDefaults(vm.AllTemplates, nil)
	filled.FillDataDiskCaching()
	return withFilled(spec, filled)
}

func withFilled(spec infrav1.AzureMachineSpec, filled vm.Spec) infrav1.AzureMachineSpec {
	spec.SSHPublicKey = filled.SSHPublicKey
	spec.OSDisk = filled.OSDisk
	spec.DataDisks = filled.DataDisks
	spec.Diagnostics = filled.Diagnostics
	spec.SpotVMOptions = filled.SpotVMOptions
	spec.NetworkInterfaces = filled.NetworkInterfaces
	spec.SubnetName = filled.SubnetName
	spec.AcceleratedNetworking = filled.AcceleratedNetworking
	spec.SystemAssignedIdentityRole = filled.SystemAssignedIdentityRole
	spec.RoleAssignmentName = filled.RoleAssignmentName
	return spec
}
