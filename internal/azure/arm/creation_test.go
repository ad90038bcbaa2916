package arm_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = DescribeTableSubtree("A creation",
	func(variants azuresim.Variants, requests int) {
		network := group.Child(arm.Networks, "demo")
		subnet := network.Child(arm.Subnets, "nodes")
		create := func(id arm.ID, body string) error { return failure(client.Put(ctx, id, []byte(body), arm.Live{})) }

		BeforeEach(func() {
			azure.Configure(func(o *azuresim.Options) { o.Variants = variants })
			Expect(create(network,
				`{"location":"westus2","properties":{"addressSpace":{"addressPrefixes":["10.0.0.0/16"]}}}`)).
				To(Succeed())
			azure.ForgetRequests(azuresim.SubscriptionID)
		})

		It("makes a child, and does not overwrite one that someone else has just made", func() {
			Expect(create(subnet, `{"properties":{"addressPrefix":"10.0.1.0/24"}}`)).To(Succeed())
			Expect(azure.Requests("")).To(HaveLen(requests))

			Expect(create(subnet, `{"properties":{"addressPrefix":"10.0.2.0/24"}}`)).
				To(HaveField("Class", arm.Conflict))
			Expect(azure.Get(subnet.String()).Text("properties.addressPrefix")).To(Equal("10.0.1.0/24"))
		})

		It("does not overwrite a top-level resource that reads do not show yet", func() {
			table := group.Child(arm.RouteTables, "routes")
			azure.Lag(azuresim.Match{}, time.Minute)
			Expect(create(table, `{"location":"westus2","tags":{"owner":"first"}}`)).To(Succeed())
			Expect(create(table, `{"location":"westus2"}`)).To(HaveField("Class", arm.Conflict))
			Expect(azure.Get(table.String()).Tags()).To(HaveKey("owner"))
		})
	},
	Entry("where If-None-Match is about the resource", azuresim.Variants{}, 1),
	Entry("where If-None-Match is about the parent", azuresim.Variants{IfNoneMatchSeesParent: true}, 3),
)
