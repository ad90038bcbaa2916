package node

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Kubectl runs the real kubectl as the administrator.
func (n *Node) Kubectl(ctx context.Context, args ...string) (string, error) {
	return env.Run(ctx, n.Environ(), kubernetes("kubectl"), args...)
}

// Environ gives a program kubectl and the administrator's kubeconfig.
func (n *Node) Environ() []string {
	return []string{
		"HOME=" + folder,
		"KUBECONFIG=" + n.Kubeconfig,
		"PATH=" + filepath.Dir(kubernetes("kubectl")) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
}

// PodLog returns all that a pod's container has written since it last started.
func (n *Node) PodLog(ctx context.Context, pod corev1.Pod) (string, error) {
	log, err := n.Clientset.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, new(corev1.PodLogOptions)).DoRaw(ctx)
	return string(log), err
}

// ProjectedFile returns a file that the kubelet has put in one of a pod's projected volumes.
func (n *Node) ProjectedFile(pod corev1.Pod, volume, file string) (string, error) {
	content, err := os.ReadFile(
		filepath.Join(kubeletFolder, "pods", string(pod.UID), "volumes", "kubernetes.io~projected", volume, file))
	return string(content), err
}

// Report adds the pods, the warnings and the end of each pod's log to the stack's report.
func (n *Node) Report(ctx context.Context, to io.Writer) {
	n.Stack.Report(ctx, to, metav1.NamespaceAll, "")
	for _, what := range [][]string{{"namespaces"}, {"pods"}, {"events", "--field-selector=type=Warning"}} {
		table, err := n.Kubectl(ctx, append([]string{"get", "--all-namespaces"}, what...)...)
		fmt.Fprintf(to, "--- The %s (error: %v)\n%s", what[0], err, table)
	}
	var pods corev1.PodList
	if err := n.Client.List(ctx, &pods); err != nil {
		fmt.Fprintf(to, "--- No logs of pods: %v\n", err)
	}
	for _, pod := range pods.Items {
		log, err := n.Kubectl(ctx, "logs", "--namespace", pod.Namespace, pod.Name, "--tail=20")
		fmt.Fprintf(to, "--- End of the log of pod %s (error: %v)\n%s", pod.Name, err, log)
	}
}
