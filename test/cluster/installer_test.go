package cluster_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/clusterctl"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/node"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// source is a folder with capaz's code, and the image that was built from it.
type source struct{ folder, image, version string }

var (
	checkout    = source{repo.Path(), node.Image("capaz"), "v2.1.0"}
	lastRelease = source{repo.Path("bin", "node", "last-release"), node.Image("last-release"), "v2.0.0"}
)

// make runs a target with the developer's Go settings, and with the cluster as the current one.
func (s source) make(ctx context.Context, args ...string) (string, error) {
	environ := slices.Concat(os.Environ(), cluster.Environ(), []string{"HOME=" + os.Getenv("HOME"), "MAKEFLAGS="})
	return env.Run(ctx, environ, "make", append([]string{"--silent", "-C", s.folder, "IMAGE=" + s.image}, args...)...)
}

func (s source) deploy(ctx context.Context, config string) {
	GinkgoHelper()
	must(s.make(ctx, "deploy", "CONFIG="+config))
}

// undeploy removes an installation as the manual says.
func (s source) undeploy(ctx context.Context, config string) {
	GinkgoHelper()
	manifest := write("manifest.yaml", must(s.make(ctx, "manifest", "CONFIG="+config)))
	kubectl(ctx, "delete", "--filename", manifest, "--ignore-not-found", "--timeout", env.Timeout.String())
}

// release makes a release, without programs, in a clusterctl repository. It returns the release's folder.
func (s source) release(ctx context.Context, dist string) string {
	GinkgoHelper()
	must(s.make(ctx, "release", "VERSION="+s.version, "DIST="+dist, "PLATFORMS="))
	return filepath.Join(dist, "infrastructure-azure", s.version)
}

// installUsual installs Cluster API, and capaz as the README says, for the time of the calling container or spec.
func installUsual(ctx context.Context) {
	GinkgoHelper()
	installClusterAPI(ctx)
	checkout.deploy(ctx, "config/default")
	afterwards(uninstallUsual)
	usual.awaitLeader(ctx)
}

func uninstallUsual(ctx context.Context) {
	GinkgoHelper()
	checkout.undeploy(ctx, "config/default")
	expectUninstalled(ctx)
}

func expectUninstalled(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, namesOf).
		WithArguments("crds,namespaces,clusterroles,clusterrolebindings,validatingadmissionpolicies").
		ShouldNot(ContainElement(MatchRegexp(`/(azure|capz|capaz)`)))
}

// namesOf lists objects as kind/name.
func namesOf(ctx context.Context, kinds string) ([]string, error) {
	names, err := cluster.Kubectl(ctx, "get", kinds, "--output=name")
	return strings.Fields(names), err
}

// clusterctlFor returns the real clusterctl, which takes the provider azure from a release's folder.
func clusterctlFor(ctx context.Context, release string, variables ...string) func(context.Context, ...string) string {
	GinkgoHelper()
	Expect(cluster.InstallCRDs(ctx, clusterctl.CertManager())).To(Succeed())
	environ := slices.Concat(cluster.Environ(), must(clusterctl.Configure(scratch(), release)), variables)
	return func(ctx context.Context, args ...string) string {
		GinkgoHelper()
		return must(env.Run(ctx, environ, must(env.Tool("clusterctl")), args...))
	}
}

// uninstallWithClusterctl takes the last two steps of the manual.
func uninstallWithClusterctl(ctx context.Context, ctl func(context.Context, ...string) string) {
	GinkgoHelper()
	ctl(ctx, "delete", "--infrastructure", "azure", "--include-crd", "--include-namespace")
	kubectl(ctx, "delete", "clusterroles,clusterrolebindings", "-l", "cluster.x-k8s.io/provider=infrastructure-azure")
	expectUninstalled(ctx)
}

// ownKustomization writes a user's kustomization of one of ours, and returns its folder.
func ownKustomization(base, namespace string) string {
	GinkgoHelper()
	name, tag, _ := strings.Cut(checkout.image, ":")
	folder := scratch()
	if filepath.IsAbs(base) {
		base = must(filepath.Rel(folder, base))
	}
	Expect(os.WriteFile(filepath.Join(folder, "kustomization.yaml"), fmt.Appendf(nil,
		"namespace: %s\nresources: [%q]\nimages: [{name: capaz, newName: %s, newTag: %s}]\n",
		namespace, base, name, tag), 0o600)).To(Succeed())
	return folder
}

// installNamespaced gives a team a manager of its own, after an administrator's part.
func installNamespaced(ctx context.Context, t team) manager {
	GinkgoHelper()
	kubectl(ctx, "apply", "--server-side", "-k", repo.Path("config", "crd"))
	kubectl(ctx, "apply", "--server-side", "-k", repo.Path("config", "admission"))
	kubectl(ctx, "apply", "-k", ownKustomization(repo.Path("config", "overlays", "namespaced"), t.namespace))
	own := manager{t.namespace, usual.name}
	own.awaitLeader(ctx)
	return own
}

// scratch returns an empty folder, which ends with the node. Ginkgo's own cannot be made during a clean-up.
func scratch() string {
	GinkgoHelper()
	return must(os.MkdirTemp("", "scratch"))
}

// write saves a file in a temporary folder, and returns its path.
func write(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(scratch(), name)
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}
