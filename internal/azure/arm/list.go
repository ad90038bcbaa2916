package arm

import (
	"context"
	"net/url"
	"strings"
	"sync"
)

// Contents lists the top-level resources of a group, with their tags but without their properties.
// Azure leaves out those that the identity may not read.
func (c *Client) Contents(ctx context.Context, group ID) ([]Live, error) {
	return c.list(ctx, group, "Microsoft.Resources/resources", c.address(group+"/resources", resourcesVersion, ""))
}

// DNSRecordsSOA is the type of the one record set that Azure itself puts in every zone.
const DNSRecordsSOA = DNSZones + "/SOA"

// Records lists a private DNS zone's record sets of all types. Even an unused zone has one, of type DNSRecordsSOA.
func (c *Client) Records(ctx context.Context, zone ID) ([]Live, error) {
	return c.list(ctx, zone, DNSZones+"/ALL", c.address(zone+"/ALL", c.versionOf(DNSZones), ""))
}

// List reads the resources of one type in a group or under a parent; the query may be nil. It
// returns all of them or an error, of class NotFound if the parent does not exist.
func (c *Client) List(ctx context.Context, parent ID, t Type, query url.Values) ([]Live, error) {
	collection := parent.Child(t, "")
	options := ""
	if len(query) > 0 {
		options = "&" + query.Encode()
	}
	return c.list(ctx, parent, t, c.address(collection[:len(collection)-1], c.versionOf(t), options))
}

// largeList is the size beyond which one credential reads one list at a time in a subscription. Otherwise
// every worker could hold a list of the largest size at once.
const largeList = 16 << 20

func (c *Client) list(ctx context.Context, parent ID, label Type, first string) ([]Live, error) {
	lock := c.largeLists.of(parent.Subscription())
	locked := false
	defer func() {
		if locked {
			<-lock
		}
	}()
	var all []Live
	seen := map[string]bool{}
	err := c.followPages(request{url: first, about: parent, label: label}, func(page request) (string, error) {
		return c.readResources(ctx, page, func(live Live) error {
			// Pages overlap if the collection changes between them.
			if !seen[live.ID.Key()] {
				seen[live.ID.Key()] = true
				all = append(all, live)
			}
			if locked || page.usage.bytes < largeList {
				return nil
			}
			select {
			case lock <- struct{}{}:
				locked = true
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// subscriptionLocks has a lock for each subscription. They are channels, so that a wait for one can be cancelled.
type subscriptionLocks struct{ bySubscription sync.Map }

func (l *subscriptionLocks) of(subscription string) chan struct{} {
	stored, _ := l.bySubscription.LoadOrStore(strings.ToLower(subscription), make(chan struct{}, 1))
	lock, _ := stored.(chan struct{})
	return lock
}
