package doctor_test

import (
	"bytes"
	"os/exec"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// installOverlay puts the Deployment and the roles of a folder of config in the spec's namespace.
func installOverlay(folder string) {
	GinkgoHelper()
	built := fixture.Must(exec.Command(fixture.Must(env.Tool("kustomize")), "build",
		repo.Path("config", folder)).Output())
	objects := slices.DeleteFunc(fixture.Must(
		env.ParseObjects(bytes.ReplaceAll(built, []byte("capz-system"), []byte(namespace)))), func(
		o *unstructured.Unstructured,
	) bool {
		return o.GetKind() != "Deployment" && o.GroupVersionKind().Group != rbacv1.GroupName
	})
	for _, object := range objects {
		// Nothing here aggregates roles.
		if object.GetName() == "capz-manager-rolebinding" {
			Expect(unstructured.SetNestedField(object.Object, "capz-base-manager-role", "roleRef", "name")).
				To(Succeed())
		}
	}
	Expect(server.Apply(ctx, objects...)).To(Succeed())
	DeferCleanup(func() error { return server.Delete(ctx, objects...) })
}

var _ = Describe("The manager's permissions", func() {
	missing := func() []doctor.Finding { return findings("permissions") }

	DescribeTable("are complete in", func(folder string) {
		installOverlay(folder)
		Expect(examineAs(admin, only("kinds")).Managers).To(HaveLen(1))
		Eventually(missing).Should(BeEmpty())
	},
		Entry(nil, "overlays/self-managed"),
		Entry(nil, "overlays/namespaced"),
	)

	It("need not include a write or a lease if it only observes", func() {
		installOverlay("overlays/observe-only")
		Eventually(missing).Should(BeEmpty())
	})

	It("are each named when they are taken away, with what that costs", func() {
		installOverlay("default")
		Eventually(missing).Should(BeEmpty())

		var role rbacv1.ClusterRole
		Expect(server.Client.Get(ctx, client.ObjectKey{Name: "capz-base-manager-role"}, &role)).To(Succeed())
		for i, rule := range role.Rules {
			role.Rules[i].Resources = append(slices.DeleteFunc(rule.Resources, func(resource string) bool {
				return slices.Contains([]string{
					"azureclusters/status", "tokenreviews", "azuremanagedclusters",
				}, resource)
			}), "others")
		}
		Expect(server.Client.Update(ctx, &role)).To(Succeed())
		Expect(server.Client.DeleteAllOf(ctx, &rbacv1.RoleBinding{}, client.InNamespace(namespace))).To(Succeed())
		Eventually(missing).Should(ConsistOf(
			finding(doctor.Error, "PermissionMissing", "capz-manager",
				"patch azureclusters.infrastructure.cluster.x-k8s.io/status"),
			finding(doctor.Error, "PermissionMissing", "capz-manager",
				"get, create, update leases.coordination.k8s.io in namespace "+namespace),
			finding(doctor.Warning, "PermissionMissing", "capz-manager", "tokenreviews", "metrics"),
		))
	})
})

var _ = Describe("The caller's permissions", func() {
	It("decide which checks are skipped, and the others are made", func() {
		create(servicePrincipal, "azure", "{selector: {matchLabels: {team: a}}}")
		create(azureCluster, "one", "azure", "", "status: "+unready("QuotaExceeded", "Warning", 0))
		tenant := fixture.Must(server.NewUser(ctx, "tenant", env.Role{Namespace: namespace, Rules: []rbacv1.PolicyRule{
			{
				APIGroups: []string{"infrastructure.cluster.x-k8s.io"},
				Resources: []string{"*"},
				Verbs:     []string{"get", "list"},
			},
		}}))

		report := examineAs(tenant, "-n", namespace)
		Expect(report.Findings).To(ConsistOf(finding(doctor.Error, "QuotaExceeded", "one")))
		skipped := map[string]string{}
		for _, skip := range report.Skipped {
			Expect(skip.Cause).To(ContainSubstring(`User "tenant" cannot`))
			skipped[skip.Check] += skip.Cause
		}
		for _, check := range []string{
			"manager", "controllers", "permissions", "conversion-webhooks", "admission-webhooks", "references",
			"leftovers",
		} {
			Expect(skipped).To(HaveKey(check))
		}
		Expect(skipped).To(HaveKeyWithValue("identities",
			And(ContainSubstring(`"secrets"`), ContainSubstring(`"namespaces"`))))
		Expect(skipped).NotTo(HaveKey("readiness"))
	})
})
