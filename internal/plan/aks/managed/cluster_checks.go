package managed

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const (
	maxAddons     = 64
	maxExtensions = 64
)

var (
	clusterName = plan.NameRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9]([-\w]*[a-zA-Z0-9])?$`),
		MaxLength:   63,
		Description: "letters, digits and -_ that start and end with a letter or digit",
	}
	dnsPrefix = plan.NameRule{
		Pattern:     regexp.MustCompile(`^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`),
		MaxLength:   54,
		Description: "letters, digits and - that start and end with a letter or digit",
	}
	nodeGroupName = plan.GroupName.UpTo(80)

	addonsPath = plan.SpecPath.Child("addonProfiles")
)

// checkSize comes before all other steps, because their work grows with these lists.
func (d *draft) checkSize() {
	endpoints := d.spec.VirtualNetwork.Subnet.PrivateEndpoints
	d.AtMost(addonsPath, len(d.spec.AddonProfiles), maxAddons)
	d.AtMost(extensionsPath, len(d.spec.Extensions), maxExtensions)
	d.AtMost(subnetPath.Child("privateEndpoints"), len(endpoints), vnet.MaxPrivateEndpoints)
}

// checkSpec leaves it to Azure to check which settings go together. Those rules change, and its refusals are clear.
func (d *draft) checkSpec() {
	d.Fail(PlacePaths.Check(d.Place))
	d.CheckName(plan.NamePath, d.name, clusterName)
	d.CheckName(plan.SpecPath.Child("dnsPrefix"), cmp.Or(d.spec.DNSPrefix, d.name), dnsPrefix)
	d.CheckName(plan.SpecPath.Child("nodeResourceGroupName"), d.facts.NodeGroup(), nodeGroupName)
	checkVersion(d.Problems, plan.SpecPath.Child("version"), d.spec.Version)
	d.CheckTags(tagsPath, d.additionalTags, d.facts.ClusterName, plan.MaxClusterTags)
	d.CheckSSHKey(plan.SpecPath.Child("sshPublicKey"), d.spec.SSHPublicKey)
	d.checkNetwork()
	d.checkClusterNetwork()
	d.checkIdentities()
	d.checkAPIServerAccess()
	d.checkLoadBalancer()
	d.checkAutoScaler()
	d.checkFleetMember()
	d.checkExtensions()
	d.checkAddons()
}

func checkVersion(p *plan.Problems, path *field.Path, version string) {
	if !aks.ValidVersion(version) {
		p.Refuse(path, "is %s: use a Kubernetes version, such as v1.34.1", plan.Quote(version))
	}
}

func (d *draft) checkClusterNetwork() {
	network := plan.Subject("the Cluster's spec.clusterNetwork")
	podsPath := network.Child("pods", "cidrBlocks")
	servicesPath := network.Child("services", "cidrBlocks")
	services := vnet.Ranges(d.facts.ServiceRanges)
	d.AtMost(podsPath, len(d.facts.PodRanges), 1)
	d.AtMost(servicesPath, len(services), 1)
	d.CheckRanges(podsPath, d.facts.PodRanges)
	d.CheckRanges(servicesPath, services)

	address := d.dnsServiceIP()
	path := plan.SpecPath.Child("dnsServiceIP")
	if address == "" {
		return
	}
	if len(services) == 0 {
		d.Refuse(path, "needs a service range: set %s, or remove the field", servicesPath)
	}
	if !services.Contains(address) {
		d.Refuse(path, "gives %s, outside the Cluster's service range %s: set an address inside it",
			plan.Quote(address), plan.Quote(services.String()))
	}
}

func (d *draft) checkIdentities() {
	if identity := plan.ValueOf(d.spec.Identity); identity.Type == userAssigned {
		path := plan.SpecPath.Child("identity", "userAssignedIdentityResourceID")
		d.CheckResourceID(path, identity.UserAssignedIdentityResourceID)
	}
	if id := d.spec.KubeletUserAssignedIdentity; id != "" {
		d.CheckResourceID(plan.SpecPath.Child("kubeletUserAssignedIdentity"), id)
	}
}

func (d *draft) checkAPIServerAccess() {
	if plan.ValueOf(d.spec.DisableLocalAccounts) && d.spec.AADProfile == nil {
		d.Refuse(plan.SpecPath.Child("disableLocalAccounts"),
			"would let nobody sign in: add spec.aadProfile, or remove the field")
	}
	access := plan.ValueOf(d.spec.APIServerAccessProfile)
	path := plan.SpecPath.Child("apiServerAccessProfile")
	d.CheckRanges(path.Child("authorizedIPRanges"), access.AuthorizedIPRanges)
	zone := strings.ToLower(access.PrivateDNSZone)
	if zone == "" || zone == "system" || zone == "none" {
		return
	}
	if id, _ := arm.ParseID(zone); id.Type() != arm.DNSZones {
		d.Refuse(path.Child("privateDNSZone"), "is %s: use system, none or the resource ID of a private DNS zone",
			plan.Quote(access.PrivateDNSZone))
	}
}

func (d *draft) checkLoadBalancer() {
	profile := plan.ValueOf(d.spec.LoadBalancerProfile)
	path := plan.SpecPath.Child("loadBalancerProfile")
	for i, id := range profile.OutboundIPs {
		d.CheckResourceID(path.Child("outboundIPs").Index(i), id)
	}
	for i, id := range profile.OutboundIPPrefixes {
		d.CheckResourceID(path.Child("outboundIPPrefixes").Index(i), id)
	}
}

func (d *draft) checkAutoScaler() {
	profile := plan.ValueOf(d.spec.AutoScalerProfile)
	path := plan.SpecPath.Child("autoscalerProfile")
	delay := profile.NewPodScaleUpDelay
	if _, err := time.ParseDuration(cmp.Or(delay, "0s")); err != nil {
		d.Refuse(path.Child("newPodScaleUpDelay"), "is %s: use a duration, such as 30s", plan.Quote(delay))
	}
	bulk := profile.MaxEmptyBulkDelete
	if _, err := strconv.ParseUint(cmp.Or(bulk, "0"), 10, 31); err != nil {
		d.Refuse(path.Child("maxEmptyBulkDelete"), "is %s: use a whole number", plan.Quote(bulk))
	}
	threshold := profile.ScaleDownUtilizationThreshold
	if share, err := strconv.ParseFloat(cmp.Or(threshold, "0"), 64); err != nil || share < 0 || share > 1 {
		d.Refuse(path.Child("scaleDownUtilizationThreshold"), "is %s: use a number from 0 to 1", plan.Quote(threshold))
	}
}

func (d *draft) checkAddons() {
	distinct := d.Distinct()
	for i, addon := range d.spec.AddonProfiles {
		path := addonsPath.Index(i).Child("name")
		d.Required(path, addon.Name)
		distinct(path, addon.Name)
	}
}
