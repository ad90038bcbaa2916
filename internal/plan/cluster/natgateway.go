package cluster

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const gatewayPin = "natGateway"

// gateway is a NAT gateway, which several subnets can share.
type gateway struct {
	id   arm.ID
	path *field.Path
	// stated combines what the specs of those subnets say of it.
	stated infrav1.NatGateway
	ip     infrav1.PublicIPSpec
}

type liveGateway struct{ PublicIPAddresses plan.Refs }

// statesIPName reports whether a spec gives the gateway's address another name than the default.
func (g *gateway) statesIPName() bool {
	return statesOtherThan(g.stated.IP.Name, defaultGatewayIPName(g.id.Name()))
}

func (d *draft) gatewayNamed(name string) *gateway {
	for i := range d.gateways {
		if strings.EqualFold(d.gateways[i].id.Name(), name) {
			return &d.gateways[i]
		}
	}
	return nil
}

func (d *draft) resolveGateways() {
	// A default name depends on the names of the other gateways, so those are resolved first.
	for _, s := range d.subnets {
		s.gateway = d.pinKnownGateway(s)
	}
	for _, s := range d.subnets {
		if _, known := d.NewPins[s.pin(gatewayPin)]; !known {
			s.gateway = d.freeGatewayName(s)
			d.NewPins[s.pin(gatewayPin)] = s.gateway
		}
	}
	for _, s := range d.subnets {
		// For a subnet that is not writable no gateway is created, but one that the cluster already owns is kept.
		name := cmp.Or(s.gateway, s.spec.NatGateway.Name)
		id := d.Group().Child(arm.NATGateways, name)
		if name != "" && s.serves(infrav1.SubnetNode) && (s.writable || d.Observed.Owns(id)) {
			d.listGateway(id, s)
		}
	}
	for i := range d.gateways {
		d.resolveGatewayIP(&d.gateways[i])
	}
}

// pinKnownGateway pins and returns a subnet's gateway, unless the subnet needs a default one that has no name yet.
func (d *draft) pinKnownGateway(s *subnet) string {
	key := s.pin(gatewayPin)
	stated := s.spec.NatGateway.Name
	found := d.attachedGateway(s)
	if !s.writable {
		if strings.EqualFold(s.live.NatGateway.ID.Name(), stated) {
			found = stated
		}
		d.NewPins[key] = found
		return found
	}

	needsDefault := d.vnet.Owned && s.serves(infrav1.SubnetNode) && s.spec.ID == "" && !d.Exists(s.id) &&
		(s.spec.Role == infrav1.SubnetCluster || !s.ranges.HasIPv6())
	if !needsDefault && d.KnownAbsent(s.id) && d.KnownAbsent(d.Group().Child(arm.NATGateways, d.OldPins[key])) {
		delete(d.OldPins, key) // the spec opted out of the default before anything was built
	}
	if needsDefault && !d.IsPinned(key) && stated == "" {
		return ""
	}
	built := d.OnceNameExists(d.Group(), arm.NATGateways)
	return d.PinImmutable(key, s.path.Child("natGateway", "name"), stated, found, built)
}

// attachedGateway names the gateway that the subnet has in Azure, provided that it is pinned or the cluster's own.
func (d *draft) attachedGateway(s *subnet) string {
	name := s.live.NatGateway.NameIn(d.Group())
	if name == "" {
		return ""
	}
	if strings.EqualFold(name, d.OldPins[s.pin(gatewayPin)]) ||
		d.Observed.Owns(d.Group().Child(arm.NATGateways, name)) {
		return name
	}
	return ""
}

func (d *draft) defaultGatewayName(s *subnet, ordinal int) string {
	return plan.Numbered(d.namePrefix(s.spec.Role)+"-natgw", ordinal)
}

// freeGatewayName skips a default name that another subnet got while it had this subnet's position in the list.
func (d *draft) freeGatewayName(s *subnet) string {
	for ordinal := s.ordinal; ; ordinal++ {
		name := d.defaultGatewayName(s, ordinal)
		taken := slices.ContainsFunc(d.subnets, func(other *subnet) bool {
			return other.gateway == name &&
				(d.IsPinned(other.pin(gatewayPin)) || other.spec.NatGateway.Name == "" || d.Exists(other.id))
		})
		if ordinal == 0 || !taken {
			return name
		}
	}
}

// listGateway adds a subnet's gateway to the list, or merges its spec with that of the subnets that share it.
func (d *draft) listGateway(id arm.ID, s *subnet) {
	stated := s.spec.NatGateway
	path := s.path.Child("natGateway")
	g := d.gatewayNamed(id.Name())
	if g == nil {
		d.gateways = append(d.gateways, gateway{id: id, path: path, stated: stated})
		return
	}
	// The default name of the address gives way to another, since it is stored in each subnet that names none.
	switch {
	case !g.statesIPName() && stated.IP.Name != "":
		g.stated.IP.Name = stated.IP.Name
	case stated.IP.Name == defaultGatewayIPName(id.Name()):
		stated.IP.Name = ""
	}
	merged := merge(&g.stated.IP.Name, stated.IP.Name) &&
		merge(&g.stated.IP.DNSName, stated.IP.DNSName) &&
		merge(&g.stated.IP.IPTags, stated.IP.IPTags) &&
		merge(&g.stated.Zones, stated.Zones)
	if !merged {
		d.Refuse(path, "and %s describe gateway %s differently: make them agree", g.path, plan.Quote(id.Name()))
	}
}

// merge fills an empty value from another subnet's spec. It reports false if both are set and they differ.
func merge[T string | []string | []infrav1.IPTag](value *T, other T) bool {
	if len(*value) == 0 {
		*value = other
	}
	return len(other) == 0 || reflect.DeepEqual(*value, other)
}

func defaultGatewayIPName(gateway string) string { return "pip-" + gateway }

func (d *draft) resolveGatewayIP(g *gateway) {
	fallback := defaultGatewayIPName(g.id.Name())
	found := plan.Properties[liveGateway](d.Draft, g.id).PublicIPAddresses
	if len(found) > 0 && !found.HasName(fallback) {
		fallback = cmp.Or(found[0].NameIn(d.Group()), fallback)
	}
	g.ip = g.stated.IP
	g.ip.Name = d.Pin("natGateway/"+strings.ToLower(g.id.Name())+"/publicIP", g.ip.Name, fallback)
}

func (d *draft) addGateways() {
	for _, g := range d.gateways {
		ip := d.Group().Child(arm.PublicIPs, g.ip.Name)
		zones := d.facts.Zones
		if len(g.stated.Zones) > 0 {
			zones = g.stated.Zones
		}
		if !d.Foreign(g.id) || d.Observed.Owns(ip) {
			publicIP{spec: g.ip, zones: zones, additionalTags: d.additionalTags}.add(d.Draft)
		}
		want := armnetwork.NatGateway{
			Location: &d.Place.Location,
			Zones:    plan.Pointers(g.stated.Zones),
			Tags:     d.additionalTags.WithName(g.id.Name()).Model(),
			SKU:      &armnetwork.NatGatewaySKU{Name: new(armnetwork.NatGatewaySKUNameStandard)},
			Properties: &armnetwork.NatGatewayPropertiesFormat{
				PublicIPAddresses: []*armnetwork.SubResource{vnet.Reference(ip)},
			},
		}
		stated := armnetwork.NatGateway{Zones: want.Zones}
		if g.statesIPName() {
			stated.Properties = want.Properties
		}
		d.AddOrBorrow(g.id, want, stated, ip)
	}
}

func (d *draft) checkGateways() {
	for _, g := range d.gateways {
		d.checkPublicIP(g.path.Child("ip"), g.ip)
		d.AtMost(g.path.Child("zones"), len(g.stated.Zones), 1)
	}
}

func (d *draft) checkGatewayDNSLabels() {
	for _, g := range d.gateways {
		d.checkDNSLabel(g.path.Child("ip"), g.ip)
	}
}

func (d *draft) noteGateway(s *subnet) {
	stated := s.spec.NatGateway
	path := s.path.Child("natGateway")
	d.noteID(path, stated.ID, d.Group().Child(arm.NATGateways, cmp.Or(stated.Name, s.gateway)))

	namesIP := stated.IP.Name != "" && stated.IP.Name != defaultGatewayIPName(stated.Name)
	hasSettings := namesIP || stated.IP.DNSName != "" || len(stated.IP.IPTags) > 0 || len(stated.Zones) > 0
	switch {
	case s.gateway == "" && stated.Name != "" && !strings.HasPrefix(stated.Name, d.defaultGatewayName(s, 0)):
		d.Note(path, "has no effect: the subnet is not the cluster's own, so attach a gateway yourself")
	case hasSettings && (s.gateway == "" || !s.serves(infrav1.SubnetNode)):
		d.Note(path, "has an ip or zones, which have no effect: capaz makes no gateway for this subnet")
	}
}
