package converge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

var _ = DescribeTableSubtree("A record that does not track a manifest's ordinary fields",
	func(forgetFields func(*fixture)) {
		const field = "properties.disableBgpRoutePropagation"
		withField := func() graph.Resource {
			return resource(routes, "location: westus2, properties: {disableBgpRoutePropagation: true}")
		}
		var f *fixture
		BeforeEach(func() {
			f = newFixture()
			f.options.Policy = graph.ManifestPolicy()
			f.options.Policy.ResetDropped = false
			f.build(groupWith(""), withField())
			forgetFields(f)
			f.options.Policy = graph.ManifestPolicy()
		})

		It("leads to no reset of a field that is gone from the manifest already", func() {
			Expect(f.apply(groupWith(""), routeTable()).Notes).To(BeEmpty())
			Expect(f.written()).To(BeEmpty())
			Expect(f.azure.Get(routes.String()).At(field)).To(BeTrue())
		})

		It("learns the fields of the manifest with no write, and resets one that leaves later", func() {
			f.apply(groupWith(""), withField())
			Expect(f.written()).To(BeEmpty())

			Expect(f.apply(groupWith(""), routeTable()).Err).To(Succeed())
			Expect(f.azure.Get(routes.String()).At(field)).To(BeFalse())
		})
	},
	Entry("because an earlier release wrote it", func(*fixture) {}),
	Entry("because it was lost", (*fixture).loseRecord),
)
