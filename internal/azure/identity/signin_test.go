package identity_test

import (
	"context"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A failed sign-in", func() {
	tokens := azuresim.Match{Type: azuresim.Tokens}

	DescribeTable("gives Entra's code, in words that stay the same",
		func(secret string, change func(*spec), words string) {
			f.secret("clientSecret", secret)
			f.identity(infrav1.ServicePrincipal, change)
			first := f.use()
			Expect(first).To(block(infrav1.SignInFailedReason, words))
			f.clock.Step(time.Minute)
			Expect(f.use()).To(MatchError(first.Error()))
			Expect(f.azure.Requests("")).To(BeEmpty())
		},
		Entry(nil, password+"-wrong", func(*spec) {}, "AADSTS7000215: Invalid client secret"),
		Entry(nil, password+"-old", func(*spec) {}, "AADSTS7000222"),
		Entry(nil, password, func(s *spec) { s.ClientID = azuresim.ClientID }, "AADSTS700016"),
		Entry(nil, password, func(s *spec) { s.TenantID = "example.com" }, "AADSTS90002"),
		Entry("even when Entra quotes the secret", password, func(s *spec) { s.ClientID = password },
			"identifier '[removed]'"),
	)

	It("says that the host lacks the managed identity", func() {
		f.azure.RemovePrincipal(f.clientID)
		f.identity(infrav1.UserAssignedMSI)
		Expect(f.use()).To(block(infrav1.SignInFailedReason, "Unable to load the proper Managed Identity"))
	})

	It("costs one request for all workers, and is tried again after a few seconds", func() {
		f.secret("clientSecret", password+"-new")
		f.identity(infrav1.ServicePrincipal)
		var workers sync.WaitGroup
		for range 20 {
			workers.Go(func() {
				defer GinkgoRecover()
				Expect(f.use()).To(block(infrav1.SignInFailedReason))
			})
		}
		workers.Wait()
		Expect(f.azure.SignIns("")).To(HaveLen(1))

		f.azure.SetPrincipal(azuresim.Principal{ClientID: f.clientID, Secrets: []string{password + "-new"}})
		f.clock.Step(5 * time.Second)
		Expect(f.use()).To(Succeed())
	})

	for _, kind := range []infrav1.IdentityType{infrav1.WorkloadIdentity, infrav1.UserAssignedMSI} {
		DescribeTable("of a "+string(kind)+" is a wait, and is not retried in the call",
			func(fault func() *azuresim.Fault, words string) {
				f.identity(kind)
				outage := fault()
				Expect(f.use()).To(halt(outcome.Waiting, infrav1.AzureUnavailableReason, words))
				Expect(outage.Hits()).To(Equal(1))
				outage.Lift()
				f.clock.Step(5 * time.Second)
				Expect(f.use()).To(Succeed())
			},
			Entry("when no answer comes", func() *azuresim.Fault {
				return f.azure.DropRequests(tokens)
			}, "did not answer"),
			Entry("when the server is at fault", func() *azuresim.Fault {
				return f.azure.Refuse(tokens, azuresim.HTMLError())
			}, "HTTP 500"),
		)
	}

	It("waits for as long as Entra asks", func() {
		f.identity(infrav1.WorkloadIdentity)
		f.azure.Refuse(azuresim.Match{Type: azuresim.Tokens, Times: 1}, azuresim.Throttled(40*time.Second))
		Expect(f.use()).To(halt(outcome.Waiting, infrav1.ThrottledReason, "limiting sign-ins"))
		f.clock.Step(30 * time.Second)
		Expect(outcome.Of(f.use())).To(HaveField("After", 10*time.Second))
		f.clock.Step(10 * time.Second)
		Expect(f.use()).To(Succeed())
		Expect(f.azure.SignIns("")).To(HaveLen(2))
	})

	It("is not held against the next worker when the caller gave up", func() {
		f.identity(infrav1.WorkloadIdentity)
		impatient, giveUp := context.WithCancel(ctx)
		defer giveUp()
		f.azure.Before(tokens, func(azuresim.Request) { giveUp() })
		Expect(must(f.resolve()).Azure.Get(impatient, arm.GroupID(azuresim.SubscriptionID, "demo"))).Error().
			To(MatchError(context.Canceled))
		Expect(f.use()).To(Succeed())
	})
})
