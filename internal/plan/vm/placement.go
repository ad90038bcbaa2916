package vm

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Spot has the parts of a model that make a spot VM. They are all nil for a regular VM.
type Spot struct {
	Priority       *armcompute.VirtualMachinePriorityTypes
	EvictionPolicy *armcompute.VirtualMachineEvictionPolicyTypes
	BillingProfile *armcompute.BillingProfile
}

// Spot is the model of the spec's spotVMOptions.
func (p *Planner) Spot() Spot {
	options := p.Spec.SpotVMOptions
	if options == nil {
		return Spot{}
	}
	spot := Spot{
		Priority:       new(armcompute.VirtualMachinePriorityTypesSpot),
		EvictionPolicy: new(armcompute.VirtualMachineEvictionPolicyTypes(p.Spec.evictionPolicy())),
	}
	if options.MaxPrice != nil {
		spot.BillingProfile = &armcompute.BillingProfile{MaxPrice: plan.Price(options.MaxPrice)}
	}
	return spot
}

func (s Spec) evictionPolicy() infrav1.SpotEvictionPolicy {
	policy := infrav1.SpotEvictionPolicyDeallocate
	if s.OSDisk.DiffDiskSettings != nil {
		policy = infrav1.SpotEvictionPolicyDelete // a VM with an ephemeral disk cannot be deallocated
	}
	return cmp.Or(s.SpotVMOptions.EvictionPolicy, policy)
}

func (p *Planner) checkSpot() {
	options := p.Spec.SpotVMOptions
	if options == nil {
		return
	}
	path := p.TemplatePath.Child("spotVMOptions")
	plan.OneOf(p.Problems, path.Child("evictionPolicy"), options.EvictionPolicy,
		"", infrav1.SpotEvictionPolicyDeallocate, infrav1.SpotEvictionPolicyDelete)
	p.CheckPrice(path.Child("maxPrice"), options.MaxPrice)
}

// ExtendedLocation is the model of the cluster's edge zone, or nil if it has none.
func (p *Planner) ExtendedLocation() *armcompute.ExtendedLocation {
	if p.Network.EdgeZone == "" {
		return nil
	}
	return &armcompute.ExtendedLocation{
		Name: new(p.Network.EdgeZone),
		Type: new(armcompute.ExtendedLocationTypesEdgeZone),
	}
}
