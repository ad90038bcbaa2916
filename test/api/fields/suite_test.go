package fields_test

import (
	"context"
	"flag"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var onServer = flag.Bool("api-server", false, "Run every spec against a real API server")

func TestFields(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Fields")
}

var (
	ctx   = context.Background()
	suite *fixture.Suite
)

var _ = BeforeSuite(func() {
	options := manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true, EdgeZone: true}}
	if *onServer {
		suite = fixture.NewSuite(fixture.Setup{Options: options})
	} else {
		suite = fixture.NewVirtualSuite(options)
	}
})

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(suite.Azure.Seed(resources...)).To(Succeed())
}

// beside is the fixture with another cluster's name, for a second cluster in one namespace.
func beside(s *fixture.Fixture, name string) *fixture.Fixture {
	return s.In(s.Namespace, s.Subscription, name)
}
