package arm_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

func refusalOf(c *arm.Client) *arm.Error {
	GinkgoHelper()
	_, err := c.Put(ctx, vm, []byte("{}"), arm.Live{})
	refusal, ok := errors.AsType[*arm.Error](err)
	Expect(ok).To(BeTrue(), "got %v", err)
	return refusal
}

var _ = Describe("An error", func() {
	DescribeTable("has a class, and a short text that is the same each time",
		func(given azuresim.Error, class arm.Class, words string) {
			azure.Refuse(azuresim.Match{}, given)
			first := refusalOf(client)
			clock.Step(first.RetryAfter)

			Expect(first.Class).To(Equal(class))
			Expect(first.Error()).To(And(ContainSubstring(words), Equal(refusalOf(client).Error())))
			Expect(len(first.Error())).To(BeNumerically("<", 330))
		},
		Entry("quota", azuresim.QuotaExceeded(), arm.Quota, "Cores quota"),
		Entry("capacity", azuresim.SKUNotAvailable(), arm.Capacity, "SkuNotAvailable"),
		Entry("policy", azuresim.DeniedByPolicy(), arm.Policy, "deny-by-default"),
		Entry("lock", azuresim.Locked(), arm.Lock, "ScopeLocked"),
		Entry("role", azuresim.MissingRole(), arm.Role, "Microsoft.Compute/virtualMachines/write"),
		Entry("credential",
			azuresim.Error{Status: 401, Code: "InvalidAuthenticationTokenTenant", Message: "Wrong issuer."},
			arm.Credential, "Wrong issuer."),
		Entry("unregistered provider", azuresim.ProviderNotRegistered("Microsoft.Compute"), arm.Unregistered,
			"Microsoft.Compute"),
		Entry("bad request", azuresim.Error{Status: 400, Code: "InvalidParameter", Message: "No such size."},
			arm.BadRequest, "No such size. Correct the spec."),
		Entry("conflict", azuresim.AnotherOperationInProgress(), arm.Conflict, "AnotherOperationInProgress"),
		Entry("a busy resource", azuresim.Busy(1), arm.Conflict, "RetryableErrorDueToAnotherOperation"),
		Entry("throttling", azuresim.Throttled(1), arm.Throttled, "this subscription"),
		Entry("outage", azuresim.ServerTimeout(), arm.Outage, "The request timed out."),
		Entry("a web page", azuresim.HTMLError(), arm.Outage, "HTTP 500"),
	)

	It("is classified rightly in every recording", func() {
		classes := map[string]arm.Class{
			"AuthorizationFailed":                      arm.Role,
			"MissingSubscriptionRegistration":          arm.Unregistered,
			"PreconditionFailed":                       arm.Conflict,
			"OperationNotAllowed":                      arm.InUse,
			"NicInUse":                                 arm.InUse,
			"InUseNetworkSecurityGroupCannotBeDeleted": arm.InUse,
			"PublicIPAddressCannotBeDeleted":           arm.InUse,
			"InUseSubnetCannotBeDeleted":               arm.InUse,
			"ResourceNotFound":                         arm.NotFound,
			"ResourceGroupNotFound":                    arm.NotFound,
			"NotFound":                                 arm.NotFound,
			"ParentResourceNotFound":                   arm.NotFound,
			"InvalidResourceReference":                 arm.NotFound,
			"ReferencedResourceNotProvisioned":         arm.Conflict,
			"RetryableErrorDueToAnotherOperation":      arm.Conflict,
			"ServerTimeout":                            arm.Outage,
			"GatewayTimeout":                           arm.Outage,
			"HTTP 500":                                 arm.Outage,
			"RoleAssignmentExists":                     arm.BadRequest,
		}
		found := map[string]arm.Class{}
		for _, file := range must(filepath.Glob(shared.Path("azure", "exchanges") + "/errors-*.json")) {
			var exchanges []struct {
				Status       int
				ResponseBody json.RawMessage
			}
			Expect(json.Unmarshal(must(os.ReadFile(file)), &exchanges)).To(Succeed())
			for _, exchange := range exchanges {
				if exchange.Status >= http.StatusBadRequest {
					refusal := refusalOf(clientOver(&canned{
						status: exchange.Status, body: string(exchange.ResponseBody),
					}))
					found[refusal.Code] = refusal.Class
					Expect(refusal.Message).NotTo(MatchRegexp(`/subscriptions/|timestamp|\d+ seconds`))
				}
			}
		}
		Expect(found).To(Equal(classes))
	})

	It("does not repeat custom data that Azure quotes", func() {
		data := strings.Repeat("c2VjcmV0", 20)
		azure.Refuse(azuresim.Match{},
			azuresim.Error{Status: 400, Code: "InvalidParameter", Message: "The value '" + data + "' is invalid."})
		Expect(refusalOf(client).Message).To(Equal("The value '[removed]' is invalid."))
	})

	DescribeTable("is never taken for an absent resource",
		func(status int, body string) {
			Expect(clientOver(&canned{status: status, body: body}).Get(ctx, vm)).Error().To(HaveOccurred())
		},
		Entry("a proxy's 404", 404, "<html>Not Found</html>"),
		Entry("a proxy's 200", 200, "<html>Sign in</html>"),
		Entry("an empty 200", 200, "{}"),
		Entry("an unknown subscription", 404, `{"error":{"code":"SubscriptionNotFound"}}`),
		Entry("an unknown API version", 404, `{"error":{"code":"InvalidResourceType"}}`),
	)

	It("says that no answer came", func() {
		azure.DropRequests(azuresim.Match{})
		Expect(refusalOf(client)).To(And(HaveField("Class", arm.Outage),
			HaveField("Message", HavePrefix("management.azure.com did not answer"))))
		Expect(azure.Requests("")).To(HaveLen(1), "the client must not retry")
	})
})
