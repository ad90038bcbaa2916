package controllers_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

var _ = Describe("An object whose spec cannot be stored", onServer, func() {
	// refuse stands for an admission policy that forbids a change to one field.
	refuse := func(plural, path string) *faultproxy.Rule {
		s.AllowErrors("a policy forbids")
		rule := s.Manager.Proxy.Inject(func(r faultproxy.Request) bool {
			return r.Namespace == s.Namespace && r.Resource == plural && strings.Contains(r.JSONPatch, `"path":"`+path)
		}, faultproxy.Status(http.StatusForbidden, "a policy forbids that"))
		DeferCleanup(rule.Lift)
		return rule
	}

	It("is not stored as ready, until it has its endpoint or provider ID", func() {
		endpoint := refuse("azureclusters", "/spec/controlPlaneEndpoint")
		providerID := refuse("azuremachines", "/spec/providerID")
		unready := And(HaveField("Ready", false), HaveField("Initialization.Provisioned", false))
		cluster := s.Cluster("")
		machine := s.Worker("demo-0", "")

		s.ExpectUnready(cluster, infrav1.FailedReason, "a policy forbids")
		Expect(cluster.Status).To(unready)
		endpoint.Lift()
		s.ExpectReady(cluster)
		Expect(cluster.Spec.ControlPlaneEndpoint.Host).NotTo(BeEmpty())

		s.ExpectUnready(machine, infrav1.FailedReason, "a policy forbids")
		Expect(machine.Status).To(unready)
		providerID.Lift()
		s.ExpectReady(machine)
		Expect(machine.Spec.ProviderID).NotTo(BeEmpty())
	})
})
