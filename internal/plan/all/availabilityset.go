package plan

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// availabilitySetName is empty for a machine that belongs to no group.
func availabilitySetName(cluster string, controlPlane bool, deployment, set string) string {
	group := cmp.Or(deployment, set)
	if controlPlane {
		group = string(infrav1.SubnetControlPlane)
	}
	if group == "" {
		return ""
	}
	return cluster + "_" + group + "-as"
}

// addAvailabilitySet spreads machines where there are no zones to do it. It returns the set, if any.
func (m *machineDraft) addAvailabilitySet() arm.ID {
	const key = "availabilitySet"
	spec, facts := m.spec, m.facts
	name := m.pinned[key]
	switch {
	case m.exists(m.vm):
		name = m.live.Properties.AvailabilitySet.nameIn(m.group())
	case m.launch == nil:
	case len(m.cluster.facts.Zones) > 0 || m.cluster.edgeZone != "" || m.zone != "" ||
		spec.FailureDomain != nil || spec.SpotVMOptions != nil || spec.VirtualMachineScaleSetID != "":
		name = ""
	case name == "":
		name = availabilitySetName(m.cluster.facts.ClusterName, facts.ControlPlane, facts.Deployment, facts.Set)
		m.checkOptionalName("the name of the Machine's MachineDeployment or MachineSet", name, resourceName)
	}
	if name == "" {
		return ""
	}
	m.pins[key] = name

	id := m.group().Child(arm.AvailabilitySets, name)
	want := armcompute.AvailabilitySet{
		Location: &m.place.Location, SKU: &armcompute.SKU{Name: new("Aligned")},
		Tags: m.extra.named(name).inRole(commonRole).model(),
	}
	if m.launch != nil && !m.exists(id) {
		if m.launch.Catalog.FaultDomains == 0 {
			m.refuse("spec.failureDomain", `is unset, and %s offers no availability sets: set it to "" to go without one`, m.place.Location)
		}
		want.Properties = &armcompute.AvailabilitySetProperties{PlatformFaultDomainCount: &m.launch.Catalog.FaultDomains}
	}
	m.addOrBorrow(id, want, nil)
	return id
}
