package converge_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A resource on record at an API version that Azure has retired", func() {
	const retired, current = "2020-01-01-preview", "2030-01-01-preview"
	at := func(version, fields string) graph.Resource {
		r := resource(routes, "location: westus2, properties: {"+fields+"}")
		r.APIVersion = version
		return r
	}

	It("is written at the version that a later release plans", func() {
		f := newFixture()
		f.build(groupWith(""), at(retired, ""))
		f.azure.RetireAPIVersion(azuresim.SubscriptionID, retired)

		Expect(f.engine().Observe(ctx, routes)).To(HaveField("ID", routes))
		Expect(f.apply(groupWith(""), at(current, "disableBgpRoutePropagation: true")).Err).To(Succeed())
		Expect(f.azure.Writes(azuresim.SubscriptionID)).To(HaveExactElements(HaveField("APIVersion", current)))
		Expect(f.options.Record.Entry(routes).APIVersion).To(Equal(current))
	})
})
