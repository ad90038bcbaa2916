package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A VM that lacks a listed identity", func() {
	It("says so in VMIdentitiesReady, stays ready, and recovers", func() {
		id := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(s.Subscription, "identities"), "nodes")
		vm := s.ID(azuresim.VirtualMachines, "demo-0")
		seed(azuresim.Resource{"id": id})
		cluster := s.Cluster("")
		machine := s.Worker("demo-0",
			"{identity: UserAssigned, userAssignedIdentities: [{providerID: 'azure://"+id+"'}]}")
		s.ExpectReady(cluster, machine)
		identities := s.Condition(machine, infrav1.VMIdentitiesReadyCondition)

		change(vm, func(r azuresim.Resource) { r.Set("identity", azuresim.Resource{"type": "None"}) })
		s.Resync(machine)
		Eventually(identities).
			Should(fixture.BeFalseCondition("UserAssignedIdentityMissing", "nodes", "replace the machine"))
		s.ExpectReady(machine)
		s.ExpectRest(machine)

		Expect(azure.Update(vm, func(r azuresim.Resource) {
			r.Set("identity", azuresim.Resource{
				"type":                   "UserAssigned",
				"userAssignedIdentities": azuresim.Resource{strings.ToLower(id): azuresim.Resource{}},
			})
		})).To(Succeed())
		s.Resync(machine)
		Eventually(identities).Should(BeZero())
	})
})
