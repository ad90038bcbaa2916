package plan

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

type publicIP struct {
	spec infrav1.PublicIPSpec
	// derivedDNS is set if the DNS name is a default, to which someone else's address is not held.
	derivedDNS bool
	zones      []string
	site       *armnetwork.ExtendedLocation
	extra      tags
}

func firstLabel(dnsName string) string {
	label, _, _ := strings.Cut(dnsName, ".")
	return label
}

func (d *draft) addPublicIP(ip publicIP) arm.ID {
	stated := &armnetwork.PublicIPAddressPropertiesFormat{}
	for _, tag := range ip.spec.IPTags {
		stated.IPTags = append(stated.IPTags, &armnetwork.IPTag{IPTagType: &tag.Type, Tag: &tag.Tag})
	}
	want := &armnetwork.PublicIPAddressPropertiesFormat{
		PublicIPAddressVersion:   new(armnetwork.IPVersionIPv4),
		PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic),
		IPTags:                   stated.IPTags,
	}
	if name := ip.spec.DNSName; name != "" {
		want.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: new(firstLabel(name)), Fqdn: &name}
		if !ip.derivedDNS {
			stated.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: want.DNSSettings.DomainNameLabel}
		}
	}
	if ip.site != nil {
		ip.zones = nil
	}
	id := d.group().Child(arm.PublicIPs, ip.spec.Name)
	d.addOrBorrow(id, armnetwork.PublicIPAddress{
		Location: &d.place.Location, ExtendedLocation: ip.site, Zones: pointers(slices.Sorted(slices.Values(ip.zones))),
		Tags:       ip.extra.named(ip.spec.Name).model(),
		SKU:        &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: want,
	}, armnetwork.PublicIPAddress{Properties: stated})
	return id
}

func (p *problems) checkPublicIP(field string, ip infrav1.PublicIPSpec) {
	p.checkName(field+".name", ip.Name, resourceName)
	if len(ip.DNSName) > longestHost {
		p.refuse(field+".dnsName", "is over %d characters: shorten it", longestHost)
	}
	p.atMost(field+".ipTags", len(ip.IPTags), mostListed)
	for i, tag := range ip.IPTags {
		p.required(item(field+".ipTags", i)+".type", tag.Type)
		p.required(item(field+".ipTags", i)+".tag", tag.Tag)
	}
}

// checkDNSLabel spares someone else's address, whose name can be an alias that Azure never sees.
func (d *draft) checkDNSLabel(field string, ip infrav1.PublicIPSpec) {
	if ip.DNSName != "" && !d.exists(d.group().Child(arm.PublicIPs, ip.Name)) {
		d.checkName(field+".dnsName", firstLabel(ip.DNSName), dnsLabel)
	}
}
