package azure

import (
	"sync"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// Management names a group that every subscription has, and the network and the managed identity in it. They are for
// manifests that refer to something that exists, as the private flavor does to the management cluster's network.
const Management = "management"

// AddManagementGroups adds that group to the examples' subscription, and to any other as it gets its first request.
func AddManagementGroups(azure *azuresim.Simulator) error {
	var mu sync.Mutex
	added := map[string]bool{azuresim.SubscriptionID: true}
	azure.Before(azuresim.Match{}, func(r azuresim.Request) {
		mu.Lock()
		defer mu.Unlock()
		if subscription := subscriptionOf(r.ID); subscription != "" && !added[subscription] {
			// This fails only for a malformed subscription, for which the request is about to be refused.
			added[subscription] = addManagementGroup(azure, subscription) == nil
		}
	})
	return addManagementGroup(azure, azuresim.SubscriptionID)
}

func addManagementGroup(azure *azuresim.Simulator, subscription string) error {
	group := azuresim.GroupID(subscription, Management)
	network := azuresim.Resource{"id": azuresim.VirtualNetworks.ID(group, Management)}
	network.Set("properties.addressSpace.addressPrefixes", []string{"172.16.0.0/16"})
	return azure.Seed(network, azuresim.Resource{"id": azuresim.UserAssignedIdentities.ID(group, Management)})
}
