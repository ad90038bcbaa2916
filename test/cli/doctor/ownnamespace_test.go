package doctor_test

import (
	"fmt"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func refusedFor(object string) OmegaMatcher {
	return MatchError(ContainSubstring("would go before " + object))
}

var _ = Describe("The manager's own namespace", Ordered, ContinueOnFailure, Label("full"), func() {
	var (
		suite    *fixture.Suite
		policies env.Objects
		// home is in the manager's namespace.
		home *fixture.Fixture
	)
	BeforeAll(func() {
		suite = fixture.NewSuite(fixture.Setup{
			Options: manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}},
		})
		policies = fixture.Must(env.Kustomize(ctx, "admission"))
	})
	BeforeEach(func() {
		home = suite.NewEmptyFixture()
		home.CreateSecrets()
		home.CreateIdentity()
	})

	Describe("with the admission policies", func() {
		deletion := func(f *fixture.Fixture) func() error {
			return func() error { return suite.Client.Delete(ctx, namespaceNamed(f.Namespace), client.DryRunAll) }
		}

		BeforeEach(func() {
			Expect(suite.Apply(ctx, policies...)).To(Succeed())
			DeferCleanup(func() error { return suite.Delete(ctx, policies...) })
			overlay := fixture.Must(env.Kustomize(ctx, "overlays/namespaced"))
			roles := slices.Concat(overlay.OfKind("Role"), overlay.OfKind("RoleBinding")).In(home.Namespace)
			for _, binding := range roles.OfKind("RoleBinding") {
				binding.Object["subjects"] = []any{
					map[string]any{"kind": "ServiceAccount", "namespace": home.Namespace, "name": "capz-manager"},
				}
			}
			Expect(suite.Apply(ctx, roles...)).To(Succeed())
		})

		It("cannot be deleted while a cluster elsewhere signs in with its Secret, unlike that cluster's", func() {
			tenant := suite.NewFixture()
			home.Annotate(home.Credential, "consent.infrastructure.cluster.x-k8s.io/all", "*")
			tenant.Patch(tenant.Identity, "spec: {clientSecret: {namespace: %s}}", home.Namespace)
			cluster := tenant.Cluster("")
			tenant.ExpectReady(cluster)
			Eventually(deletion(home)).Should(refusedFor("Secret credential"))

			By("even if every account there has a manager's rights")
			all := []string{"*"}
			Expect(suite.Client.Create(ctx, &rbacv1.Role{
				ObjectMeta: tenant.Named("all"),
				Rules:      []rbacv1.PolicyRule{{APIGroups: all, Resources: all, Verbs: all}},
			})).To(Succeed())
			Expect(deletion(tenant)()).To(Succeed())
			Expect(suite.Client.Create(ctx, &rbacv1.RoleBinding{
				ObjectMeta: tenant.Named("all"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "all"},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts"}},
			})).To(Succeed())
			Consistently(deletion(tenant)).Should(Succeed())

			tenant.RemoveNamespace()
			suite.AwaitDeletions()
			Eventually(deletion(home)).Should(Succeed())
		})

		It("cannot be deleted while a cluster elsewhere uses its identity", func() {
			home.Patch(home.Identity, "spec: {type: WorkloadIdentity, clientSecret: null}")
			tenant := suite.NewFixture()
			cluster := tenant.Cluster("identityRef: {namespace: " + home.Namespace + "}")
			Eventually(deletion(home)).Should(refusedFor("AzureClusterIdentity identity"))
			tenant.Annotate(cluster, infrav1.DeletionPolicyAnnotation, "keep-all")
			tenant.Remove(cluster)
			Eventually(deletion(home)).Should(Succeed())
		})

		It("cannot be deleted while it has a Cluster in Azure, and can with another provider's", func() {
			cluster := home.ASOOwner()
			Eventually(deletion(home)).Should(refusedFor("Cluster demo"))
			home.Patch(cluster, "spec: {infrastructureRef: {kind: DockerCluster}}")
			Eventually(deletion(home)).Should(Succeed())
		})
	})

	Describe("without them", func() {
		// deleteAndRescue stops the manager first, as the namespace controller does.
		deleteAndRescue := func(stuckOn string) string {
			GinkgoHelper()
			suite.StopControllers()
			defer suite.StartControllers()
			Eventually(suite.Client.Delete).WithArguments(ctx, namespaceNamed(home.Namespace)).Should(Succeed())
			home.ExpectGone(home.Bootstrap)
			Expect(examineAs(suite.User, only("manager")).Findings).
				To(ConsistOf(finding(doctor.Error, "NamespaceStuck", home.Namespace, stuckOn)))

			result := runAs(suite.User, "rescue", home.Namespace, "--apply",
				"--backup", filepath.Join(GinkgoT().TempDir(), "backup.yaml"))
			Expect(result.Code).To(BeZero())
			return result.Stdout
		}

		It("is rescued with the credential of a cluster elsewhere, which goes on", func() {
			tenant := suite.NewFixture()
			cluster := tenant.Cluster("identityRef: {namespace: " + home.Namespace + "}")
			tenant.ExpectReady(cluster)
			Eventually(func() []string { return fixture.Fresh(home, home.Credential).Finalizers }).Should(HaveLen(1))

			deleteAndRescue("Secret credential, AzureClusterIdentity identity")
			home.ExpectReady(home.Identity)
			tenant.ExpectReady(tenant.Worker("new", ""))

			tenant.RemoveNamespace()
			suite.AwaitDeletions()
			Expect(suite.Azure.List(tenant.Subscription)).To(BeEmpty())
			Eventually(func() []string { return fixture.Fresh(home, home.Credential).Finalizers }).Should(BeEmpty())
		})

		DescribeTable("is rescued with objects that keep their resources until they are deleted",
			func(build func() []conditions.Object) {
				objects := build()
				home.ExpectReady(objects...)
				home.Settle()
				writes := len(suite.Azure.Writes(home.Subscription))

				Expect(deleteAndRescue("Secret")).To(ContainSubstring("their resources go on running in Azure"))
				for _, object := range objects {
					home.ExpectUnready(object, infrav1.WaitingForOwnerReason)
				}
				Expect(suite.Azure.Writes(home.Subscription)).To(HaveLen(writes))

				for _, object := range objects {
					home.Remove(object)
				}
				for _, object := range objects {
					home.ExpectGone(object)
				}
				Expect(suite.Azure.List(home.Subscription)).To(BeEmpty())
			},
			Entry("of a self-managed cluster", func() []conditions.Object {
				return []conditions.Object{
					home.Cluster(""), home.Worker("one", ""), home.Pool("many", 1, "").AzureMachinePool,
				}
			}),
			Entry("of a typed AKS cluster", func() []conditions.Object {
				owner := home.ManagedOwner()
				home.ManagedCluster(owner)
				return []conditions.Object{home.ManagedControlPlane(owner), home.ManagedPool("system", "System")}
			}),
			Entry("of an inline AKS cluster", func() []conditions.Object {
				home.ASOCredential("aso-credential")
				owner := home.ASOOwner()
				return []conditions.Object{
					home.ASOCluster(owner, fixture.Resources(home.GroupManifest(""))),
					home.ASOControlPlane(owner, fixture.Resources(home.AKSManifest(""))),
					home.ASOPool("system", fixture.Resources(home.PoolManifest("system", "System", ""))),
				}
			}),
		)
	})
})

var _ = Describe("The admission policies for namespaces", Label("full"), func() {
	It("refuse nothing for want of a CRD", func() {
		own := fixture.Must(env.Start(ctx))
		DeferCleanup(own.Stop)
		install := fixture.Must(env.Kustomize(ctx, "default"))
		for _, kind := range []string{
			"Namespace", "ClusterRole", "ClusterRoleBinding",
			"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		} {
			Expect(own.Apply(ctx, install.OfKind(kind)...)).To(Succeed())
		}
		// Nothing here aggregates roles.
		fixture.Must(own.Grant(ctx, "system:serviceaccount:capz-system:capz-manager", env.Role{
			Rules: []rbacv1.PolicyRule{
				{APIGroups: []string{infrav1.GroupVersion.Group}, Resources: []string{"*"}, Verbs: []string{"patch"}},
			},
		}))
		held := fixture.Must(env.ParseObjects(fmt.Appendf(nil, secret, "inline",
			"namespace: capz-system, finalizers: ["+infrav1.InlineSecretFinalizer+"]")))
		Expect(own.Apply(ctx, held...)).To(Succeed())

		deletion := func() error { return own.Client.Delete(ctx, namespaceNamed("capz-system"), client.DryRunAll) }
		Eventually(deletion).Should(refusedFor("Secret inline"))
		Expect(own.DropFinalizers(ctx, held[0])).To(Succeed())
		Eventually(deletion).Should(Succeed())
	})
})
