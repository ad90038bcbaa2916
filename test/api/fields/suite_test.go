package fields_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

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
	suite = fixture.NewSuite(fixture.Setup{Options: manager.Options{
		Features: manager.Features{MachinePool: true, ASOAPI: true, EdgeZone: true},
	}})
})

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(suite.Azure.Seed(resources...)).To(Succeed())
}

// beside is the fixture with another cluster's name, for a second cluster in one namespace.
func beside(s *fixture.Fixture, name string) *fixture.Fixture {
	return s.In(s.Namespace, s.Subscription, name)
}
