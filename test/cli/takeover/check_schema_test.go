package takeover_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

type definition = apiextensionsv1.CustomResourceDefinition

func crdOf(resource string) *definition {
	GinkgoHelper()
	crd := &definition{}
	Expect(suite.Client.Get(ctx, client.ObjectKey{Name: resource + "." + infrav1.GroupVersion.Group}, crd)).
		To(Succeed())
	return crd
}

// editCRDForSpec changes one of CAPZ's CRDs as a later release might, until the spec ends.
func editCRDForSpec(resource string, edit func(*definition)) {
	GinkgoHelper()
	crd := crdOf(resource)
	before := crd.Spec.DeepCopy()
	edit(crd)
	Expect(suite.Client.Update(ctx, crd)).To(Succeed())
	DeferCleanup(func() {
		crd := crdOf(resource)
		crd.Spec = *before
		Expect(suite.Client.Update(ctx, crd)).To(Succeed())
	})
}

func storingV1beta2(crd *definition) {
	stored := &crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions,
		func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
	later := *stored
	later.Name = "v1beta2"
	stored.Storage = false
	crd.Spec.Versions = append(crd.Spec.Versions, later)
}

// holdLease has someone hold a manager's lease in the cluster's namespace.
func (s *capzCluster) holdLease() *object {
	GinkgoHelper()
	return fixture.Create(s.Fixture, parse(`{apiVersion: coordination.k8s.io/v1, kind: Lease,
		metadata: {name: controller-leader-election-capz},
		spec: {holderIdentity: elsewhere, leaseDurationSeconds: 3600, renewTime: %q}}`,
		time.Now().Format(metav1.RFC3339Micro)).In(s.Namespace)[0])
}

// describeUnknowns is describeStops for what only a later or another build of CAPZ has.
func describeUnknowns(clusters func() (borrowed, managed *capzCluster)) {
	Context("stops at what capaz does not know, such as", func() {
		var borrowed, managed *capzCluster
		BeforeEach(func() { borrowed, managed = clusters() })

		// keep patches a field into an object, once the API server has stopped dropping it.
		keep := func(s *capzCluster, o *object, patch, path string) {
			GinkgoHelper()
			Eventually(func(g Gomega) {
				tried := o.DeepCopy()
				g.Expect(suite.Client.Patch(ctx, tried, merge(patch), client.DryRunAll)).To(Succeed())
				g.Expect(fieldsOf(tried).At(path)).NotTo(BeNil())
			}).Should(Succeed())
			patchForSpec(s, o, "%s", patch)
		}

		It("a field that its CRDs would drop, in an object of any kind", func() {
			editCRDForSpec("azureclusters", env.DropSchema)
			editCRDForSpec("azureclusteridentities", env.DropSchema)
			keep(borrowed, borrowed.azure(infrav1.AzureClusterKind, borrowed.Name),
				`{"spec": {"networkSpec": {"apiServerLB": {"privateLinks": [{"name": "link"}]}}}}`,
				"spec.networkSpec.apiServerLB.privateLinks")
			identity := list(infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind),
				client.InNamespace(managed.Namespace))[0]
			keep(managed, identity, `{"spec": {"later": "`+stack.ClientSecret+`"}}`, "spec.later")
			expectConfirmable(expectStopped(
				"AzureCluster "+borrowed.Namespace+
					"/borrowed-network would lose spec.networkSpec.apiServerLB.privateLinks,",
				"/"+identity.GetName()+" would lose spec.later,"))
		})

		It("an object of a kind that it lacks", func() {
			later := env.SchemalessCRD(infrav1.GroupVersion.Group, "AzureGadget", infrav1.GroupVersion.Version)
			Expect(suite.InstallCRDs(ctx, later)).To(Succeed())
			DeferCleanup(suite.RemoveCRDs, ctx, later)
			fixture.Create(borrowed.Fixture, borrowed.Object(infrav1.GroupVersion.String(), "AzureGadget", "new", nil))
			expectConfirmable(expectStopped("has no kind AzureGadget"))
		})

		DescribeTable("a stored v1beta2, with remedies that work", func(resource string) {
			editCRDForSpec(resource, storingV1beta2)
			followRemedy(expectStopped("does not store and serve v1beta1"))
			followRemedy(expectStopped("may be stored as v1beta1 or v1beta2"))
			Expect(crdOf(resource).Status.StoredVersions).To(ConsistOf("v1beta1"))
			Expect(takeoverWithoutWrites("--manifest=components.yaml").Code).To(BeZero())
		},
			Entry("for a kind that has objects", "azureclusteridentities"),
			Entry("for one that has none, and no conversion webhook", "azureasomanagedclustertemplates"),
		)

		It("no stored v1alpha1 of an inline kind, which its CRDs serve too", func() {
			crd := crdOf("azureasomanagedclusters")
			borrowed.PatchStatus(crd, "{storedVersions: [v1alpha1, v1beta1]}")
			defer borrowed.PatchStatus(crd, "{storedVersions: [v1beta1]}")
			Expect(takeoverWithoutWrites("--manifest=components.yaml").Code).To(BeZero())
		})

		It("a Cluster API that lacks the contract of its manifest", func() {
			write("old-contract.yaml", kustomized("overlays/v1beta1-contract"))
			expectStop(takeoverWithoutWrites("--apply", "--manifest=old-contract.yaml"),
				"without the label cluster.x-k8s.io/v1beta2", "without the v1beta1-contract overlay")
		})

		It("a manager's image, until it is told whose that is", func() {
			const unknown = "example.com/provider:latest"
			patchForSpec(borrowed, component(managerName),
				"spec: {template: {spec: {containers: [{name: manager, image: %q}]}}}", unknown)
			stops := expectStopped("runs " + unknown + ", which cannot be identified")
			Expect(runRemedy(stops)).To(ContainSubstring("annotated"))
			defer borrowed.Annotate(component(managerName), "infrastructure.cluster.x-k8s.io/capz-image", nil)
			Expect(takeoverWithoutWrites("--manifest=no-crds.yaml").Stdout).
				To(And(ContainSubstring("scale Deployment capz-system/"+managerName), Not(ContainSubstring("STOP"))))
		})

		It("a manager's container, and a manager that has no Deployment", func() {
			manager := component(managerName)
			borrowed.Patch(manager.DeepCopy(), "spec: {template: {spec: {containers: [{name: capz, image: capz}]}}}")
			expectStopped("it has no container manager")

			borrowed.Remove(manager)
			manager.SetResourceVersion("")
			DeferCleanup(func() {
				fixture.Create(borrowed.Fixture, manager)
				play()
			})
			defer borrowed.Remove(borrowed.holdLease())
			expectStopped("a manager that cannot be identified holds Lease " + borrowed.Namespace)
		})
	})
}
