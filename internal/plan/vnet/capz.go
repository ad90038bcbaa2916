package vnet

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// FillPrivateEndpoints writes the defaults of private endpoints into their specs.
func FillPrivateEndpoints(endpoints []infrav1.PrivateEndpointSpec, location string) {
	for i := range endpoints {
		endpoint := &endpoints[i]
		plan.Fill(&endpoint.Location, location)
		for n := range endpoint.PrivateLinkServiceConnections {
			plan.Fill(&endpoint.PrivateLinkServiceConnections[n].Name, plan.Numbered(endpoint.Name, n))
		}
	}
}

// RecordedAddressSpace is the network's, if the defaults in a cluster's record have it.
func RecordedAddressSpace(defaults map[string]string) Ranges {
	return plan.SplitList(defaults[addressSpacePin])
}
