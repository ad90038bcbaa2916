package arm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// Client is Resource Manager as one credential sees it. It is safe for concurrent use.
type Client struct {
	connector   *Connector
	cloud       Cloud
	sessions    *sessions
	skus        *skuCache
	sharedLists *sharedLists
	budget      *budget
	throttle    *throttle
	largeLists  *subscriptionLocks
	// apiVersion, if set, replaces the version of each type.
	apiVersion string
}

// At returns the same client at another API version. The empty version stands for each type's own.
func (c *Client) At(apiVersion string) *Client {
	at := *c
	at.apiVersion = apiVersion
	return &at
}

// Receipt is Azure's acceptance of a write.
type Receipt struct {
	// Live is the resource, if the answer held it.
	Live Live
	// Operation is nil if there is nothing to poll, which need not mean that the write is complete.
	Operation *Operation
	// Body is the answer as it came, which for an action is its result.
	Body          json.RawMessage
	CorrelationID string
}

// Get reads a resource. One that does not exist is the zero Live and no error.
func (c *Client) Get(ctx context.Context, id ID) (Live, error) {
	r := c.requestFor(http.MethodGet, id, types[id.Type()].onGet)
	r.mayBeAbsent = true
	a, err := c.send(ctx, r)
	if isAbsent(err) {
		return Live{}, nil
	}
	if err != nil {
		return Live{}, err
	}
	live, err := ParseLive(a.body)
	if err != nil || !live.Exists() {
		return Live{}, c.unreadableAnswer()
	}
	live.ETag = cmp.Or(live.ETag, a.header.Get("ETag"))
	return live, nil
}

// Put writes a resource, provided that it is still as it was read: absent, or at the same ETag.
func (c *Client) Put(ctx context.Context, id ID, body json.RawMessage, read Live) (Receipt, error) {
	r := c.requestFor(http.MethodPut, id, "")
	r.body = body
	if !read.Exists() {
		return c.create(ctx, r)
	}
	if read.ETag != "" {
		r.header = http.Header{"If-Match": {read.ETag}}
	}
	return c.write(ctx, r)
}

// create sends a PUT that must not overwrite a resource. A child such as a subnet shares its parent's ETag, and nothing
// documents which of the two the condition is then about. So if it fails for a child that a read shows to be absent,
// the PUT goes without it. That would not be safe for a top-level resource, which reads can be late to show.
func (c *Client) create(ctx context.Context, r request) (Receipt, error) {
	conditional := r
	conditional.header = http.Header{"If-None-Match": {"*"}}
	receipt, err := c.write(ctx, conditional)
	refused, _ := errors.AsType[*Error](err)
	if refused == nil || refused.Status != http.StatusPreconditionFailed || !r.about.isNested() {
		return receipt, err
	}
	if live, readErr := c.Get(ctx, r.about); readErr != nil || live.Exists() {
		return receipt, err
	}
	return c.write(ctx, r)
}

// Patch changes the fields that body has, provided that the resource is at the ETag that was read.
func (c *Client) Patch(ctx context.Context, id ID, body json.RawMessage, read Live) (Receipt, error) {
	r := c.requestFor(http.MethodPatch, id, "")
	r.body = body
	if read.ETag != "" {
		r.header = http.Header{"If-Match": {read.ETag}}
	}
	return c.write(ctx, r)
}

// Post runs an action on a resource. The body may be nil.
func (c *Client) Post(ctx context.Context, id ID, action string, body json.RawMessage) (Receipt, error) {
	return c.write(ctx, request{
		method: http.MethodPost, about: id, label: id.Type(), body: body,
		url: c.address(id+"/"+ID(action), c.versionOf(id.Type()), ""),
	})
}

// Delete removes a resource. One that does not exist is no error.
func (c *Client) Delete(ctx context.Context, id ID) (Receipt, error) {
	receipt, err := c.write(ctx, c.requestFor(http.MethodDelete, id, types[id.Type()].onDelete))
	if isAbsent(err) {
		return receipt, nil
	}
	return receipt, err
}

// TagChange is what PatchTags does with the tags that it is given.
type TagChange string

// Both changes leave all other tags alone.
const (
	MergeTags  TagChange = "Merge"
	DeleteTags TagChange = "Delete"
)

// PatchTags changes tags without writing the rest of the resource.
func (c *Client) PatchTags(ctx context.Context, id ID, change TagChange, tags map[string]string) (Receipt, error) {
	body, err := json.Marshal(map[string]any{"operation": change, "properties": map[string]any{"tags": tags}})
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := c.write(ctx, request{
		method: http.MethodPatch, about: id, label: "Microsoft.Resources/tags", body: body,
		url: c.address(id+"/providers/Microsoft.Resources/tags/default", resourcesVersion, ""),
	})
	receipt.Live = Live{} // The answer holds the tags, not the resource.
	return receipt, err
}

func (c *Client) requestFor(method string, id ID, query string) request {
	t := id.Type()
	return request{method: method, about: id, label: t, url: c.address(id, c.versionOf(t), query)}
}

func (c *Client) versionOf(t Type) string { return cmp.Or(c.apiVersion, types[t].apiVersion) }

func (c *Client) write(ctx context.Context, r request) (Receipt, error) {
	a, err := c.send(ctx, r)
	if refused, ok := errors.AsType[*Error](err); ok {
		return Receipt{CorrelationID: refused.CorrelationID}, err
	}
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Body: a.body, CorrelationID: a.correlationID()}
	receipt.Live, _ = ParseLive(a.body) // Many answers have no body.
	finished := receipt.Live.Exists() && receipt.Live.Succeeded() && a.status != http.StatusAccepted
	if !finished {
		receipt.Operation = c.operationIn(a, r.about)
	}
	// Azure answers a PUT or PATCH that is done with the resource. Without that, or an operation to follow, nothing
	// shows that the write arrived.
	expectsResource := (r.method == http.MethodPut || r.method == http.MethodPatch) && a.status != http.StatusAccepted
	if receipt.Operation == nil && (!a.isJSONOrEmpty() || expectsResource && !receipt.Live.Exists()) {
		return Receipt{CorrelationID: receipt.CorrelationID}, c.unreadableAnswer()
	}
	return receipt, nil
}

func (c *Client) unreadableAnswer() *Error {
	return &Error{
		Class:   Outage,
		Code:    "UnreadableAnswer",
		Message: "The answer from " + c.cloud.Host + " is not what Resource Manager sends.",
	}
}
