// Package modules_test checks the repository as the go command of a stranger sees it.
package modules_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

const (
	repository        = "github.com/capaz-project/capaz"
	gateModule        = repository + "/gate"
	controllerRuntime = "sigs.k8s.io/controller-runtime"
)

func TestModules(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Modules")
}

// run runs a program in a folder, with more variables in its environment, and returns its output.
func run(ctx context.Context, dir string, environment []string, program string, args ...string) string {
	GinkgoHelper()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), environment...)
	var problems strings.Builder
	command.Stderr = &problems
	out, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), "%s %s\n%s", program, strings.Join(args, " "), problems.String())
	return strings.TrimSpace(string(out))
}

type module struct{ Path, Version string }

// directives are those of a go.mod or a go.work.
type directives struct {
	Require, Exclude []module
	Replace          []struct{ Old module }
}

func read(ctx context.Context, command, file string) (d directives) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(run(ctx, repo.Path(), nil, "go", command, "edit", "-json", file)), &d)).To(Succeed())
	return d
}

func (d directives) required(path string) module {
	GinkgoHelper()
	i := slices.IndexFunc(d.Require, func(m module) bool { return m.Path == path })
	Expect(i).NotTo(Equal(-1), "%s is not required", path)
	return d.Require[i]
}

var _ = It("go.mod has nothing that go install refuses, and go.work stands in for its gate", func(ctx SpecContext) {
	capaz := read(ctx, "mod", "go.mod")
	Expect(capaz.Replace).To(BeEmpty())
	Expect(capaz.Exclude).To(BeEmpty())
	Expect(read(ctx, "work", "go.work").Replace).To(ConsistOf(HaveField("Old", capaz.required(gateModule))))
})

var _ = It("make test-gate spans the releases of controller-runtime that the two modules name", func(ctx SpecContext) {
	oldest := read(ctx, "mod", "gate/go.mod").required(controllerRuntime).Version
	newest := read(ctx, "mod", "go.mod").required(controllerRuntime).Version
	Expect(os.ReadFile(repo.Path("Makefile"))).
		To(MatchRegexp(`\nCONTROLLER_RUNTIMES \?= %s \S+ %s\n`, oldest, newest))
})

var _ = Describe("From a tagged clone, and outside the checkout", Ordered, Label("full"), func() {
	const release = "v2.99.0"
	var scratch, gateVersion string
	var environment []string

	BeforeAll(func(ctx SpecContext) {
		scratch = GinkgoT().TempDir()
		gateVersion = read(ctx, "mod", "go.mod").required(gateModule).Version
		origin := filepath.Join(scratch, "origin")
		// The other modules come from this machine's cache, and the made-up tags stay out of that.
		run(ctx, repo.Path(), nil, "go", "mod", "download")
		run(ctx, repo.Path("gate"), []string{"GOWORK=off"}, "go", "mod", "download")
		downloads := filepath.Join(run(ctx, scratch, nil, "go", "env", "GOMODCACHE"), "cache", "download")
		environment = []string{
			"GOPROXY=file://" + downloads, "GOSUMDB=off", "GOPRIVATE=" + repository, "GONOPROXY=" + repository,
			"GOMODCACHE=" + filepath.Join(scratch, "modules"), "GOBIN=" + filepath.Join(scratch, "bin"),
			// With -trimpath, the build cache serves a later run although its modules are in another folder.
			"GOFLAGS=-modcacherw -trimpath", "GOWORK=off", "CGO_ENABLED=0",
			"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + repository,
		}

		// It gets the files as they are, committed or not.
		run(ctx, scratch, environment, "git", "init", "--quiet", "--bare", origin)
		git := func(args ...string) {
			GinkgoHelper()
			run(ctx, repo.Path(), environment, "git", append([]string{
				"--git-dir", origin, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.com",
			}, args...)...)
		}
		git("add", "--all")
		git("commit", "--quiet", "--message", "Release")
		git("tag", "gate/"+gateVersion)
		git("tag", release)
	})

	It("go get of the gate builds its example, and adds no other module to an operator's", func(ctx SpecContext) {
		operator := filepath.Join(scratch, "operator")
		Expect(os.CopyFS(operator, os.DirFS(repo.Path("gate", "examples", "operator")))).To(Succeed())
		Expect(os.Remove(filepath.Join(operator, "operator_test.go"))).To(Succeed())
		goIn := func(args ...string) string {
			GinkgoHelper()
			return run(ctx, operator, environment, "go", args...)
		}
		modules := func() []string { return strings.Split(goIn("list", "-m", "-e", "all"), "\n") }

		goIn("mod", "init", "example.com/operator")
		goIn("get", controllerRuntime+"@"+read(ctx, "mod", "gate/go.mod").required(controllerRuntime).Version)
		before := modules()
		goIn("get", gateModule+"@"+gateVersion)
		Expect(modules()).To(ConsistOf(append(before, gateModule+" "+gateVersion)))

		goIn("build", "-o", "operator", ".")
		Expect(goIn("version", "-m", "operator")).To(ContainSubstring("\t%s\t%s\t", gateModule, gateVersion))
	})

	It("go install gives both programs", func(ctx SpecContext) {
		for program, args := range map[string][]string{"capaz": {"version", "--client"}, "manager": {"--version"}} {
			run(ctx, scratch, environment, "go", "install", repository+"/v2/cmd/"+program+"@"+release)
			Expect(run(ctx, scratch, nil, filepath.Join(scratch, "bin", program), args...)).
				To(ContainSubstring(release))
		}
	})
})
