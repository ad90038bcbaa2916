package e2e_test

import (
	"net/http"
	"slices"
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A leader that is frozen past its lease", Label("full"), func() {
	It("sends no write when it thaws, even if the lease is free again", func(ctx SpecContext) {
		s := bareStack(ctx)
		own := must(env.OwnCRDs()).Only("AzureCluster", "AzureClusterIdentity", "AzureMachine")
		owners := must(env.ClusterAPICRDs()).Only("Cluster", "Machine").Serving("v1beta2")
		Expect(s.InstallCRDs(ctx, own, owners)).To(Succeed())
		f := newFixtureIn(ctx, s)
		Expect(s.Apply(ctx, f.plainCluster()...)).To(Succeed())
		cluster := must(s.Objects(ctx, f.namespace, "Cluster"))[0]
		azureCluster := must(s.Objects(ctx, f.namespace, "AzureCluster"))[0]
		Expect(controllerutil.SetControllerReference(cluster, azureCluster, s.Client.Scheme())).To(Succeed())
		Expect(s.Client.Update(ctx, azureCluster)).To(Succeed())

		// After a failed try the group is in the record, so the next manager's first reconcile goes from its reads
		// straight to the write. A patch in between would fail on the deleted object, and end the reconcile.
		group := azuresim.GroupID(f.subscription, "plain")
		outage := s.Azure.Refuse(azuresim.Match{ID: group, Method: http.MethodPut}, azuresim.ServerTimeout())
		earlier := must(s.StartManager(ctx))
		Eventually(ctx, f.states("AzureCluster")).Should(ConsistOf(ContainSubstring("AzureUnavailable")))
		Expect(earlier.Stop()).To(Succeed())
		outage.Lift()

		By("freezing a leader that waits to hear that the group is missing")
		held := make(chan struct{})
		answer := sync.OnceFunc(func() { close(held) })
		defer answer()
		firstRead := azuresim.Match{ID: group, Method: http.MethodGet, Times: 1}
		read := s.Azure.After(firstRead, func(azuresim.Request) { <-held })
		flags := process.Electing(stack.Namespace, "--leader-elect-retry-period=200ms", "--reconciler-requeue=200ms")
		short := []string{"--leader-elect-lease-duration=6s", "--leader-elect-renew-deadline=5s"}
		leader := must(s.StartManager(ctx, slices.Concat(flags, short)...))
		Eventually(ctx, read.Hits).Should(Equal(1))
		Expect(syscall.Kill(leader.PID(), syscall.SIGSTOP)).To(Succeed())

		By("letting a standby take over, see the cluster deleted and give the lease up")
		Expect(s.Client.Delete(ctx, azureCluster)).To(Succeed())
		standby := must(s.StartManager(ctx, flags...))
		Eventually(ctx, f.states("AzureCluster")).Should(BeEmpty())
		Expect(standby.Stop()).To(Succeed())
		answer()
		s.Azure.ForgetRequests("")

		Expect(syscall.Kill(leader.PID(), syscall.SIGCONT)).To(Succeed())
		Eventually(ctx, leader.Exited()).Should(BeClosed())
		Expect(s.Azure.Writes("")).To(BeEmpty())
		Expect(leader.ExitCode()).To(Equal(1))
		Expect(leader.Log.String()).To(ContainSubstring("renew its leader lease"))
		Expect(leader.Errors()).NotTo(ContainElement(ContainSubstring("renew its leader lease")))
	})
})
