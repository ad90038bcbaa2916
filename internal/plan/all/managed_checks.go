package plan

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

const (
	mostAddons          = 64
	longestNodeGroup    = 80
	clusterNetworkField = "the Cluster's spec.clusterNetwork"
)

var (
	aksName   = nameRule{regexp.MustCompile(`^[a-zA-Z0-9]([-\w]*[a-zA-Z0-9])?$`), 63, "letters, digits and -_ that start and end with a letter or digit"}
	dnsPrefix = nameRule{regexp.MustCompile(`^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`), 54, "letters, digits and - that start and end with a letter or digit"}
	fleetName = nameRule{regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`), 63, "lower-case " + dnsPrefix.wording}
)

func (l *managedLayout) checkManagedSize() {
	l.atMost("spec.addonProfiles", len(l.managed.AddonProfiles), mostAddons)
	l.atMost("spec.extensions", len(l.managed.Extensions), mostAddons)
	l.atMost(managedSubnetField+".privateEndpoints", len(l.managed.VirtualNetwork.Subnet.PrivateEndpoints), mostPrivateEndpoints)
}

// checkManagedSpec leaves to Azure which settings go together, since that changes and its refusals say it well.
func (l *managedLayout) checkManagedSpec() {
	spec := l.managed
	l.checkPlaceAs(l.place, "spec.resourceGroupName", managedNetworkField)
	l.checkName("metadata.name", l.name, aksName)
	l.checkName("spec.dnsPrefix", cmp.Or(spec.DNSPrefix, l.name), dnsPrefix)
	l.checkName("spec.nodeResourceGroupName", l.plane.NodeGroup(), nameRule{groupName.pattern, longestNodeGroup, groupName.wording})
	if !aks.ValidVersion(spec.Version) {
		l.refuse("spec.version", "is %s: use a Kubernetes version, such as v1.34.1", quote(spec.Version))
	}
	l.checkTags(l.extra, l.plane.ClusterName, mostClusterTags)
	l.checkSSHKey(spec.SSHPublicKey)
	l.checkManagedNetwork()
	l.checkClusterNetwork()
	l.checkAccess()
	l.checkAutoScaler()
	l.checkAttachments()
}

func (l *managedLayout) checkClusterNetwork() {
	services := l.plane.ServiceRanges
	l.atMost(clusterNetworkField+".pods.cidrBlocks", len(l.plane.PodRanges), 1)
	l.atMost(clusterNetworkField+".services.cidrBlocks", len(services), 1)
	l.ranges(clusterNetworkField+".pods.cidrBlocks", l.plane.PodRanges)
	l.ranges(clusterNetworkField+".services.cidrBlocks", services)
	switch address := l.dnsServiceIP(); {
	case address == "":
	case len(services) == 0:
		l.refuse("spec.dnsServiceIP", "needs a service range: set %s.services.cidrBlocks, or remove the field", clusterNetworkField)
	case !holds(services, address):
		l.refuse("spec.dnsServiceIP", "gives %s, outside the Cluster's service range %s: set an address inside it", quote(address), quote(joined(services)))
	}
}

func (l *managedLayout) checkAccess() {
	spec := l.managed
	if identity := valueOf(spec.Identity); identity.Type == userAssigned {
		l.resourceID("spec.identity.userAssignedIdentityResourceID", identity.UserAssignedIdentityResourceID)
	}
	if spec.KubeletUserAssignedIdentity != "" {
		l.resourceID("spec.kubeletUserAssignedIdentity", spec.KubeletUserAssignedIdentity)
	}
	if valueOf(spec.DisableLocalAccounts) && spec.AADProfile == nil {
		l.refuse("spec.disableLocalAccounts", "would let nobody sign in: add spec.aadProfile, or remove the field")
	}
	access := valueOf(spec.APIServerAccessProfile)
	l.ranges("spec.apiServerAccessProfile.authorizedIPRanges", access.AuthorizedIPRanges)
	if zone := strings.ToLower(access.PrivateDNSZone); zone != "" && zone != "system" && zone != "none" {
		if id, _ := arm.ParseID(zone); id.Type() != arm.DNSZones {
			l.refuse("spec.apiServerAccessProfile.privateDNSZone", "is %s: use system, none or the resource ID of a private DNS zone", quote(access.PrivateDNSZone))
		}
	}
	balancer := valueOf(spec.LoadBalancerProfile)
	for i, id := range balancer.OutboundIPs {
		l.resourceID(item("spec.loadBalancerProfile.outboundIPs", i), id)
	}
	for i, id := range balancer.OutboundIPPrefixes {
		l.resourceID(item("spec.loadBalancerProfile.outboundIPPrefixes", i), id)
	}
}

func (l *managedLayout) checkAutoScaler() {
	const field = "spec.autoscalerProfile"
	profile := valueOf(l.managed.AutoScalerProfile)
	if _, err := time.ParseDuration(cmp.Or(profile.NewPodScaleUpDelay, "0s")); err != nil {
		l.refuse(field+".newPodScaleUpDelay", "is %s: use a duration, such as 30s", quote(profile.NewPodScaleUpDelay))
	}
	if _, err := strconv.ParseUint(cmp.Or(profile.MaxEmptyBulkDelete, "0"), 10, 31); err != nil {
		l.refuse(field+".maxEmptyBulkDelete", "is %s: use a whole number", quote(profile.MaxEmptyBulkDelete))
	}
	if share, err := strconv.ParseFloat(cmp.Or(profile.ScaleDownUtilizationThreshold, "0"), 64); err != nil || share < 0 || share > 1 {
		l.refuse(field+".scaleDownUtilizationThreshold", "is %s: use a number from 0 to 1", quote(profile.ScaleDownUtilizationThreshold))
	}
}
