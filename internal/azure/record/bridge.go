package record

import (
	"fmt"
	"strings"
)

// Moved is a bridge. It describes the first field of an AzureCluster in which next differs from p, or is empty.
func (p Place) Moved(next Place) string {
	for _, f := range []struct{ field, was, is string }{
		{"spec.azureEnvironment", p.Cloud, next.Cloud},
		{"spec.subscriptionID", p.Subscription, next.Subscription},
		{"spec.location", p.Location, next.Location},
		{"spec.resourceGroup", p.Group, next.Group},
		{"spec.networkSpec.vnet.resourceGroup", p.NetworkGroup, next.NetworkGroup},
		{"spec.networkSpec.vnet.name", p.Network, next.Network},
	} {
		if !strings.EqualFold(f.was, f.is) {
			return fmt.Sprintf("%s changed from %q to %q", f.field, f.was, f.is)
		}
	}
	return ""
}
