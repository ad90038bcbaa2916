package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = It("An ASO manifest does not rewrite the subnet of another namespace's cluster", Label("aso"), func() {
	s.ExpectReady(s.Cluster("networkSpec: {subnets: [{name: nodes, role: cluster}]}"))
	azure.ForgetRequests(s.Subscription)
	elsewhere := otherTenant(s.Name)
	elsewhere.ASOCredential("aso-credential")

	owner := "owner: {armId: " + s.Group() + "/providers/Microsoft.Network/virtualNetworks/demo-vnet}"
	cluster := elsewhere.ASOCluster(elsewhere.ASOOwner(),
		fixture.Resources(fixture.Manifest("VirtualNetworksSubnet", "nodes", owner+", addressPrefix: 10.9.0.0/24")))
	elsewhere.ExpectUnready(cluster, infrav1.NotOwnedReason, "subnet nodes", "another namespace")
	Expect(azure.Writes(s.Subscription)).To(BeEmpty())
})
