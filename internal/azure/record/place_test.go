package record_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var _ = DescribeTable("A place is the same",
	func(edit func(*record.Place), expected bool) {
		place := record.Place{Cloud: "c", Subscription: "s", Location: "l", Group: "g", NetworkGroup: "h", Network: "n"}
		edited := place
		edit(&edited)
		Expect(place.Is(edited)).To(Equal(expected))
	},
	Entry("in another case", func(p *record.Place) { p.Group = "G" }, true),
	Entry("not in another cloud", func(p *record.Place) { p.Cloud = "x" }, false),
	Entry("not in another subscription", func(p *record.Place) { p.Subscription = "x" }, false),
	Entry("not in another location", func(p *record.Place) { p.Location = "x" }, false),
	Entry("not in another group", func(p *record.Place) { p.Group = "x" }, false),
	Entry("not with another group for the network", func(p *record.Place) { p.NetworkGroup = "x" }, false),
	Entry("not with another network", func(p *record.Place) { p.Network = "x" }, false),
)
