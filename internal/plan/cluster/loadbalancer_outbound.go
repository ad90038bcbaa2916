package cluster

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const (
	nodeOutboundKey         = "nodeOutboundLB"
	controlPlaneOutboundKey = "controlPlaneOutboundLB"

	maxOutboundIPs = 64
)

func (d *draft) outboundLoadBalancers() []*loadBalancer {
	return slices.DeleteFunc(d.loadBalancers(), d.servesAPI)
}

func (d *draft) resolveOutbound() {
	network := d.spec.NetworkSpec
	if network.NodeOutboundLB != nil || d.needsNodeOutbound() || d.keepsOutbound(nodeOutboundKey) {
		spec := plan.ValueOf(network.NodeOutboundLB)
		b := d.resolveLoadBalancer(nodeOutboundKey, "nodeOutbound", spec, d.name)
		b.pool = d.pinSetting(b, "backendPool.name", spec.BackendPool.Name, b.id.Name()+"-outboundBackendPool")
		count := d.Pin(b.key+".frontendIPsCount", plan.FormatInt(spec.FrontendIPsCount), "1")
		d.resolveOutboundFrontends(b, plan.ParseInt(count), "pip-"+d.name+"-node-outbound")
		d.nodeOutbound = b
	}
	if d.hasControlPlane && network.ControlPlaneOutboundLB != nil || d.keepsOutbound(controlPlaneOutboundKey) {
		spec := plan.ValueOf(network.ControlPlaneOutboundLB)
		b := d.resolveLoadBalancer(controlPlaneOutboundKey, "controlPlaneOutbound", spec, d.name+"-outbound-lb")
		b.pool = d.pinSetting(b, "backendPool.name", spec.BackendPool.Name, d.name+"-outbound-lb-outboundBackendPool")
		count := d.pinSetting(b, "frontendIPsCount", plan.FormatInt(spec.FrontendIPsCount), "1")
		d.resolveOutboundFrontends(b, plan.ParseInt(count), "pip-"+d.name+"-controlplane-outbound")
		d.controlPlaneOutbound = b
	}
}

// needsNodeOutbound is true if the nodes of a public cluster have IPv6, which a NAT gateway does not carry.
func (d *draft) needsNodeOutbound() bool {
	if d.external || d.apiServer == nil || d.apiServer.internal() {
		return false
	}
	return slices.ContainsFunc(d.subnets, func(s *subnet) bool {
		statesIPv6 := vnet.Ranges(s.spec.CIDRBlocks).HasIPv6()
		return s.serves(infrav1.SubnetNode) && s.ranges.HasIPv6() && (s.writable || statesIPv6)
	})
}

// keepsOutbound reports whether an outbound load balancer stays even if the spec no longer has it. Machines and the
// cloud provider's Services may be behind it.
func (d *draft) keepsOutbound(key string) bool {
	id := d.pinnedLoadBalancer(key)
	return d.IsPinned(key+".name") && !d.external && !d.KnownAbsent(id) && !d.Foreign(id)
}

// pinGuest finds out whether an outbound load balancer has the name of one that is resolved before it, or takes the
// name of one that the record already has. The answer is pinned, so that no frontend is ever renamed.
func (d *draft) pinGuest(b *loadBalancer) {
	key := b.key + ".frontendShared"
	follows := slices.ContainsFunc(d.loadBalancers(), func(other *loadBalancer) bool {
		return other.id.Is(b.id) && !other.guest
	})
	joins := !d.pinnedLoadBalancer(b.key).Is(b.id) && d.pinnedLoadBalancer(controlPlaneOutboundKey).Is(b.id)
	b.guest = d.IsPinned(key) || follows || joins
	if b.guest {
		d.NewPins[key] = "true"
	}
}

// resolveOutboundFrontends numbers an outbound load balancer's addresses, unless there is only one. The first keeps its
// name when the count changes, so that the address stays the same too.
func (d *draft) resolveOutboundFrontends(b *loadBalancer, count int32, ipName string) {
	d.pinGuest(b)
	first := ipName
	if count > 1 {
		first = plan.Numbered(ipName, 1)
	}
	first = d.Pin(b.key+".publicIP", "", first)
	for i := range min(int(count), maxOutboundIPs) {
		n := i + 1
		if n == 1 && first == ipName {
			n = 0
		}
		b.frontends = append(b.frontends, frontend{
			name:   plan.Numbered(b.partName(b.id.Name()+"-frontEnd"), n),
			path:   b.path(),
			public: infrav1.PublicIPSpec{Name: plan.Numbered(ipName, n)},
		})
	}
}

// addAbandonedOutboundIPs lists the first address under both of its names, because CAPZ leaves the old one behind when
// the count changes.
func (d *draft) addAbandonedOutboundIPs() {
	for _, b := range d.outboundLoadBalancers() {
		name := strings.TrimSuffix(d.NewPins[b.key+".publicIP"], "-1")
		d.Add(graph.Resource{ID: d.Group().Child(arm.PublicIPs, name)})
		d.Add(graph.Resource{ID: d.Group().Child(arm.PublicIPs, plan.Numbered(name, 1))})
	}
}

func (d *draft) checkOutbound() {
	for _, b := range d.outboundLoadBalancers() {
		count := plan.ParseInt(d.NewPins[b.key+".frontendIPsCount"])
		d.Between(b.path().Child("frontendIPsCount"), int(count), 0, maxOutboundIPs)
		if slices.ContainsFunc(d.loadBalancers(), func(o *loadBalancer) bool { return o.internal() && o.id.Is(b.id) }) {
			d.Refuse(b.path().Child("name"), "gives %s, the name of an internal load balancer, "+
				"which cannot have a public address: choose another", plan.Quote(b.id.Name()))
		}
	}
}

func (d *draft) noteOutbound(b *loadBalancer, spec *infrav1.LoadBalancerSpec) {
	if b == nil {
		return
	}
	if spec == nil {
		if b != d.nodeOutbound || !d.needsNodeOutbound() {
			d.Note(b.path(), "is unset, but load balancer %s stays, as traffic may depend on it: "+
				"restore the field, or delete it in Azure if it is this cluster's and unused", plan.Quote(b.id.Name()))
		}
		return
	}
	d.noteID(b.path(), spec.ID, b.id)
	if spec.Type != "" && spec.Type != infrav1.LBTypePublic || spec.SKU != "" && spec.SKU != infrav1.LBSKUStandard {
		d.Note(b.path(), "has a type or sku with no effect: an outbound load balancer is Public and Standard")
	}
	if d.statesFrontends(b, spec) {
		d.Note(b.path().Child("frontendIPs"), "has no effect: use frontendIPsCount")
	}
}

// statesFrontends reports whether the spec lists a frontend other than those that are stored for a count.
func (d *draft) statesFrontends(b *loadBalancer, spec *infrav1.LoadBalancerSpec) bool {
	return slices.ContainsFunc(spec.FrontendIPs, func(f infrav1.FrontendIP) bool {
		ip := plan.ValueOf(f.PublicIP)
		hasDefaultNames := strings.HasPrefix(f.Name, b.id.Name()+"-frontEnd") &&
			strings.HasPrefix(ip.Name, "pip-"+d.name+"-")
		return !hasDefaultNames || ip.DNSName != "" || len(ip.IPTags) > 0
	})
}
