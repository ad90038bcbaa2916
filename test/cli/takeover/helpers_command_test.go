package takeover_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

// takeover runs the command, whose output must never show a secret.
func takeover(args ...string) tool.Result {
	GinkgoHelper()
	return takeoverReading(nil, args...)
}

func takeoverReading(stdin io.Reader, args ...string) tool.Result {
	GinkgoHelper()
	result := fixture.Must(tool.Call{
		Dir:   folder,
		Stdin: stdin,
		Args:  append([]string{"takeover", "--kubeconfig=kubeconfig", "--timeout=90s"}, args...),
	}.Run(ctx))
	GinkgoWriter.Printf("$ capaz takeover %s\n%s%s", strings.Join(args, " "), result.Stderr, result.Stdout)
	Expect(stack.Markers(result.Stdout + result.Stderr)).To(BeEmpty())
	return result
}

var isWrite = faultproxy.Writes()

// takeoverWithoutWrites is takeover for a run that must change nothing.
func takeoverWithoutWrites(args ...string) tool.Result {
	GinkgoHelper()
	before := len(proxy.Requests(isWrite))
	result := takeover(args...)
	Expect(append([]faultproxy.Request{}, proxy.Requests(isWrite)[before:]...)).To(BeEmpty())
	return result
}

// expectStop checks that a run needs attention, and says all the words.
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
		cut = true
		applied = applied || r.Query.Has("force")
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

// examine asks capaz doctor, without the checks that need a manager in a pod or are not about the takeover.
func examine() (doctor.Report, tool.Result) {
	GinkgoHelper()
	result := fixture.Must(tool.Call{Dir: folder, Args: []string{
		"doctor", "--kubeconfig=kubeconfig",
		"--skip=manager,controllers,permissions,identities,readiness", "-o", "json",
	}}.Run(ctx))
	var report doctor.Report
	Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed(), result.Stderr)
	Expect(report.Managers).To(ConsistOf(HaveField("Product", BeEquivalentTo("capaz"))))
	return report, result
}

func expectNoLeftovers(but ...OmegaMatcher) {
	GinkgoHelper()
	report, result := examine()
	Expect(report.Findings).To(ConsistOf(but))
	Expect(result.Code).To(BeZero(), result.Stdout)
}

// followRemedy runs the kubectl command that a stop has printed.
func followRemedy(stops string) {
	GinkgoHelper()
	command := regexp.MustCompile(`kubectl .*`).FindString(stops)
	Expect(fixture.RunKubectl(suite.User, command)).To(ContainSubstring("patched"))
}
