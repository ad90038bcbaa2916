// Package chart_test runs the real helm on charts/capaz.
package chart_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestChart(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chart")
}

var (
	otherHelm = flag.String("helm", "", "The path of a helm to test in place of bin/tools/helm")

	ctx   = context.Background()
	chart = repo.Path("charts", "capaz")
)

var _ = BeforeSuite(func() {
	Expect(env.DependOnSources("charts", "config", "hack")).To(Succeed())
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// run returns a program's output. The program gets an empty home, so it finds no kubeconfig of the developer's.
func run(program string, args ...string) (string, error) {
	output, err := env.Run(ctx, []string{"HOME=" + GinkgoT().TempDir()}, program, args...)
	if err != nil {
		return "", fmt.Errorf("%w%s", err, output)
	}
	return output, nil
}

// helm runs in capz-system, unless the arguments name another namespace.
func helm(args ...string) (string, error) {
	program := *otherHelm
	if program == "" {
		program = must(env.Tool("helm"))
	}
	return run(program, append([]string{"--namespace", installation.Namespace}, args...)...)
}

// file returns the path of a new file with this text.
func file(name, text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

// values returns the flag that gives helm this YAML.
func values(text string) string { return "--values=" + file("values.yaml", text) }

func template(chart string, flags ...string) (string, error) {
	return helm(append([]string{"template", "capaz", chart}, flags...)...)
}

func render(chart string, flags ...string) env.Objects {
	GinkgoHelper()
	return must(env.ParseObjects([]byte(must(template(chart, flags...)))))
}

// managerIn fails at a field that a Deployment does not have.
func managerIn(objects env.Objects) installation.Manager {
	GinkgoHelper()
	found := objects.OfKind("Deployment")
	Expect(found).To(HaveLen(1))
	deployment := &appsv1.Deployment{}
	converter := runtime.DefaultUnstructuredConverter
	Expect(converter.FromUnstructuredWithValidation(found[0].Object, deployment, true)).To(Succeed())
	return installation.Manager{Deployment: deployment}
}

// release packages the chart as a release does, and returns the archive's path.
func release(version, image string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	must(run(repo.Path("hack", "chart.sh"), "v"+version, image, dir))
	return filepath.Join(dir, "capaz-"+version+".tgz")
}
