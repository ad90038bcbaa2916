package arm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// errUnreadable marks an answer that arrived and is not what was asked for, such as a gateway's `200 {}`.
var errUnreadable = errors.New("the answer is not a page of a list")

// followPages reads until a page has no link; an empty page is not the end. A list that is past a limit is not
// requested again for oversizeHold, however often callers ask for it.
func (c *Client) followPages(first request, read func(request) (next string, err error)) error {
	if held := c.throttle.holdingAt(first.url); held != nil {
		return held
	}
	page := first
	page.usage = newListUsage(c.connector.clock.Now())
	for page.url != "" {
		var err error
		page.url, err = read(page)
		if refused, ok := errors.AsType[*Error](err); ok && refused.oversize {
			c.throttle.hold(first.url, refused)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPage asks for one page of a list, and hands each item to take, which fails if the item is not valid.
// Anything but a whole page of valid items is an error. Callers delete groups because of what a list lacks, so
// an answer that says nothing must never count as an empty list.
func readPage[T any](ctx context.Context, c *Client, r request, take func(T) error) (nextLink string, err error) {
	if err := r.usage.addPage(r.url, c.connector.clock.Now()); err != nil {
		return "", err
	}
	r.method = http.MethodGet
	r.stream = func(body io.Reader) (err error) {
		nextLink, err = decodePage(json.NewDecoder(limitedPage{r.usage, body}), func(item T) error {
			if err := r.usage.addItem(); err != nil {
				return err
			}
			return take(item)
		})
		_, badSyntax := errors.AsType[*json.SyntaxError](err)
		_, badType := errors.AsType[*json.UnmarshalTypeError](err)
		if badSyntax || badType || errors.Is(err, io.EOF) {
			return errUnreadable
		}
		return err
	}
	if _, err := c.send(ctx, r); err != nil {
		return "", err
	}
	// Compute repeats a filter in the link with its spaces as they are, and refuses the link in that form.
	nextLink, err = runtime.EncodeQueryParams(nextLink)
	if err != nil {
		return "", c.unreadableAnswer()
	}
	return nextLink, nil
}

// readResources is readPage for a list of resources, each of which must have an ID.
func (c *Client) readResources(ctx context.Context, r request, each func(Live) error) (nextLink string, err error) {
	return readPage(ctx, c, r, func(body json.RawMessage) error {
		live, err := ParseLive(body)
		if err != nil || !live.Exists() {
			return errUnreadable
		}
		return each(live)
	})
}

// decodePage decodes one item at a time, since a region's SKUs come to many megabytes.
func decodePage[T any](decoder *json.Decoder, take func(T) error) (nextLink string, err error) {
	if err := expect(decoder, '{'); err != nil {
		return "", err
	}
	hasItems := false
	for decoder.More() {
		token, err := decoder.Token()
		switch key, _ := token.(string); {
		case err != nil:
		case strings.EqualFold(key, "value"):
			hasItems = true
			err = decodeItems(decoder, take)
		case strings.EqualFold(key, "nextLink"):
			err = decoder.Decode(&nextLink)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return "", err
		}
	}
	if err := expect(decoder, '}'); err != nil {
		return "", err
	}
	switch _, err := decoder.Token(); {
	case err != nil && !errors.Is(err, io.EOF):
		return "", err
	case err == nil, !hasItems:
		return "", errUnreadable
	}
	return nextLink, nil
}

func decodeItems[T any](decoder *json.Decoder, take func(T) error) error {
	if err := expect(decoder, '['); err != nil {
		return err
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := take(item); err != nil {
			return err
		}
	}
	return expect(decoder, ']')
}

func expect(decoder *json.Decoder, delimiter json.Delim) error {
	token, err := decoder.Token()
	if err == nil && token != delimiter {
		return errUnreadable
	}
	return err
}
