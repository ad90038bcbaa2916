package converge_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("An operation whose polls say InProgress for good", func() {
	var f *fixture
	BeforeEach(func() {
		f = newFixture()
		f.build(groupWith(""), routeTable(), virtualNetwork())
		f.azure.StickPolls(azuresim.Match{})
	})

	It("ends when its resource has been created", func() {
		f.azure.Delay(writesTo(subnet), time.Minute)
		Expect(f.apply(smallCluster()...).Err).To(Succeed())
		Expect(f.written()).To(HaveExactElements(subnet))
	})

	It("ends when its resource has been updated", func() {
		wider := resource(network, "location: westus2, properties: {addressSpace: {addressPrefixes: [10.0.0.0/7]}}")
		Expect(f.apply(groupWith(""), routeTable(), wider).Err).To(Succeed())
		Expect(f.written()).To(HaveExactElements(network))
	})

	It("ends when its resource has been deleted", func() {
		Expect(f.apply(groupWith(""), virtualNetwork()).Err).To(Succeed())
		Expect(f.written()).To(HaveExactElements(routes))
		Expect(f.options.Record.Has(routes)).To(BeFalse())
	})

	It("ends with the deletion of a whole group", func() {
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.exists(group)).To(BeFalse())
	})

	It("is tried again when its resource has failed", func() {
		once := writesTo(subnet)
		once.Times = 1
		f.azure.FailOperations(once, azuresim.AllocationFailed())
		Eventually(func() error {
			f.clock.Step(time.Minute)
			return f.applyOnce(smallCluster()...).Err
		}).WithPolling(0).Should(Succeed())
		Expect(f.written()).To(HaveExactElements(subnet, subnet))
	})

	It("is waited for as long as its resource is busy, which is read once in two minutes", func() {
		f.azure.Hold(writesTo(network))
		wider := resource(network, "location: westus2, properties: {addressSpace: {addressPrefixes: [10.0.0.0/7]}}")
		start := f.clock.Now()
		for f.clock.Since(start) < 290*time.Second {
			halt := outcome.Of(f.applyOnce(groupWith(""), routeTable(), wider).Err)
			Expect(halt).To(HaveField("State", outcome.Waiting))
			f.clock.Step(halt.After)
		}
		Expect(f.written()).To(HaveExactElements(network))
		reads := azuresim.Match{ID: network.String(), Method: http.MethodGet, NoPolls: true}
		Expect(f.azure.Requests(azuresim.SubscriptionID).Matching(reads)).To(HaveLen(3),
			"one before the write, and two since")
	})
})
