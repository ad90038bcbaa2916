package azure

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func TestAzure(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The demo's Azure")
}

var _ = Describe("A command", func() {
	const otherSubscription = "22222222-2222-3333-4444-555555555555"
	var (
		azure  *azuresim.Simulator
		socket string
		stop   func()

		hello = azuresim.GroupID(azuresim.SubscriptionID, "hello")
		vm    = azuresim.VirtualMachines.ID(hello, "worker")
	)
	send := func(args ...string) (string, error) { return Send(context.Background(), socket, args) }

	BeforeEach(func(ctx SpecContext) {
		azure = azuresim.New(azuresim.Options{})
		Expect(azure.Seed(azuresim.Resource{"id": vm},
			azuresim.Resource{"id": azuresim.GroupID(azuresim.SubscriptionID, "twin")},
			azuresim.Resource{"id": azuresim.GroupID(otherSubscription, "twin")},
		)).To(Succeed())
		socket = filepath.Join(GinkgoT().TempDir(), "socket")
		var err error
		stop, err = Serve(ctx, socket, NewConsole(azure))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stop)
	})

	DescribeTable("that is wrong says what would be right, and changes nothing",
		func(line, says string) {
			before := azure.Snapshot("")
			Expect(send(strings.Fields(line)...)).Error().To(MatchError(ContainSubstring(says)))
			Expect(azure.Snapshot("").Diff(before)).To(BeEmpty())
			Expect(send("show")).To(HaveSuffix("Faults: none"))
		},
		Entry(nil, "explode", "azure no-quota"),
		Entry(nil, "lock", "usage: azure lock GROUP"),
		Entry(nil, "no-quota now", "usage: azure no-quota"),
		Entry(nil, "lock helo", `there is no resource group "helo". Azure has: hello, twin`),
		Entry(nil, "show twin", "give one of these IDs:\n/subscriptions/"),
		Entry(nil, "delete-vm hello", `there is no VM "hello". Azure has: worker`),
		Entry(nil, "undo no-quota", "is not a fault that is on"),
	)

	It("shows a group by its ID, where two have one name", func() {
		Expect(send("show", azuresim.GroupID(otherSubscription, "twin"))).
			To(Equal("Subscription " + otherSubscription + "\nresourceGroups/twin\nFaults: none"))
	})

	It("deletes a VM by hand only once its group's lock is lifted", func() {
		Expect(send("lock", "HELLO")).To(ContainSubstring("refuses each deletion in hello"))
		Expect(send("delete-vm", "worker")).Error().To(MatchError(ContainSubstring("azure undo lock " + hello)))
		Expect(azure.Exists(vm)).To(BeTrue())

		Expect(send("undo", "lock", hello)).To(Equal("Faults: none"))
		Expect(send("delete-vm", "worker")).To(HavePrefix("Deleted worker"))
		Expect(azure.Exists(vm)).To(BeFalse())
	})

	It("says how to start a demo when none runs", func() {
		stop()
		Expect(send("show")).Error().To(MatchError(ContainSubstring("KEEP=1 make demo")))
	})
})

var _ = Describe("A write", func() {
	set := func(capacity float64, state string) azuresim.Resource {
		r := azuresim.Resource{}
		r.Set("sku.capacity", capacity)
		r.Set("properties.provisioningState", state)
		return r
	}

	DescribeTable("to a scale set needs quota and capacity only for more VMs",
		func(body, present azuresim.Resource, needs bool) {
			write := azuresim.Request{Method: http.MethodPatch, Type: azuresim.ScaleSets, Body: body}
			Expect(asksForVMs(write, present)).To(Equal(needs))
		},
		Entry("a new one", set(1, ""), nil, true),
		Entry("a new one that is empty", set(0, ""), nil, false),
		Entry("growing", set(3, ""), set(2, "Succeeded"), true),
		Entry("shrinking", set(1, ""), set(2, "Succeeded"), false),
		Entry("another change", azuresim.Resource{}, set(2, "Succeeded"), false),
		Entry("trying again", set(3, ""), set(3, "Failed"), true),
		Entry("giving up", set(2, ""), set(3, "Failed"), false),
	)
})
