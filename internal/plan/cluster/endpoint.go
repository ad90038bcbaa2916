package cluster

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	defaultAPIServerPort = 6443

	hostPin    = "controlPlaneEndpoint.host"
	portPin    = "controlPlaneEndpoint.port"
	dnsNamePin = apiServerKey + ".dnsName"
)

var (
	hostPath = plan.SpecPath.Child("controlPlaneEndpoint", "host")
	portPath = plan.SpecPath.Child("controlPlaneEndpoint", "port")
)

type livePublicIP struct {
	DNSSettings struct{ DomainNameLabel, FQDN string }
}

// backendPort is where the API server listens on the machines.
func (d *draft) backendPort() int32 { return cmp.Or(d.facts.APIServerPort, defaultAPIServerPort) }

// defaultDNSName must be exactly CAPZ's, because certificates and kubeconfigs have it.
func (d *draft) defaultDNSName(ipName string) string {
	hash := fnv.New32a()
	fmt.Fprintf(hash, "%s/%s/%s", d.Place.Subscription, d.Place.Group, ipName)
	cloud, _ := arm.CloudNamed(d.Place.Cloud) // checked with the place
	name := fmt.Sprintf("%s-%x.%s.%s", d.facts.ClusterName, hash.Sum32(), d.Place.Location, cloud.DNSSuffix)
	return strings.ToLower(name)
}

// resolveDNSName pins the default name only once the address exists. The name is derived from the place, which can be
// corrected until then.
func (d *draft) resolveDNSName(f *frontend) {
	id := d.Group().Child(arm.PublicIPs, f.public.Name)
	stated := f.public.DNSName
	fallback := d.defaultDNSName(f.public.Name)
	f.defaultDNSName = stated == "" || stated == fallback
	needsHost := d.spec.ControlPlaneEndpoint.Host == "" && d.OldPins[hostPin] == ""

	if needsHost && d.KnownAbsent(id) && d.Foreign(d.apiServer.id) {
		d.Refuse(hostPath, "is empty, and load balancer %s is not the cluster's own: set it to that one's address",
			plan.Quote(d.apiServer.id.Name()))
	}
	if stated == "" && !d.IsPinned(dnsNamePin) {
		found := plan.Properties[livePublicIP](d.Draft, id).DNSSettings
		switch {
		case !d.Exists(id):
			f.public.DNSName = fallback
			return
		case strings.EqualFold(found.DomainNameLabel, firstLabel(fallback)):
			// The address has the default name.
		case found.DomainNameLabel == "" && !d.Foreign(id):
			// The address is the cluster's own, so it can be given the default name.
		case needsHost:
			d.Refuse(hostPath, "is empty, and public IP %s does not have the default DNS name: set it to %s",
				plan.Quote(id.Name()), cmp.Or(found.FQDN, "a name for that address"))
		default:
			fallback = cmp.Or(found.FQDN, found.DomainNameLabel)
		}
	}
	built := func(string) bool { return d.Observed.Owns(id) }
	f.public.DNSName = d.PinImmutable(dnsNamePin, f.path.Child("publicIP", "dnsName"), stated, fallback, built)
}

func (d *draft) resolveEndpoint() {
	b := d.apiServer
	if b == nil {
		return
	}
	stated := d.spec.ControlPlaneEndpoint
	d.endpoint = infrav1.APIEndpoint{Host: b.frontends[0].public.DNSName, Port: cmp.Or(stated.Port, d.backendPort())}
	hostExists := d.Exists(b.id)
	if b.internal() {
		d.endpoint.Host = apiServerRecord + "." + d.dnsZone.id.Name()
		hostExists = hostExists && (!d.dnsZone.managed || d.Exists(d.dnsZone.id))
	}
	// The host is pinned before it is written to the spec, so that writing it does not change the plan.
	if stated.Host != "" || d.OldPins[hostPin] != "" || hostExists {
		d.endpoint.Host = d.Pin(hostPin, stated.Host, d.endpoint.Host)
	}
	if d.IsPinned(portPin) || d.Exists(b.id) {
		statedPort := plan.FormatInt(plan.Optional(stated.Port))
		port := d.PinImmutable(portPin, portPath, statedPort, plan.FormatInt(&d.endpoint.Port), d.OnceExists(b.id))
		d.endpoint.Port = plan.ParseInt(port)
	}
}

func (d *draft) checkEndpoint() {
	d.NoLongerThan(hostPath, len(d.spec.ControlPlaneEndpoint.Host), maxHostLength)
	d.Between(portPath, int(d.spec.ControlPlaneEndpoint.Port), 0, maxPort)
	d.Between(plan.Subject("the Cluster's spec.clusterNetwork.apiServerPort"), int(d.backendPort()), 1, maxPort)
}
