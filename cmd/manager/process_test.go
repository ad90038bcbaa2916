package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
)

// server is started by the specs that need one.
var server *env.Server

// start runs the built manager until the spec ends. No CRD is installed, so it has no cause to call Azure.
func start(ctx context.Context, flags ...string) *process.Manager {
	GinkgoHelper()
	return startAs(ctx, server.User, nil, flags...)
}

func startAs(ctx context.Context, user env.User, environ []string, flags ...string) *process.Manager {
	GinkgoHelper()
	m, err := process.Start(ctx, user, environ, flags...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		m.Kill()
		GinkgoWriter.Print(m.Log.String())
	})
	return m
}

// leaseError returns a function for Eventually, which reads that field of /statusz.
func leaseError(m *process.Manager) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		var status diagnostics.Status
		body, err := env.Get(ctx, m.ProbeURL("/statusz"))
		if err == nil {
			err = json.Unmarshal([]byte(body), &status)
		}
		return status.LeaseError, err
	}
}

// runToEnd runs the built manager with an empty environment.
func runToEnd(args ...string) (output string, exitCode int) {
	GinkgoHelper()
	path, err := process.Binary()
	Expect(err).NotTo(HaveOccurred())
	command := exec.Command(path, args...)
	command.Env = []string{"HOME=" + GinkgoT().TempDir()}
	out, _ := command.CombinedOutput()
	return string(out), command.ProcessState.ExitCode()
}

var _ = DescribeTable("The process exits at once, saying why",
	func(args []string, wantCode int, says string) {
		output, exitCode := runToEnd(args...)
		Expect(output).To(ContainSubstring(says))
		Expect(exitCode).To(Equal(wantCode))
	},
	Entry("for help", []string{"--help"}, 0, "No effect: capaz has no webhooks"),
	Entry("for a bad flag", []string{"--sync-period=0"}, 2, "invalid --sync-period=0s"),
	Entry("for a kubeconfig that is not there", []string{"--kubeconfig=/no/such/file"}, 1, "/no/such/file"),
	Entry("with no API server to turn to", []string{}, 1, "set --kubeconfig or KUBECONFIG"),
)

var _ = Describe("The process", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		var err error
		server, err = env.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
	})

	It("gives one version on request, in its first log line and in its status", func(ctx SpecContext) {
		output, exitCode := runToEnd("--version")
		Expect(exitCode).To(BeZero())
		Expect(output).To(MatchRegexp(`^capaz v\d+\.\d+\.\d+\S*\n$`))
		version := strings.Fields(output)[1]

		m := start(ctx)

		Expect(m.Log.Lines()[0]).To(ContainSubstring(`version="` + version + `"`))
		Expect(env.Get(ctx, m.ProbeURL("/statusz"))).To(ContainSubstring(`"` + version + `"`))
	})

	It("serves probes and metrics, names each ignored setting once, and stops cleanly", func(ctx SpecContext) {
		m := start(ctx, "--webhook-port=1")

		Expect(env.Get(ctx, m.ProbeURL("/healthz"))).To(Equal("ok"))
		Eventually(m.Metrics).WithContext(ctx).Should(ContainSubstring("process_resident_memory_bytes"))
		Expect(m.Stop()).To(Succeed())
		Expect(strings.Count(m.Log.String(), `setting="--webhook-port"`)).To(Equal(1))
		Expect(m.Errors()).To(BeEmpty())
	})

	It("writes every line as JSON on request", func(ctx SpecContext) {
		m := start(ctx, "--logging-format=json", "-v=6")
		Eventually(m.Log.String).Should(ContainSubstring(`"level":"DEBUG"`))
		Expect(m.Stop()).To(Succeed())

		for _, line := range m.Log.Lines() {
			var entry map[string]any
			Expect(json.Unmarshal([]byte(line), &entry)).To(Succeed(), line)
			Expect(entry).To(And(HaveKey("time"), HaveKey("msg"),
				HaveKeyWithValue("level", BeElementOf("DEBUG", "INFO"))))
		}
	})

	Context("with leader election", func() {
		var flags []string
		var lease func(context.Context) (*coordinationv1.Lease, error)
		holder := func(ctx context.Context) (string, error) {
			current, err := lease(ctx)
			if err != nil {
				return "", err
			}
			return *current.Spec.HolderIdentity, nil
		}

		BeforeEach(func(ctx SpecContext) {
			namespace, err := server.NewNamespace(ctx, "election")
			Expect(err).NotTo(HaveOccurred())
			// The lease outlasts the spec, so only its release can pass it on.
			flags = []string{
				"--leader-elect", "--leader-election-namespace=" + namespace,
				"--leader-elect-lease-duration=1h",
				"--leader-elect-renew-deadline=1m",
				"--leader-elect-retry-period=200ms",
			}
			lease = func(ctx context.Context) (*coordinationv1.Lease, error) {
				current := new(coordinationv1.Lease)
				return current, server.Client.Get(ctx,
					client.ObjectKey{Namespace: namespace, Name: "controller-leader-election-capz"}, current)
			}
		})

		It("holds CAPZ's lease, and hands it to a ready standby when it stops", func(ctx SpecContext) {
			leader := start(ctx, flags...)
			Eventually(holder).WithContext(ctx).ShouldNot(BeEmpty())
			first, err := holder(ctx)
			Expect(err).NotTo(HaveOccurred())

			standby := start(ctx, flags...)
			Expect(env.Get(ctx, standby.ProbeURL("/statusz"))).To(ContainSubstring(`"version"`))
			Eventually(standby.Metrics).WithContext(ctx).Should(MatchRegexp(`leader_election_master_status\{.*\} 0`))
			Expect(leaseError(standby)(ctx)).To(BeEmpty())

			Expect(leader.Stop()).To(Succeed())
			Eventually(holder).WithContext(ctx).ShouldNot(BeElementOf("", first))
			Expect(leader.Errors()).To(BeEmpty())
			Eventually(func() ([]corev1.Event, error) {
				var events corev1.EventList
				err := server.Client.List(ctx, &events)
				return events.Items, err
			}).Should(ContainElement(HaveField("Message", first+" became leader")))
		})

		It("advises on RBAC for as long as the API server forbids it the lease", func(ctx SpecContext) {
			onLeases := func(verbs ...string) env.Role {
				return env.Role{Rules: []rbacv1.PolicyRule{
					{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, Verbs: verbs},
				}}
			}
			user, err := server.NewUser(ctx, "reader", onLeases("get"))
			Expect(err).NotTo(HaveOccurred())
			m := startAs(ctx, user, nil, flags...)

			Eventually(ctx, leaseError(m)).Should(MatchRegexp(`cannot create resource "leases".*use RBAC`))
			Eventually(m.Errors).Should(ContainElement(ContainSubstring("use RBAC")))

			Expect(server.Grant(ctx, user.Name, onLeases("create", "update"))).Error().NotTo(HaveOccurred())
			Eventually(ctx, m.Status).Should(HaveField("Leading", true))
			Expect(env.Get(ctx, m.ProbeURL("/statusz"))).NotTo(ContainSubstring("leaseError"))
		})

		It("blames a proxy that refuses a kubeconfig's server, and keeps its password", func(ctx SpecContext) {
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(http.StatusForbidden)
			}))
			DeferCleanup(proxy.Close)
			address := proxy.Listener.Addr().String()
			// Go never uses a proxy for loopback, so the server needs a name. Only the proxy gets to hear it.
			kubeconfig, err := env.Kubeconfig(&rest.Config{Host: "https://api.invalid:6443"})
			Expect(err).NotTo(HaveOccurred())
			user := env.User{Kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig")}
			Expect(os.WriteFile(user.Kubeconfig, kubeconfig, 0o600)).To(Succeed())

			m := startAs(ctx, user, []string{"https_proxy= me:hunter2@" + address + "\n"}, flags...)

			cause := "the API server at api.invalid:6443 was not reached through the proxy at " + address
			Eventually(ctx, leaseError(m)).Should(And(HavePrefix(cause), ContainSubstring("NO_PROXY")))
			Eventually(m.Errors).Should(ContainElement(ContainSubstring(cause)))
			Expect(env.Get(ctx, m.ProbeURL("/statusz"))).NotTo(MatchRegexp("RBAC|hunter2"))
			Expect(m.Log.String()).NotTo(MatchRegexp("RBAC|hunter2"))
		})

		It("is ready before the API server, leads once it is up, and stops without it", Label(
			"full"), func(ctx SpecContext) {
			server.Halt()
			DeferCleanup(server.Resume)
			m := start(ctx, flags...)
			Expect(env.Get(ctx, m.ProbeURL("/statusz"))).To(ContainSubstring(`"version"`))

			Eventually(ctx, leaseError(m)).Should(MatchRegexp("was not reached: .*connection refused"))

			Expect(server.Resume(ctx)).To(Succeed())
			Eventually(holder).WithContext(ctx).ShouldNot(BeEmpty())
			Eventually(ctx, leaseError(m)).Should(BeEmpty())

			server.Halt()
			Expect(m.Stop()).To(Succeed())
		})

		It("exits when another replica has its lease", func(ctx SpecContext) {
			m := start(ctx, append(flags, "--leader-elect-renew-deadline=3s")...)
			Eventually(holder).WithContext(ctx).ShouldNot(BeEmpty())

			Eventually(func() error {
				current, err := lease(ctx)
				if err != nil {
					return err
				}
				current.Spec.HolderIdentity = new("another")
				return server.Client.Update(ctx, current)
			}).Should(Succeed())

			Eventually(m.Exited()).Should(BeClosed())
			Expect(m.ExitCode()).To(Equal(1))
			Expect(holder(ctx)).To(Equal("another"))
		})
	})
})
