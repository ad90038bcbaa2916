package rules

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// This file recognises what AKS, its add-ons and its drivers have put in a node resource group.

// aksProviders are the resource providers that AKS, its add-ons and its drivers use, and those with which Azure
// monitors them. Many of their resources, such as route tables and identities, get no tags.
var aksProviders = []string{
	"microsoft.compute", "microsoft.network", "microsoft.managedidentity", "microsoft.containerservice",
	"microsoft.containerinstance", "microsoft.servicenetworking", "microsoft.elasticsan",
	"microsoft.insights", "microsoft.alertsmanagement", "microsoft.eventgrid",
}

// backupTypes are made only when someone asks for one, and are meant to outlive their source. Their tags prove
// nothing, because they can be copies of the source's.
var backupTypes = []string{
	"microsoft.compute/snapshots", "microsoft.compute/restorepointcollections",
	"microsoft.compute/images", "microsoft.compute/galleries",
}

// mayBeFromAKS reports whether a resource, as a group's list shows it, has AKS's marks or is of a type that gets none.
func mayBeFromAKS(live arm.Live) bool {
	t := strings.ToLower(string(live.ID.Type()))
	provider, _, _ := strings.Cut(t, "/")
	switch {
	case slices.Contains(backupTypes, t):
		return false
	case live.ID.Type() == arm.PublicIPs:
		return isAKSAddress(live)
	case IsNodeOrDisk(live.ID):
		return isAKSNodeOrDisk(live)
	}
	return HasAKSTag(live) || slices.Contains(aksProviders, provider)
}

// HasAKSTag reports whether a resource has a tag of AKS, its node provisioner, its cloud provider or its drivers.
// Such a resource also has the tags that the AKS cluster had at the time, which can be those of an earlier owner.
func HasAKSTag(live arm.Live) bool {
	return hasTagWithPrefix(live, "aks-managed-", "karpenter.azure.com_", "k8s-azure-") || MadeByCSI(live)
}

func isAKSNodeOrDisk(live arm.Live) bool {
	attachedOutside := live.ID.Type() == arm.Disks && live.ManagedBy != "" &&
		!live.ManagedBy.Group().Is(live.ID.Group())
	if attachedOutside {
		return false
	}
	// The nodes of older clusters have only the tag poolName. A disk that was made with someone else's VM needs
	// no check of its own, because that VM keeps the group.
	return HasAKSTag(live) || live.Tag("poolName") != "" || NamedAfterItsVM(live)
}

// isAKSAddress is false for an address that someone has reserved for a Service, although the cloud provider tags it.
func isAKSAddress(live arm.Live) bool {
	return hasTagWithPrefix(live, "aks-managed-") ||
		live.Tag("type") == "aks-slb-managed-outbound-ip" ||
		CloudProviderCluster(live) != "" ||
		strings.HasSuffix(live.ID.Name(), "-appgwpip") // the Application Gateway add-on made it
}

func hasTagWithPrefix(live arm.Live, prefixes ...string) bool {
	for name := range live.Tags {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return true
		}
	}
	return false
}
