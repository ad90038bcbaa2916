package cluster

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// DefaultIdleTimeout is in minutes. It is also the shortest that Azure allows.
const DefaultIdleTimeout = 4

const (
	maxRuleIdleTimeout     = 100
	maxOutboundIdleTimeout = 120
)

type loadBalancer struct {
	id arm.ID
	// key is the load balancer's field under networkSpec, and begins the keys of its pins.
	key         string
	role, pool  string
	frontends   []frontend
	idleTimeout int32
	zones       []string
	// guest is set if another field under networkSpec had the name first. The two are then one resource in Azure.
	guest bool
}

// frontend has either a public or a private address.
type frontend struct {
	name           string
	path           *field.Path
	public         infrav1.PublicIPSpec
	defaultDNSName bool
	private        string
}

func (b *loadBalancer) path() *field.Path { return networkPath.Child(b.key) }

func (b *loadBalancer) internal() bool { return len(b.frontends) > 0 && b.frontends[0].private != "" }

func (b *loadBalancer) poolID() arm.ID { return BackendPoolID(b.id, b.pool) }

// partName keeps the names of a guest's frontends and rule apart from those of the load balancer that it shares.
func (b *loadBalancer) partName(usual string) string {
	if b.guest {
		return usual + "-" + b.role
	}
	return usual
}

func (b *loadBalancer) frontendID(f frontend) arm.ID {
	return b.id.Child(arm.LoadBalancers+"/frontendIPConfigurations", f.name)
}

// BackendPoolID is the ID of a load balancer's backend pool.
func BackendPoolID(loadBalancer arm.ID, name string) arm.ID {
	return loadBalancer.Child(arm.LoadBalancers+"/backendAddressPools", name)
}

func (d *draft) loadBalancers() []*loadBalancer {
	all := []*loadBalancer{d.apiServer, d.internalTwin, d.nodeOutbound, d.controlPlaneOutbound}
	return slices.DeleteFunc(all, func(b *loadBalancer) bool { return b == nil })
}

// resolveLoadBalancer resolves what all load balancers have, apart from the backend pool and the frontends.
func (d *draft) resolveLoadBalancer(key, role string, spec infrav1.LoadBalancerSpec, defaultName string) *loadBalancer {
	b := &loadBalancer{key: key, role: role}
	built := d.OnceNameExists(d.Group(), arm.LoadBalancers)
	name := d.PinImmutable(key+".name", b.path().Child("name"), spec.Name, defaultName, built)
	b.id = d.Group().Child(arm.LoadBalancers, name)
	if d.PinChanged(key + ".name") {
		d.ForgetPins(key + ".backendPool")
		d.ForgetPins(key + ".frontend")
	}

	zones := plan.JoinList(slices.Sorted(slices.Values(spec.AvailabilityZones)))
	b.zones = plan.SplitList(d.pinSetting(b, "availabilityZones", zones, ""))

	timeout := plan.FormatInt(spec.IdleTimeoutInMinutes)
	defaultTimeout := strconv.Itoa(DefaultIdleTimeout)
	if key == nodeOutboundKey {
		b.idleTimeout = plan.ParseInt(d.Pin(key+".idleTimeoutInMinutes", timeout, defaultTimeout))
	} else {
		b.idleTimeout = plan.ParseInt(d.pinSetting(b, "idleTimeoutInMinutes", timeout, defaultTimeout))
	}
	return b
}

// pinSetting pins a field that cannot change while the load balancer exists.
func (d *draft) pinSetting(b *loadBalancer, name, stated, fallback string) string {
	return d.PinImmutable(b.key+"."+name, b.path().Child(name), stated, fallback, d.OnceExists(b.id))
}

// pinnedLoadBalancer is the one that the record names under the key.
func (d *draft) pinnedLoadBalancer(key string) arm.ID {
	return d.Group().Child(arm.LoadBalancers, d.OldPins[key+".name"])
}

func (d *draft) addLoadBalancers() {
	for _, b := range d.loadBalancers() {
		if d.Lists(b.id) {
			continue
		}
		var hosts, guests []*loadBalancer
		for _, part := range d.loadBalancers() {
			switch {
			case !part.id.Is(b.id):
			case part.guest:
				guests = append(guests, part)
			default:
				hosts = append(hosts, part)
			}
		}
		d.addLoadBalancer(b.id, append(hosts, guests...))
	}
}

// addLoadBalancer lists one resource for all the load balancers of the spec that have its name.
func (d *draft) addLoadBalancer(id arm.ID, parts []*loadBalancer) {
	properties := &armnetwork.LoadBalancerPropertiesFormat{}
	// Someone else's load balancer only needs the pools, for machines to join, and the ports that the spec asks for.
	stated := &armnetwork.LoadBalancerPropertiesFormat{}
	var after []arm.ID
	for _, b := range parts {
		addPool(properties, b)
		addPool(stated, b)
		for _, f := range b.frontends {
			model, prerequisite := d.addFrontend(b, f)
			properties.FrontendIPConfigurations = append(properties.FrontendIPConfigurations, model)
			after = append(after, prerequisite)
		}
		if !b.internal() && len(b.frontends) > 0 {
			addOutboundRule(properties, b)
		}
		if d.servesAPI(b) {
			properties.Probes = []*armnetwork.Probe{readinessProbe(d.backendPort())}
			properties.LoadBalancingRules = d.apiServerRules(b)
			for _, port := range d.spec.NetworkSpec.AdditionalAPIServerLBPorts {
				rule := &armnetwork.LoadBalancingRule{Name: &port.Name}
				stated.LoadBalancingRules = append(stated.LoadBalancingRules, rule)
			}
		}
	}
	role := parts[len(parts)-1].role // CAPZ writes the parts in turn, and each replaces the tags
	want := armnetwork.LoadBalancer{
		Location:         &d.Place.Location,
		ExtendedLocation: vnet.ExtendedLocation(d.vnet.EdgeZone),
		Tags:             rolescope.TagsFor(d.Draft, id, d.additionalTags).WithRole(role).Model(),
		SKU:              &armnetwork.LoadBalancerSKU{Name: new(armnetwork.LoadBalancerSKUNameStandard)},
		Properties:       properties,
	}
	d.AddOrBorrow(id, want, armnetwork.LoadBalancer{Properties: stated}, after...)
}

func addPool(properties *armnetwork.LoadBalancerPropertiesFormat, b *loadBalancer) {
	sameName := func(pool *armnetwork.BackendAddressPool) bool { return strings.EqualFold(*pool.Name, b.pool) }
	if !slices.ContainsFunc(properties.BackendAddressPools, sameName) {
		// The empty properties tell the engine to leave the pool's members alone, which Azure lists there.
		properties.BackendAddressPools = append(properties.BackendAddressPools,
			&armnetwork.BackendAddressPool{Name: &b.pool, Properties: &armnetwork.BackendAddressPoolPropertiesFormat{}})
	}
}

// addFrontend lists the frontend's public address, if it has one. It returns the frontend's model, and the resource
// that must exist first.
func (d *draft) addFrontend(b *loadBalancer, f frontend) (*armnetwork.FrontendIPConfiguration, arm.ID) {
	properties := &armnetwork.FrontendIPConfigurationPropertiesFormat{}
	model := &armnetwork.FrontendIPConfiguration{Name: &f.name, Properties: properties}
	if f.private != "" {
		subnet := plan.ValueOf(d.controlPlaneSubnet).id
		model.Zones = plan.Pointers(b.zones)
		properties.Subnet = &armnetwork.Subnet{ID: plan.IDOf(subnet)}
		properties.PrivateIPAddress = &f.private
		properties.PrivateIPAllocationMethod = new(armnetwork.IPAllocationMethodStatic)
		if vnet.IsIPv6(f.private) {
			properties.PrivateIPAddressVersion = new(armnetwork.IPVersionIPv6)
		}
		return model, subnet
	}

	ip := publicIP{
		spec:           f.public,
		defaultDNSName: f.defaultDNSName,
		zones:          b.zones,
		edgeZone:       d.vnet.EdgeZone,
		additionalTags: d.additionalTags,
	}
	if len(ip.zones) == 0 {
		ip.zones = d.facts.Zones
	}
	id := d.Group().Child(arm.PublicIPs, f.public.Name)
	if !d.Foreign(b.id) || d.Exists(id) { // a new address could not be attached to someone else's load balancer
		ip.add(d.Draft)
	}
	properties.PublicIPAddress = &armnetwork.PublicIPAddress{ID: plan.IDOf(id)}
	return model, id
}

// addOutboundRule leads a pool's traffic out through the frontends. Parts that share a pool also share the rule.
func addOutboundRule(properties *armnetwork.LoadBalancerPropertiesFormat, b *loadBalancer) {
	i := slices.IndexFunc(properties.OutboundRules, func(rule *armnetwork.OutboundRule) bool {
		return b.poolID().Is(arm.ID(*rule.Properties.BackendAddressPool.ID))
	})
	if i < 0 {
		i = len(properties.OutboundRules)
		properties.OutboundRules = append(properties.OutboundRules, &armnetwork.OutboundRule{
			Name: new(b.partName("OutboundNATAllProtocols")),
			Properties: &armnetwork.OutboundRulePropertiesFormat{
				Protocol:             new(armnetwork.LoadBalancerOutboundRuleProtocolAll),
				BackendAddressPool:   vnet.Reference(b.poolID()),
				IdleTimeoutInMinutes: &b.idleTimeout,
			},
		})
	}
	rule := properties.OutboundRules[i].Properties
	for _, f := range b.frontends {
		rule.FrontendIPConfigurations = append(rule.FrontendIPConfigurations, vnet.Reference(b.frontendID(f)))
	}
}

func (d *draft) checkLoadBalancers() {
	d.checkAPIServer()
	for _, b := range d.loadBalancers() {
		path := b.path()
		maxIdleTimeout := maxOutboundIdleTimeout
		if d.servesAPI(b) {
			path = apiServerPath // the internal twin has no field of its own
			maxIdleTimeout = maxRuleIdleTimeout
		}
		d.CheckName(path.Child("name"), b.id.Name(), plan.ResourceName)
		d.CheckName(path.Child("backendPool", "name"), b.pool, plan.ResourceName)
		d.Between(path.Child("idleTimeoutInMinutes"), int(b.idleTimeout), DefaultIdleTimeout, maxIdleTimeout)
		distinctZone := d.Distinct()
		for _, zone := range b.zones {
			plan.OneOf(d.Problems, path.Child("availabilityZones"), zone, "1", "2", "3")
			distinctZone(path.Child("availabilityZones"), zone)
		}
		for _, f := range b.frontends {
			d.CheckName(f.path.Child("name"), f.name, plan.ResourceName)
			if f.private != "" {
				d.CheckAddress(f.path.Child("privateIP"), f.private)
			} else {
				d.checkPublicIP(f.path.Child("publicIP"), f.public)
			}
		}
	}
	d.checkOutbound()
}

// checkFrontendAddresses needs the ranges that the subnets have in Azure.
func (d *draft) checkFrontendAddresses() {
	s := d.controlPlaneSubnet
	for _, b := range d.loadBalancers() {
		for _, f := range b.frontends {
			d.checkDNSLabel(f.path.Child("publicIP"), f.public)
			if f.private == "" || s == nil || d.vnet.Missing(d.Draft) || d.Foreign(b.id) {
				continue
			}
			if !s.ranges.Contains(f.private) {
				d.Refuse(f.path.Child("privateIP"),
					"gives %s, outside the control plane subnet's %s: set an address inside it",
					f.private, plan.Quote(s.ranges.String()))
			}
		}
	}
}
