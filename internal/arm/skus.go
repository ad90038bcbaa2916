package arm

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// catalogLife is how long a new size or a lifted restriction can go unnoticed.
const catalogLife = time.Hour

type region struct{ subscription, location string }

type skuCache struct {
	mu      sync.Mutex
	regions map[region]*skuEntry
}

type skuEntry struct {
	// mu is held during the request, so that a hundred new machines cause one.
	mu      sync.Mutex
	catalog *Catalog
	fetched time.Time
}

func (c *skuCache) entry(r region) *skuEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.regions[r] == nil {
		c.regions[r] = &skuEntry{}
	}
	return c.regions[r]
}

// Catalog is what the subscription can get in a location. The result is shared: do not change it.
func (c *Client) Catalog(ctx context.Context, subscription, location string) (*Catalog, error) {
	r := region{strings.ToLower(subscription), strings.ToLower(strings.ReplaceAll(location, " ", ""))}
	entry := c.skus.entry(r)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.catalog != nil && c.connector.clock.Since(entry.fetched) < catalogLife {
		return entry.catalog, nil
	}
	catalog, err := c.fetchCatalog(ctx, r)
	if err != nil {
		return nil, err
	}
	entry.catalog, entry.fetched = catalog, c.connector.clock.Now()
	return catalog, nil
}

func (c *Client) fetchCatalog(ctx context.Context, r region) (*Catalog, error) {
	draft := catalogDraft{&Catalog{Sizes: map[string]*Size{}}, map[string]*Size{}}
	subscription := ID("/subscriptions/" + segment(r.subscription))
	filter := "location eq '" + strings.ReplaceAll(r.location, "'", "''") + "'"
	first := c.address(subscription+"/providers/Microsoft.Compute/skus", skusVersion, "&$filter="+url.QueryEscape(filter))

	return draft.Catalog, followPages(first, func(link string) (next string, err error) {
		_, err = c.send(ctx, request{
			method: http.MethodGet, url: link, about: subscription, label: "Microsoft.Compute/skus",
			stream: func(body io.Reader) (err error) {
				next, err = streamPage(body, draft.add)
				return err
			},
		})
		return next, err
	})
}

// streamPage decodes a list one item at a time, since a region's SKUs come to many megabytes.
func streamPage[T any](body io.Reader, each func(T)) (nextLink string, err error) {
	decoder := json.NewDecoder(body)
	if _, err := decoder.Token(); err != nil {
		return "", err
	}
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "value":
			err = streamItems(decoder, each)
		case key == "nextLink":
			err = decoder.Decode(&nextLink)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return "", err
		}
	}
	_, err = decoder.Token() // fails if the answer was cut short
	return nextLink, err
}

func streamItems[T any](decoder *json.Decoder, each func(T)) error {
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		each(item)
	}
	_, err := decoder.Token()
	return err
}
