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

const (
	apiServerKey    = "apiServerLB"
	internalTwinKey = "internalTwin"

	apiServerRule    = "LBRuleHTTPS"
	probeName        = "HTTPSProbe"
	defaultPrivateIP = "10.0.0.100"
)

var (
	apiServerPath       = networkPath.Child(apiServerKey)
	frontendsPath       = apiServerPath.Child("frontendIPs")
	additionalPortsPath = networkPath.Child("additionalAPIServerLBPorts")
)

type liveLoadBalancer struct {
	FrontendIPConfigurations []struct {
		Name       string
		Properties struct{ PrivateIPAddress string }
	}
}

func (d *draft) servesAPI(b *loadBalancer) bool { return b == d.apiServer || b == d.internalTwin }

func (d *draft) resolveAPIServer() {
	const typePin = apiServerKey + ".type"
	pinned := d.pinnedLoadBalancer(apiServerKey)
	if !d.hasControlPlane {
		if !d.Exists(pinned) {
			return
		}
		d.Refuse(plan.SpecPath.Child("controlPlaneEnabled"),
			"is false, but load balancer %s serves a control plane: set it to true", plan.Quote(pinned.Name()))
	}
	spec := plan.ValueOf(d.spec.NetworkSpec.APIServerLB)
	kind := d.PinImmutable(typePin, apiServerPath.Child("type"),
		string(spec.Type), string(infrav1.LBTypePublic), d.OnceExists(pinned))
	if d.PinChanged(typePin) {
		d.ForgetPins(apiServerKey + ".")
	}

	b := d.resolveLoadBalancer(apiServerKey, "apiserver", spec, d.name+"-"+strings.ToLower(kind)+"-lb")
	b.pool = d.pinSetting(b, "backendPool.name", spec.BackendPool.Name, b.id.Name()+"-backendPool")
	d.apiServer = b
	if kind == string(infrav1.LBTypeInternal) {
		stated, path := statedFrontend(spec, isPrivate, hasNoAddress)
		b.frontends = []frontend{d.resolvePrivateFrontend(b, stated, path, b.id.Name()+"-frontEnd")}
		return
	}
	b.frontends = []frontend{d.resolvePublicFrontend(b, spec)}
	d.resolveInternalTwin(spec)
}

func isPublic(f infrav1.FrontendIP) bool  { return f.PublicIP != nil }
func isPrivate(f infrav1.FrontendIP) bool { return f.PrivateIP != "" }

func hasNoAddress(f infrav1.FrontendIP) bool { return !isPublic(f) && !isPrivate(f) }

// statedFrontend finds a frontend of the API server and its path, by the first test that any passes. If there is none,
// the path has no index.
func statedFrontend(
	spec infrav1.LoadBalancerSpec, tests ...func(infrav1.FrontendIP) bool,
) (infrav1.FrontendIP, *field.Path) {
	for _, matches := range tests {
		if i := slices.IndexFunc(spec.FrontendIPs, matches); i >= 0 {
			return spec.FrontendIPs[i], frontendsPath.Index(i)
		}
	}
	return infrav1.FrontendIP{}, frontendsPath.Key("")
}

func countFrontends(spec infrav1.LoadBalancerSpec, matches func(infrav1.FrontendIP) bool) (n int) {
	for _, f := range spec.FrontendIPs {
		if matches(f) {
			n++
		}
	}
	return n
}

func (d *draft) resolvePrivateFrontend(
	b *loadBalancer, stated infrav1.FrontendIP, path *field.Path, defaultName string,
) frontend {
	f := frontend{path: path}
	built := d.OnceExists(b.id)
	f.name = d.PinImmutable(b.key+".frontend", path.Child("name"), stated.Name, defaultName, built)

	fallback := defaultPrivateIP
	for _, found := range plan.Properties[liveLoadBalancer](d.Draft, b.id).FrontendIPConfigurations {
		if strings.EqualFold(found.Name, f.name) {
			fallback = cmp.Or(found.Properties.PrivateIPAddress, fallback)
		}
	}
	f.private = d.PinImmutable(b.key+".privateIP", path.Child("privateIP"), stated.PrivateIP, fallback, built)
	return f
}

func (d *draft) resolvePublicFrontend(b *loadBalancer, spec infrav1.LoadBalancerSpec) frontend {
	stated, path := statedFrontend(spec, isPublic, hasNoAddress)
	f := frontend{path: path, public: plan.ValueOf(stated.PublicIP)}
	f.name = d.PinImmutable(b.key+".frontend", path.Child("name"),
		stated.Name, b.id.Name()+"-frontEnd", d.OnceExists(b.id))
	f.public.Name = d.PinImmutable(b.key+".publicIP", path.Child("publicIP", "name"),
		f.public.Name, "pip-"+d.name+"-apiserver", d.OnceNameExists(d.Group(), arm.PublicIPs))
	if d.PinChanged(b.key + ".publicIP") {
		d.ForgetPins(dnsNamePin)
	}
	d.resolveDNSName(&f)
	return f
}

// resolveInternalTwin keeps a twin that exists when its feature gate is turned off, because machines are behind it.
func (d *draft) resolveInternalTwin(spec infrav1.LoadBalancerSpec) {
	public := d.apiServer
	twin := &loadBalancer{
		id:          d.Group().Child(arm.LoadBalancers, public.id.Name()+"-internal"),
		key:         internalTwinKey,
		role:        "apiserver-internal",
		pool:        public.pool + "-internal",
		idleTimeout: public.idleTimeout,
		zones:       public.zones,
	}
	pinned := d.IsPinned(internalTwinKey + ".privateIP")
	if d.PreferPinned && !pinned && d.IsPinned(apiServerKey+".name") {
		return
	}
	stated, path := statedFrontend(spec, isPrivate)
	defaultName := public.id.Name() + "-frontEnd-internal-ip"
	if !d.facts.Features.APIServerILB && (!pinned && !isPrivate(stated) || d.KnownAbsent(twin.id)) {
		// The stored frontend of a twin that someone has since deleted is no mistake of the user's.
		wasStored := stated.Name == defaultName && d.Exists(public.id)
		if isPrivate(stated) && !wasStored {
			d.Refuse(path.Child("privateIP"), "is set on a public load balancer: "+
				"remove it, set type to Internal, or turn on the APIServerILB feature gate")
		}
		return
	}
	twin.frontends = []frontend{d.resolvePrivateFrontend(twin, stated, path, defaultName)}
	d.internalTwin = twin
}

func readinessProbe(port int32) *armnetwork.Probe {
	return &armnetwork.Probe{Name: new(probeName), Properties: &armnetwork.ProbePropertiesFormat{
		Protocol:          new(armnetwork.ProbeProtocolHTTPS),
		Port:              &port,
		RequestPath:       new("/readyz"),
		IntervalInSeconds: new(int32(15)),
		ProbeThreshold:    new(int32(1)),
	}}
}

func (d *draft) apiServerRules(b *loadBalancer) []*armnetwork.LoadBalancingRule {
	rules := []*armnetwork.LoadBalancingRule{loadBalancingRule(b, apiServerRule, d.endpoint.Port, d.backendPort())}
	for _, port := range d.spec.NetworkSpec.AdditionalAPIServerLBPorts {
		rules = append(rules, loadBalancingRule(b, port.Name, port.Port, port.Port))
	}
	return rules
}

func loadBalancingRule(b *loadBalancer, name string, frontendPort, backendPort int32) *armnetwork.LoadBalancingRule {
	return &armnetwork.LoadBalancingRule{Name: &name, Properties: &armnetwork.LoadBalancingRulePropertiesFormat{
		Protocol:                new(armnetwork.TransportProtocolTCP),
		FrontendPort:            &frontendPort,
		BackendPort:             &backendPort,
		FrontendIPConfiguration: vnet.Reference(b.frontendID(b.frontends[0])),
		BackendAddressPool:      vnet.Reference(b.poolID()),
		Probe:                   vnet.Reference(b.id.Child(arm.LoadBalancers+"/probes", probeName)),
		IdleTimeoutInMinutes:    &b.idleTimeout,
		LoadDistribution:        new(armnetwork.LoadDistributionDefault),
		DisableOutboundSnat:     new(true),
		EnableFloatingIP:        new(false),
	}}
}

func (d *draft) checkAPIServer() {
	if d.apiServer == nil {
		return
	}
	spec := plan.ValueOf(d.spec.NetworkSpec.APIServerLB)
	plan.OneOf(d.Problems, apiServerPath.Child("type"), spec.Type, "", infrav1.LBTypePublic, infrav1.LBTypeInternal)
	plan.OneOf(d.Problems, apiServerPath.Child("sku"), spec.SKU, "", infrav1.LBSKUStandard)
	if d.apiServer.internal() {
		d.checkInternalAPIServer(spec)
	} else {
		d.checkPublicAPIServer(spec)
	}
	d.checkAdditionalPorts()
}

func (d *draft) checkInternalAPIServer(spec infrav1.LoadBalancerSpec) {
	if slices.ContainsFunc(spec.FrontendIPs, isPublic) {
		d.Refuse(frontendsPath, "has a publicIP on an Internal load balancer: remove it, or set type to Public")
	}
	if countFrontends(spec, isPrivate) > 1 {
		d.Refuse(frontendsPath, "has more than the API server can use: keep one privateIP")
	}
}

func (d *draft) checkPublicAPIServer(spec infrav1.LoadBalancerSpec) {
	if countFrontends(spec, isPublic) > 1 {
		d.Refuse(frontendsPath, "has more than the API server can use: keep one publicIP")
	}
	if count := spec.FrontendIPsCount; count != nil && *count != 1 {
		d.Refuse(apiServerPath.Child("frontendIPsCount"),
			"is %d, but the API server has one public address: remove it", *count)
	}
	if d.spec.NetworkSpec.ControlPlaneOutboundLB != nil {
		d.Refuse(networkPath.Child(controlPlaneOutboundKey),
			"is set, but a public API server load balancer already carries outbound traffic: "+
				"remove it, or set apiServerLB.type to Internal")
	}
}

func (d *draft) checkAdditionalPorts() {
	ports := d.spec.NetworkSpec.AdditionalAPIServerLBPorts
	d.AtMost(additionalPortsPath, len(ports), plan.MaxListLength)
	distinctName := d.Distinct(apiServerRule)
	distinctPort := d.Distinct(plan.FormatInt(&d.endpoint.Port), plan.FormatInt(new(d.backendPort())))
	for i, port := range ports {
		path := additionalPortsPath.Index(i)
		d.CheckName(path.Child("name"), port.Name, plan.ResourceName)
		distinctName(path.Child("name"), port.Name)
		d.Between(path.Child("port"), int(port.Port), 1, maxPort)
		distinctPort(path.Child("port"), plan.FormatInt(&port.Port))
	}
}

func (d *draft) noteAPIServer() {
	if d.apiServer == nil {
		d.noteControlPlaneDisabled()
		return
	}
	spec := plan.ValueOf(d.spec.NetworkSpec.APIServerLB)
	d.noteID(apiServerPath, spec.ID, d.apiServer.id)
	d.noteUnusedFrontends(spec)
	if plan.ValueOf(spec.FrontendIPsCount) > 1 {
		d.Note(apiServerPath.Child("frontendIPsCount"), "has no effect: the API server has one address")
	}
	if d.spec.NetworkSpec.PrivateDNSZoneResourceGroup != "" && !d.dnsZone.managed {
		d.Note(dnsZoneGroupPath, "has no effect while privateDNSZone is None")
	}
}

// noteUnusedFrontends names the frontends that are admitted and not built. CAPZ does not build them either, so whoever
// lists one may go on to add it to the load balancer.
func (d *draft) noteUnusedFrontends(spec infrav1.LoadBalancerSpec) {
	for i := range spec.FrontendIPs {
		path := frontendsPath.Index(i)
		uses := func(b *loadBalancer) bool { return d.servesAPI(b) && b.frontends[0].path.String() == path.String() }
		if !slices.ContainsFunc(d.loadBalancers(), uses) {
			d.Note(path, "has no effect: the API server's load balancer has one frontend")
		}
	}
}

func (d *draft) noteControlPlaneDisabled() {
	network := d.spec.NetworkSpec
	noteIf := func(set bool, path *field.Path) {
		if set {
			d.Note(path, "has no effect while controlPlaneEnabled is false")
		}
	}
	noteIf(!reflect.ValueOf(plan.ValueOf(network.APIServerLB)).IsZero(), apiServerPath)
	noteIf(network.ControlPlaneOutboundLB != nil, networkPath.Child(controlPlaneOutboundKey))
	noteIf(len(network.AdditionalAPIServerLBPorts) > 0, additionalPortsPath)
	noteIf(network.PrivateDNSZoneName != "", dnsZoneNamePath)
}
