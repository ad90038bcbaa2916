package cluster

import (
	"cmp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

var subnetsPath = networkPath.Child("subnets")

// origin is why a subnet is in the plan.
type origin int

const (
	// declared subnets are in the spec's list.
	declared origin = iota
	// added subnets are not in the list, and serve a role that it lacks or once lacked.
	added
	// forBastion is the bastion's subnet, if the list lacks it.
	forBastion
)

type subnet struct {
	spec   infrav1.SubnetSpec
	path   *field.Path
	origin origin
	// ordinal counts the declared node subnets from 1, and is zero for the others.
	ordinal int

	id   arm.ID
	live vnet.LiveSubnet
	// writable is false for a subnet that was found in someone else's network.
	writable bool

	ranges                    vnet.Ranges
	securityGroup, routeTable string
	// gateway is the NAT gateway in effect. It can differ from the spec's if the subnet is not writable.
	gateway string
}

// pin is the key of one of the subnet's pins.
func (s *subnet) pin(what string) string { return subnetPin(s.id, what) }

func subnetPin(id arm.ID, what string) string {
	return "subnet/" + strings.ToLower(id.Name()) + "/" + what
}

func (s *subnet) serves(role infrav1.SubnetRole) bool {
	return s.spec.Role == role || s.spec.Role == infrav1.SubnetCluster
}

func (d *draft) subnetNamed(name string) *subnet {
	for _, s := range d.subnets {
		if strings.EqualFold(s.id.Name(), name) {
			return s
		}
	}
	return nil
}

func (d *draft) addSubnets() {
	for _, s := range d.subnets {
		ranges := s.ranges
		if !s.writable && len(s.spec.CIDRBlocks) > 0 {
			ranges = s.spec.CIDRBlocks
		}
		want := vnet.SubnetProperties(ranges, s.spec.ServiceEndpoints, s.live)

		var after []arm.ID
		group := d.unlessOverridden(s, d.securityGroupOf(s), s.live.NetworkSecurityGroup, d.statesSecurityGroup(s))
		if group != "" {
			want.NetworkSecurityGroup = &armnetwork.SecurityGroup{ID: plan.IDOf(group)}
			after = append(after, group)
		}
		table := d.unlessOverridden(s, d.routeTableOf(s), s.live.RouteTable, d.statesRouteTable(s))
		if table != "" {
			want.RouteTable = &armnetwork.RouteTable{ID: plan.IDOf(table)}
			after = append(after, table)
		}
		if s.writable && s.gateway != "" {
			gateway := d.Group().Child(arm.NATGateways, s.gateway)
			want.NatGateway = vnet.Reference(gateway)
			after = append(after, gateway)
		}
		d.Add(graph.Resource{ID: s.id, Want: armnetwork.Subnet{Properties: want}, After: after})
	}
}

// unlessOverridden returns the planned security group or route table, or the one that someone has attached in place of
// a default. Theirs may be the stricter one.
func (d *draft) unlessOverridden(s *subnet, planned arm.ID, attached plan.Ref, stated bool) arm.ID {
	attachment := plan.DefaultAccess{Stated: stated, Provided: attached.ID != "", Intact: attached.ID.Is(planned)}
	if planned == "" || !attachment.Overridden() {
		return planned
	}
	d.Note(plan.Subject(s.id.Label()),
		"has %s in place of the default %s, and keeps it: to get the default back, attach that in Azure",
		attached.ID.Label(), planned.Name())
	return attached.ID
}

// attachment is the security group or route table that a subnet is to have, if any. None is created in someone else's
// network, so there it must exist already.
func (d *draft) attachment(s *subnet, t arm.Type, name, stated string, attached plan.Ref) arm.ID {
	id := d.NetworkGroup().Child(t, name)
	switch {
	case name == "":
		return ""
	case d.vnet.Owned:
		return id
	case strings.EqualFold(attached.ID.Name(), name):
		return attached.ID
	case s.writable && stated != "" && d.Exists(id):
		return id
	}
	return ""
}

// manages reports whether the cluster writes to the security group or route table of a subnet.
func (d *draft) manages(s *subnet, attached arm.ID) bool {
	return attached != "" && s.origin != forBastion && (d.vnet.Owned || d.Observed.Owns(attached))
}

// statesOtherThan reports whether the spec has a name that is not the default, which CAPZ stores there.
func statesOtherThan(stated, defaultName string) bool {
	return stated != "" && !strings.EqualFold(stated, defaultName)
}

func (d *draft) checkSubnets() {
	distinct := d.Distinct()
	for _, s := range d.subnets {
		plan.OneOf(d.Problems, s.path.Child("role"), s.spec.Role,
			infrav1.SubnetNode, infrav1.SubnetControlPlane, infrav1.SubnetCluster, infrav1.SubnetBastion)
		d.CheckName(s.path.Child("name"), cmp.Or(s.spec.Name, s.id.Name()), plan.ResourceName)
		distinct(s.path.Child("name"), s.id.Name())
		d.CheckRanges(s.path.Child("cidrBlocks"), s.spec.CIDRBlocks)
		d.CheckOptionalName(s.path.Child("securityGroup", "name"), s.securityGroup, plan.ResourceName)
		d.CheckOptionalName(s.path.Child("routeTable", "name"), s.routeTable, plan.ResourceName)
		d.CheckOptionalName(s.path.Child("natGateway", "name"), s.gateway, plan.ResourceName)
		d.checkSecurityRules(s)
		vnet.CheckServiceEndpoints(d.Problems, s.path, s.spec.ServiceEndpoints)
	}
}

func (d *draft) noteSubnet(s *subnet) {
	const notAttached = "names %s, which is not attached: the network is not the cluster's own, so attach it yourself"
	group := s.spec.SecurityGroup
	groupPath := s.path.Child("securityGroup")
	table := s.spec.RouteTable
	tablePath := s.path.Child("routeTable")

	d.noteID(s.path, s.spec.ID, s.id)
	d.noteID(groupPath, group.ID, d.securityGroupOf(s))
	d.noteID(tablePath, table.ID, d.routeTableOf(s))
	if len(group.Tags) > 0 {
		d.noteTags(groupPath)
	}
	if group.Name != "" && group.Name != d.defaultSecurityGroup(s) && d.securityGroupOf(s) == "" {
		d.Note(groupPath.Child("name"), notAttached, plan.Quote(group.Name))
	}
	if table.Name != "" && table.Name != d.defaultRouteTable(s) && d.routeTableOf(s) == "" {
		d.Note(tablePath.Child("name"), notAttached, plan.Quote(table.Name))
	}
	if d.statesRules(s) && !d.manages(s, d.securityGroupOf(s)) {
		d.Note(groupPath.Child("securityRules"), "has no effect: capaz manages no security group for this subnet")
	}
}
