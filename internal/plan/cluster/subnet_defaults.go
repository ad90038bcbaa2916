package cluster

import (
	"cmp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// createdPin marks a subnet that the cluster created in someone else's network.
const createdPin = "created"

func (d *draft) resolveSubnets() {
	d.listDeclaredSubnets()
	d.listAddedSubnet(infrav1.SubnetControlPlane, d.hasControlPlane)
	d.listAddedSubnet(infrav1.SubnetNode, true)
	d.listBastionSubnet()
	d.controlPlaneSubnet = d.pinPrimarySubnet("controlPlaneSubnet", infrav1.SubnetControlPlane)
	d.nodeSubnet = d.pinPrimarySubnet("nodeSubnet", infrav1.SubnetNode)
	d.resolveSubnetRanges()

	// The control plane shares the nodes' route table, so the nodes' subnet is resolved first.
	if d.nodeSubnet != nil {
		d.resolveAttachments(d.nodeSubnet)
	}
	for _, s := range d.subnets {
		if s != d.nodeSubnet {
			d.resolveAttachments(s)
		}
	}
}

func (d *draft) listSubnet(s *subnet, name string) {
	s.id = d.VNet().Child(arm.Subnets, name)
	s.live = plan.Properties[vnet.LiveSubnet](d.Draft, s.id)
	s.writable = d.vnet.Owned
	if !d.vnet.Owned && (d.IsPinned(s.pin(createdPin)) || !d.Exists(s.id)) {
		s.writable = true
		d.NewPins[s.pin(createdPin)] = "true"
	}
	d.subnets = append(d.subnets, s)
}

func (d *draft) listDeclaredSubnets() {
	nodeSubnets := 0
	for i, spec := range d.spec.NetworkSpec.Subnets {
		s := &subnet{spec: spec, path: subnetsPath.Index(i)}
		if spec.Role == infrav1.SubnetNode && !d.wasAdded(spec) {
			nodeSubnets++
			s.ordinal = nodeSubnets
		}
		name := spec.Name
		if name == "" {
			name = d.pinSubnetName(s)
		}
		d.listSubnet(s, name)
	}
}

// pinSubnetName names a declared subnet whose spec has no name.
func (d *draft) pinSubnetName(s *subnet) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(d.spec.NetworkSpec.Subnets, func(other infrav1.SubnetSpec) bool {
			return strings.EqualFold(other.Name, name)
		})
	}
	ordinal := s.ordinal
	for ordinal > 0 && taken(d.defaultSubnetName(s.spec.Role, ordinal)) {
		ordinal++
	}
	key := "unnamedSubnet/" + string(s.spec.Role)
	if taken(d.OldPins[key]) {
		delete(d.OldPins, key)
	}
	fromID := plan.Ref{ID: arm.ID(s.spec.ID)}.NameIn(d.VNet())
	return d.Pin(key, "", cmp.Or(fromID, d.defaultSubnetName(s.spec.Role, ordinal)))
}

// pinPrimarySubnet returns the first subnet that serves a role, or the one that was first when it was pinned.
func (d *draft) pinPrimarySubnet(key string, role infrav1.SubnetRole) *subnet {
	primary := d.subnetNamed(d.OldPins[key])
	if primary == nil || !primary.serves(role) {
		i := slices.IndexFunc(d.subnets, func(s *subnet) bool { return s.spec.Role == role })
		if i < 0 || role == infrav1.SubnetNode { // only the control plane prefers a subnet of its own to a shared one
			i = slices.IndexFunc(d.subnets, func(s *subnet) bool { return s.serves(role) })
		}
		if i < 0 {
			return nil
		}
		primary = d.subnets[i]
	}
	d.NewPins[key] = primary.id.Name()
	return primary
}

func (d *draft) resolveAttachments(s *subnet) {
	group := d.defaultSecurityGroup(s)
	table := d.defaultRouteTable(s)
	if d.vnet.Owned && d.Exists(s.id) {
		group = s.live.NetworkSecurityGroup.NameIn(d.NetworkGroup())
		table = s.live.RouteTable.NameIn(d.NetworkGroup())
	}
	pin := func(what string, t arm.Type, stated, fallback string) string {
		built := func(old string) bool { return d.vnet.Owned && d.Exists(d.NetworkGroup().Child(t, old)) }
		return d.PinImmutable(s.pin(what), s.path.Child(what, "name"), stated, fallback, built)
	}
	s.securityGroup = pin("securityGroup", arm.SecurityGroups, s.spec.SecurityGroup.Name, group)
	s.routeTable = pin("routeTable", arm.RouteTables, s.spec.RouteTable.Name, table)
}

func (d *draft) defaultSubnetName(role infrav1.SubnetRole, ordinal int) string {
	if role == infrav1.SubnetBastion {
		return bastionSubnetName
	}
	return plan.Numbered(d.namePrefix(role)+"-subnet", ordinal)
}

// hostsMachines reports whether the cluster's machines go in the subnet.
func (d *draft) hostsMachines(s *subnet) bool {
	return s.serves(infrav1.SubnetNode) || d.hasControlPlane && s.serves(infrav1.SubnetControlPlane)
}

// namePrefix begins the default names of a role's subnet and of what is attached to it.
func (d *draft) namePrefix(role infrav1.SubnetRole) string {
	switch role {
	case infrav1.SubnetControlPlane:
		return d.name + "-controlplane"
	case infrav1.SubnetNode:
		return d.name + "-node"
	}
	return d.name
}
