package install_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	ctlhome "github.com/capaz-project/capaz/v2/test/harness/clusterctl"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// clusterctl is the real program, with a home of its own and local repositories only.
type clusterctl struct{ environ []string }

// newClusterctl takes the provider azure from a release's folder.
func newClusterctl(azure string) clusterctl {
	GinkgoHelper()
	return clusterctl{must(ctlhome.Configure(GinkgoT().TempDir(), azure))}
}

// on points it at a management cluster, with the simulator as a proxy that refuses other hosts.
func (c clusterctl) on(m management) clusterctl {
	return c.with(append(m.Azure.Env(), "KUBECONFIG="+m.Kubeconfig)...)
}

// with adds NAME=value pairs to its environment.
func (c clusterctl) with(variables ...string) clusterctl {
	return clusterctl{slices.Concat(c.environ, variables)}
}

func (c clusterctl) run(ctx context.Context, args ...string) (string, error) {
	path, err := env.Tool("clusterctl")
	if err != nil {
		return "", err
	}
	return env.Run(ctx, c.environ, path, args...)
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

// certManager is what clusterctl looks for before it installs a provider.
var certManager = ctlhome.CertManager
