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
	var w *world
	BeforeEach(func() { w = withNetwork(Options{}) })

	It("strike after Skip requests, Times times", func() {
		fault := w.Refuse(Match{Method: http.MethodGet, Skip: 1, Times: 2}, ServerTimeout())
		Expect([]int{w.get(vnet).Status, w.get(vnet).Status, w.get(vnet).Status, w.get(vnet).Status}).To(Equal([]int{200, 503, 503, 200}))
		Expect(fault.Hits()).To(Equal(2))
	})

	It("keep to their scope until they are lifted, and name the request", func() {
		w.Refuse(Match{Scope: strings.ToUpper(group), Writes: true}, MissingRole())
		Expect(w.put(group+"2", located())).To(beAccepted())
		Expect(w.get(vnet).Status).To(Equal(200))
		Expect(w.delete(vnet).Body.Text("error.message")).To(And(
			ContainSubstring(ClientID), ContainSubstring("Microsoft.Network/virtualNetworks/delete"), ContainSubstring(vnet)))
		w.LiftFaults("another-subscription")
		Expect(w.delete(vnet).Status).To(Equal(403))
		w.LiftFaults(SubscriptionID)
		Expect(w.delete(vnet)).To(beAccepted())
	})

	DescribeTable("come ready-made", func(err Error, status int, code string) {
		w.Refuse(Match{}, err)
		refused := w.put(nsg, located())
		Expect(refused).To(beRefused(status, code))
		Expect(refused.Raw).NotTo(MatchRegexp(`%!|\{(id|name|subscription|client|action)\}`))
		Expect(w.Exists(nsg)).To(BeFalse())
	},
		Entry(nil, QuotaExceeded(), 409, "OperationNotAllowed"),
		Entry(nil, SKUNotAvailable(), 409, "SkuNotAvailable"),
		Entry(nil, DeniedByPolicy(), 403, "RequestDisallowedByPolicy"),
		Entry(nil, Locked(), 409, "ScopeLocked"),
		Entry(nil, Busy(time.Second), 429, "RetryableError"),
		Entry(nil, HTMLError(), 500, ""),
	)

	It("throttle polls for as long as Retry-After says", func() {
		throttle := w.Throttle(Match{Scope: SubscriptionID, OnlyPolls: true}, time.Minute)
		poll := w.mustPut(nsg, located()).operation()
		w.clock.Step(time.Hour)
		Expect(w.get(poll).Header.Get("Retry-After")).To(Equal("60"))
		w.clock.Step(45 * time.Second)
		Expect(w.get(poll).Header.Get("Retry-After")).To(Equal("15"))
		w.clock.Step(15 * time.Second)
		Expect(w.get(poll).Status).To(Equal(200))
		Expect(throttle.Hits()).To(Equal(2))
	})

	It("hold an operation, even a NIC's, until lifted", func() {
		hold := w.Hold(Match{Type: NetworkInterfaces})
		started := w.mustPut(nic, nicBody())
		w.clock.Step(time.Hour)
		Expect(w.statusOf(started)).To(Equal("InProgress"))
		hold.Lift()
		Expect(w.statusOf(started)).To(Equal("Succeeded"))
	})

	It("fail a deletion, which leaves the resource", func() {
		w.FailOperations(Match{Method: http.MethodDelete}, Error{Code: "InternalServerError"})
		Expect(w.get(w.delete(vnet).Header.Get("Location"))).To(beRefused(409, "InternalServerError"))
		Expect(w.Get(vnet).State()).To(Equal("Failed"))
	})

	It("expire polling URLs while the operation goes on", func() {
		w.ExpirePolls(Match{ID: nsg, Method: http.MethodPut})
		Expect(w.get(w.mustPut(nsg, located()).operation()).Status).To(Equal(404))
		Expect(w.get(nsg).Body.State()).To(Equal("Succeeded"))
	})

	It("lose a request, or only its reply", func() {
		w.DropRequests(Match{Times: 1})
		w.LoseReplies(Match{Times: 1})
		w.ReplaceReplies(Match{Times: 1}, GatewayTimeout())
		for _, exists := range []bool{false, true} {
			Expect(w.try(http.MethodPut, nsg, located())).Error().To(MatchError(ErrConnectionLost))
			Expect(w.Exists(nsg)).To(Equal(exists))
		}
		Expect(w.delete(nsg)).To(beRefused(504, "GatewayTimeout"))
		Expect(w.Exists(nsg)).To(BeFalse())
		Expect(w.Writes(group)).To(HaveExactElements(HaveField("Applied", false), HaveField("Applied", true), HaveField("Applied", true)))
	})

	It("let another writer in between a read and a write", func() {
		read := w.get(vnet)
		w.Before(Match{Writes: true}, func(r Request) {
			Expect(w.Update(r.ID, func(r Resource) { r.SetTag("theirs.first", "1") })).To(Succeed())
		})
		Expect(w.put(vnet, read.Body, "If-Match", read.Body.Text("etag"))).To(beRefused(412, "PreconditionFailed"))
	})

	It("stop a client after a write has taken effect", func() {
		ctx, crash := context.WithCancel(context.Background())
		w.After(Match{Writes: true}, func(Request) { crash() })
		request, err := http.NewRequestWithContext(ctx, http.MethodDelete, "https://management.azure.com"+vnet+"?api-version=2025-03-01", nil)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+w.token)
		Expect(w.RoundTrip(request)).Error().To(MatchError(context.Canceled))
		Expect(w.Exists(vnet)).To(BeFalse())
	})
})

var _ = Describe("The request log", func() {
	It("has requests by scope, with polls under their resource, and nothing that a test did", func() {
		w := withNetwork(Options{})
		w.statusOf(w.mustPut(nsg, located("tags.a", "b")))
		w.get(GroupID("another", "demo"))
		Expect(w.Requests(SubscriptionID).IDs()).To(Equal([]string{nsg, nsg}))
		Expect(w.Requests("another")[0].String()).To(HaveSuffix("404 ResourceGroupNotFound"))
		Expect(w.Writes("")).To(ConsistOf(And(
			HaveField("Type", SecurityGroups), HaveField("APIVersion", "2025-03-01"), HaveField("Status", 201),
			HaveField("ClientID", ClientID), HaveField("Host", "management.azure.com"), HaveField("Time", w.clock.Now()),
			HaveField("Body", located("tags.a", "b")),
		)))
		Expect(w.Created(vnet)).To(BeZero())
		w.ForgetRequests(SubscriptionID)
		Expect(w.Requests("")).To(HaveLen(1))
	})
})
