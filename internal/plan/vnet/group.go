package vnet

import (
	"regexp"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

var invalidInObjectName = regexp.MustCompile(`[^a-z0-9-]+`)

func (n VNet) addGroups(d *plan.Draft, additionalTags plan.Tags) {
	add := func(id arm.ID, name string) {
		tags := rolescope.TagsFor(d, id, additionalTags).WithName(name).WithRole(plan.CommonRole)
		d.AddOrBorrow(id, plan.LocationAndTags{Location: d.Place.Location, Tags: tags}, nil)
	}
	add(d.Group(), d.Place.Group)
	if n.Owned || d.NetworkGroup().Is(d.Group()) || d.Observed.Owns(d.NetworkGroup()) {
		// CAPZ tags the network's group with the name of the Kubernetes object that it keeps for the group.
		objectName := invalidInObjectName.ReplaceAllString(strings.ToLower(d.Place.NetworkGroup), "-")
		add(d.NetworkGroup(), strings.Trim(objectName, "-"))
	}
}
