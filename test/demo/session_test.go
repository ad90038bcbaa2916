package demo_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestDemo(t *testing.T) {
	RegisterFailHandler(Fail)
	// Cluster API works on a dozen clusters at once here.
	SetDefaultEventuallyTimeout(10 * time.Minute)
	SetDefaultEventuallyPollingInterval(2 * time.Second)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Demo")
}

// session is `KEEP=1 make demo` in one terminal, and a user in another.
type session struct {
	demo   *exec.Cmd
	screen *gbytes.Buffer
	exited chan struct{}
	// temp is the demo's TMPDIR, and home is the user's HOME.
	temp, home string
	// setup is the printed lines that prepare a shell, and suggestions is the commands that follow them.
	setup       string
	suggestions []string
}

var invitation = regexp.MustCompile(`(?s)In another terminal:\n(.*?)\n\n(.*)# Show Azure.*Ctrl-C`)

func startSession(ctx context.Context) *session {
	GinkgoHelper()
	s := &session{
		demo: exec.Command("make", "-C", repo.Path(), "demo", "KEEP=1"), screen: gbytes.NewBuffer(),
		exited: make(chan struct{}), temp: GinkgoT().TempDir(), home: GinkgoT().TempDir(),
	}
	s.demo.Env = append(os.Environ(), "TMPDIR="+s.temp)
	s.demo.Stdout, s.demo.Stderr = s.screen, s.screen
	s.demo.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Expect(s.demo.Start()).To(Succeed())
	go func() {
		defer close(s.exited)
		_ = s.demo.Wait() // make reports an interrupt as a failure.
	}()
	DeferCleanup(s.interrupt)

	var printed []string
	Eventually(ctx, func() []string {
		select {
		case <-s.exited:
			StopTrying("The demo has ended:\n" + s.shown()).Now()
		default:
		}
		printed = invitation.FindStringSubmatch(s.shown())
		return printed
	}).ShouldNot(BeEmpty())
	s.setup = printed[1]
	s.suggestions = slices.DeleteFunc(strings.Split(printed[2], "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(strings.TrimSpace(line), "#")
	})
	return s
}

func (s *session) shown() string { return string(s.screen.Contents()) }

// interrupt presses Ctrl-C, which signals the terminal's whole process group, and waits for the demo to end.
func (s *session) interrupt() {
	select {
	case <-s.exited:
	default:
		Expect(syscall.Kill(-s.demo.Process.Pid, syscall.SIGINT)).To(Succeed())
		Eventually(s.exited).Should(BeClosed())
	}
}

// shell returns a new shell of the user's, which is set up as the demo said and then runs a script.
func (s *session) shell(ctx context.Context, script string) *exec.Cmd {
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", s.setup+"\n"+script)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home}
	return shell
}

// output returns a function for Eventually, which gives what a script prints.
func (s *session) output(script string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		out, err := s.shell(ctx, script).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out)), err
	}
}

// run runs a script that must succeed.
func (s *session) run(ctx context.Context, script string) string {
	GinkgoHelper()
	out, err := s.output(script)(ctx)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// fields returns a function for Eventually, which gives one field of each object that `kubectl get` finds.
func (s *session) fields(objects, path string) func(context.Context) ([]string, error) {
	get := s.output("kubectl get " + objects + ` -o jsonpath='{range .items[*]}={` + path + `} {end}'`)
	return func(ctx context.Context) (values []string, err error) {
		out, err := get(ctx)
		for value := range strings.FieldsSeq(out) {
			values = append(values, strings.TrimPrefix(value, "="))
		}
		return values, err
	}
}
