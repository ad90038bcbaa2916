package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// requestTimeout bounds a request that the server answers from memory or
	// with a single object.
	requestTimeout = 10 * time.Second
	// listTimeout outlasts the 30 seconds that the server gives a conversion
	// webhook, so that a hanging one is reported as such.
	listTimeout = 45 * time.Second
)

var crdResource = schema.GroupVersionResource{
	Group:    "apiextensions.k8s.io",
	Version:  "v1",
	Resource: "customresourcedefinitions",
}

// server is the gate's connection to the API server. It works from paths, as a
// REST mapper would download all of discovery and never forget a removed kind.
type server struct {
	// own carries the gate's few requests, which must not queue behind reads.
	own *rest.RESTClient
	// live carries uncached reads, within the manager's rate limit.
	live     *rest.RESTClient
	metadata metadata.Interface
	clock    *serverClock
}

func newServer(config *rest.Config, shared *http.Client) (*server, error) {
	clock := &serverClock{next: cmp.Or(shared.Transport, http.DefaultTransport)}
	httpClient := *shared
	httpClient.Transport = clock

	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.ContentConfig = rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		NegotiatedSerializer: serializer.NewCodecFactory(statuses).WithoutConversion(),
	}
	// A deprecated version would otherwise log a warning with every request.
	config.WarningHandlerWithContext = rest.NoWarnings{}

	s := &server{clock: clock}
	var err error
	s.live, err = rest.UnversionedRESTClientForConfigAndClient(config, &httpClient)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.RateLimiter = nil
	s.own, err = rest.UnversionedRESTClientForConfigAndClient(config, &httpClient)
	if err != nil {
		return nil, err
	}
	s.metadata, err = metadata.NewForConfigAndClient(config, &httpClient)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// get starts a request of the gate's own. It is tried once, so that the gate
// sees every failure and decides itself when to retry.
func (s *server) get() *rest.Request { return s.own.Get().MaxRetries(0) }

// withoutLogging keeps client-go from logging the failures that it also returns.
func withoutLogging(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

// fetch runs a request and returns the body, or the server's own error.
func fetch(ctx context.Context, r *rest.Request, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(withoutLogging(ctx), timeout)
	defer cancel()
	result := r.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

func fetchInto(ctx context.Context, r *rest.Request, timeout time.Duration, into any) error {
	body, err := fetch(ctx, r, timeout)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// fetchPage runs a list request.
func fetchPage(ctx context.Context, r *rest.Request, decode decodeFunc) ([]entry, metav1.ListMeta, error) {
	body, err := fetch(ctx, r, listTimeout)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	return decodePage(body, decode)
}

// probe asks for a single object, to confirm what discovery says.
func (s *server) probe(ctx context.Context, c collection) error {
	_, err := fetch(ctx, c.selected(s.get(), c.namespaces()[0], metadataList).Param("limit", "1"), requestTimeout)
	return err
}

// crd reads the metadata of a CRD, and so none of its schema.
func (s *server) crd(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error) {
	ctx, cancel := context.WithTimeout(withoutLogging(ctx), requestTimeout)
	defer cancel()
	return s.metadata.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
}

// serverClock notes the Date header of each response. Deletion timestamps come
// from the server's clock, which ours may be ahead of or behind.
type serverClock struct {
	next http.RoundTripper
	last atomic.Int64
}

func (c *serverClock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		date = time.Now()
	}
	c.last.Store(date.Unix())
	return response, nil
}

// lastAnswer is a time that the server's clock has certainly reached.
func (c *serverClock) lastAnswer() time.Time { return time.Unix(c.last.Load(), 0) }
