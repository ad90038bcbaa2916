package cluster_test

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("The Helm chart of a release", Ordered, func() {
	var (
		chart string
		t     team
	)
	helm := func(ctx context.Context, args ...string) {
		GinkgoHelper()
		must(env.Run(ctx, cluster.Environ(), must(env.Tool("helm")), append(args, "--namespace", usual.namespace)...))
	}

	BeforeAll(func(ctx SpecContext) {
		installClusterAPI(ctx)
		chart = filepath.Join(checkout.release(ctx, scratch()),
			"capaz-"+strings.TrimPrefix(checkout.version, "v")+".tgz")
		kubectl(ctx, "create", "namespace", usual.namespace)
		kubectl(ctx, "label", "namespace", usual.namespace, "pod-security.kubernetes.io/enforce=restricted")
		afterwards(uninstallUsual)
		t = newTeam(ctx)
	})

	It("installs a manager that reaches Azure through a proxy with an authority of its own", func(ctx SpecContext) {
		kubectl(ctx, "create", "configmap", "proxy-ca", "--namespace", usual.namespace,
			"--from-file", cluster.Azure.CertFile())

		helm(ctx, "install", "capaz", chart, "--wait",
			"--set", "proxy.httpsProxy="+cluster.Azure.ProxyURL(), "--set", "proxy.caConfigMap=proxy-ca")

		Expect(usual.awaitLeader(ctx).Spec.Containers[0].Env).NotTo(ContainElement(HaveField("Name", "SSL_CERT_FILE")))
		Eventually(ctx, doctor()).Should(HaveField("Code", 0))
		t.apply(ctx, t.plain(1))
		t.expectReady(ctx, 1)
	})

	It("upgrades to two replicas, of which a drain may evict only one", func(ctx SpecContext) {
		helm(ctx, "upgrade", "capaz", chart, "--wait", "--reuse-values", "--set", "replicas=2")
		usual.awaitLeader(ctx)
		pods := must(usual.pods(ctx))
		evict := func(ctx context.Context, pod corev1.Pod) error {
			return cluster.Clientset.PolicyV1().Evictions(pod.Namespace).Evict(ctx,
				&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
		}

		kubectl(ctx, "cordon", pods[0].Spec.NodeName)
		Eventually(ctx, evict).WithArguments(pods[0]).Should(Succeed())
		Expect(evict(ctx, pods[1])).To(MatchError(apierrors.IsTooManyRequests, "refused by the budget"))

		kubectl(ctx, "uncordon", pods[0].Spec.NodeName)
		usual.awaitLeader(ctx)
	})

	It("leaves the CRDs and the clusters when it is uninstalled, and takes them back", func(ctx SpecContext) {
		cluster.Azure.ForgetRequests(t.subscription)

		helm(ctx, "uninstall", "capaz", "--wait")

		Eventually(ctx, allManagerPods).Should(BeEmpty())
		t.expectReady(ctx, 1)
		Expect(t.writes()).To(BeEmpty())

		helm(ctx, "install", "capaz", chart, "--wait")
		t.deleteClusters(ctx)
		usual.expectSound(ctx)
	})
})
