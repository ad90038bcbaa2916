package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	bastionSubnetName  = "AzureBastionSubnet"
	bastionSubnetRange = "10.255.255.224/27"
)

// origin is how a subnet came to be in the layout.
type origin int

const (
	declared origin = iota
	// added subnets make up for a role that the spec's list lacks.
	added
	forBastion
)

type subnet struct {
	spec   infrav1.SubnetSpec
	field  string
	origin origin
	// ordinal counts the declared node subnets from 1, and is zero for the others.
	ordinal int

	id   arm.ID
	live liveSubnet
	// writable is false for one that was found in someone else's network.
	writable bool

	ranges                    []string
	securityGroup, routeTable string
	// gateway is the NAT gateway in effect, which on a subnet that is not writable can differ from the spec's.
	gateway string
}

func (s *subnet) pin(what string) string {
	return "subnet/" + strings.ToLower(s.id.Name()) + "/" + what
}

// WithGuestSubnet adds to a cluster's defaults that it created a subnet in someone else's network.
func WithGuestSubnet(defaults map[string]string, id arm.ID) map[string]string {
	if defaults == nil {
		defaults = map[string]string{}
	}
	defaults[(&subnet{id: id}).pin("created")] = "true"
	return defaults
}

func (s *subnet) serves(role infrav1.SubnetRole) bool {
	return s.spec.Role == role || s.spec.Role == infrav1.SubnetCluster
}

func (l *layout) resolveSubnets() {
	l.listDeclaredSubnets()
	l.listAddedSubnet(infrav1.SubnetControlPlane, l.controlPlane)
	l.listAddedSubnet(infrav1.SubnetNode, true)
	l.listBastionSubnet()
	l.controlPlaneSubnet = l.leadingSubnet("controlPlaneSubnet", infrav1.SubnetControlPlane)
	l.nodeSubnet = l.leadingSubnet("nodeSubnet", infrav1.SubnetNode)
	l.resolveRanges()

	// The control plane shares the nodes' route table, so theirs is resolved first.
	if l.nodeSubnet != nil {
		l.resolveAttachments(l.nodeSubnet)
	}
	for _, s := range l.subnets {
		if s != l.nodeSubnet {
			l.resolveAttachments(s)
		}
	}
}

func (l *layout) list(s *subnet, name string) {
	s.id = l.network().Child(arm.Subnets, name)
	s.live = properties[liveSubnet](l.draft, s.id)
	s.writable = l.ownNetwork
	if _, created := l.pinned[s.pin("created")]; !l.ownNetwork && (created || !l.exists(s.id)) {
		s.writable, l.pins[s.pin("created")] = true, "true"
	}
	l.subnets = append(l.subnets, s)
}

func (l *layout) subnetNamed(name string) *subnet {
	for _, s := range l.subnets {
		if strings.EqualFold(s.id.Name(), name) {
			return s
		}
	}
	return nil
}

func (l *layout) listDeclaredSubnets() {
	nodes := 0
	for i, spec := range l.spec.NetworkSpec.Subnets {
		s := &subnet{spec: spec, field: item(subnetsField, i)}
		if spec.Role == infrav1.SubnetNode {
			nodes++
			s.ordinal = nodes
		}
		if spec.Name == "" {
			l.list(s, l.nameUnnamed(s))
		} else {
			l.list(s, spec.Name)
		}
	}
}

func (l *layout) nameUnnamed(s *subnet) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(l.spec.NetworkSpec.Subnets, func(other infrav1.SubnetSpec) bool { return strings.EqualFold(other.Name, name) })
	}
	ordinal := s.ordinal
	for ordinal > 0 && taken(l.defaultSubnetName(s.spec.Role, ordinal)) {
		ordinal++
	}
	key := "unnamedSubnet/" + string(s.spec.Role)
	if taken(l.pinned[key]) {
		delete(l.pinned, key)
	}
	return l.settle(key, "", cmp.Or(liveRef{arm.ID(s.spec.ID)}.nameIn(l.network()), l.defaultSubnetName(s.spec.Role, ordinal)))
}

// listAddedSubnet adds a subnet for a role that has none. It stays when the spec later gets one of
// its own, since machines are in it, until the spec declares it by name.
func (l *layout) listAddedSubnet(role infrav1.SubnetRole, wanted bool) {
	key, name := "addedSubnet/"+string(role), l.defaultSubnetName(role, 0)
	needed := wanted && !l.external && !slices.ContainsFunc(l.subnets, func(s *subnet) bool { return s.serves(role) })
	_, pinned := l.pinned[key]
	if l.subnetNamed(name) != nil {
		if needed {
			l.refuse(subnetsField, "has no subnet with the role %s, and its default name %s is taken: add one", role, quote(name))
		}
		return
	}
	if needed || pinned && !l.gone(l.network().Child(arm.Subnets, name)) {
		l.pins[key] = name
		field := subnetsField + "[default " + string(role) + " subnet]"
		l.list(&subnet{spec: infrav1.SubnetSpec{Role: role}, field: field, origin: added}, name)
	}
}

func (l *layout) listBastionSubnet() {
	stated := l.spec.BastionSpec.AzureBastion
	if stated == nil || l.subnetNamed(bastionSubnetName) != nil {
		return
	}
	spec := stated.Subnet
	spec.Role, spec.NatGateway, spec.PrivateEndpoints = infrav1.SubnetBastion, infrav1.NatGateway{}, nil
	l.list(&subnet{spec: spec, field: bastionField + ".subnet", origin: forBastion}, bastionSubnetName)
}

// leadingSubnet is the first that serves a role, or the one that was first when it was pinned.
func (l *layout) leadingSubnet(key string, role infrav1.SubnetRole) *subnet {
	leader := l.subnetNamed(l.pinned[key])
	if leader == nil || !leader.serves(role) {
		i := slices.IndexFunc(l.subnets, func(s *subnet) bool { return s.spec.Role == role })
		if i < 0 || role == infrav1.SubnetNode { // the control plane prefers a subnet of its own
			i = slices.IndexFunc(l.subnets, func(s *subnet) bool { return s.serves(role) })
		}
		if i < 0 {
			return nil
		}
		leader = l.subnets[i]
	}
	l.pins[key] = leader.id.Name()
	return leader
}

func (l *layout) resolveRanges() {
	var taken []netip.Prefix
	for _, neighbour := range read[liveNetwork](l.draft, l.network()).Properties.Subnets {
		taken = append(taken, prefixes(neighbour.Properties.ranges())...)
	}
	for _, s := range l.subnets {
		s.ranges = l.knownRanges(s)
		taken = append(taken, prefixes(s.ranges)...)
	}
	for _, s := range l.subnets {
		if len(s.ranges) > 0 {
			continue
		}
		switch s.spec.Role {
		case infrav1.SubnetBastion:
			s.ranges = []string{bastionSubnetRange}
		case infrav1.SubnetNode:
			s.ranges = []string{freeRange(max(s.ordinal, 1), taken)}
		default:
			s.ranges = []string{freeRange(0, taken)}
		}
		l.pins[s.pin("cidrBlocks")] = joined(s.ranges)
		taken = append(taken, prefixes(s.ranges)...)
	}
}

func (l *layout) knownRanges(s *subnet) []string {
	key, stated, found := s.pin("cidrBlocks"), s.spec.CIDRBlocks, s.live.ranges()
	if !s.writable {
		return split(l.settle(key, joined(found), joined(stated)))
	}
	return split(l.hold(key, s.field+".cidrBlocks", joined(stated), joined(found), func(old string) bool {
		return len(found) > 0 && !sameSet(found, stated) && !sameSet(split(old), stated)
	}))
}

func (l *layout) resolveAttachments(s *subnet) {
	group, table := l.defaultSecurityGroup(s), l.defaultRouteTable(s)
	if l.ownNetwork && l.exists(s.id) {
		group, table = s.live.NetworkSecurityGroup.nameIn(l.networkGroup()), s.live.RouteTable.nameIn(l.networkGroup())
	}
	ours := func(t arm.Type) func(string) bool {
		return func(old string) bool { return l.ownNetwork && l.exists(l.networkGroup().Child(t, old)) }
	}
	s.securityGroup = l.hold(s.pin("securityGroup"), s.field+".securityGroup.name", s.spec.SecurityGroup.Name, group, ours(arm.SecurityGroups))
	s.routeTable = l.hold(s.pin("routeTable"), s.field+".routeTable.name", s.spec.RouteTable.Name, table, ours(arm.RouteTables))
}

func (l *layout) defaultSubnetName(role infrav1.SubnetRole, ordinal int) string {
	if role == infrav1.SubnetBastion {
		return bastionSubnetName
	}
	return numbered(l.stem(role)+"-subnet", ordinal)
}

func (l *layout) defaultSecurityGroup(s *subnet) string {
	if !l.inUse(s) {
		return ""
	}
	return l.stem(s.spec.Role) + "-nsg"
}

func (l *layout) defaultRouteTable(s *subnet) string {
	switch {
	case s.serves(infrav1.SubnetNode):
		return l.stem(s.spec.Role) + "-routetable"
	case l.inUse(s) && l.nodeSubnet != nil:
		return l.nodeSubnet.routeTable
	}
	return ""
}

// inUse reports whether the cluster's machines go in the subnet.
func (l *layout) inUse(s *subnet) bool {
	return s.serves(infrav1.SubnetNode) || l.controlPlane && s.serves(infrav1.SubnetControlPlane)
}

// stem starts the default names of a role's subnet and of what is attached to it.
func (l *layout) stem(role infrav1.SubnetRole) string {
	switch role {
	case infrav1.SubnetControlPlane:
		return l.name + "-controlplane"
	case infrav1.SubnetNode:
		return l.name + "-node"
	}
	return l.name
}

func numbered(name string, n int) string {
	if n == 0 {
		return name
	}
	return name + "-" + strconv.Itoa(n)
}
