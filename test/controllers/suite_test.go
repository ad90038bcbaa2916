// Package controllers_test runs the controllers in process against the simulator.
//
// Each spec gets a virtual suite of its own, where Kubernetes is in memory and waiting takes no time. A spec with the
// label "server" runs against a real API server instead, under the shipped roles. That label is for the specs that
// need what only a server has, such as a cache that lags, and for one or two of each kind.
//
// With the flag -api-server, every spec runs against the real server.
package controllers_test

import (
	"context"
	"flag"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var allOnServer = flag.Bool("api-server", false, "Run every spec against a real API server")

const serverLabel = "server"

var (
	onServer = Label(serverLabel)

	ctx     = context.Background()
	options = manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}}

	// serverSuite is nil until a spec needs it.
	serverSuite *fixture.Suite

	// s is the current spec's fixture, and azure is its Azure.
	s     *fixture.Fixture
	azure *azuresim.Simulator
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Controllers")
}

var _ = BeforeEach(func() {
	s = suiteFor(CurrentSpecReport()).NewFixture()
	azure = s.Azure
})

var _ = AfterSuite(func() {
	if serverSuite != nil {
		serverSuite.End()
	}
})

func suiteFor(spec SpecReport) *fixture.Suite {
	if !*allOnServer && !slices.Contains(spec.Labels(), serverLabel) {
		return fixture.NewVirtualSuite(options)
	}
	if serverSuite == nil {
		serverSuite = fixture.StartSuite(fixture.Setup{Options: options})
	}
	return serverSuite
}
