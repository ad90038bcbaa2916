package machine

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// availabilitySetName is empty for a machine that belongs to no control plane, MachineDeployment or MachineSet.
func availabilitySetName(clusterName string, controlPlane bool, deployment, set string) string {
	group := cmp.Or(deployment, set)
	if controlPlane {
		group = string(infrav1.SubnetControlPlane)
	}
	if group == "" {
		return ""
	}
	return clusterName + "_" + group + "-as"
}

// addAvailabilitySet spreads machines over fault domains if there are no zones to do it. It returns the set, if any.
func (d *draft) addAvailabilitySet() arm.ID {
	const pin = "availabilitySet"
	name := d.OldPins[pin]
	switch {
	case d.Exists(d.ID):
		name = d.live.Properties.AvailabilitySet.NameIn(d.Group())
	case d.Launch == nil:
		// The VM is not being created, so the pinned name stays.
	case !d.needsAvailabilitySet():
		name = ""
	case name == "":
		name = availabilitySetName(d.Network.ClusterName, d.facts.ControlPlane, d.facts.Deployment, d.facts.Set)
		source := plan.Subject("the name of the Machine's MachineDeployment or MachineSet")
		d.CheckOptionalName(source, name, plan.ResourceName)
	}
	if name == "" {
		return ""
	}
	d.NewPins[pin] = name

	id := d.Group().Child(arm.AvailabilitySets, name)
	want := armcompute.AvailabilitySet{
		Location: &d.Place.Location,
		SKU:      &armcompute.SKU{Name: new("Aligned")},
		Tags:     d.Tags(id).WithRole(plan.CommonRole).Model(),
	}
	if d.Launch != nil && !d.Exists(id) {
		faultDomains := d.Launch.Catalog.FaultDomains
		if faultDomains == 0 {
			d.Refuse(d.SpecPath.Child("failureDomain"),
				`is unset, and %s offers no availability sets: set it to "" to go without one`, d.Place.Location)
		}
		want.Properties = &armcompute.AvailabilitySetProperties{PlatformFaultDomainCount: &faultDomains}
	}
	d.AddOrBorrow(id, want, nil)
	return id
}

func (d *draft) needsAvailabilitySet() bool {
	zonal := len(d.Network.Zones) > 0 || d.Network.EdgeZone != "" || d.zone != ""
	optedOut := d.machine.FailureDomain != nil
	return !zonal && !optedOut && d.machine.SpotVMOptions == nil && d.machine.VirtualMachineScaleSetID == ""
}
