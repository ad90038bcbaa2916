package fields_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/controller"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/scene"
)

func TestFields(t *testing.T) {
	RegisterFailHandler(Fail)
	scene.Defaults()
	RunSpecs(t, "Fields")
}

var (
	ctx   = context.Background()
	stage *scene.Stage
)

var _ = BeforeSuite(func() {
	stage = scene.NewStage(scene.Setup{Options: controller.Options{
		Features: controller.Features{MachinePool: true, ASOAPI: true, EdgeZone: true},
	}})
})

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(stage.Azure.Seed(resources...)).To(Succeed())
}

// beside is the scene with another cluster's name, for a second cluster in one namespace.
func beside(s *scene.Scene, name string) *scene.Scene {
	other := *s
	other.Name = name
	return &other
}
