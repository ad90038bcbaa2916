// Package takeover_test runs capaz takeover on a management cluster in which stand-ins play CAPZ and ASO.
package takeover_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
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

var _ = BeforeSuite(func() {
	suite = fixture.NewSuite(fixture.Setup{
		CRDs:    []env.CRDs{fixture.ClusterAPI()},
		Options: manager.Options{Features: manager.Features{MachinePool: true, ASOAPI: true}},
	})
	suite.Halt()
	proxy, folder = fixture.Must(faultproxy.Start(suite.Config)), GinkgoT().TempDir()
	DeferCleanup(proxy.Close)
	write("kubeconfig", string(fixture.Must(env.Kubeconfig(proxy.Config))))

	components = kustomized("release")
	write("components.yaml", components)
	documents := strings.Split(components, "\n---\n")
	write("no-crds.yaml", strings.Join(slices.DeleteFunc(documents, func(d string) bool { return strings.Contains(d, "\nkind: CustomResourceDefinition\n") }), "\n---\n"))

	startStandIns()
	proxy.Inject(faultproxy.Everything(), func(forward http.Handler, _ <-chan struct{}) http.Handler { return reacting(forward) })
})

func kustomized(config string) string {
	GinkgoHelper()
	built := fixture.Must(exec.Command(fixture.Must(env.Tool("kustomize")), "build", env.Path("config", config)).Output())
	return strings.ReplaceAll(string(built), "image: capaz:latest", "image: "+image)
}

func write(name, text string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)).To(Succeed())
}

// takeover runs the command, whose output must never show a secret.
func takeover(args ...string) tool.Result {
	GinkgoHelper()
	return takeoverReading(nil, args...)
}

func takeoverReading(stdin io.Reader, args ...string) tool.Result {
	GinkgoHelper()
	result := fixture.Must(tool.Call{Dir: folder, Stdin: stdin, Args: append([]string{"takeover", "--kubeconfig=kubeconfig", "--timeout=90s"}, args...)}.Run(ctx))
	GinkgoWriter.Printf("$ capaz takeover %s\n%s%s", strings.Join(args, " "), result.Stderr, result.Stdout)
	Expect(stack.Markers(result.Stdout + result.Stderr)).To(BeEmpty())
	return result
}

var isWrite = faultproxy.Writes()

// withoutWriting is takeover for a run that must change nothing.
func withoutWriting(args ...string) tool.Result {
	GinkgoHelper()
	before := len(proxy.Requests(isWrite))
	result := takeover(args...)
	Expect(append([]faultproxy.Request{}, proxy.Requests(isWrite)[before:]...)).To(BeEmpty())
	return result
}

// expectStop sees that a run needs attention, and says all the words.
func expectStop(result tool.Result, words ...string) {
	GinkgoHelper()
	Expect(result.Code).To(Equal(3))
	for _, word := range words {
		Expect(result.Stdout).To(ContainSubstring(word))
	}
}

// interrupted runs the command until it ends by itself. Each time, its first write
// reaches the API server, and nothing more is answered. It returns the last run and the number of others.
func interrupted(between func(), args ...string) (last tool.Result, interruptions int) {
	GinkgoHelper()
	var mu sync.Mutex
	var cut, applied bool
	isCut := func(faultproxy.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		return cut
	}
	isNew := func(r faultproxy.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		// Each run applies the whole manifest again, so all its objects count as one. No other write comes twice.
		if applies := r.Query.Has("force"); cut || !isWrite(r) || applies && applied {
			return false
		}
		cut, applied = true, applied || r.Query.Has("force")
		return true
	}
	defer proxy.Inject(isCut, faultproxy.Status(http.StatusServiceUnavailable, "interrupted")).Lift()
	defer proxy.Inject(isNew, func(forward http.Handler, _ <-chan struct{}) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			reacting(forward).ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})
	}).Lift()

	for ; ; interruptions++ {
		if last = takeover(args...); !isCut(faultproxy.Request{}) {
			return last, interruptions
		}
		Expect(last.Code).To(Equal(1))
		Expect(last.Stderr).To(ContainSubstring("Run the command again"))
		Expect(interruptions).To(BeNumerically("<", 300), "the runs make no headway")
		between()
		mu.Lock()
		cut = false
		mu.Unlock()
	}
}
