package handback

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

var _ = It("A handback stops at someone else's route table, and does not advise taking it", func() {
	spec := cluster("networkSpec: {subnets: [{name: nodes, role: node, routeTable: {name: theirs}}]}")
	stops := planned(infrav1.AzureClusterKind, "demo", spec,
		recorded(nil, group, group.Child(arm.Networks, "demo-vnet"))).stops
	Expect(stops).To(ContainElement(HaveField("Problem", ContainSubstring("route table theirs, which is not its own"))))
	Expect(stops).To(HaveEach(HaveField("Remedy", Not(ContainSubstring("tag")))))
})
