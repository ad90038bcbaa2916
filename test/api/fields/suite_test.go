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
	stage *fixture.Suite
)

var _ = BeforeSuite(func() {
	stage = fixture.NewSuite(fixture.Setup{Options: manager.Options{
		Features: manager.Features{MachinePool: true, ASOAPI: true, EdgeZone: true},
	}})
})

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(stage.Azure.Seed(resources...)).To(Succeed())
}

// beside is the scene with another cluster's name, for a second cluster in one namespace.
func beside(s *fixture.Fixture, name string) *fixture.Fixture {
	other := *s
	other.Name = name
	return &other
}
