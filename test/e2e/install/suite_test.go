// Package install_test installs, moves and removes capaz with the tools that its users have:
// make, git, kubectl and the real clusterctl.
package install_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestInstall(t *testing.T) {
	RegisterFailHandler(Fail)
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		SetDefaultEventuallyTimeout(env.Timeout)
	}
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Install")
}

const (
	version = "v2.0.0"
	image   = "example.com/team/capaz:" + version
	crdKind = "CustomResourceDefinition"
)

// dist is a temporary folder, outside the checkout, for `make release` to write to.
var dist string

var _ = BeforeSuite(func() {
	Expect(env.DependOnSources("config", "hack", "templates", "Makefile")).To(Succeed())
	dist = GinkgoT().TempDir()
})

var writeRelease = sync.OnceValues(func() (string, error) { return makeRelease(context.Background(), dist) })

// release returns the path of the release's folder, or of a file in it. The first call builds the release.
func release(file ...string) string {
	GinkgoHelper()
	must(writeRelease())
	return filepath.Join(dist, "infrastructure-azure", version, filepath.Join(file...))
}

// makeRelease builds for this machine alone and with the ordinary flags, so that Go's cache serves.
func makeRelease(ctx context.Context, dist string, variables ...string) (string, error) {
	return build(ctx, repo.Path(), append([]string{
		"release", "DIST=" + dist, "VERSION=" + version, "IMAGE=" + image,
		"PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH, "RELEASE_BUILD=CGO_ENABLED=0 go build",
	}, variables...)...)
}

// released returns the path of manager or capaz in the release.
func released(program string) string {
	GinkgoHelper()
	return release(program + "-" + runtime.GOOS + "-" + runtime.GOARCH)
}

// build runs make with the developer's Go settings, and no downloads.
func build(ctx context.Context, dir string, args ...string) (string, error) {
	return env.Run(ctx, append(os.Environ(), "GOPROXY=off", "MAKEFLAGS="), "make",
		append([]string{"--silent", "-C", dir}, args...)...)
}

func write(path, content string) string {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func parse(manifest string, err error) env.Objects {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return must(env.ParseObjects([]byte(manifest)))
}

func typed[T any](object *unstructured.Unstructured) *T {
	GinkgoHelper()
	value := new(T)
	Expect(kruntime.DefaultUnstructuredConverter.FromUnstructured(object.Object, value)).To(Succeed())
	return value
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
