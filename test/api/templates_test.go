package api_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("Every template has the metadata that Cluster API passes on", func() {
	for _, crd := range crds {
		if !strings.HasSuffix(crd.Spec.Names.Kind, "Template") {
			continue
		}
		for _, version := range crd.Spec.Versions {
			template := version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["template"]
			Expect(template.Properties["metadata"].Properties).
				To(And(HaveKey("labels"), HaveKey("annotations")), "%s at %s", crd.Name, version.Name)
		}
	}
})

var _ = It("An AzureMachinePoolTemplate can change, so that its pools do", func(ctx SpecContext) {
	Expect(replace(ctx, create(ctx, poolTemplate, "template: {vmSize: a}"), "template: {vmSize: b}")).To(Succeed())
})
