package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = DescribeTable("The bastion's subnet has by default",
	func(inAzure, pinned, want string) {
		c := NewCluster("").Built().Edit(bastion(""))
		if inAzure != "" {
			c.Azure.Seed(VNet.Child(arm.Subnets, "AzureBastionSubnet"), "properties: {addressPrefix: "+inAzure+"}")
		}
		if pinned != "" {
			c.Defaults["subnet/azurebastionsubnet/cidrBlocks"] = pinned
		}
		Expect(subnetIn(c.Graph(), "AzureBastionSubnet")).To(HaveKeyWithValue("addressPrefix", want))
	},
	Entry("a /26", "", "", "10.255.255.192/26"),
	Entry("the range that it has", "10.255.255.224/27", "", "10.255.255.224/27"),
	Entry("the range that an earlier release gave it", "10.255.255.224/27", "10.255.255.224/27", "10.255.255.224/27"),
	Entry("a /26 if an earlier release did not get to create it", "", "10.255.255.224/27", "10.255.255.192/26"),
)
