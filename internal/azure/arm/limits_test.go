package arm_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

type credentialFunc func() (azcore.AccessToken, error)

func (f credentialFunc) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return f()
}

var anyToken = credentialFunc(func() (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "any", ExpiresOn: time.Now().Add(time.Hour)}, nil
})

// pages is a Resource Manager that answers its nth request with 200 and what page makes of n.
type pages struct {
	page  func(n int) io.Reader
	asked atomic.Int32
}

func (p *pages) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(p.page(int(p.asked.Add(1)))), Request: r}, nil
}

func pageOf(items string, next int) io.Reader {
	link := fmt.Sprint("https://management.azure.com/page/", next)
	return strings.NewReader(`{"value":[` + items + `],"nextLink":"` + link + `"}`)
}

// repeated is a text that begins again and again.
type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func endless(start, text string) func(int) io.Reader {
	return func(int) io.Reader { return io.MultiReader(strings.NewReader(start), &repeated{text: text}) }
}

var _ = Describe("An answer without end", func() {
	mebibyte := strings.Repeat("x", 1<<20)
	contents := func(c *arm.Client) error { _, err := c.Contents(ctx, group); return err }
	catalog := func(c *arm.Client) error { _, err := c.Catalog(ctx, "s", "westus2"); return err }
	get := func(c *arm.Client) error { _, err := c.Get(ctx, vm); return err }

	DescribeTable("fails with the limit that it reached, and is not requested again for five minutes",
		func(read func(*arm.Client) error, page func(int) io.Reader, requests int, words string) {
			server := &pages{page: page}
			c := clientOver(server)
			fail := And(MatchError(ContainSubstring(words)), HaveField("Class", arm.Outage))
			Expect(read(c)).To(And(fail, HaveField("RetryAfter", 5*time.Minute)))
			clock.Step(5*time.Minute - time.Second)
			Expect(read(c)).To(fail)
			Expect(server.asked.Load()).To(BeEquivalentTo(requests))

			clock.Step(time.Second)
			server.page = func(int) io.Reader { return strings.NewReader(`{"id":"a","value":[]}`) }
			Expect(read(c)).To(Succeed())
		},
		Entry("pages in a circle", contents, func(n int) io.Reader { return pageOf(`{"id":"a"}`, n%3) }, 4, "circle"),
		Entry("empty pages", contents, func(n int) io.Reader { return pageOf("", n) }, 2000, "2000 pages"),
		Entry("pages of SKUs", catalog, func(n int) io.Reader {
			return pageOf(`{"resourceType":"disks"}`, n)
		}, 2000, "2000 pages"),
		Entry("slow pages", contents, func(n int) io.Reader {
			clock.Step(time.Minute)
			return pageOf("", n)
		}, 16, "15 minutes"),
		Entry("large pages", Label("full"), catalog, func(n int) io.Reader {
			return pageOf(`{"resourceType":"disks","x":"`+mebibyte+`"}`, n)
		}, 128, "128 MiB"),
		Entry("a page of small items", Label("full"), contents, endless(`{"value":[`, `{"id":"a"},`), 1,
			"200000 items"),
		Entry("an item", Label("full"), catalog, endless(`{"value":["`, mebibyte), 1, "32 MiB"),
		Entry("a resource", get, endless(`{"id":"`, mebibyte), 1, "32 MiB"),
	)

	It("is not the list of a group with 10,000 machines", Label("full"), func() {
		const count, pageSize = 50_000, 100
		server := &pages{page: func(n int) io.Reader {
			if n > count/pageSize {
				return strings.NewReader(`{"value":[]}`)
			}
			var items []string
			for i := range pageSize {
				items = append(items, fmt.Sprintf(`{"id":"%s-%d-%d","tags":{"a":%q}}`, vm, n, i, mebibyte[:300]))
			}
			return pageOf(strings.Join(items, ","), n)
		}}
		found := len(must(clientOver(server).Contents(ctx, group))) // A failure of HaveLen would print them all.
		Expect(found).To(Equal(count))
	})

	It("to a sign-in is cut off too", func() {
		options := arm.NewConnector(arm.Options{Transport: &pages{page: endless("", mebibyte)}}).ClientOptions()
		resp, err := options.Transport.Do(must(http.NewRequest(http.MethodPost, arm.Public.Authority, nil)))
		Expect(err).NotTo(HaveOccurred())
		defer resp.Body.Close()
		read, err := io.Copy(io.Discard, resp.Body)
		Expect(err).To(HaveOccurred())
		Expect(read).To(BeEquivalentTo(4 << 20))
	})
})

var _ = Describe("A request to wait", func() {
	DescribeTable("is kept within bounds",
		func(status int, name, value string, wait time.Duration) {
			server := &canned{status: status, header: http.Header{name: {value}}, body: `{"error":{"code":"Some"}}`}
			Expect(clientOver(server).Get(ctx, vm)).Error().To(HaveField("RetryAfter", wait))
		},
		Entry(nil, 429, "Retry-After-Ms", "1", time.Second),
		Entry(nil, 429, "X-Ms-Retry-After-Ms", "2500", 2500*time.Millisecond),
		Entry(nil, 429, "Retry-After-Ms", "0", 30*time.Second),
		Entry(nil, 429, "Retry-After", "-5", 30*time.Second),
		Entry(nil, 429, "Retry-After", "99999999999999999999", time.Hour),
		Entry(nil, 429, "Retry-After", "Tue, 01 Jan 2030 00:00:10 GMT", 10*time.Second),
		Entry(nil, 429, "Retry-After", "Mon, 01 Jan 2001 00:00:00 GMT", 30*time.Second),
		Entry(nil, 429, "Retry-After", "Fri, 31 Dec 9999 23:59:59 GMT", time.Hour),
		Entry(nil, 503, "Retry-After-Ms", "1", time.Second),
		Entry(nil, 503, "Retry-After", "0", time.Duration(0)),
		Entry(nil, 403, "Retry-After-Ms", "1", time.Duration(0)),
	)

	It("is kept within bounds on an operation too", func() {
		server := &canned{status: http.StatusAccepted, header: http.Header{
			"Retry-After-Ms": {"1"}, "Location": {"https://management.azure.com/operation"},
		}}
		c := clientOver(server)
		operation := must(c.Delete(ctx, vm)).Operation
		Expect(operation.RetryAfter).To(Equal(time.Second))
		Expect(c.Poll(ctx, operation)).To(Equal(arm.Progress{RetryAfter: time.Second}))
	})

	DescribeTable("for a millisecond gets fewer and fewer requests, however often the client is asked",
		func(status int) {
			server := &canned{status: status, header: http.Header{"Retry-After-Ms": {"1"}}}
			c := clientOver(server)
			var sentAt []int
			for tenths := range 640 {
				Expect(c.Get(ctx, vm)).Error().To(HaveOccurred())
				if len(server.urls) > len(sentAt) {
					sentAt = append(sentAt, tenths/10)
				}
				clock.Step(time.Second / 10)
			}
			Expect(sentAt).To(Equal([]int{0, 1, 3, 7, 15, 31, 47, 63}))

			clock.Step(2 * time.Minute)
			Expect(c.Get(ctx, vm)).Error().To(HaveField("RetryAfter", time.Second))
		},
		Entry(nil, http.StatusTooManyRequests), Entry(nil, http.StatusServiceUnavailable),
	)

	cluster := group.Child(arm.ManagedClusters, "one")
	DescribeTable("holds the subscription only if that is what is limited",
		func(id arm.ID, code string, wholeSubscription bool) {
			azure.Refuse(azuresim.Match{ID: id.String()},
				azuresim.Error{Status: 429, Code: code, RetryAfter: time.Minute, Unwrapped: true})
			Expect(client.Get(ctx, id)).Error().To(HaveField("Class", arm.Throttled))
			Expect(client.Get(ctx, id)).Error().To(HaveField("Class", arm.Throttled))
			Expect(azure.Requests("")).To(HaveLen(1))
			_, err := client.Get(ctx, group.Child(arm.ManagedClusters, "other"))
			Expect(arm.Is(err, arm.Throttled)).To(Equal(wholeSubscription))
		},
		Entry("an AKS cluster", cluster, "Throttled", false),
		Entry("its pool", cluster.Child(arm.AgentPools, "pool"), "Throttled", false),
		Entry("a DNS record", group.Child(arm.DNSZones, "a.b").Child(arm.DNSRecordsA, "api"), "TooManyRequests", false),
		Entry("a managed identity", group.Child(arm.ManagedIdentities, "id"), "TooManyRequests", false),
		Entry("one resource, by Resource Manager", vm, "ResourceRequestsThrottled", false),
		Entry("the subscription, by Resource Manager", cluster, "SubscriptionRequestsThrottled", true),
	)

	It("holds no other credential that names the same subscription", func() {
		const stranger = "99999999-9999-9999-9999-999999999999"
		connector := arm.NewConnector(arm.Options{Transport: azure, Clock: clock})
		azure.Throttle(azuresim.Match{ClientID: stranger}, time.Hour)
		as := func(clientID string) *arm.Client { return connector.Client(arm.Public, azure.Credential(clientID)) }
		Expect(as(stranger).Get(ctx, group)).Error().To(HaveField("Class", arm.Throttled))
		Expect(as(azuresim.ClientID).Get(ctx, group)).To(HaveField("ID", group))
	})
})

var _ = Describe("A panic", func() {
	It("while the shared list of SKUs is read fails those who asked for it", func() {
		azure.Before(azuresim.Match{Times: 1}, func(azuresim.Request) { panic("a bug") })
		Expect(client.Catalog(ctx, azuresim.SubscriptionID, "westus2")).Error().To(MatchError(panics.ErrPanicked))
		Expect(client.Catalog(ctx, azuresim.SubscriptionID, "westus2")).NotTo(BeNil())
	})

	It("in a sign-in leaves no later request waiting for the token", func(ctx SpecContext) {
		c := arm.NewConnector(arm.Options{Transport: azure}).
			Client(arm.Public, credentialFunc(func() (azcore.AccessToken, error) { panic("a bug") }))
		for range 2 {
			Expect(c.Get(ctx, group)).Error().To(MatchError(panics.ErrPanicked))
		}
	}, SpecTimeout(time.Minute))
})
