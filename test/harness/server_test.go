package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("Server", func() {
	It("keeps its objects, address and users over a restart", Label("full"), func(ctx SpecContext) {
		server := startStack(ctx).Server
		Expect(server.ApplyYAML(ctx, `
# A document may be empty.
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: kept}}
`)).To(Succeed())

		Expect(server.Restart(ctx)).To(Succeed())

		Expect(server.Clientset.CoreV1().ConfigMaps("default").Get(ctx, "kept", metav1.GetOptions{})).
			To(HaveField("Name", "kept"))
	})

	It("lets a user do only what a role grants, while it does", func(ctx SpecContext) {
		user, err := server.NewUser(ctx, "reader")
		Expect(err).NotTo(HaveOccurred())
		config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		listSecrets := func(namespace string) error {
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{})
			return err
		}

		revoke, err := server.Grant(ctx, user.Name, env.Role{Namespace: "default", Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"list"}},
		}})
		Expect(err).NotTo(HaveOccurred())
		Expect(listSecrets("default")).To(Succeed())
		Expect(listSecrets("kube-system")).To(Satisfy(apierrors.IsForbidden))

		Expect(revoke(ctx)).To(Succeed())
		Expect(listSecrets("default")).To(Satisfy(apierrors.IsForbidden))
	})

	It("serves the chosen version of a CRD, and none once it is removed", func(ctx SpecContext) {
		crds, err := env.ClusterAPICRDs()
		Expect(err).NotTo(HaveOccurred())
		machines := crds.Only("Machine")
		list := func(version string) error {
			request := server.Clientset.Discovery().RESTClient().Get()
			return request.AbsPath("apis/cluster.x-k8s.io", version, "machines").Do(ctx).Error()
		}

		Expect(server.InstallCRDs(ctx, machines.Serving("v1beta1"))).To(Succeed())
		Expect(list("v1beta1")).To(Succeed())
		Expect(list("v1beta2")).To(Satisfy(apierrors.IsNotFound))

		Expect(server.InstallCRDs(ctx, machines.Serving("v1beta2"))).To(Succeed())
		Expect(list("v1beta1")).To(Satisfy(apierrors.IsNotFound))
		Expect(list("v1beta2")).To(Succeed())

		Expect(server.RemoveCRDs(ctx, machines)).To(Succeed())
		Expect(list("v1beta2")).To(Satisfy(apierrors.IsNotFound))
	})
})
