package azure_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azure"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

var _ = Describe("A sweep", Label("harness"), func() {
	var simulator *azuresim.Simulator
	now := time.Now()
	group := func(name, stamp string) azuresim.Resource {
		r := azuresim.Resource{"id": azuresim.GroupID(azuresim.SubscriptionID, name)}
		if stamp != "" {
			r.SetTag(azure.Mark, stamp)
		}
		return r
	}
	sweep := func(ctx context.Context, chosen azure.Choice) error {
		account := azure.Account{
			SubscriptionID: azuresim.SubscriptionID,
			TenantID:       azuresim.TenantID,
			ClientID:       azuresim.ClientID,
			ClientSecret:   "secret",
		}
		return fixture.Must(azure.Open(account, simulator)).Sweep(ctx, chosen, 10*time.Millisecond, GinkgoWriter)
	}
	left := func() (names []string) {
		for _, r := range simulator.List("") {
			names = append(names, r.Name())
		}
		return names
	}

	BeforeEach(func() {
		simulator = azuresim.New(azuresim.Options{OperationDuration: 50 * time.Millisecond, PageSize: 2})
		simulator.SetPrincipal(azuresim.Principal{ClientID: azuresim.ClientID, Secrets: []string{"secret"}})
		yesterday := azure.Stamp(now.Add(-24 * time.Hour))
		Expect(simulator.Seed(
			group("capaz-test-old", yesterday),
			group("capaz-test-older", yesterday),
			group("capaz-test-running", azure.Stamp(now)),
			group("capaz-test-untagged", ""),
			group("capaz-test-undated", "mine"),
			group("production", yesterday),
		)).To(Succeed())
	})

	It("deletes the old groups of scenarios, and no others", func(ctx context.Context) {
		Expect(sweep(ctx, azure.BegunBefore(now.Add(-time.Hour)))).To(Succeed())
		Expect(left()).To(ConsistOf("capaz-test-running", "capaz-test-untagged", "capaz-test-undated", "production"))
	})

	It("deletes one scenario's group alone", func(ctx context.Context) {
		Expect(sweep(ctx, azure.Named("capaz-test-old"))).To(Succeed())
		Expect(left()).To(And(HaveLen(5), Not(ContainElement("capaz-test-old"))))
	})

	It("tells of a refusal, and still asks for the rest", func(ctx context.Context) {
		simulator.Refuse(azuresim.Match{ID: group("capaz-test-old", "").ID(), Method: http.MethodDelete},
			azuresim.MissingRole())
		Expect(sweep(ctx, azure.BegunBefore(now.Add(-time.Hour)))).
			To(MatchError(ContainSubstring("AuthorizationFailed")))
		Eventually(ctx, left).WithPolling(10 * time.Millisecond).ShouldNot(ContainElement("capaz-test-older"))
	})
})

var _ = DescribeTable("Without credentials, make says what it needs and builds nothing", Label("harness"),
	func(target string) {
		// The child inherits no credential from this process.
		var output env.Log
		run := fixture.Must(env.StartProcess(&output, "make", []string{"-C", repo.Path(), target},
			[]string{"AZURE_TENANT_ID=" + azuresim.TenantID, "AZURE_CLIENT_ID= "}))
		Expect(run.ExitCode()).NotTo(BeZero())
		Expect(output.String()).To(And(
			ContainSubstring("Not set: AZURE_SUBSCRIPTION_ID AZURE_CLIENT_ID AZURE_CLIENT_SECRET\n"),
			Not(MatchRegexp(`(?m)^go `)),
		))
	},
	Entry(nil, "test-azure"),
	Entry(nil, "sweep-azure"),
)
