package identity_test

import (
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = DescribeTableSubtree("A token that Azure refuses as expired",
	func(kind infrav1.IdentityType, secret func() string) {
		signIns := func() []azuresim.SignIn { return f.azure.SignIns(f.clientID) }
		useTogether := func() []error {
			errs := make([]error, 20)
			var workers sync.WaitGroup
			for i := range errs {
				workers.Go(func() {
					defer GinkgoRecover()
					errs[i] = f.use()
				})
			}
			workers.Wait()
			return errs
		}

		BeforeEach(func() {
			if secret != nil {
				f.secret("clientSecret", secret())
			}
			f.identity(kind, func(s *spec) {
				if kind == infrav1.UserAssignedIdentityCredential {
					dataplane("", "", own)(s)
				}
			})
			Expect(f.use()).To(Succeed())
			f.azure.ExpireTokens(f.clientID)
		})

		It("is replaced by one sign-in for all workers, and fails no request", func() {
			Expect(useTogether()).To(HaveEach(Succeed()))
			Expect(signIns()).To(HaveLen(2))
		})

		It("costs a write nothing", func() {
			group := arm.GroupID(azuresim.SubscriptionID, "demo")
			_, err := must(f.resolve()).Azure.Put(ctx, group, []byte(`{"location":"westus2"}`), arm.Live{})
			Expect(err).To(Succeed())
			Expect(f.azure.Get(group.String())).To(HaveKeyWithValue("location", "westus2"))
		})

		It("is reported if the new one is refused too, and replaced once a minute", func() {
			expiring := f.azure.After(azuresim.Match{Type: azuresim.Tokens}, func(azuresim.Request) {
				f.azure.ExpireTokens(f.clientID)
			})
			refused := block(infrav1.SignInFailedReason, "ExpiredAuthenticationToken", "signed in again", "clock")
			Expect(useTogether()).To(HaveEach(refused))
			f.clock.Step(59 * time.Second)
			Expect(f.use()).To(refused)
			Expect(signIns()).To(HaveLen(2))

			expiring.Lift()
			f.clock.Step(time.Second)
			Expect(f.use()).To(Succeed())
			Expect(signIns()).To(HaveLen(3))
		})

		It("is not used again after a sign-in that failed", func() {
			f.azure.Refuse(azuresim.Match{Type: azuresim.Tokens, Times: 1}, azuresim.HTMLError())
			Expect(f.use()).To(HaveField("Class", arm.Outage))
			f.clock.Step(5 * time.Second)
			Expect(f.use()).To(Succeed())
		})
	},
	EntryDescription("of a %[1]s"),
	Entry(nil, infrav1.ServicePrincipal, func() string { return password }),
	Entry(nil, infrav1.ServicePrincipalCertificate, own.pem),
	Entry(nil, infrav1.WorkloadIdentity, nil),
	Entry(nil, infrav1.UserAssignedMSI, nil),
	Entry(nil, infrav1.UserAssignedIdentityCredential, nil),
)

var _ = It("A token that is refused for its tenant is no reason to sign in again", func() {
	f.identity(infrav1.WorkloadIdentity)
	f.azure.SetTenant(azuresim.SubscriptionID, "99999999-9999-9999-9999-999999999999")
	Expect(f.use()).To(block(infrav1.SignInFailedReason, "InvalidAuthenticationTokenTenant"))
	Expect(f.azure.SignIns(f.clientID)).To(HaveLen(1))
	Expect(f.azure.Requests("")).To(ConsistOf(HaveField("Status", http.StatusUnauthorized)))
})
