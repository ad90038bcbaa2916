package install_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const deploymentName = "capz-controller-manager"

// management is a stack in which the manager has only the rights that an installation gives it.
type management struct{ *stack.Stack }

func newManagement(ctx context.Context) management {
	GinkgoHelper()
	m := management{must(stack.Start(ctx, azuresim.Options{}))}
	DeferCleanup(m.Stop)

	var everywhere rbacv1.ClusterRoleBindingList
	Expect(m.Client.List(ctx, &everywhere)).To(Succeed())
	for _, binding := range everywhere.Items {
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == m.Account.Name }) {
			Expect(m.Client.Delete(ctx, &binding)).To(Succeed())
		}
	}
	Expect(m.Client.DeleteAllOf(ctx, new(rbacv1.RoleBinding), client.InNamespace(stack.Namespace))).To(Succeed())
	Eventually(ctx, m.allows).WithArguments(m.Account.Name, "", "list", "azureclusters").Should(BeFalse())
	return m
}

// allows asks the authorizer about a resource of the infrastructure group.
func (m management) allows(ctx context.Context, user, namespace, verb, resource string) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: verb, Group: "infrastructure.cluster.x-k8s.io", Resource: resource,
		},
	}}
	err := m.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

// runDeployment stands in for kube-controller-manager and a kubelet. It waits for a Deployment to have our image, and
// runs binary as its pod would: past admission, under its account, and with its arguments and environment.
func (m management) runDeployment(ctx context.Context, namespace, name, binary string) *process.Manager {
	GinkgoHelper()
	var deployment appsv1.Deployment
	Eventually(ctx, func(g Gomega) {
		g.Expect(m.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &deployment)).To(Succeed())
		g.Expect(deployment.Spec.Template.Spec.Containers).To(ConsistOf(HaveField("Image", image)))
	}).Should(Succeed())
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: deployment.Spec.Template.Spec,
	}
	Expect(m.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())

	m.aggregateRoles(ctx)
	account := must(m.NewUser(ctx, "system:serviceaccount:"+namespace+":"+pod.Spec.ServiceAccountName))
	Eventually(ctx, m.allows).WithArguments(account.Name, namespace, "watch", "azureclusters").Should(BeTrue())

	args := []string{
		// In a pod, the namespace comes from the service account's folder.
		"--leader-election-namespace=" + namespace,
		// A busy machine can meet these deadlines.
		"--leader-elect-lease-duration=3m", "--leader-elect-renew-deadline=2m",
		"--reconciler-requeue=1s",
	}
	for _, arg := range pod.Spec.Containers[0].Args {
		// The harness keeps the listeners on loopback.
		if !strings.HasPrefix(arg, "--health-addr=") && !strings.HasPrefix(arg, "--diagnostics-address=") {
			args = append(args, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", namespace))
		}
	}
	GinkgoT().Setenv("CAPAZ_MANAGER", binary)
	running := must(m.StartManagerAs(ctx, account, m.environment(ctx, pod), args...))

	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
		},
	}
	Expect(m.Client.Status().Update(ctx, &deployment)).To(Succeed())
	return running
}

func (m management) environment(ctx context.Context, pod *corev1.Pod) (environ []string) {
	GinkgoHelper()
	for _, variable := range pod.Spec.Containers[0].Env {
		value := pod.Namespace
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			var secret corev1.Secret
			err := m.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: ref.Name}, &secret)
			if err != nil {
				Expect(ref.Optional).To(HaveValue(BeTrue()), "the pod would not start: %v", err)
			}
			value = string(secret.Data[ref.Key])
		} else {
			Expect(variable.ValueFrom.FieldRef).To(HaveField("FieldPath", "metadata.namespace"))
		}
		environ = append(environ, variable.Name+"="+value)
	}
	return environ
}

func (m management) aggregateRoles(ctx context.Context) {
	GinkgoHelper()
	var all, parts rbacv1.ClusterRoleList
	Expect(m.Client.List(ctx, &all)).To(Succeed())
	for _, role := range all.Items {
		if role.AggregationRule == nil || !strings.HasPrefix(role.Name, "capz-") {
			continue
		}
		Expect(m.Client.List(ctx, &parts,
			client.MatchingLabels(role.AggregationRule.ClusterRoleSelectors[0].MatchLabels))).To(Succeed())
		role.Rules = nil
		for _, part := range parts.Items {
			role.Rules = append(role.Rules, part.Rules...)
		}
		Expect(m.Client.Update(ctx, &role)).To(Succeed())
	}
}

// checkInvariants ends every spec, and reports the state after a failure.
func (m management) checkInvariants(ctx context.Context) {
	GinkgoHelper()
	if m.Stack == nil {
		return
	}
	if CurrentSpecReport().Failed() {
		m.Report(ctx, GinkgoWriter, metav1.NamespaceAll, "")
	}
	Expect(m.Azure.RefusedHosts()).To(BeEmpty(), "something tried to reach a host that is not Azure's")
}
