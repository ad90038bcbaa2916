package arm

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

const (
	// catalogLifetime is how long a new size or a lifted restriction can go unnoticed.
	catalogLifetime = time.Hour
	// catalogRetry is how much longer an old catalog is used after Azure has failed to give a new one.
	catalogRetry = time.Minute
)

type region struct{ subscription, location string }

type skuCache struct {
	// flights makes concurrent callers share one request, and its failure.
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
	shared := context.WithoutCancel(ctx) // Other callers may still be waiting when this one has stopped.
	// DoChan would raise a panic again where nobody can recover from it.
	renew := func() (any, error) {
		return panics.Safely(func() (*Catalog, error) { return c.renewCatalog(shared, r) })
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
	old := c.skus.get(r)
	now := c.connector.clock.Now()
	if now.Before(old.expires) {
		return old.catalog, nil // Another caller has just renewed it.
	}
	if old.catalog != nil {
		// Other callers get the old catalog meanwhile, however long the request hangs.
		c.skus.put(r, skuEntry{old.catalog, now.Add(catalogLifetime)})
	}
	switch catalog, err := c.fetchCatalog(ctx, r); {
	case err == nil:
		c.skus.put(r, skuEntry{catalog, now.Add(catalogLifetime)})
		return catalog, nil
	case old.catalog != nil:
		c.skus.put(r, skuEntry{old.catalog, c.connector.clock.Now().Add(catalogRetry)})
		return old.catalog, nil
	default:
		return nil, err
	}
}

func (c *Client) fetchCatalog(ctx context.Context, r region) (*Catalog, error) {
	draft := catalogDraft{&Catalog{Sizes: map[string]*Size{}}, map[string]*Size{}}
	subscription := ID("/subscriptions/" + segment(r.subscription))
	filter := "location eq '" + strings.ReplaceAll(r.location, "'", "''") + "'"
	first := c.address(subscription+"/providers/Microsoft.Compute/skus", skusVersion,
		"&$filter="+url.QueryEscape(filter))

	list := request{url: first, about: subscription, label: "Microsoft.Compute/skus"}
	err := c.followPages(list, func(page request) (string, error) {
		return readPage(ctx, c, page, draft.add)
	})
	return draft.Catalog, err
}
