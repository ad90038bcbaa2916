// Package node runs a whole Kubernetes of one node, with its real controllers, scheduler, kubelet and containerd. It
// works only in a process that hack/node/run.sh has started, and all of it ends with that process.
package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	name = "node"
	// folder is apart from the server's, which could not be removed while pods have volumes mounted in it.
	folder        = "/run/node"
	kubeletFolder = folder + "/kubelet"
)

// Node is a management cluster that runs pods, and its Azure.
type Node struct{ *stack.Stack }

// Start starts the cluster, and waits until it can run a pod.
func Start(ctx context.Context) (*Node, error) {
	if env.NodeAddress == "" {
		return nil, errors.New("a node would change this machine: run `make test-cluster`")
	}
	server, err := env.StartAt(ctx, env.Address{Port: 443},
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		// With no kube-proxy, webhooks are reached at their pods' addresses.
		"--enable-aggregator-routing",
		"--kubelet-preferred-address-types=InternalIP",
		"--feature-gates=MutatingAdmissionPolicy=true",
		"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	)
	if err != nil {
		return nil, err
	}
	s, err := stack.Around(server, azuresim.Options{})
	if err != nil {
		return nil, err
	}
	n := &Node{s}
	for _, step := range []func(context.Context) error{
		n.startControllers, n.startContainerd, n.startKubelet, n.routeToSimulator, n.awaitReady,
	} {
		if err := step(ctx); err != nil {
			return n, fmt.Errorf("starting the node: %w", err)
		}
	}
	return n, nil
}

func (n *Node) startControllers(context.Context) error {
	// Every pod gets this file, and so can trust the simulator without a volume of its own.
	simulator, err := os.ReadFile(n.Azure.CertFile())
	if err != nil {
		return err
	}
	roots, err := write("roots.crt", string(n.Authority.Cert)+string(simulator))
	if err != nil {
		return err
	}
	common := []string{"--kubeconfig=" + n.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	return errors.Join(
		n.start(kubernetes("kube-scheduler"), common...),
		n.start(kubernetes("kube-controller-manager"), append(common,
			"--use-service-account-credentials",
			"--service-account-private-key-file="+filepath.Join(n.AuthorityDir(), "tls.key"),
			"--root-ca-file="+roots,
			"--flex-volume-plugin-dir="+filepath.Join(folder, "volume-plugins"),
		)...),
	)
}

func (n *Node) startKubelet(context.Context) error {
	config, err := write("kubelet.yaml", fmt.Sprintf(`
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://%s
cgroupDriver: cgroupfs
failSwapOn: false
# These ask for nothing that root lacks in a container.
oomScoreAdj: 0
maxOpenFiles: 1024
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: %s
# No image can be pulled again, and the machine's free space is not the node's concern.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
localStorageCapacityIsolation: false
# Nothing outside the node can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
`, containerdSocket, filepath.Join(folder, "volume-plugins")))
	if err != nil {
		return err
	}
	return n.start(kubernetes("kubelet"), "--config="+config, "--kubeconfig="+n.Kubeconfig,
		"--node-ip="+env.Host, "--root-dir="+kubeletFolder, "--cert-dir="+filepath.Join(kubeletFolder, "pki"))
}

func (n *Node) awaitReady(ctx context.Context) error {
	return env.Poll(ctx, func(ctx context.Context) error {
		core := n.Clientset.CoreV1()
		node, err := core.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// The node has a taint until the controllers have seen it ready.
		if len(node.Spec.Taints) > 0 {
			return fmt.Errorf("the node is not ready: %v", node.Status.Conditions)
		}
		_, err = core.ServiceAccounts(corev1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// start runs one of the node's programs, with its log among the stack's.
func (n *Node) start(program string, args ...string) error {
	log := new(env.Log)
	n.Logs[filepath.Base(program)] = log
	path := fmt.Sprintf("PATH=%s:%s:%s", debian("usr/bin"), debian("usr/sbin"), os.Getenv("PATH"))
	_, err := env.StartProcess(log, program, args, []string{path, env.CollectLess})
	return err
}

// write saves a file in the node's folder, and returns its path.
func write(file, content string) (string, error) {
	path := filepath.Join(folder, file)
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

// kubernetes and debian give the paths of what `make test-cluster` has unpacked.
func kubernetes(program string) string { return repo.Path("bin", "k8s", "conda", "bin", program) }
func debian(path string) string        { return repo.Path("bin", "node", "debian", path) }
