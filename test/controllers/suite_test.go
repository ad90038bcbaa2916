// Package controllers_test runs the controllers in process, against a real API server and the simulator.
package controllers_test

import (
	"context"
	"net/http"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Controllers")
}

var (
	ctx   = context.Background()
	suite *fixture.Suite
	// s is the current spec's scene, and azure everyone's Azure.
	s     *fixture.Fixture
	azure *azuresim.Simulator
)

var _ = BeforeSuite(func() {
	suite = fixture.NewSuite(fixture.Setup{Options: manager.Options{Features: manager.Features{MachinePool: true, ASOAPI: true}}})
	azure = suite.Azure
})

var _ = BeforeEach(func() { s = suite.NewFixture() })

// running returns a ready cluster with a worker, demo-0, that has a data disk.
func running(clusterSpec string) (*infrav1.AzureCluster, *infrav1.AzureMachine) {
	GinkgoHelper()
	cluster, machine := s.Cluster(clusterSpec), s.Worker("demo-0", "dataDisks: [{nameSuffix: data, diskSizeGB: 16}]")
	s.ExpectReady(cluster, machine)
	s.Settle()
	azure.ForgetRequests(s.Subscription)
	return cluster, machine
}

// requests matches those of the scene with this method and type; either may be empty.
func requests(method string, t azuresim.Type) azuresim.Match {
	return azuresim.Match{Scope: s.Subscription, Method: method, Type: t}
}

// sent polls the log for requests that match.
func sent(m azuresim.Match) func() azuresim.Log {
	return func() azuresim.Log { return azure.Requests(m.Scope).Matching(m) }
}

func puts() azuresim.Log { return sent(requests(http.MethodPut, ""))() }

func seed(resources ...azuresim.Resource) {
	GinkgoHelper()
	Expect(azure.Seed(resources...)).To(Succeed())
}

// namesOf lists the scene's resources of some types, or all of them.
func namesOf(types ...azuresim.Type) (names []string) {
	for _, resource := range azure.List(s.Subscription, types...) {
		names = append(names, resource.Name())
	}
	return names
}

// inAzure polls one value of a resource.
func inAzure(id, path string) func() any { return func() any { return azure.Get(id).At(path) } }
