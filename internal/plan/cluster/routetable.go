package cluster

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

func (d *draft) defaultRouteTable(s *subnet) string {
	switch {
	case s.serves(infrav1.SubnetNode):
		return d.namePrefix(s.spec.Role) + "-routetable"
	case d.hostsMachines(s) && d.nodeSubnet != nil:
		return d.nodeSubnet.routeTable
	}
	return ""
}

func (d *draft) routeTableOf(s *subnet) arm.ID {
	return d.attachment(s, arm.RouteTables, s.routeTable, s.spec.RouteTable.Name, s.live.RouteTable)
}

func (d *draft) statesRouteTable(s *subnet) bool {
	return statesOtherThan(s.spec.RouteTable.Name, d.defaultRouteTable(s))
}

func (d *draft) addRouteTables() {
	for _, s := range d.subnets {
		if id := d.routeTableOf(s); d.manages(s, id) {
			d.AddOrBorrow(id, armnetwork.RouteTable{
				Location:   &d.Place.Location,
				Tags:       d.additionalTags.WithName(id.Name()).Model(),
				Properties: &armnetwork.RouteTablePropertiesFormat{},
			}, nil)
		}
	}
}
