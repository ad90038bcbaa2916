// Package e2e_test runs scenarios against the built manager, a real API server,
// the real Cluster API managers and the simulator.
package e2e_test

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		SetDefaultEventuallyTimeout(env.Timeout)
	}
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "End to end")
}

// suite is a stack with capaz and Cluster API installed and running.
type suite struct {
	*stack.Stack
	Manager *process.Manager
}

// startedSuite is nil until a spec asks for it.
var startedSuite *suite

var _ = AfterSuite(func() {
	if startedSuite != nil {
		Expect(startedSuite.Stop()).To(Succeed())
	}
})

// sharedSuite returns the suite that specs share. They keep apart by fixture, and leave its CRDs and managers as they
// found them.
func sharedSuite(ctx context.Context) *suite {
	GinkgoHelper()
	if startedSuite == nil {
		s := must(stack.Start(ctx, azuresim.Options{}))
		startedSuite = &suite{Stack: s}
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx)).To(Succeed())
		startedSuite.Manager = must(s.StartManager(ctx, "--reconciler-requeue=1s"))
	}
	Expect(startedSuite.Manager).NotTo(BeNil(), "the shared stack failed to start in an earlier spec")
	return startedSuite
}

// bareStack returns a stack of the spec's own, with no CRD and no manager.
func bareStack(ctx context.Context) *stack.Stack {
	GinkgoHelper()
	s := must(stack.Start(ctx, azuresim.Options{}))
	DeferCleanup(s.Stop)
	DeferCleanup(checkInvariants, s, metav1.NamespaceAll, "")
	return s
}

// checkInvariants ends every spec. It checks what must hold in any scenario, and reports the state after a failure.
func checkInvariants(ctx context.Context, s *stack.Stack, namespace, subscription string) {
	if CurrentSpecReport().Failed() {
		s.Report(ctx, GinkgoWriter, namespace, subscription)
	}
	Expect(s.Leaks(ctx)).To(BeEmpty())
	Expect(s.Azure.RefusedHosts()).To(BeEmpty(), "a manager tried to reach a host that is not Azure's")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
