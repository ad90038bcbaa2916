package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var someProviders = azuresim.Role{
	Actions: []string{"Microsoft.Network/*", "Microsoft.Compute/*", "Microsoft.Resources/*"},
}

var _ = DescribeTable("A group in which the identity cannot see everything", Label("guard"),
	func(limit func(), policy infrav1.DeletionPolicy) {
		cluster := readyCluster("")
		limit()
		setPolicy(cluster, policy)

		deleteCluster(cluster)
		if policy == infrav1.DeletionPolicyDeleteGroup {
			Expect(namesOf()).To(BeEmpty())
		} else {
			Expect(namesOf()).To(ConsistOf("demo"))
			expectLeft("lacks the right */read", "resource group demo")
		}
	},
	Entry("stays, and loses what is the cluster's", limitRoles, infrav1.DeletionPolicyDelete),
	Entry("stays if the identity may not even ask for its rights",
		func() { azure.Refuse(requests(http.MethodGet, azuresim.Permissions), azuresim.MissingRole()) },
		infrav1.DeletionPolicyDelete),
	Entry("goes under delete-group", limitRoles, infrav1.DeletionPolicyDeleteGroup),
)

func limitRoles() { Expect(azure.SetRoles(s.Group(), someProviders)).To(Succeed()) }
