package cluster

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

var dnsLabel = plan.NameRule{
	Pattern:     regexp.MustCompile(`^[a-z][-a-z0-9]+[a-z0-9]$`),
	MaxLength:   63,
	Description: "a first label of three or more lower-case letters, digits and - that starts with a letter",
}

type publicIP struct {
	spec infrav1.PublicIPSpec
	// defaultDNSName is set if the DNS name in spec is the default, which someone else's address need not have.
	defaultDNSName bool
	zones          []string
	edgeZone       string
	additionalTags plan.Tags
}

// AddPublicIP lists a public IP address in a machine's plan, and returns its ID.
func (n *Network) AddPublicIP(d *plan.Draft, name string) arm.ID {
	return publicIP{
		spec:           infrav1.PublicIPSpec{Name: name},
		zones:          n.Zones,
		edgeZone:       n.EdgeZone,
		additionalTags: n.AdditionalTags,
	}.add(d)
}

func (ip publicIP) add(d *plan.Draft) arm.ID {
	stated := &armnetwork.PublicIPAddressPropertiesFormat{}
	for _, tag := range ip.spec.IPTags {
		stated.IPTags = append(stated.IPTags, &armnetwork.IPTag{IPTagType: &tag.Type, Tag: &tag.Tag})
	}
	want := armnetwork.PublicIPAddress{
		Location:         &d.Place.Location,
		ExtendedLocation: vnet.ExtendedLocation(ip.edgeZone),
		Tags:             ip.additionalTags.WithName(ip.spec.Name).Model(),
		SKU:              &armnetwork.PublicIPAddressSKU{Name: new(armnetwork.PublicIPAddressSKUNameStandard)},
		Properties: &armnetwork.PublicIPAddressPropertiesFormat{
			PublicIPAddressVersion:   new(armnetwork.IPVersionIPv4),
			PublicIPAllocationMethod: new(armnetwork.IPAllocationMethodStatic),
			IPTags:                   stated.IPTags,
		},
	}
	id := d.Group().Child(arm.PublicIPs, ip.spec.Name)
	if d.Exists(id) {
		// No spec states these zones, so an address that was made with others is no difference to report.
		ip.zones = plan.Read[struct{ Zones []string }](d, id).Zones
	}
	if ip.edgeZone == "" {
		want.Zones = plan.Pointers(slices.Sorted(slices.Values(ip.zones)))
	}
	if name := ip.spec.DNSName; name != "" {
		label := firstLabel(name)
		want.Properties.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: &label, Fqdn: &name}
		if !ip.defaultDNSName {
			stated.DNSSettings = &armnetwork.PublicIPAddressDNSSettings{DomainNameLabel: &label}
		}
	}
	d.AddOrBorrow(id, want, armnetwork.PublicIPAddress{Properties: stated})
	return id
}

func firstLabel(dnsName string) string {
	label, _, _ := strings.Cut(dnsName, ".")
	return label
}

func (d *draft) checkPublicIP(path *field.Path, ip infrav1.PublicIPSpec) {
	d.CheckName(path.Child("name"), ip.Name, plan.ResourceName)
	d.NoLongerThan(path.Child("dnsName"), len(ip.DNSName), maxHostLength)
	d.AtMost(path.Child("ipTags"), len(ip.IPTags), plan.MaxListLength)
	for i, tag := range ip.IPTags {
		d.Required(path.Child("ipTags").Index(i).Child("type"), tag.Type)
		d.Required(path.Child("ipTags").Index(i).Child("tag"), tag.Tag)
	}
}

// checkDNSLabel skips an address that exists. It may be someone else's, with an alias that Azure never sees.
func (d *draft) checkDNSLabel(path *field.Path, ip infrav1.PublicIPSpec) {
	if ip.DNSName != "" && !d.Exists(d.Group().Child(arm.PublicIPs, ip.Name)) {
		d.CheckName(path.Child("dnsName"), firstLabel(ip.DNSName), dnsLabel)
	}
}
