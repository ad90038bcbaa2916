package api_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = DescribeTableSubtree("The ASO kind", func(kind string) {
	const resources = `resources: [{apiVersion: a.azure.com/v1, kind: Any, metadata: {name: a, labels: {b: c}},
		spec: {deep: [{unknown: d}]}}]`

	It("has all that CAPZ's has, at both versions alike", func() {
		capz, err := env.CAPZCRDs(shared.Path("capz", "crds"))
		Expect(err).NotTo(HaveOccurred())
		original := capz.Only(kind)[0]
		crd := crds.Only(kind)[0]
		Expect(crd.Spec.Names.Plural).To(Equal(original.Spec.Names.Plural))
		Expect(crd.Spec.Conversion).To(Or(BeNil(), HaveField("Strategy", apiextensionsv1.NoneConverter)))
		Expect(crd.Spec.Versions).To(HaveLen(2))
		for i, theirs := range original.Spec.Versions {
			ours := crd.Spec.Versions[i]
			Expect(ours).To(And(HaveField("Name", theirs.Name), HaveField("Served", true),
				HaveField("Storage", theirs.Storage), HaveField("Subresources", theirs.Subresources)))
			Expect(ours.Schema.OpenAPIV3Schema.Properties).
				To(Equal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties))
		}
		ours := fieldsOf(crd)
		for path, theirs := range fieldsOf(original) {
			Expect(ours).To(HaveKey(path))
			Expect(storage(ours[path])).To(Equal(storage(theirs)), path)
			Expect(theirs.Required).To(ContainElements(ours[path].Required), path)
		}
	})

	It("keeps a manifest that was stored at v1alpha1, and takes it again", func(ctx SpecContext) {
		old := newObject(kind, resources)
		old.SetAPIVersion(infrav1.GroupVersion.Group + "/v1alpha1")
		Expect(apply(ctx, old)).To(Succeed())

		stored := old.DeepCopy()
		stored.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
		Expect(apply(ctx, stored)).To(Succeed())
		Expect(kube.Get(ctx, client.ObjectKeyFromObject(old), stored)).To(Succeed())
		Expect(stored.Object["spec"]).To(Equal(old.Object["spec"]))
		Expect(stored.GetGeneration()).To(BeEquivalentTo(1))
		if !strings.HasSuffix(kind, "Template") {
			Expect(stored.Object["status"]).To(HaveKeyWithValue("observedGeneration", int64(-1)))
		}
	})

	It("accepts an empty spec, and any change to it", func(ctx SpecContext) {
		Expect(replace(ctx, create(ctx, kind, ``), resources)).To(Succeed())
	})
},
	EntryDescription("%s"),
	Entry(nil, infrav1.AzureASOManagedClusterKind), Entry(nil, infrav1.AzureASOManagedClusterTemplateKind),
	Entry(nil, infrav1.AzureASOManagedControlPlaneKind), Entry(nil, infrav1.AzureASOManagedControlPlaneTemplateKind),
	Entry(nil, infrav1.AzureASOManagedMachinePoolKind), Entry(nil, infrav1.AzureASOManagedMachinePoolTemplateKind),
)
