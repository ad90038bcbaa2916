package arm

import (
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/limits/answers"
)

// Options configure a Connector. The zero value reaches Azure, through the environment's proxy.
type Options struct {
	Transport http.RoundTripper
	Clock     clock.Clock
	// Version ends the user agent.
	Version string
	// ReadOnly makes every client refuse all but reads.
	ReadOnly bool
	// Fence, if set, is asked just before each write is sent. An error stops the write, and the caller gets that
	// error as it is.
	Fence func() error
}

// Connector holds what all clients share, which is connections. It puts no limit on them, so a request that
// hangs holds up no other.
type Connector struct {
	http      *http.Client
	clock     clock.Clock
	userAgent string
	guard     writeGuard
}

// requestTimeout covers the slowest answer that Azure gives, a region's list of SKUs.
const requestTimeout = 90 * time.Second

// NewConnector makes the one Connector of a process.
func NewConnector(o Options) *Connector {
	if o.Transport == nil {
		o.Transport = &http.Transport{
			Proxy: proxyFor, OnProxyConnectResponse: nameProxyRefusal, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 10 * time.Second,
			HTTP2: &http.HTTP2Config{
				// Without pings, a connection that a firewall dropped fails every request until the kernel notices.
				SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second,
				// By default 4 MiB of a list that is being streamed would wait in memory.
				MaxReceiveBufferPerStream: 256 << 10, MaxReadFrameSize: 32 << 10,
			},
		}
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return &Connector{
		http: &http.Client{
			Transport: o.Transport, Timeout: requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		clock:     o.Clock,
		guard:     writeGuard{readOnly: o.ReadOnly, fence: o.Fence},
		userAgent: "capaz cluster-api-provider-azure/" + o.Version,
	}
}

// ClientOptions configure a credential of the Azure SDK to use this connector, never to sleep or retry, and to
// limit the size of answers.
func (c *Connector) ClientOptions() policy.ClientOptions {
	limited := *c.http
	limited.Transport = answers.Limited(limited.Transport)
	return optionsFor(&limited)
}

func optionsFor(transport *http.Client) policy.ClientOptions {
	return policy.ClientOptions{
		Transport: transport,
		Retry:     policy.RetryOptions{MaxRetries: -1},
		Telemetry: policy.TelemetryOptions{Disabled: true},
	}
}

// Client signs in to cloud with credential. It caches tokens, SKUs and lists, so keep it as long as the
// credential. An *Error from the credential is passed on as it is.
func (c *Connector) Client(cloud Cloud, credential azcore.TokenCredential) *Client {
	return &Client{
		connector:   c,
		cloud:       cloud,
		sessions:    newSessions(c, cloud, credential),
		skus:        &skuCache{regions: map[region]skuEntry{}},
		sharedLists: &sharedLists{byKey: map[string]*sharedList{}},
		budget:      &budget{clock: c.clock, buckets: map[account]*bucket{}},
		throttle:    newThrottle(c.clock),
		largeLists:  &subscriptionLocks{},
	}
}
