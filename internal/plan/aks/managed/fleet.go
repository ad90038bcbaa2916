package managed

import (
	"cmp"
	"regexp"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

var fleetName = plan.NameRule{
	Pattern:     regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`),
	MaxLength:   63,
	Description: "lower-case " + dnsPrefix.Description,
}

type aksFleetMember struct {
	Properties struct {
		ClusterResourceID arm.ID `json:"clusterResourceId"`
		Group             string `json:"group"`
	} `json:"properties"`
}

func (d *draft) fleetMemberName() string {
	return cmp.Or(d.spec.FleetsMember.Name, d.facts.ClusterName)
}

func (d *draft) addFleetMember() {
	spec := d.spec.FleetsMember
	if spec == nil {
		return
	}
	var member aksFleetMember
	member.Properties.ClusterResourceID = d.facts.ID()
	member.Properties.Group = cmp.Or(spec.Group, "default")
	fleet := arm.GroupID(d.Place.Subscription, spec.ManagerResourceGroup).Child(arm.Fleets, spec.ManagerName)
	d.Add(graph.Resource{
		ID:    fleet.Child(arm.FleetMembers, d.fleetMemberName()),
		Want:  member,
		After: []arm.ID{d.facts.ID()},
	})
}

func (d *draft) checkFleetMember() {
	spec := d.spec.FleetsMember
	if spec == nil {
		return
	}
	path := plan.SpecPath.Child("fleetsMember")
	d.CheckName(path.Child("managerResourceGroup"), spec.ManagerResourceGroup, plan.GroupName)
	d.CheckName(path.Child("managerName"), spec.ManagerName, fleetName)
	d.CheckName(path.Child("name"), d.fleetMemberName(), fleetName)
}
