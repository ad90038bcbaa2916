package node

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

const containerdSocket = "/run/containerd/containerd.sock"

// Each pod has a link of its own to the node, which is all that it can reach.
const podNetwork = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
	"type": "host-local", "ranges": [[{"subnet": "10.244.0.0/22"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}`

func (n *Node) startContainerd(ctx context.Context) error {
	network, err := write("cni/pods.conflist", podNetwork)
	if err != nil {
		return err
	}
	config, err := write("containerd.toml", fmt.Sprintf(`
version = 2
root = %q
# The first would write to /opt, and the others would look for kernel modules and devices.
disabled_plugins = [
  "io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper", "io.containerd.snapshotter.v1.zfs",
]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
# Root may lack the right to lower the score. A profile would stay in the machine's kernel.
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = %q
conf_dir = %q
`, filepath.Join(folder, "containerd"), Image("pause"), debian("usr/lib/cni"), filepath.Dir(network)))
	if err != nil {
		return err
	}
	if err := n.start(debian("usr/bin/containerd"), "--config="+config); err != nil {
		return err
	}
	return env.Poll(ctx, func(ctx context.Context) error { return n.Load(ctx, "pause") })
}

// Image is the name under which the Makefile has packed a program for the node.
func Image(program string) string { return "example.com/node/" + program + ":test" }

// Load gives the node the Image of a program, since it can pull none.
func (n *Node) Load(ctx context.Context, program string) error {
	return ctr(ctx, "images", "import", repo.Path("bin", "node", program+".tar"))
}

// Kill ends a pod's container at once, as the kernel does when memory runs out.
func (n *Node) Kill(ctx context.Context, pod corev1.Pod) error {
	container := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	return ctr(ctx, "tasks", "kill", "--signal=KILL", container)
}

func ctr(ctx context.Context, args ...string) error {
	_, err := env.Run(ctx, nil, debian("usr/bin/ctr"),
		append([]string{"--address=" + containerdSocket, "--namespace=k8s.io"}, args...)...)
	return err
}
