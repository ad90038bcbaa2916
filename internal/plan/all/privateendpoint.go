package plan

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

func (l *layout) addPrivateEndpoints() {
	for _, s := range l.subnets {
		for _, spec := range s.spec.PrivateEndpoints {
			settings := privateEndpointSettings(spec, s.id)
			l.addOrBorrow(l.group().Child(arm.PrivateEndpoints, spec.Name), armnetwork.PrivateEndpoint{
				Location: new(cmp.Or(spec.Location, l.place.Location)), Tags: l.extra.named(spec.Name).model(), Properties: settings,
			}, armnetwork.PrivateEndpoint{Properties: settings}, s.id)
		}
	}
}

func privateEndpointSettings(spec infrav1.PrivateEndpointSpec, subnet arm.ID) *armnetwork.PrivateEndpointProperties {
	settings := &armnetwork.PrivateEndpointProperties{
		Subnet:                     &armnetwork.Subnet{ID: idOf(subnet)},
		CustomNetworkInterfaceName: optional(spec.CustomNetworkInterfaceName),
	}
	for i, address := range slices.Sorted(slices.Values(spec.PrivateIPAddresses)) {
		settings.IPConfigurations = append(settings.IPConfigurations, &armnetwork.PrivateEndpointIPConfiguration{
			Name:       new(numbered("ipconfig", i+1)),
			Properties: &armnetwork.PrivateEndpointIPConfigurationProperties{PrivateIPAddress: &address},
		})
	}
	for _, id := range slices.Sorted(slices.Values(spec.ApplicationSecurityGroups)) {
		settings.ApplicationSecurityGroups = append(settings.ApplicationSecurityGroups, &armnetwork.ApplicationSecurityGroup{ID: &id})
	}

	var connections []*armnetwork.PrivateLinkServiceConnection
	for i, connection := range spec.PrivateLinkServiceConnections {
		connections = append(connections, &armnetwork.PrivateLinkServiceConnection{
			Name: new(cmp.Or(connection.Name, numbered(spec.Name, i))),
			Properties: &armnetwork.PrivateLinkServiceConnectionProperties{
				PrivateLinkServiceID: &connection.PrivateLinkServiceID,
				GroupIDs:             pointers(connection.GroupIDs),
				RequestMessage:       optional(connection.RequestMessage),
			},
		})
	}
	slices.SortFunc(connections, func(a, b *armnetwork.PrivateLinkServiceConnection) int { return cmp.Compare(*a.Name, *b.Name) })
	if spec.ManualApproval {
		settings.ManualPrivateLinkServiceConnections = connections
	} else {
		settings.PrivateLinkServiceConnections = connections
	}
	return settings
}

func (l *layout) checkPrivateEndpoints() {
	distinct := l.distinct()
	for _, s := range l.subnets {
		for i, spec := range s.spec.PrivateEndpoints {
			field := item(s.field+".privateEndpoints", i)
			l.checkName(field+".name", spec.Name, networkName)
			distinct(field+".name", spec.Name)
			l.checkOptionalName(field+".location", spec.Location, regionName)
			l.checkOptionalName(field+".customNetworkInterfaceName", spec.CustomNetworkInterfaceName, resourceName)
			for _, address := range spec.PrivateIPAddresses {
				l.address(field+".privateIPAddresses", address)
			}
			for _, id := range spec.ApplicationSecurityGroups {
				l.resourceID(field+".applicationSecurityGroups", id)
			}
			l.checkConnections(field+".privateLinkServiceConnections", spec.PrivateLinkServiceConnections)
		}
	}
}

func (p *problems) checkConnections(list string, connections []infrav1.PrivateLinkServiceConnection) {
	if len(connections) == 0 {
		p.refuse(list, "is empty: add the service to connect to")
	}
	for i, connection := range connections {
		field := item(list, i)
		p.checkOptionalName(field+".name", connection.Name, resourceName)
		p.resourceID(field+".privateLinkServiceID", connection.PrivateLinkServiceID)
		if utf8.RuneCountInString(connection.RequestMessage) > longestDescription {
			p.refuse(field+".requestMessage", "is over %d characters: shorten it", longestDescription)
		}
	}
}

func (l *layout) checkPrivateEndpointAddresses() {
	for _, s := range l.subnets {
		for i, spec := range s.spec.PrivateEndpoints {
			for _, address := range spec.PrivateIPAddresses {
				if !holds(s.ranges, address) {
					l.refuse(item(s.field+".privateEndpoints", i)+".privateIPAddresses",
						"has %s, outside the subnet's %s: use an address inside it", address, quote(joined(s.ranges)))
				}
			}
		}
	}
}
