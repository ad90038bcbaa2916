package install_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// clusterctl is the real program, with a home of its own and local repositories only.
type clusterctl struct {
	home    string
	environ []string
}

// newClusterctl takes the provider azure from a release's folder.
func newClusterctl(azure string) clusterctl {
	GinkgoHelper()
	home := GinkgoT().TempDir()
	source := must(env.ClusterAPISource())
	_, coreVersion, _ := strings.Cut(filepath.Base(source), "@")
	// The harness installs and runs Cluster API's managers, so their components need only enter the inventory.
	standIn := func(label, namespace string) string {
		folder := filepath.Join(home, label, coreVersion)
		write(filepath.Join(folder, "metadata.yaml"), string(must(os.ReadFile(filepath.Join(source, "metadata.yaml")))))
		return write(filepath.Join(folder, "components.yaml"),
			"apiVersion: v1\nkind: Namespace\nmetadata: {name: "+namespace+"}\n")
	}
	config := filepath.Join(home, "config")
	write(filepath.Join(config, "cluster-api", "clusterctl.yaml"), fmt.Sprintf(`
providers:
- {name: azure, type: InfrastructureProvider, url: %q}
- {name: cluster-api, type: CoreProvider, url: %q}
- {name: kubeadm, type: BootstrapProvider, url: %q}
- {name: kubeadm, type: ControlPlaneProvider, url: %q}
cert-manager: {url: %q, timeout: 1m}
`,
		filepath.Join(azure, "infrastructure-components.yaml"),
		standIn("cluster-api", "capi-system"),
		standIn("bootstrap-kubeadm", "capi-kubeadm-bootstrap-system"),
		standIn("control-plane-kubeadm", "capi-kubeadm-control-plane-system"),
		standIn("cert-manager", "cert-manager"),
	))
	return clusterctl{home: home, environ: []string{
		"HOME=" + home,
		"XDG_CONFIG_HOME=" + config,
		"CLUSTERCTL_DISABLE_VERSIONCHECK=true",
		"GOPROXY=off",
		env.CollectLess,
	}}
}

// on points it at a management cluster, with the simulator as a proxy that refuses other hosts.
func (c clusterctl) on(m management) clusterctl {
	return c.with(append(m.Azure.Env(), "KUBECONFIG="+m.Kubeconfig)...)
}

// with adds NAME=value pairs to its environment.
func (c clusterctl) with(variables ...string) clusterctl {
	return clusterctl{c.home, slices.Concat(c.environ, variables)}
}

func (c clusterctl) run(ctx context.Context, args ...string) (string, error) {
	path, err := env.Tool("clusterctl")
	if err != nil {
		return "", err
	}
	return run(ctx, c.environ, path, args...)
}

// install runs a command that waits for the provider's Deployment, and runs that from the release's binary.
func (c clusterctl) install(ctx context.Context, m management, args ...string) *process.Manager {
	GinkgoHelper()
	ended := make(chan error, 1)
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		_, err := c.on(m).run(ctx, append(args, "--wait-providers")...)
		ended <- err
		if err != nil {
			giveUp(err)
		}
	}()
	running := m.runDeployment(waiting, stack.Namespace, deploymentName, released("manager"))
	Eventually(ctx, ended).Should(Receive(Succeed()))
	return running
}

// certManager returns the CRDs from which clusterctl concludes that cert-manager is installed.
func certManager() env.CRDs {
	const group = "cert-manager.io"
	return slices.Concat(env.SchemalessCRD(group, "Issuer", "v1"), env.SchemalessCRD(group, "Certificate", "v1"))
}
