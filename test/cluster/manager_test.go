package cluster_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// manager is a Deployment.
type manager struct{ namespace, name string }

// usual is capaz where every installer puts it by default.
var usual = manager{stack.Namespace, "capz-controller-manager"}

// kubectl runs a command, such as "set env", on the Deployment.
func (m manager) kubectl(ctx context.Context, command string, args ...string) string {
	GinkgoHelper()
	return kubectl(ctx, slices.Concat(
		strings.Fields(command), []string{"--namespace", m.namespace, "deployment/" + m.name}, args)...)
}

func (m manager) deployment(ctx context.Context) (deployment appsv1.Deployment) {
	GinkgoHelper()
	Expect(cluster.Client.Get(ctx, client.ObjectKey{Namespace: m.namespace, Name: m.name}, &deployment)).To(Succeed())
	return deployment
}

// awaitRollout waits until the Deployment has only ready pods of its present template.
func (m manager) awaitRollout(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		deployment := m.deployment(ctx)
		want := *deployment.Spec.Replicas
		g.Expect(deployment.Status).To(And(HaveField("ObservedGeneration", deployment.Generation),
			HaveField("UpdatedReplicas", want), HaveField("AvailableReplicas", want)))
		g.Expect(m.pods(ctx)).To(HaveLen(int(want)))
	}).Should(Succeed(), "the roll-out of %v", m)
}

func (m manager) pods(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := cluster.Client.List(ctx, &pods,
		client.InNamespace(m.namespace), client.MatchingLabels(m.deployment(ctx).Spec.Selector.MatchLabels))
	return pods.Items, err
}

// allManagerPods returns the pods of every installation of capaz.
func allManagerPods(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := cluster.Client.List(ctx, &pods)
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return strings.HasPrefix(pod.Namespace, "capi-")
	}), err
}

// leader returns the one pod that says that it leads.
func (m manager) leader(ctx context.Context) (corev1.Pod, error) {
	pods, err := m.pods(ctx)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		status, err := statusOf(ctx, pod)
		return err != nil || !status.Leading
	})
	if len(pods) != 1 {
		return corev1.Pod{}, errors.Join(errors.New("there is not exactly one leader"), err)
	}
	return pods[0], nil
}

// awaitLeader waits for the roll-out, and returns the pod that then leads.
func (m manager) awaitLeader(ctx context.Context) (leader corev1.Pod) {
	GinkgoHelper()
	m.awaitRollout(ctx)
	Eventually(ctx, func() (err error) {
		leader, err = m.leader(ctx)
		return err
	}).Should(Succeed())
	return leader
}

// statusOf reads /statusz through the API server, as `capaz doctor` does.
func statusOf(ctx context.Context, pod corev1.Pod) (status diagnostics.Status, err error) {
	body, err := cluster.Clientset.CoreV1().Pods(pod.Namespace).
		ProxyGet("http", pod.Name, "9440", "/statusz", nil).DoRaw(ctx)
	if err != nil {
		return status, err
	}
	return status, json.Unmarshal(body, &status)
}

// expectSound checks that no pod of the manager's has restarted or logged an error.
func (m manager) expectSound(ctx context.Context) {
	GinkgoHelper()
	for _, pod := range must(m.pods(ctx)) {
		Expect(pod.Status.ContainerStatuses).To(ConsistOf(HaveField("RestartCount", BeZero())))
		Expect(strings.Split(must(cluster.PodLog(ctx, pod)), "\n")).NotTo(ContainElement(MatchRegexp(`^E\d{4} `)))
	}
}
