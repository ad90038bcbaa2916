package vnet

import (
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

var (
	serviceName = plan.NameRule{
		Pattern:     regexp.MustCompile(`^Microsoft\.[a-zA-Z][a-zA-Z0-9.]*$`),
		MaxLength:   256,
		Description: "a service such as Microsoft.Storage",
	}
	serviceLocation = plan.NameRule{
		Pattern:     regexp.MustCompile(`^(\*|[a-z][a-z0-9]*)$`),
		MaxLength:   64,
		Description: "a region in lower case, or *",
	}
)

// LiveSubnet is what plans read of a subnet's properties.
type LiveSubnet struct {
	AddressPrefix                                string
	AddressPrefixes                              []string
	NetworkSecurityGroup, RouteTable, NatGateway plan.Ref
}

// Ranges are the subnet's, in whichever of its two fields Azure has them.
func (s LiveSubnet) Ranges() Ranges {
	if len(s.AddressPrefixes) > 0 {
		return s.AddressPrefixes
	}
	return plan.SplitList(s.AddressPrefix)
}

// SubnetProperties is the model of a subnet with nothing attached. Azure has two fields for a range and answers with
// the one that it was given, so the model uses the one that the live subnet has.
func SubnetProperties(
	ranges Ranges, endpoints []infrav1.ServiceEndpointSpec, live LiveSubnet,
) *armnetwork.SubnetPropertiesFormat {
	model := &armnetwork.SubnetPropertiesFormat{}
	if len(ranges) > 1 || len(live.AddressPrefixes) > 0 {
		model.AddressPrefixes = plan.Pointers(ranges)
	}
	if len(ranges) == 1 && (live.AddressPrefix != "" || model.AddressPrefixes == nil) {
		model.AddressPrefix = &ranges[0]
	}
	for _, endpoint := range endpoints {
		model.ServiceEndpoints = append(model.ServiceEndpoints, &armnetwork.ServiceEndpointPropertiesFormat{
			Service:   &endpoint.Service,
			Locations: plan.Pointers(endpoint.Locations),
		})
	}
	return model
}

// CheckServiceEndpoints checks those of the subnet at the path.
func CheckServiceEndpoints(p *plan.Problems, subnet *field.Path, endpoints []infrav1.ServiceEndpointSpec) {
	path := subnet.Child("serviceEndpoints")
	p.AtMost(path, len(endpoints), plan.MaxListLength)
	distinctService := p.Distinct()
	for i, endpoint := range endpoints {
		servicePath := path.Index(i).Child("service")
		p.CheckName(servicePath, endpoint.Service, serviceName)
		distinctService(servicePath, endpoint.Service)

		locationsPath := path.Index(i).Child("locations")
		if len(endpoint.Locations) == 0 {
			p.Refuse(locationsPath, "is empty: list regions, or *")
		}
		distinctLocation := p.Distinct()
		for _, location := range endpoint.Locations {
			p.CheckName(locationsPath, location, serviceLocation)
			distinctLocation(locationsPath, location)
		}
	}
}
