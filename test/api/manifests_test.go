package api_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func kustomize(ctx context.Context, folder string) env.Objects {
	GinkgoHelper()
	built, err := env.Kustomize(ctx, folder)
	Expect(err).NotTo(HaveOccurred())
	return built
}

func find(all env.Objects, name string) *unstructured.Unstructured {
	GinkgoHelper()
	i := slices.IndexFunc(all, func(object *unstructured.Unstructured) bool { return object.GetName() == name })
	Expect(i).NotTo(Equal(-1), "%s is missing", name)
	return all[i]
}

var _ = Describe("The manifests", Ordered, func() {
	const v1beta1, v1beta2 = "cluster.x-k8s.io/v1beta1", "cluster.x-k8s.io/v1beta2"
	var install env.Objects

	BeforeAll(func(ctx SpecContext) {
		install = kustomize(ctx, "default")
		Expect(server.Apply(ctx, find(install, "capz-system"), find(install, "capz-manager"))).To(Succeed())
	})

	DescribeTable("are accepted, and declare their contracts", func(ctx SpecContext, dir, chosen, other string) {
		built := kustomize(ctx, dir)
		for _, object := range built {
			Expect(apply(ctx, object, client.DryRunAll, client.ForceOwnership)).To(Succeed())
			Expect(object.GetLabels()).To(HaveKeyWithValue("cluster.x-k8s.io/provider", "infrastructure-azure"))
		}
		for _, crd := range crds {
			labels := find(built, crd.Name).GetLabels()
			Expect(labels).To(HaveKeyWithValue(chosen, "v1beta1"), crd.Name)
			if kind := crd.Spec.Names.Kind; kind == cluster || strings.HasSuffix(kind, "ControlPlane") {
				Expect(labels).To(HaveKeyWithValue(other, ""), "%s would keep an earlier label in a merge", crd.Name)
			} else {
				Expect(labels).To(HaveKeyWithValue(other, "v1beta1"), crd.Name)
			}
		}
	},
		Entry("by default", "default", v1beta2, v1beta1),
		Entry("with the v1beta2 overlay", "overlays/v1beta2-contract", v1beta2, v1beta1),
		Entry("with the v1beta1 overlay", "overlays/v1beta1-contract", v1beta1, v1beta2),
	)

	DescribeTable("tell the contract to a manager that may not read the CRDs", func(ctx SpecContext, dir, want string) {
		var deployment appsv1.Deployment
		convert(find(kustomize(ctx, dir), "capz-controller-manager"), &deployment)
		Expect(deployment.Spec.Template.Spec.Containers[0].Args).To(ContainElement("--azurecluster-contract=" + want))
	},
		Entry("in the namespaced overlay", "overlays/namespaced", "v1beta2"),
		Entry("in the v1beta1 overlay", "overlays/v1beta1-contract", "v1beta1"),
	)

	It("run a pod with CAPZ's selector that restricted Pod Security admits", func(ctx SpecContext) {
		var deployment appsv1.Deployment
		convert(find(install, "capz-controller-manager"), &deployment)
		Expect(deployment.Spec.Selector.MatchLabels).To(Equal(map[string]string{
			"control-plane":             "capz-controller-manager",
			"cluster.x-k8s.io/provider": "infrastructure-azure",
		}))
		Expect(deployment.Spec.Template.Spec.Containers[0].Args).To(HaveEach(MatchRegexp(`^--[a-z-]+=`)))

		pod := &corev1.Pod{ObjectMeta: deployment.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		Expect(kube.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())
		pod.Spec.SecurityContext = nil
		Expect(kube.Create(ctx, pod, client.DryRunAll)).
			To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
	})

	It("bind the manager to its rules, which have no wildcard and delete only machines and what it must own", func() {
		var binding rbacv1.ClusterRoleBinding
		var aggregate, base rbacv1.ClusterRole
		convert(find(install, "capz-manager-rolebinding"), &binding)
		convert(find(install, binding.RoleRef.Name), &aggregate)
		convert(find(install, "capz-base-manager-role"), &base)

		Expect(binding.Subjects).
			To(ConsistOf(rbacv1.Subject{Kind: "ServiceAccount", Namespace: "capz-system", Name: "capz-manager"}))
		for key, value := range aggregate.AggregationRule.ClusterRoleSelectors[0].MatchLabels {
			Expect(base.Labels).To(HaveKeyWithValue(key, value))
		}
		var deletable []string
		for _, rule := range base.Rules {
			Expect(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs)).
				NotTo(ContainElement(BeElementOf("*", "deletecollection")))
			if slices.Contains(rule.Verbs, "delete") {
				deletable = append(deletable, rule.Resources...)
			}
		}
		Expect(deletable).To(ConsistOf("azuremachinepoolmachines", "azuremachines", "machines", "secrets",
			"configmaps"))
	})
})
