package plan_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/inprocess"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func haveHalt(words string) OmegaMatcher {
	return HaveField("Objects",
		ContainElement(HaveField("Halts", ContainElement(HaveField("Message", ContainSubstring(words))))))
}

func limitSpecs() {
	var s *fixture.Fixture
	BeforeEach(func() { s = suite.NewFixture() })

	It("does not connect to a workload cluster", func() {
		var connections atomic.Int32
		workload := httptest.NewUnstartedServer(http.NotFoundHandler())
		workload.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
		workload.StartTLS()
		DeferCleanup(workload.Close)
		s.Azure.SetAPIServer(s.Subscription, azuresim.APIServer{URL: workload.URL})
		s.ExpectReady(s.ManagedControlPlane(s.ManagedOwner()), s.ManagedPool("system", infrav1.PoolModeSystem))

		s.WhileStopped(func() {
			s.OwningMachinePool("own", 1)
			Expect(planned(s, reader, tool.Call{}, 0).Objects).
				To(ContainElement(HaveField("Kind", infrav1.AzureManagedControlPlaneKind)))
			Expect(connections.Load()).To(BeZero())
		})
		Eventually(connections.Load).ShouldNot(BeZero(), "a manager does")
	})

	It("sends the operator's password only to the operator's cloud, and tries no other sign-in", func() {
		const operator = "66666666-7777-3333-4444-555555555555"
		s.Azure.SetPrincipal(azuresim.Principal{ClientID: operator, Secrets: []string{stack.ClientSecret}})
		with := func(variables ...string) dryrun.Result {
			return planned(s, reader, tool.Call{
				Environ: append(variables, "AZURE_TENANT_ID="+azuresim.TenantID, "AZURE_CLIENT_ID="+operator, "PATH="),
			}, 3)
		}
		password := "AZURE_CLIENT_SECRET=" + stack.ClientSecret
		china := "AZURE_AUTHORITY_HOST=" + arm.China.Authority
		s.WhileStopped(func() {
			s.Patch(s.Identity, "spec: {type: WorkloadIdentity, clientSecret: null}")
			Expect(run(as(reader, tool.Call{Environ: []string{"PATH="}}), "-n", s.Namespace).Stderr).
				NotTo(ContainSubstring("Signing in"), "nothing uses the identity yet")
			defer s.Remove(s.Cluster("azureEnvironment: AzureChinaCloud"))
			Expect(with(password)).To(haveHalt("set AZURE_AUTHORITY_HOST to " + arm.China.Authority))
			Expect(with(china, "AZURE_CLIENT_CERTIFICATE_PATH=missing.pem")).To(haveHalt("missing.pem"))
			Expect(s.Azure.SignIns(operator)).To(BeEmpty())

			usable := with(password, china)
			Expect(azureChanges(usable)).NotTo(BeEmpty())
			Expect(usable.Objects).
				To(ContainElement(And(HaveField("Kind", "AzureClusterIdentity"), HaveField("State", dryrun.Matches))))

			By("halting an identity that cannot be used, like its users")
			s.Patch(s.Identity, "spec: {type: ServicePrincipal, clientSecret: {name: missing}}")
			Expect(with().Objects).To(ContainElement(And(HaveField("Kind", "AzureClusterIdentity"),
				HaveField("Halts", ConsistOf(HaveField("Message", ContainSubstring("missing")))))))
		})
	})

	It("does not say that nothing changes where it has not looked", func() {
		By("a namespace that does not exist")
		Expect(run(as(reader, tool.Call{}), "-n", "mistyped")).
			To(And(HaveField("Code", 1), HaveField("Stderr", ContainSubstring("namespace mistyped does not exist"))))

		By("an edit of a template that a ClusterClass may use")
		const template = "spec: {template: {spec: {version: %s}}}"
		const kind = infrav1.AzureASOManagedControlPlaneKind + "Template"
		first := s.Object(infraVersion, kind, "class", nil, fmt.Sprintf(template, "v1.33.1"))
		Expect(planned(s, s.User, piped(first), 0, "--live", "-f", "-").Gaps).To(BeEmpty())
		fixture.Create(s, first)
		Expect(plannedOver(s, s.Object(infraVersion, kind, "class", nil, fmt.Sprintf(template, "v1.34.1"))).Gaps).
			To(ConsistOf(HavePrefix(kind)))

		By("a namespace that the manager does not handle")
		deployment := fixture.Must(env.ParseObjects(fmt.Appendf(nil,
			`{apiVersion: apps/v1, kind: Deployment, metadata: {name: capz-controller-manager}, spec: {
			selector: {matchLabels: {a: b}},
				template: {metadata: {labels: {a: b}}, spec: {containers: [{name: manager, image: capaz,
			args: ["--namespace=%s"]}]}}}}`, s.Namespace))).In(s.Namespace)
		Expect(s.Apply(ctx, deployment...)).To(Succeed())
		defer s.Remove(deployment[0])
		here := s.Object("v1", "ConfigMap", "here", nil)
		elsewhere := s.Object("v1", "ConfigMap", "elsewhere", nil)
		elsewhere.SetNamespace("default")
		Expect(plannedOver(s, here, elsewhere).Gaps).To(ConsistOf(HavePrefix("namespace default")))
	})

	It("reports a reconcile that runs out of time", func() {
		s.ExpectReady(s.Cluster(""))
		options := suite.Options
		options.Namespace = s.Namespace
		options.ReconcileTimeout = time.Nanosecond
		options.DryRun = &dryrun.Reports{}
		m := fixture.Must(inprocess.Start(reader, suite.Azure, options))
		defer func() { Expect(m.Stop()).To(Succeed()) }()
		Eventually(func() dryrun.Result {
			result, _ := options.DryRun.Result(ctx)
			return result
		}).Should(haveHalt("deadline exceeded"))
	})

	It("quotes no value of a Secret that is refused", func() {
		for _, content := range []string{"stringData: {clientSecret: 8675309}", "stringData: clientSecret=8675309"} {
			refused := run(as(s.User, piped(s.Object("v1", "Secret", "credential", nil, content))), "--live",
				"--server-side", "-f", "-")
			Expect(refused.Stderr).
				To(And(ContainSubstring(".stringData"), ContainSubstring("expected"), Not(ContainSubstring("8675309"))))
		}
	})

	It("prints an object's text as text", func() {
		edit := s.Object(infraVersion, "AzureCluster", s.Name, nil, `spec: {additionalTags: {"a\e[2K\nb": c}}`)
		s.ExpectReady(s.Cluster(""))
		Expect(run(as(s.User, piped(edit)), "--live", "--server-side", "-f", "-").Stdout).
			To(And(ContainSubstring("[2K"), Not(ContainSubstring("\x1b"))))
	})
}
