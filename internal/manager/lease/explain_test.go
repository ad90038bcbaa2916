package lease

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var _ = Describe("The failure of a request for the lease", func() {
	leases := schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	forbidden := func(why string) error { return apierrors.NewForbidden(leases, "ours", errors.New(why)) }
	direct := http.ProxyURL(nil)

	DescribeTable("gets the remedy for its cause, which is not RBAC",
		func(err error, end string) {
			Expect(explain(err, direct).Error()).To(And(HaveSuffix(end), Not(MatchRegexp("RBAC|hunter2"))))
		},
		Entry("for a quota", forbidden("exceeded quota: leases"), "exceeded quota: leases"),
		Entry("for a namespace that is going", forbidden("it is being terminated"), "it is being terminated"),
		Entry("for a namespace that is missing",
			apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "x"), "--leader-election-namespace"),
		Entry("for a token that has expired", apierrors.NewUnauthorized("Unauthorized"), "renew its kubeconfig"),
		Entry("for a gateway's page",
			apierrors.NewGenericServerResponse(403, "GET", leases, "ours", "Denied: Bearer hunter2", 0, true),
			"403 Forbidden, is not in the API server's format; check any proxy or load balancer in front of it"),
		Entry("for no answer",
			&url.Error{Op: "Get", URL: "https://api.invalid", Err: context.DeadlineExceeded}, "firewall on the way"),
	)

	It("is still a cancellation after an orderly stop, which the log leaves out", func() {
		cancelled := &url.Error{Op: "Put", URL: "https://api.invalid", Err: context.Canceled}
		Expect(explain(cancelled, direct)).To(MatchError(context.Canceled))
	})
})
