package plan

import (
	"cmp"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// PlaceOf is where an AzureCluster's spec says that it lives.
func PlaceOf(o *infrav1.AzureCluster, defaultSubscription string) (record.Place, error) {
	place := placeOf(o, defaultSubscription)
	var p problems
	p.checkPlace(place)
	if p.err != nil {
		return record.Place{}, p.err
	}
	return place, nil
}

func placeOf(o *infrav1.AzureCluster, defaultSubscription string) record.Place {
	group, network := cmp.Or(o.Spec.ResourceGroup, o.Name), o.Spec.NetworkSpec.Vnet
	return record.Place{
		Cloud:        cmp.Or(string(o.Spec.AzureEnvironment), arm.Public.Name),
		Subscription: cmp.Or(o.Spec.SubscriptionID, defaultSubscription),
		Location:     o.Spec.Location,
		Group:        group,
		NetworkGroup: cmp.Or(network.ResourceGroup, group),
		Network:      cmp.Or(network.Name, o.Name+"-vnet"),
	}
}

func (p *problems) checkPlace(place record.Place) {
	p.checkPlaceAs(place, "spec.resourceGroup", vnetField)
}

// checkPlaceAs takes the two fields that kinds spell differently.
func (p *problems) checkPlaceAs(place record.Place, groupField, vnetField string) {
	oneOf(p, "spec.azureEnvironment", place.Cloud, arm.Public.Name, arm.China.Name, arm.USGovernment.Name)
	if place.Subscription == "" {
		p.refuse("spec.subscriptionID", "is empty: set it, or give the manager AZURE_SUBSCRIPTION_ID")
	}
	p.checkName("spec.subscriptionID", place.Subscription, subscriptionName)
	p.required("spec.location", place.Location)
	p.checkName("spec.location", place.Location, regionName)
	p.checkName(groupField, place.Group, groupName)
	p.checkName(vnetField+".resourceGroup", place.NetworkGroup, groupName)
	p.checkName(vnetField+".name", place.Network, networkName)
}

// FailureDomains are a region's zones, with those that the spec closes to the control plane marked so.
func FailureDomains(spec infrav1.AzureClusterSpec, zones []string) []infrav1.FailureDomain {
	if spec.ExtendedLocation != nil {
		return nil
	}
	var domains []infrav1.FailureDomain
	for _, zone := range slices.Compact(slices.Sorted(slices.Values(zones))) {
		stated, listed := spec.FailureDomains[zone]
		domains = append(domains, infrav1.FailureDomain{Name: zone, ControlPlane: !listed || stated.ControlPlane})
	}
	return domains
}
