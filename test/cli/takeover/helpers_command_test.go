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

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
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
	return run("takeover", stdin, args)
}

func turnback(args ...string) tool.Result {
	GinkgoHelper()
	return run("turnback", nil, args)
}

func run(command string, stdin io.Reader, args []string) tool.Result {
	GinkgoHelper()
	result := fixture.Must(tool.Call{
		Dir:   folder,
		Stdin: stdin,
		Args:  append([]string{command, "--kubeconfig=kubeconfig", "--timeout=90s"}, args...),
	}.Run(ctx))
	GinkgoWriter.Printf("$ capaz %s %s\n%s%s", command, strings.Join(args, " "), result.Stderr, result.Stdout)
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

// expectStopped checks that a takeover stops before any change, and returns what it says.
func expectStopped(words ...string) string {
	GinkgoHelper()
	result := takeoverWithoutWrites("--apply")
	expectStop(result, words...)
	return result.Stdout
}

// expectConfirmable checks that the stops give way to the flags which they print.
func expectConfirmable(stops string) {
	GinkgoHelper()
	flags := strings.Fields(strings.Join(regexp.MustCompile(`--confirm \S+`).FindAllString(stops, -1), " "))
	Expect(takeoverWithoutWrites(append(flags, "--manifest=no-crds.yaml")...).Code).To(BeZero())
}

// writesPerRun is how many writes an interrupted run gets to make. Each run is costly, so only a full test stops the
// command after every write.
func writesPerRun() int {
	if fixture.IsFullRun() {
		return 1
	}
	return 12
}

// interrupter lets some of the command's writes through, and from the last of them on has nothing answered.
type interrupter struct {
	mu sync.Mutex
	// writesLeft is zero once the run has been interrupted.
	writesLeft      int
	manifestApplied bool
}

func (i *interrupter) allow(writes int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.writesLeft = writes
}

func (i *interrupter) hasInterrupted() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.writesLeft == 0
}

// isLastWrite counts the writes, and matches the last that is allowed.
func (i *interrupter) isLastWrite(r faultproxy.Request) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	// Each run applies the whole manifest again, so all its objects count as one write. No other write comes twice.
	ofManifest := r.Query.Has("force")
	if i.writesLeft == 0 || !isWrite(r) || ofManifest && i.manifestApplied {
		return false
	}
	i.manifestApplied = i.manifestApplied || ofManifest
	i.writesLeft--
	return i.writesLeft == 0
}

// interrupted is interruptedRuns of a takeover.
func interrupted(between func(), args ...string) (last tool.Result, interruptions int) {
	GinkgoHelper()
	return interruptedRuns(takeover, between, args...)
}

// interruptedRuns runs a command until it ends by itself, and calls between after each interruption. The last write of
// a run reaches the API server, but gets no answer. It returns the last run and the number of the others.
func interruptedRuns(
	command func(...string) tool.Result, between func(), args ...string,
) (last tool.Result, interruptions int) {
	GinkgoHelper()
	// The seed shifts the points of interruption from one test run to the next.
	i := &interrupter{writesLeft: 1 + int(GinkgoRandomSeed())%writesPerRun()}
	afterInterruption := func(faultproxy.Request) bool { return i.hasInterrupted() }
	defer proxy.Inject(afterInterruption, faultproxy.Status(http.StatusServiceUnavailable, "interrupted")).Lift()
	defer proxy.Inject(i.isLastWrite, func(forward http.Handler, _ <-chan struct{}) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			reacting(forward).ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})
	}).Lift()

	for ; ; interruptions++ {
		last = command(args...)
		if !i.hasInterrupted() {
			return last, interruptions
		}
		Expect(last.Code).To(Equal(1))
		Expect(last.Stderr).To(ContainSubstring("Run the command again"))
		Expect(interruptions).To(BeNumerically("<", 300), "the runs make no headway")
		between()
		i.allow(writesPerRun())
	}
}

// examine asks capaz doctor, without the checks that need a manager in a pod or are not about the takeover.
func examine() (doctor.Report, tool.Result) {
	GinkgoHelper()
	result := fixture.Must(tool.Call{Dir: folder, Args: []string{
		"doctor", "--kubeconfig=kubeconfig",
		"--skip=manager,controllers,permissions,identities,readiness,references", "-o", "json",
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

// runRemedy runs the kubectl command that a stop has printed, and returns its output.
func runRemedy(stops string) string {
	GinkgoHelper()
	return fixture.RunKubectl(suite.User, regexp.MustCompile(`kubectl .*`).FindString(stops))
}

func followRemedy(stops string) {
	GinkgoHelper()
	Expect(runRemedy(stops)).To(ContainSubstring("patched"))
}
