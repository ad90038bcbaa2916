package azuresim_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Someone else", func() {
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{}) })

	It("seeds a child before its parent, and types that are not modelled", func() {
		account := Type("Microsoft.Storage/storageAccounts").ID(group, "logs")
		Expect(f.Seed(with(ruleBody("ssh", 100), "id", SecurityRules.ID(nsg, "ssh")))).To(Succeed())
		Expect(f.SeedJSON(fmt.Appendf(nil, `[{"id": %q, "tags": {"a": "b"}}, {"id": %q}]`, nsg, account))).To(Succeed())
		Expect(f.get(nsg).Body.At("properties.securityRules.ssh.properties.priority")).To(BeEquivalentTo(100))
		Expect(ids(f.get(group + "/resources").Body.Items("value"))).To(ConsistOf(vnet, nsg, account))
	})

	It("seeds nothing if one resource is malformed", func() {
		Expect(f.Seed(Resource{"id": nsg}, Resource{"id": nsg + "/securityRules"})).
			To(MatchError(ContainSubstring("is not the ID")))
		Expect(f.Exists(nsg)).To(BeFalse())
	})

	It("adds and removes children through their parent", func() {
		Expect(f.Update(vnet, func(r Resource) {
			r.Remove("properties.subnets.nodes")
			r.Append("properties.subnets", with(subnetBody("10.0.9.0/24"), "name", "theirs"))
		})).To(Succeed())
		Expect(ids(f.List(group, Subnets))).To(ConsistOf(Subnets.ID(vnet, "theirs")))
		Expect(f.Update(nsg, func(Resource) {})).To(MatchError(ErrNotFound))
	})

	It("cannot delete what is in use without detaching it", func() {
		f.mustPut(nsg, located())
		f.mustPut(subnet, with(subnetBody("10.0.0.0/24"), "properties.networkSecurityGroup.id", nsg))
		Expect(f.Delete(nsg)).To(MatchError(ContainSubstring("InUseNetworkSecurityGroupCannotBeDeleted")))
		Expect(f.DetachAndDelete(nsg)).To(Succeed())
		Expect(f.Get(subnet).At("properties.networkSecurityGroup")).To(BeNil())
		Expect(f.Deleted(nsg)).To(BeZero())
	})

	It("deletes only a VM", func() {
		f.machine("properties.storageProfile.osDisk.deleteOption", "Delete")
		Expect(f.DeleteVMOnly(vm)).To(Succeed())
		Expect(ids(f.List(group, VirtualMachines, Disks, NetworkInterfaces))).To(ConsistOf(disk, nic))
	})

	It("deletes a group slowly, and a client can join in", func() {
		finish, err := f.DeleteSlowly(group)
		Expect(err).NotTo(HaveOccurred())
		poll := f.delete(group).Header.Get("Location")
		Expect(f.get(poll).Status).To(Equal(202))
		finish()
		Expect(f.get(poll).Status).To(Equal(200))
		Expect(f.Tree("")).To(BeEmpty())
	})

	It("leaves a resource Failed, which cannot be referred to until it is written again", func() {
		Expect(f.Fail(subnet, Error{Code: "InternalServerError"})).To(Succeed())
		Expect(f.put(nic, nicBody())).To(beRefused(400, "ReferencedResourceNotProvisioned"))
		f.mustPut(subnet, f.Get(subnet))
		Expect(f.put(nic, nicBody())).To(beAccepted())
	})

	It("sees in a snapshot what changed, and not who passed through", func() {
		before := f.Snapshot(group)
		f.mustPut(nic, nicBody())
		Expect(f.Snapshot(vnet).Diff(before)).To(ConsistOf("removed " + group))
		f.delete(nic)
		Expect(f.Snapshot(group)).To(Equal(before))
		f.mustPut(subnet, subnetBody("10.0.0.0/23"))
		Expect(f.Snapshot(group).Diff(before)).To(ConsistOf(HavePrefix("changed " + subnet)))
	})

	It("prints a tree", func() {
		f.machine()
		Expect("\n" + f.Tree(SubscriptionID)).To(Equal(`
resourceGroups/demo
├── disks/vm-os
├── virtualMachines/vm (Standard_D2s_v3, running)
├── networkInterfaces/nic (10.0.0.4)
└── virtualNetworks/net (10.0.0.0/16)
    └── subnets/nodes (10.0.0.0/24)
`))
	})

	It("gets the same Azure from the same requests", func() {
		twin := withNetwork(Options{})
		f.machine()
		twin.machine()
		Expect(twin.List("")).To(Equal(f.List("")))
	})

	It("can look on while clients write in parallel", func() {
		var clients sync.WaitGroup
		for i := range 20 {
			clients.Go(func() {
				defer GinkgoRecover()
				f.mustPut(NetworkInterfaces.ID(group, fmt.Sprint("nic", i)), nicBody())
				f.get(vnet)
				f.Snapshot("")
			})
		}
		clients.Wait()
		addresses := map[string]bool{}
		for _, r := range f.List(group, NetworkInterfaces) {
			addresses[r.Text(configuration+"privateIPAddress")] = true
		}
		Expect(addresses).To(HaveLen(20))
	})
})

// BenchmarkMachine is a new simulator and nine requests: a network, a VM, and the deletion of their group.
func BenchmarkMachine(b *testing.B) {
	for b.Loop() {
		f := newFixture(Options{})
		for _, step := range []struct {
			method, id string
			body       Resource
		}{
			{http.MethodPut, group, located()}, {http.MethodPut, vnet, networkBody("10.0.0.0/16")},
			{http.MethodPut, subnet, subnetBody("10.0.0.0/24")},
			{http.MethodPut, nic, nicBody()},
			{http.MethodPut, vm, vmBody()},
			{http.MethodGet, vnet, nil},
			{http.MethodGet, nic, nil},
			{http.MethodGet, vm, nil},
			{http.MethodDelete, group, nil},
		} {
			if got, err := f.try(step.method, step.id, step.body); err != nil || got.Status >= 300 {
				b.Fatal(step.method, step.id, err, got.Raw)
			}
		}
	}
}
