// Package cluster_test runs capaz as its users do: as a pod, from its image, on a real Kubernetes with the real
// Cluster API. Only Azure and the workload clusters are simulated. Run it with `make test-cluster`.
package cluster_test

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/node"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func TestCluster(t *testing.T) {
	if env.NodeAddress == "" {
		t.Skip("this suite needs a node of its own: run `make test-cluster`")
	}
	RegisterFailHandler(Fail)
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		SetDefaultEventuallyTimeout(env.Timeout)
	}
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Cluster")
}

// cluster is shared by all specs. Each container installs capaz in it, and removes it again.
var cluster *node.Node

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	cluster, err = node.Start(ctx)
	if cluster != nil {
		DeferCleanup(cluster.Stop)
		if err != nil {
			cluster.Report(ctx, GinkgoWriter)
		}
	}
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.Load(ctx, "capaz")).To(Succeed())
	must(cluster.StartAllWorkloads(ctx))
	DeferCleanup(clusterapi.SkipWaits(cluster.Server).Stop)
})

// This runs before a spec's clean-up, while its pods are still there.
var _ = JustAfterEach(func(ctx SpecContext) {
	if CurrentSpecReport().Failed() {
		cluster.Report(ctx, GinkgoWriter)
		return
	}
	Expect(cluster.Azure.RefusedHosts()).To(BeEmpty(), "a pod asked the proxy for a host that is not Azure's")
	for _, pod := range must(allManagerPods(ctx)) {
		// A container that has not started has no log.
		log, _ := cluster.PodLog(ctx, pod)
		Expect(stack.Markers(log)).To(BeEmpty(), "secrets in the log of %s", pod.Name)
	}
})

// afterwards is DeferCleanup for what only makes room for the next spec, and would wait in vain after a failure.
func afterwards(cleanUp func(context.Context)) {
	DeferCleanup(func(ctx SpecContext) {
		if !CurrentSpecReport().Failed() {
			cleanUp(ctx)
		}
	})
}

func kubectl(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return must(cluster.Kubectl(ctx, args...))
}

// capaz runs the tool as the administrator.
func capaz(ctx context.Context, args ...string) (tool.Result, error) {
	return tool.Run(ctx, cluster.User, args...)
}

// doctor returns a function for Eventually.
func doctor(flags ...string) func(context.Context) (tool.Result, error) {
	args := append([]string{"doctor"}, flags...)
	return func(ctx context.Context) (tool.Result, error) { return capaz(ctx, args...) }
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
