package cluster

import (
	"strings"

	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
)

// attachmentGroups are the resource groups of the node subnet's security group and route table. Each is empty if
// nothing shows that the resource exists.
type attachmentGroups struct{ securityGroup, routeTable string }

func (d *draft) resolveAttachmentGroups() {
	s := d.nodeSubnet
	if s == nil {
		return
	}
	d.attachmentGroups = attachmentGroups{
		securityGroup: d.pinGroupOf("securityGroup", s.securityGroup, d.defaultSecurityGroup(s),
			s.live.NetworkSecurityGroup),
		routeTable: d.pinGroupOf("routeTable", s.routeTable, d.defaultRouteTable(s), s.live.RouteTable),
	}
}

// pinGroupOf finds the group of one of the node subnet's attachments. In someone else's network that can be any group,
// so it is pinned for those who do not read Azure.
func (d *draft) pinGroupOf(what, name, defaultName string, attached plan.Ref) string {
	key := d.nodeSubnet.pin(what + "Group")
	// Until the cluster's controller has read Azure and pinned what it found, any network looks like the cluster's own.
	ownerUnknown := d.PreferPinned && len(d.OldPins) == 0
	switch {
	case name == "":
		return ""
	case d.vnet.Owned && !ownerUnknown:
		return d.Place.NetworkGroup
	case strings.EqualFold(attached.NameIn(d.NetworkGroup()), name):
		d.NewPins[key] = d.Place.NetworkGroup
		return d.NewPins[key]
	case strings.EqualFold(attached.ID.Name(), name):
		d.NewPins[key] = attached.ID.GroupName()
		return d.NewPins[key]
	case d.PreferPinned && d.IsPinned(key):
		return d.OldPins[key]
	case statesOtherThan(name, defaultName):
		return d.Place.NetworkGroup
	}
	return ""
}

// AzureJSON is what the cloud provider is told of the cluster.
func (n *Network) AzureJSON() azurejson.Cluster {
	return azurejson.Cluster{
		Place:           n.Place,
		EdgeZone:        n.EdgeZone,
		Subnet:          n.NodeSubnet.ID.Name(),
		SecurityGroup:   n.NodeSubnet.SecurityGroup,
		SecurityGroupIn: n.attachmentGroups.securityGroup,
		RouteTable:      n.NodeSubnet.RouteTable,
		RouteTableIn:    n.attachmentGroups.routeTable,
		LoadBalancer:    plan.ValueOf(n.NodeOutbound).ID.Name(),
		Overrides:       n.overrides,
	}
}
