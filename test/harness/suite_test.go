// Package harness_test tests the parts of the harness that need an API server. Its specs share one stack.
package harness_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	RunSpecs(t, "Harness")
}

var (
	suite  *stack.Stack
	server *env.Server
)

var _ = BeforeSuite(func(ctx SpecContext) {
	suite = startStack(ctx)
	server = suite.Server
})

// startStack starts a stack that ends with the calling node.
func startStack(ctx context.Context) *stack.Stack {
	GinkgoHelper()
	s, err := stack.Start(ctx, azuresim.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(s.Stop)
	return s
}
