package azuresim_test

import (
	"context"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Faults", func() {
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{}) })

	It("strike after Skip requests, Times times", func() {
		fault := f.Refuse(Match{Method: http.MethodGet, Skip: 1, Times: 2}, ServerTimeout())
		Expect([]int{f.get(vnet).Status, f.get(vnet).Status, f.get(vnet).Status, f.get(vnet).Status}).
			To(Equal([]int{200, 503, 503, 200}))
		Expect(fault.Hits()).To(Equal(2))
	})

	It("keep to their scope until they are lifted, and name the request", func() {
		f.Refuse(Match{Scope: strings.ToUpper(group), Writes: true}, MissingRole())
		Expect(f.put(group+"2", located())).To(beAccepted())
		Expect(f.get(vnet).Status).To(Equal(200))
		Expect(f.delete(vnet).Body.Text("error.message")).To(And(
			ContainSubstring(ClientID), ContainSubstring("Microsoft.Network/virtualNetworks/delete"),
			ContainSubstring(vnet)))
		f.LiftFaults("another-subscription")
		Expect(f.delete(vnet).Status).To(Equal(403))
		f.LiftFaults(SubscriptionID)
		Expect(f.delete(vnet)).To(beAccepted())
	})

	DescribeTable("come ready-made", func(err Error, status int, code string) {
		f.Refuse(Match{}, err)
		refused := f.put(nsg, located())
		Expect(refused).To(beRefused(status, code))
		Expect(refused.Raw).NotTo(MatchRegexp(`%!|\{(id|name|subscription|client|action)\}`))
		Expect(f.Exists(nsg)).To(BeFalse())
	},
		Entry(nil, QuotaExceeded(), 409, "OperationNotAllowed"),
		Entry(nil, SKUNotAvailable(), 409, "SkuNotAvailable"),
		Entry(nil, DeniedByPolicy(), 403, "RequestDisallowedByPolicy"),
		Entry(nil, Locked(), 409, "ScopeLocked"),
		Entry(nil, Busy(time.Second), 429, "RetryableError"),
		Entry(nil, HTMLError(), 500, ""),
	)

	It("throttle polls for as long as Retry-After says", func() {
		throttle := f.Throttle(Match{Scope: SubscriptionID, OnlyPolls: true}, time.Minute)
		poll := f.mustPut(nsg, located()).operation()
		f.clock.Step(time.Hour)
		Expect(f.get(poll).Header.Get("Retry-After")).To(Equal("60"))
		f.clock.Step(45 * time.Second)
		Expect(f.get(poll).Header.Get("Retry-After")).To(Equal("15"))
		f.clock.Step(15 * time.Second)
		Expect(f.get(poll).Status).To(Equal(200))
		Expect(throttle.Hits()).To(Equal(2))
	})

	It("hold an operation, even a NIC's, until lifted", func() {
		hold := f.Hold(Match{Type: NetworkInterfaces})
		started := f.mustPut(nic, nicBody())
		f.clock.Step(time.Hour)
		Expect(f.statusOf(started)).To(Equal("InProgress"))
		hold.Lift()
		Expect(f.statusOf(started)).To(Equal("Succeeded"))
	})

	It("fail a deletion, which leaves the resource", func() {
		f.FailOperations(Match{Method: http.MethodDelete}, Error{Code: "InternalServerError"})
		Expect(f.get(f.delete(vnet).Header.Get("Location"))).To(beRefused(409, "InternalServerError"))
		Expect(f.Get(vnet).State()).To(Equal("Failed"))
	})

	It("expire polling URLs while the operation goes on", func() {
		f.ExpirePolls(Match{ID: nsg, Method: http.MethodPut})
		Expect(f.get(f.mustPut(nsg, located()).operation()).Status).To(Equal(404))
		Expect(f.get(nsg).Body.State()).To(Equal("Succeeded"))
	})

	It("lose a request, or only its reply", func() {
		f.DropRequests(Match{Times: 1})
		f.LoseReplies(Match{Times: 1})
		f.ReplaceReplies(Match{Times: 1}, GatewayTimeout())
		for _, exists := range []bool{false, true} {
			Expect(f.try(http.MethodPut, nsg, located())).Error().To(MatchError(ErrConnectionLost))
			Expect(f.Exists(nsg)).To(Equal(exists))
		}
		Expect(f.delete(nsg)).To(beRefused(504, "GatewayTimeout"))
		Expect(f.Exists(nsg)).To(BeFalse())
		Expect(f.Writes(group)).
			To(HaveExactElements(HaveField("Applied", false), HaveField("Applied", true), HaveField("Applied", true)))
	})

	It("let another writer in between a read and a write", func() {
		read := f.get(vnet)
		f.Before(Match{Writes: true}, func(r Request) {
			Expect(f.Update(r.ID, func(r Resource) { r.SetTag("theirs.first", "1") })).To(Succeed())
		})
		Expect(f.put(vnet, read.Body, "If-Match", read.Body.Text("etag"))).To(beRefused(412, "PreconditionFailed"))
	})

	It("stop a client after a write has taken effect", func() {
		ctx, crash := context.WithCancel(context.Background())
		f.After(Match{Writes: true}, func(Request) { crash() })
		request, err := http.NewRequestWithContext(ctx, http.MethodDelete,
			"https://management.azure.com"+vnet+"?api-version=2025-03-01", nil)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+f.token)
		Expect(f.RoundTrip(request)).Error().To(MatchError(context.Canceled))
		Expect(f.Exists(vnet)).To(BeFalse())
	})
})

var _ = Describe("The request log", func() {
	It("has requests by scope, with polls under their resource, and nothing that a test did", func() {
		f := withNetwork(Options{})
		f.statusOf(f.mustPut(nsg, located("tags.a", "b")))
		f.get(GroupID("another", "demo"))
		Expect(f.Requests(SubscriptionID).IDs()).To(Equal([]string{nsg, nsg}))
		Expect(f.Requests("another")[0].String()).To(HaveSuffix("404 ResourceGroupNotFound"))
		Expect(f.Writes("")).To(ConsistOf(And(
			HaveField("Type", SecurityGroups), HaveField("APIVersion", "2025-03-01"), HaveField("Status", 201),
			HaveField("ClientID", ClientID), HaveField("Host", "management.azure.com"), HaveField("Time",
				f.clock.Now()),
			HaveField("Body", located("tags.a", "b")),
		)))
		Expect(f.Created(vnet)).To(BeZero())
		f.ForgetRequests(SubscriptionID)
		Expect(f.Requests("")).To(HaveLen(1))
	})
})
