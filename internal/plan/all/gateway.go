package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// gateway is a NAT gateway, which several subnets can share.
type gateway struct {
	id    arm.ID
	field string
	// stated is what those subnets say of it between them.
	stated infrav1.NatGateway
	ip     infrav1.PublicIPSpec
}

func (l *layout) resolveGateways() {
	for _, s := range l.subnets {
		s.gateway = l.gatewayInEffect(s)
	}
	for _, s := range l.subnets {
		if _, settled := l.pins[s.pin("natGateway")]; !settled {
			s.gateway = l.freeGatewayName(s)
			l.pins[s.pin("natGateway")] = s.gateway
		}
	}
	for _, s := range l.subnets {
		// A gateway of ours on a subnet that we cannot write to is kept up, but none is made for it.
		name := cmp.Or(s.gateway, s.spec.NatGateway.Name)
		id := l.group().Child(arm.NATGateways, name)
		if name != "" && s.serves(infrav1.SubnetNode) && (s.writable || l.seen.Owns(id)) {
			l.shareGateway(id, s)
		}
	}
	for i := range l.gateways {
		g := &l.gateways[i]
		fallback := "pip-" + g.id.Name()
		if found := properties[liveGateway](l.draft, g.id).PublicIPAddresses; len(found) > 0 && !refersTo(found, fallback) {
			fallback = cmp.Or(found[0].nameIn(l.group()), fallback)
		}
		g.ip = g.stated.IP
		g.ip.Name = l.settle("natGateway/"+strings.ToLower(g.id.Name())+"/publicIP", g.ip.Name, fallback)
	}
}

func refersTo(refs []liveRef, name string) bool {
	return slices.ContainsFunc(refs, func(ref liveRef) bool { return strings.EqualFold(ref.ID.Name(), name) })
}

// gatewayInEffect pins a subnet's gateway, unless it is due a default that has no name yet.
func (l *layout) gatewayInEffect(s *subnet) string {
	key, stated, attached := s.pin("natGateway"), s.spec.NatGateway.Name, s.live.NatGateway
	var found string
	if name := attached.nameIn(l.group()); name != "" && (strings.EqualFold(name, l.pinned[key]) || l.seen.Owns(l.group().Child(arm.NATGateways, name))) {
		found = name
	}
	if !s.writable {
		if strings.EqualFold(attached.ID.Name(), stated) {
			found = stated
		}
		l.pins[key] = found
		return found
	}

	dueDefault := l.ownNetwork && s.serves(infrav1.SubnetNode) && s.spec.ID == "" && !l.exists(s.id) &&
		(s.spec.Role == infrav1.SubnetCluster || !hasIPv6(s.ranges))
	if !dueDefault && l.gone(s.id) && l.gone(l.group().Child(arm.NATGateways, l.pinned[key])) {
		delete(l.pinned, key) // the spec opted out before anything was built
	}
	if _, pinned := l.pinned[key]; dueDefault && !pinned && stated == "" {
		return ""
	}
	return l.hold(key, s.field+".natGateway.name", stated, found, l.existsIn(l.group(), arm.NATGateways))
}

func (l *layout) defaultGatewayName(s *subnet, ordinal int) string {
	return numbered(l.stem(s.spec.Role)+"-natgw", ordinal)
}

// freeGatewayName steps past the number of a subnet that was in this one's position earlier.
func (l *layout) freeGatewayName(s *subnet) string {
	for ordinal := s.ordinal; ; ordinal++ {
		name := l.defaultGatewayName(s, ordinal)
		taken := slices.ContainsFunc(l.subnets, func(other *subnet) bool {
			_, pinned := l.pinned[other.pin("natGateway")]
			return other.gateway == name && (pinned || other.spec.NatGateway.Name == "" || l.exists(other.id))
		})
		if ordinal == 0 || !taken {
			return name
		}
	}
}

func (l *layout) shareGateway(id arm.ID, s *subnet) {
	stated, field := s.spec.NatGateway, s.field+".natGateway"
	i := slices.IndexFunc(l.gateways, func(g gateway) bool { return g.id.Is(id) })
	if i < 0 {
		l.gateways = append(l.gateways, gateway{id: id, field: field, stated: stated})
		return
	}
	g := &l.gateways[i]
	agreed := agree(&g.stated.IP.Name, stated.IP.Name) && agree(&g.stated.IP.DNSName, stated.IP.DNSName) &&
		agree(&g.stated.IP.IPTags, stated.IP.IPTags) && agree(&g.stated.Zones, stated.Zones)
	if !agreed {
		l.refuse(field, "and %s describe gateway %s differently: make them agree", g.field, quote(id.Name()))
	}
}

// agree takes a second statement of one value, and reports whether the two can both hold.
func agree[T string | []string | []infrav1.IPTag](value *T, again T) bool {
	if len(*value) == 0 {
		*value = again
	}
	return len(again) == 0 || reflect.DeepEqual(*value, again)
}

func (l *layout) addGateways() {
	for _, g := range l.gateways {
		ip := l.group().Child(arm.PublicIPs, g.ip.Name)
		zones := l.facts.Zones
		if len(g.stated.Zones) > 0 {
			zones = g.stated.Zones
		}
		if !l.foreign(g.id) || l.seen.Owns(ip) {
			l.addPublicIP(publicIP{spec: g.ip, zones: zones, extra: l.extra})
		}
		addresses := &armnetwork.NatGatewayPropertiesFormat{PublicIPAddresses: []*armnetwork.SubResource{reference(ip)}}
		stated := armnetwork.NatGateway{Zones: pointers(g.stated.Zones)}
		if name := g.stated.IP.Name; name != "" && name != "pip-"+g.id.Name() {
			stated.Properties = addresses
		}
		l.addOrBorrow(g.id, armnetwork.NatGateway{
			Location: &l.place.Location, Zones: stated.Zones, Tags: l.extra.named(g.id.Name()).model(),
			SKU:        &armnetwork.NatGatewaySKU{Name: new(armnetwork.NatGatewaySKUNameStandard)},
			Properties: addresses,
		}, stated, ip)
	}
}

func (l *layout) checkGateways() {
	for _, g := range l.gateways {
		l.checkPublicIP(g.field+".ip", g.ip)
		l.atMost(g.field+".zones", len(g.stated.Zones), 1)
	}
}
