package plan

import (
	"cmp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	apiServerKey            = "apiServerLB"
	nodeOutboundKey         = "nodeOutboundLB"
	controlPlaneOutboundKey = "controlPlaneOutboundLB"
	twinKey                 = "internalTwin"

	defaultPrivateIP   = "10.0.0.100"
	defaultIdleTimeout = "4"
)

type loadBalancer struct {
	id arm.ID
	// key is the load balancer's field under networkSpec, and starts the keys of its pins.
	key         string
	role, pool  string
	frontends   []frontend
	idleTimeout int32
	zones       []string
}

// frontend has a public or a private address.
type frontend struct {
	name, field string
	public      infrav1.PublicIPSpec
	derivedDNS  bool
	private     string
}

func (b *loadBalancer) field() string { return networkField + "." + b.key }

func (b *loadBalancer) internal() bool { return len(b.frontends) > 0 && b.frontends[0].private != "" }

// part is the ID of something inside the load balancer.
func (b *loadBalancer) part(collection, name string) arm.ID {
	return b.id.Child(arm.LoadBalancers+arm.Type("/"+collection), name)
}

func (b *loadBalancer) poolID() arm.ID { return b.part("backendAddressPools", b.pool) }

func (b *loadBalancer) frontendID(f frontend) arm.ID {
	return b.part("frontendIPConfigurations", f.name)
}

// holdOn pins a field of a load balancer for as long as that exists.
func (l *layout) holdOn(b *loadBalancer, path, stated, fallback string) string {
	return l.hold(b.key+"."+path, b.field()+"."+path, stated, fallback, l.once(b.id))
}

func (l *layout) newLoadBalancer(key, role string, spec infrav1.LoadBalancerSpec, defaultName string) *loadBalancer {
	b := &loadBalancer{key: key, role: role}
	b.id = l.group().Child(arm.LoadBalancers, l.hold(key+".name", b.field()+".name", spec.Name, defaultName, l.existsIn(l.group(), arm.LoadBalancers)))
	if l.changed(key + ".name") {
		l.forget(key + ".backendPool")
		l.forget(key + ".frontend")
	}
	b.zones = split(l.holdOn(b, "availabilityZones", joined(slices.Sorted(slices.Values(spec.AvailabilityZones))), ""))
	timeout := numberText(spec.IdleTimeoutInMinutes)
	if key == nodeOutboundKey {
		b.idleTimeout = number(l.settle(key+".idleTimeoutInMinutes", timeout, defaultIdleTimeout))
	} else {
		b.idleTimeout = number(l.holdOn(b, "idleTimeoutInMinutes", timeout, defaultIdleTimeout))
	}
	return b
}

// built reports whether Azure has the load balancer that the record names.
func (l *layout) built(key string) bool {
	return l.exists(l.group().Child(arm.LoadBalancers, l.pinned[key+".name"]))
}

func (l *layout) resolveAPIServer() {
	if !l.controlPlane {
		if !l.built(apiServerKey) {
			return
		}
		l.refuse("spec.controlPlaneEnabled", "is false, but load balancer %s serves a control plane: set it to true", quote(l.pinned[apiServerKey+".name"]))
	}
	spec := valueOf(l.spec.NetworkSpec.APIServerLB)
	kind := l.hold(apiServerKey+".type", networkField+"."+apiServerKey+".type", string(spec.Type), string(infrav1.LBTypePublic),
		func(string) bool { return l.built(apiServerKey) })
	if l.changed(apiServerKey + ".type") {
		l.forget(apiServerKey + ".")
	}
	b := l.newLoadBalancer(apiServerKey, "apiserver", spec, l.name+"-"+strings.ToLower(kind)+"-lb")
	b.pool = l.holdOn(b, "backendPool.name", spec.BackendPool.Name, b.id.Name()+"-backendPool")
	l.apiServer = b
	if kind == string(infrav1.LBTypeInternal) {
		stated, field := statedFrontend(spec, func(infrav1.FrontendIP) bool { return true })
		b.frontends = []frontend{l.privateFrontend(b, stated, field, b.id.Name()+"-frontEnd")}
		return
	}
	b.frontends = []frontend{l.publicFrontend(b, spec)}
	l.resolveTwin(spec)
}

func isPublic(f infrav1.FrontendIP) bool  { return f.PublicIP != nil }
func isPrivate(f infrav1.FrontendIP) bool { return f.PrivateIP != "" }

// statedFrontend finds a frontend of the API server and its path, or the path that it would have.
func statedFrontend(spec infrav1.LoadBalancerSpec, match func(infrav1.FrontendIP) bool) (infrav1.FrontendIP, string) {
	const list = networkField + "." + apiServerKey + ".frontendIPs"
	if i := slices.IndexFunc(spec.FrontendIPs, match); i >= 0 {
		return spec.FrontendIPs[i], item(list, i)
	}
	return infrav1.FrontendIP{}, list + "[]"
}

func (l *layout) privateFrontend(b *loadBalancer, stated infrav1.FrontendIP, field, defaultName string) frontend {
	f := frontend{field: field, name: l.hold(b.key+".frontend", field+".name", stated.Name, defaultName, l.once(b.id))}
	fallback := defaultPrivateIP
	for _, found := range properties[liveLoadBalancer](l.draft, b.id).FrontendIPConfigurations {
		if strings.EqualFold(found.Name, f.name) {
			fallback = cmp.Or(found.Properties.PrivateIPAddress, fallback)
		}
	}
	f.private = l.hold(b.key+".privateIP", field+".privateIP", stated.PrivateIP, fallback, l.once(b.id))
	return f
}

func (l *layout) publicFrontend(b *loadBalancer, spec infrav1.LoadBalancerSpec) frontend {
	stated, field := statedFrontend(spec, isPublic)
	if !isPublic(stated) {
		stated, field = statedFrontend(spec, func(f infrav1.FrontendIP) bool { return !isPrivate(f) })
	}
	f := frontend{field: field, public: valueOf(stated.PublicIP)}
	f.name = l.hold(b.key+".frontend", field+".name", stated.Name, b.id.Name()+"-frontEnd", l.once(b.id))
	f.public.Name = l.hold(b.key+".publicIP", field+".publicIP.name", f.public.Name, "pip-"+l.name+"-apiserver", l.existsIn(l.group(), arm.PublicIPs))
	if l.changed(b.key + ".publicIP") {
		l.forget(b.key + ".dnsName")
	}
	l.resolveDNSName(&f)
	return f
}

// resolveTwin keeps a twin that exists when its feature gate is turned off, as machines are behind it.
func (l *layout) resolveTwin(spec infrav1.LoadBalancerSpec) {
	api := l.apiServer
	b := &loadBalancer{
		id: l.group().Child(arm.LoadBalancers, api.id.Name()+"-internal"), key: twinKey, role: "apiserver-internal",
		pool: api.pool + "-internal", idleTimeout: api.idleTimeout, zones: api.zones,
	}
	stated, field := statedFrontend(spec, isPrivate)
	if !isPrivate(stated) {
		stated.Name = ""
	}
	_, pinned := l.pinned[twinKey+".privateIP"]
	_, recorded := l.pinned[apiServerKey+".name"]
	if !pinned && recorded && l.pinsPrevail {
		return
	}
	if !l.facts.Features.APIServerILB && (!pinned && !isPrivate(stated) || l.gone(b.id)) {
		if isPrivate(stated) {
			l.refuse(field+".privateIP", "is set on a public load balancer: remove it, set type to Internal, or turn on the APIServerILB feature gate")
		}
		return
	}
	b.frontends = []frontend{l.privateFrontend(b, stated, field, api.id.Name()+"-frontEnd-internal-ip")}
	l.twin = b
}

func (l *layout) resolveOutbound() {
	network := l.spec.NetworkSpec
	if network.NodeOutboundLB != nil || l.needsNodeOutbound() || l.retained(nodeOutboundKey) {
		spec := valueOf(network.NodeOutboundLB)
		b := l.newLoadBalancer(nodeOutboundKey, "nodeOutbound", spec, l.name)
		b.pool = l.holdOn(b, "backendPool.name", spec.BackendPool.Name, b.id.Name()+"-outboundBackendPool")
		l.numberFrontends(b, l.settle(b.key+".frontendIPsCount", numberText(spec.FrontendIPsCount), "1"), "pip-"+l.name+"-node-outbound")
		l.nodeOutbound = b
	}
	if l.controlPlane && network.ControlPlaneOutboundLB != nil || l.retained(controlPlaneOutboundKey) {
		spec := valueOf(network.ControlPlaneOutboundLB)
		b := l.newLoadBalancer(controlPlaneOutboundKey, "controlPlaneOutbound", spec, l.name+"-outbound-lb")
		b.pool = l.holdOn(b, "backendPool.name", spec.BackendPool.Name, l.name+"-outbound-lb-outboundBackendPool")
		l.numberFrontends(b, l.holdOn(b, "frontendIPsCount", numberText(spec.FrontendIPsCount), "1"), "pip-"+l.name+"-controlplane-outbound")
		l.controlPlaneOutbound = b
	}
}

// needsNodeOutbound is true where nodes have IPv6, which a NAT gateway does not carry.
func (l *layout) needsNodeOutbound() bool {
	return !l.external && l.apiServer != nil && !l.apiServer.internal() && slices.ContainsFunc(l.subnets, func(s *subnet) bool {
		return s.serves(infrav1.SubnetNode) && hasIPv6(s.ranges) && (s.writable || hasIPv6(s.spec.CIDRBlocks))
	})
}

// retained reports whether an outbound load balancer stays although the spec may have lost it:
// machines, and the cloud provider's Services, are behind it.
func (l *layout) retained(key string) bool {
	name, pinned := l.pinned[key+".name"]
	id := l.group().Child(arm.LoadBalancers, name)
	return pinned && !l.external && !l.gone(id) && !l.foreign(id)
}

// numberFrontends names an outbound load balancer's addresses. A single one has no number, and the
// first keeps its name when the count changes, so that the address does too.
func (l *layout) numberFrontends(b *loadBalancer, countText, ipName string) {
	count := min(int(number(countText)), mostOutboundIPs)
	first := ipName
	if count > 1 {
		first = numbered(ipName, 1)
	}
	first = l.settle(b.key+".publicIP", "", first)
	for i := range count {
		n := i + 1
		if n == 1 && first == ipName {
			n = 0
		}
		b.frontends = append(b.frontends, frontend{
			name: numbered(b.id.Name()+"-frontEnd", n), field: b.field(), public: infrav1.PublicIPSpec{Name: numbered(ipName, n)},
		})
	}
}

func (l *layout) loadBalancers() []*loadBalancer {
	all := []*loadBalancer{l.apiServer, l.twin, l.nodeOutbound, l.controlPlaneOutbound}
	return slices.DeleteFunc(all, func(b *loadBalancer) bool { return b == nil })
}
