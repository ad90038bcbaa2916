package vnet

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// MaxPrivateEndpoints keeps a cluster's record within the size of an annotation.
const MaxPrivateEndpoints = 128

// PrivateEndpoint is a private endpoint in one of a cluster's subnets.
type PrivateEndpoint struct {
	Spec   infrav1.PrivateEndpointSpec
	Subnet arm.ID

	path         *field.Path
	subnetRanges Ranges
}

// PrivateEndpointsOf lists those of the subnet at the path.
func PrivateEndpointsOf(
	path *field.Path, subnet arm.ID, ranges Ranges, specs []infrav1.PrivateEndpointSpec,
) []PrivateEndpoint {
	var endpoints []PrivateEndpoint
	for i, spec := range specs {
		endpoints = append(endpoints, PrivateEndpoint{
			Spec:         spec,
			Subnet:       subnet,
			path:         path.Child("privateEndpoints").Index(i),
			subnetRanges: ranges,
		})
	}
	return endpoints
}

// Model is the body of the endpoint. The location is the cluster's, which applies if the spec states none.
func (e PrivateEndpoint) Model(location string, additionalTags plan.Tags) armnetwork.PrivateEndpoint {
	properties := &armnetwork.PrivateEndpointProperties{
		Subnet:                     &armnetwork.Subnet{ID: plan.IDOf(e.Subnet)},
		CustomNetworkInterfaceName: plan.Optional(e.Spec.CustomNetworkInterfaceName),
		IPConfigurations:           e.ipConfigurations(location),
	}
	for _, id := range slices.Sorted(slices.Values(e.Spec.ApplicationSecurityGroups)) {
		group := &armnetwork.ApplicationSecurityGroup{ID: &id}
		properties.ApplicationSecurityGroups = append(properties.ApplicationSecurityGroups, group)
	}
	if e.Spec.ManualApproval {
		properties.ManualPrivateLinkServiceConnections = e.connections()
	} else {
		properties.PrivateLinkServiceConnections = e.connections()
	}
	return armnetwork.PrivateEndpoint{
		Location:   new(cmp.Or(e.Spec.Location, location)),
		Tags:       additionalTags.WithName(e.Spec.Name).Model(),
		Properties: properties,
	}
}

func (e PrivateEndpoint) connections() []*armnetwork.PrivateLinkServiceConnection {
	var models []*armnetwork.PrivateLinkServiceConnection
	for i, connection := range e.Spec.PrivateLinkServiceConnections {
		models = append(models, &armnetwork.PrivateLinkServiceConnection{
			Name: new(cmp.Or(connection.Name, plan.Numbered(e.Spec.Name, i))),
			Properties: &armnetwork.PrivateLinkServiceConnectionProperties{
				PrivateLinkServiceID: &connection.PrivateLinkServiceID,
				GroupIDs:             plan.Pointers(connection.GroupIDs),
				RequestMessage:       plan.Optional(connection.RequestMessage),
			},
		})
	}
	slices.SortFunc(models, func(a, b *armnetwork.PrivateLinkServiceConnection) int {
		return cmp.Compare(*a.Name, *b.Name)
	})
	return models
}

// CheckPrivateEndpoints checks all of a cluster's endpoints, as far as that needs nothing from Azure.
func CheckPrivateEndpoints(p *plan.Problems, endpoints []PrivateEndpoint) {
	distinct := p.Distinct()
	for _, e := range endpoints {
		spec := e.Spec
		path := e.path
		p.CheckName(path.Child("name"), spec.Name, plan.NetworkName)
		distinct(path.Child("name"), spec.Name)
		p.CheckOptionalName(path.Child("location"), spec.Location, plan.RegionName)
		p.CheckOptionalName(path.Child("customNetworkInterfaceName"),
			spec.CustomNetworkInterfaceName, plan.ResourceName)
		for _, address := range spec.PrivateIPAddresses {
			p.CheckAddress(path.Child("privateIPAddresses"), address)
		}
		for _, id := range spec.ApplicationSecurityGroups {
			p.CheckResourceID(path.Child("applicationSecurityGroups"), id)
		}
		checkConnections(p, path.Child("privateLinkServiceConnections"), spec.PrivateLinkServiceConnections)
	}
}

func checkConnections(p *plan.Problems, list *field.Path, connections []infrav1.PrivateLinkServiceConnection) {
	if len(connections) == 0 {
		p.Refuse(list, "is empty: add the service to connect to")
	}
	for i, connection := range connections {
		path := list.Index(i)
		p.CheckOptionalName(path.Child("name"), connection.Name, plan.ResourceName)
		p.CheckResourceID(path.Child("privateLinkServiceID"), connection.PrivateLinkServiceID)
		length := utf8.RuneCountInString(connection.RequestMessage)
		p.NoLongerThan(path.Child("requestMessage"), length, plan.MaxDescriptionLength)
	}
}
