package env_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestEnv(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	RunSpecs(t, "Harness")
}

var server *env.Server

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	server, err = env.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
})
