// Package e2e_test runs scenarios against the built manager, a real API server,
// the real Cluster API managers and the simulator.
package e2e_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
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

// full is set by `make test-full`. Without it, the specs in which Cluster API has most to do run at a
// smaller size, so that CI stays within its time.
var full = os.Getenv("CAPAZ_FULL") != ""

func sized(usually, inFull int) int {
	if full {
		return inFull
	}
	return usually
}

// installation is a stack with capaz and Cluster API installed and running.
type installation struct {
	*stack.Stack
	Manager *process.Manager
}

// installed is started by the first spec that asks for it.
var installed *installation

var _ = AfterSuite(func() {
	if installed != nil {
		Expect(installed.Stop()).To(Succeed())
	}
})

// sharedStack returns the installation that specs share. They keep apart by
// site, and leave its CRDs and managers as they found them.
func sharedStack(ctx context.Context) *installation {
	GinkgoHelper()
	if installed == nil {
		s := must(stack.Start(ctx, azuresim.Options{}))
		installed = &installation{Stack: s}
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx)).To(Succeed())
		installed.Manager = must(s.StartManager(ctx, "--reconciler-requeue=1s"))
	}
	Expect(installed.Manager).NotTo(BeNil(), "the shared stack failed to start in an earlier spec")
	return installed
}

// bareStack returns a stack of the spec's own, with no CRD and no manager.
func bareStack(ctx context.Context) *stack.Stack {
	GinkgoHelper()
	s := must(stack.Start(ctx, azuresim.Options{}))
	DeferCleanup(s.Stop)
	DeferCleanup(inspect, s, metav1.NamespaceAll, "")
	return s
}

// inspect ends every spec. It checks what must hold whatever the scenario, and reports the state after a failure.
func inspect(ctx context.Context, s *stack.Stack, namespace, subscription string) {
	if CurrentSpecReport().Failed() {
		objects, err := s.Objects(ctx, namespace)
		GinkgoWriter.Printf("--- Objects (error: %v)\n%s--- Azure\n%s", err, stack.Tree(objects), s.Azure.Tree(subscription))
		for _, name := range slices.Sorted(maps.Keys(s.Logs)) {
			lines := 5
			if strings.HasPrefix(name, "manager") {
				lines = 50
			}
			GinkgoWriter.Printf("--- End of the log of %s\n%s\n", name, s.Logs[name].Tail(lines))
		}
	}
	Expect(s.Leaks(ctx)).To(BeEmpty())
	Expect(s.Azure.RefusedHosts()).To(BeEmpty(), "a manager tried to reach a host that is not Azure's")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
