package cluster

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// PlacePaths are the fields in which an AzureCluster states its place.
var PlacePaths = plan.PlacePaths{Group: plan.SpecPath.Child("resourceGroup"), Network: vnetPath}

// PlaceOf is where an AzureCluster's spec puts it.
func PlaceOf(o *infrav1.AzureCluster, defaultSubscription string) (record.Place, error) {
	place := Facts{Object: o, DefaultSubscription: defaultSubscription}.place()
	if err := PlacePaths.Check(place); err != nil {
		return record.Place{}, err
	}
	return place, nil
}

func (f Facts) place() record.Place {
	spec := f.Object.Spec
	group := cmp.Or(spec.ResourceGroup, f.Object.Name)
	return record.Place{
		Cloud:        cmp.Or(string(spec.AzureEnvironment), arm.Public.Name),
		Subscription: cmp.Or(spec.SubscriptionID, f.DefaultSubscription),
		Location:     spec.Location,
		Group:        group,
		NetworkGroup: cmp.Or(spec.NetworkSpec.Vnet.ResourceGroup, group),
		Network:      cmp.Or(spec.NetworkSpec.Vnet.Name, f.Object.Name+"-vnet"),
	}
}

func (d *draft) checkEdgeZone() {
	stated := d.spec.ExtendedLocation
	if stated == nil {
		return
	}
	path := plan.SpecPath.Child("extendedLocation")
	d.Required(path.Child("name"), stated.Name)
	plan.OneOf(d.Problems, path.Child("type"), stated.Type, infrav1.ExtendedLocationEdgeZone)
	if !d.facts.Features.EdgeZone {
		d.Refuse(path, "needs the EdgeZone feature gate: turn that on, or remove the field")
	}
}
