package plan

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	defaultAPIServerPort = 6443
	endpointField        = "spec.controlPlaneEndpoint"
)

func (l *layout) backendPort() int32 { return cmp.Or(l.facts.APIServerPort, defaultAPIServerPort) }

// defaultDNSName is CAPZ's, to the digit: certificates and kubeconfigs carry it.
func (l *layout) defaultDNSName(ipName string) string {
	hash := fnv.New32a()
	fmt.Fprintf(hash, "%s/%s/%s", l.place.Subscription, l.place.Group, ipName)
	cloud, _ := arm.CloudNamed(l.place.Cloud) // checked with the place
	return strings.ToLower(fmt.Sprintf("%s-%x.%s.%s", l.facts.ClusterName, hash.Sum32(), l.place.Location, cloud.DNSSuffix))
}

// resolveDNSName pins the default only once the address exists, since until then the place that it
// is made from can be corrected.
func (l *layout) resolveDNSName(f *frontend) {
	const key = apiServerKey + ".dnsName"
	id, stated, derived := l.group().Child(arm.PublicIPs, f.public.Name), f.public.DNSName, l.defaultDNSName(f.public.Name)
	f.derivedDNS = stated == "" || stated == derived
	_, pinned := l.pinned[key]
	hostless := l.spec.ControlPlaneEndpoint.Host == "" && l.pinned[hostPin] == ""

	if hostless && l.gone(id) && l.foreign(l.apiServer.id) {
		l.refuse(endpointField+".host", "is empty, and load balancer %s is not the cluster's own: set it to that one's address", quote(l.apiServer.id.Name()))
	}
	if stated == "" && !pinned {
		found := properties[livePublicIP](l.draft, id).DNSSettings
		switch {
		case !l.exists(id):
			f.public.DNSName = derived
			return
		case strings.EqualFold(found.DomainNameLabel, firstLabel(derived)), found.DomainNameLabel == "" && !l.foreign(id):
		case hostless:
			l.refuse(endpointField+".host", "is empty, and public IP %s does not have the default DNS name: set it to %s",
				quote(id.Name()), cmp.Or(found.FQDN, "a name for that address"))
		default:
			derived = cmp.Or(found.FQDN, found.DomainNameLabel)
		}
	}
	f.public.DNSName = l.hold(key, f.field+".publicIP.dnsName", stated, derived, func(string) bool { return l.seen.Owns(id) })
}

const hostPin = "controlPlaneEndpoint.host"

func (l *layout) resolveEndpoint() {
	const portPin = "controlPlaneEndpoint.port"
	b, stated := l.apiServer, l.spec.ControlPlaneEndpoint
	if b == nil {
		return
	}
	l.endpoint = infrav1.APIEndpoint{Host: b.frontends[0].public.DNSName, Port: cmp.Or(stated.Port, l.backendPort())}
	hostExists := l.exists(b.id)
	if b.internal() {
		l.endpoint.Host = apiServerRecord + "." + l.zone.id.Name()
		hostExists = hostExists && (!l.zone.provided || l.exists(l.zone.id))
	}
	// The host is pinned before it is written to the spec, so that writing it changes nothing more.
	if stated.Host != "" || l.pinned[hostPin] != "" || hostExists {
		l.endpoint.Host = l.settle(hostPin, stated.Host, l.endpoint.Host)
	}
	if _, pinned := l.pinned[portPin]; pinned || l.exists(b.id) {
		l.endpoint.Port = number(l.hold(portPin, endpointField+".port", numberText(optional(stated.Port)), numberText(&l.endpoint.Port), l.once(b.id)))
	}
}
