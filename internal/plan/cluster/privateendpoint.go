package cluster

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

func (d *draft) privateEndpoints() []vnet.PrivateEndpoint {
	var endpoints []vnet.PrivateEndpoint
	for _, s := range d.subnets {
		endpoints = append(endpoints, vnet.PrivateEndpointsOf(s.path, s.id, s.ranges, s.spec.PrivateEndpoints)...)
	}
	return endpoints
}

func (d *draft) addPrivateEndpoints() {
	for _, endpoint := range d.privateEndpoints() {
		want := endpoint.Model(d.Place.Location, d.additionalTags)
		stated := armnetwork.PrivateEndpoint{Properties: want.Properties}
		d.AddOrBorrow(d.Group().Child(arm.PrivateEndpoints, endpoint.Spec.Name), want, stated, endpoint.Subnet)
	}
}

func (d *draft) checkPrivateEndpoints() {
	vnet.CheckPrivateEndpoints(d.Problems, d.privateEndpoints())
}

func (d *draft) checkPrivateEndpointAddresses() {
	vnet.CheckPrivateEndpointAddresses(d.Draft, d.Group(), d.privateEndpoints())
}
