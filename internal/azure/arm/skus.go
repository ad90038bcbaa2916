package arm

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

const (
	// catalogLife is how long a new size or a lifted restriction can go unnoticed.
	catalogLife = time.Hour
	// catalogReprieve is how much longer one serves when Azure does not give its successor.
	catalogReprieve = time.Minute
)

type region struct{ subscription, location string }

type skuCache struct {
	// flights gives a hundred new machines one request, and one failure.
	flights singleflight.Group

	mu      sync.Mutex
	regions map[region]skuEntry
}

type skuEntry struct {
	catalog *Catalog
	expires time.Time
}

func (c *skuCache) get(r region) skuEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.regions[r]
}

func (c *skuCache) put(r region, entry skuEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.regions[r] = entry
}

// Catalog is what the subscription can get in a location. The result is shared: do not change it.
func (c *Client) Catalog(ctx context.Context, subscription, location string) (*Catalog, error) {
	r := region{strings.ToLower(subscription), strings.ToLower(strings.ReplaceAll(location, " ", ""))}
	if known := c.skus.get(r); c.connector.clock.Now().Before(known.expires) {
		return known.catalog, nil
	}
	shared := context.WithoutCancel(ctx) // others may be waiting when this caller has stopped
	// DoChan would raise a panic again where nobody can recover from it.
	renew := func() (any, error) {
		return parallel.Safely(func() (*Catalog, error) { return c.renewCatalog(shared, r) })
	}
	defer stall.Begin(ctx, stall.Azure)()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case flight := <-c.skus.flights.DoChan(r.subscription+" "+r.location, renew):
		catalog, _ := flight.Val.(*Catalog)
		return catalog, flight.Err
	}
}

// renewCatalog leaves an old catalog in use until there is a new one, so that no ready cluster depends on the list.
func (c *Client) renewCatalog(ctx context.Context, r region) (*Catalog, error) {
	old, now := c.skus.get(r), c.connector.clock.Now()
	if now.Before(old.expires) {
		return old.catalog, nil // another flight has just landed
	}
	if old.catalog != nil {
		c.skus.put(r, skuEntry{old.catalog, now.Add(catalogLife)}) // however long the request hangs
	}
	switch catalog, err := c.fetchCatalog(ctx, r); {
	case err == nil:
		c.skus.put(r, skuEntry{catalog, now.Add(catalogLife)})
		return catalog, nil
	case old.catalog != nil:
		c.skus.put(r, skuEntry{old.catalog, c.connector.clock.Now().Add(catalogReprieve)})
		return old.catalog, nil
	default:
		return nil, err
	}
}

func (c *Client) fetchCatalog(ctx context.Context, r region) (*Catalog, error) {
	draft := catalogDraft{&Catalog{Sizes: map[string]*Size{}}, map[string]*Size{}}
	subscription := ID("/subscriptions/" + segment(r.subscription))
	filter := "location eq '" + strings.ReplaceAll(r.location, "'", "''") + "'"
	first := c.address(subscription+"/providers/Microsoft.Compute/skus", skusVersion, "&$filter="+url.QueryEscape(filter))

	list := request{url: first, about: subscription, label: "Microsoft.Compute/skus"}
	return draft.Catalog, c.followPages(list, func(page request) (string, error) {
		return readPage(ctx, c, page, draft.add)
	})
}
