package cluster_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/node"
)

var _ = Describe("A running manager", Ordered, func() {
	var (
		t        team
		machines int
	)
	// addMachines asks for more machines, and returns when Azure has begun to build one. They stay unfinished until
	// finish is called, which expects each to have been built once.
	addMachines := func(ctx context.Context, count int) (finish func()) {
		GinkgoHelper()
		hold := cluster.Azure.Hold(azuresim.Match{
			Scope: t.subscription, Method: http.MethodPut, Type: azuresim.VirtualMachines,
		})
		t.apply(ctx, t.machines(fmt.Sprintf("from-%d", machines), count))
		Eventually(ctx, t.inAzure).WithArguments(azuresim.VirtualMachines).ShouldNot(HaveLen(machines))
		machines += count
		return func() {
			GinkgoHelper()
			hold.Lift()
			t.expectReady(ctx, machines)
			for _, vm := range t.inAzure(azuresim.VirtualMachines) {
				Expect(cluster.Azure.Created(vm.ID())).To(Equal(1), vm.ID())
			}
		}
	}

	BeforeAll(func(ctx SpecContext) {
		installUsual(ctx)
		t = newTeam(ctx)
		machines = 1
		t.apply(ctx, t.plain(machines))
		t.expectReady(ctx, machines)
	})

	It("hands the lease and its unfinished machines to the standby when its pod is deleted", func(ctx SpecContext) {
		usual.kubectl(ctx, "scale", "--replicas=2")
		first := usual.awaitLeader(ctx)
		finish := addMachines(ctx, 3)

		Expect(cluster.Client.Delete(ctx, &first)).To(Succeed())

		Expect(usual.awaitLeader(ctx).UID).NotTo(Equal(first.UID))
		finish()
		usual.expectSound(ctx)
	})

	It("is followed by the standby when it is killed and cannot release the lease", func(ctx SpecContext) {
		first := usual.awaitLeader(ctx)
		finish := addMachines(ctx, 3)

		Expect(cluster.Kill(ctx, first)).To(Succeed())

		Eventually(ctx, usual.pods).Should(ContainElement(
			HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", BeEquivalentTo(1))))))
		usual.awaitLeader(ctx)
		finish()
	})

	It("loses no work in a rolling restart", func(ctx SpecContext) {
		finish := addMachines(ctx, 3)
		before := must(usual.pods(ctx))

		usual.kubectl(ctx, "rollout restart")

		Expect(before).NotTo(ContainElement(HaveField("UID", usual.awaitLeader(ctx).UID)))
		finish()
		usual.expectSound(ctx)
	})

	It("runs 100 machines within the memory limit that the manual gives", func(ctx SpecContext) {
		usual.kubectl(ctx, "scale", "--replicas=1")
		usual.kubectl(ctx, "set resources", "--limits=memory=96Mi")
		leader := usual.awaitLeader(ctx)

		addMachines(ctx, 100-machines)()

		usual.expectSound(ctx)
		// Go's limit leaves a tenth of the container's free, and 28 MiB for the program's code.
		Expect(metricsOf(ctx, leader)).To(MatchRegexp(`(?m)^go_gc_gomemlimit_bytes 6\.123\d*e\+07$`))
	})

	It("reaches the API server directly, and Azure through a proxy that refuses all else", func(ctx SpecContext) {
		usual.kubectl(ctx, "set env", "HTTPS_PROXY="+cluster.Azure.ProxyURL(), "SSL_CERT_FILE="+node.PodRoots)

		leader := usual.awaitLeader(ctx)

		Expect(leader.Spec.Containers[0].Env).NotTo(ContainElement(HaveField("Name", "NO_PROXY")))
		addMachines(ctx, 1)()
		Expect(metricsOf(ctx, leader)).To(ContainSubstring("capaz_"))
		usual.expectSound(ctx)
	})

	It("tells why it cannot lead, and leads once it may", func(ctx SpecContext) {
		kubectl(ctx, "delete", "--namespace", usual.namespace, "rolebinding/capz-leader-election-rolebinding")
		usual.kubectl(ctx, "rollout restart")
		usual.awaitRollout(ctx)

		Eventually(ctx, statusOf).WithArguments(must(usual.pods(ctx))[0]).
			Should(HaveField("LeaseError", ContainSubstring("forbidden")))
		Expect(doctor()(ctx)).To(HaveField("Stdout", ContainSubstring("it cannot take the lease")))

		checkout.deploy(ctx, "config/default")
		Expect(statusOf(ctx, usual.awaitLeader(ctx))).To(HaveField("LeaseError", BeEmpty()))
	})
})

// metricsOf scrapes a pod as Prometheus would, over TLS and with a service account's token.
func metricsOf(ctx context.Context, pod corev1.Pod) string {
	GinkgoHelper()
	Expect(cluster.ApplyYAML(ctx, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scraper}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scraper}
subjects: [{kind: ServiceAccount, namespace: default, name: default}]
`)).To(Succeed())
	token := strings.TrimSpace(kubectl(ctx, "create", "token", "default"))
	var metrics string
	Expect(env.Poll(ctx, func(ctx context.Context) (err error) {
		metrics, err = cluster.Kubectl(ctx, "get", "--raw=/metrics", "--kubeconfig=/dev/null", "--token="+token,
			"--server=https://"+net.JoinHostPort(pod.Status.PodIP, "8443"), "--insecure-skip-tls-verify")
		return err
	})).To(Succeed())
	return metrics
}
