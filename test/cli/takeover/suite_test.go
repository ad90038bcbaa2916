// Package takeover_test runs capaz takeover on a management cluster in which stand-ins play CAPZ and ASO.
package takeover_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestTakeover(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Takeover")
}

const image = "example.com/capaz:v2.3.4"

var (
	ctx   = context.Background()
	suite *fixture.Suite
	// proxy is the tool's way to the API server, and folder its working directory.
	proxy  *faultproxy.Proxy
	folder string
	// components is the text of the release's infrastructure-components.yaml.
	components string
)

// startManagementCluster gives an ordered container a management cluster of its own, with nothing installed.
func startManagementCluster() {
	clear(loaded)
	complaints = nil
	capzRuns.Store(false)
	suite = fixture.NewSuite(fixture.Setup{
		CRDs:    []env.CRDs{fixture.ClusterAPI()},
		Options: manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}},
	})
	suite.StopControllers()
	proxy = fixture.Must(faultproxy.Start(suite.Config))
	folder = GinkgoT().TempDir()
	DeferCleanup(proxy.Close)
	write("kubeconfig", string(fixture.Must(env.Kubeconfig(proxy.Config))))

	components = kustomized("release")
	write("components.yaml", components)
	documents := strings.Split(components, "\n---\n")
	write("no-crds.yaml",
		strings.Join(slices.DeleteFunc(documents, func(d string) bool {
			return strings.Contains(d, "\nkind: CustomResourceDefinition\n")
		}), "\n---\n"))

	startWebhooks()
	proxy.Inject(faultproxy.Everything(),
		func(forward http.Handler, _ <-chan struct{}) http.Handler { return reacting(forward) })
}

func kustomized(config string) string {
	GinkgoHelper()
	built := fixture.Must(exec.Command(fixture.Must(env.Tool("kustomize")), "build",
		repo.Path("config", config)).Output())
	return strings.ReplaceAll(string(built), "image: capaz:latest", "image: "+image)
}

func write(name, text string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)).To(Succeed())
}
