package arm_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A 429", func() {
	get := func(t arm.Type, name string) func() error {
		return func() error { _, err := client.Get(ctx, group.Child(t, name)); return err }
	}
	remove := func(t arm.Type, name string) func() error {
		return func() error { return failure(client.Delete(ctx, group.Child(t, name))) }
	}
	requests := map[string]func() error{
		"read VM a":      get(arm.VMs, "a"),
		"read VM b":      get(arm.VMs, "b"),
		"delete VM a":    remove(arm.VMs, "a"),
		"delete VM b":    remove(arm.VMs, "b"),
		"list VMs":       func() error { _, err := client.List(ctx, group, arm.VMs, nil); return err },
		"read a NIC":     get(arm.NetworkInterfaces, "a"),
		"delete a NIC":   remove(arm.NetworkInterfaces, "a"),
		"delete a table": remove(arm.RouteTables, "a"),
		"read AKS a":     get(arm.ManagedClusters, "a"),
		"read AKS b":     get(arm.ManagedClusters, "b"),
	}
	held := func() (names []string) {
		for name, send := range requests {
			if arm.Is(send(), arm.Throttled) {
				names = append(names, name)
			}
		}
		return names
	}

	DescribeTable("holds what is limited and nothing else",
		func(answer azuresim.Error, words, refused string, others ...string) {
			azure.Refuse(azuresim.Match{Times: 1}, answer)
			Expect(requests[refused]()).To(MatchError(ContainSubstring("Azure is limiting " + words + ".")))
			Expect(held()).To(ConsistOf(append(others, refused)))
			clock.Step(time.Minute)
			Expect(held()).To(BeEmpty())
		},
		Entry("for Network's writes", azuresim.NetworkThrottled(time.Minute),
			"writes to Microsoft.Network in this subscription", "delete a NIC", "delete a table"),
		Entry("for Compute's writes", azuresim.ComputeThrottled("DeleteVMSubscriptionMaximum", time.Minute),
			"writes to Microsoft.Compute in this subscription", "delete VM a", "delete VM b"),
		Entry("for Compute's reads", azuresim.ComputeThrottled("LowCostGetSubscriptionMaximum", time.Minute),
			"reads from Microsoft.Compute in this subscription", "read VM a", "read VM b"),
		Entry("for Compute's lists", azuresim.ComputeThrottled("HighCostGetSubscriptionMaximum", time.Minute),
			"lists from Microsoft.Compute in this subscription", "list VMs"),
		Entry("for one VM", azuresim.ComputeThrottled("LowCostGetResource", time.Minute),
			"requests for this resource", "read VM a", "delete VM a"),
		Entry("for one AKS cluster", azuresim.Error{Status: 429, Code: "Throttled", RetryAfter: time.Minute},
			"requests for this resource", "read AKS a"),
	)

	DescribeTable("holds the whole subscription",
		func(answer azuresim.Error) {
			azure.Refuse(azuresim.Match{Times: 1}, answer)
			Expect(requests["read VM a"]()).To(MatchError(ContainSubstring("requests for this subscription")))
			Expect(held()).To(HaveLen(len(requests)))
		},
		Entry("if it is Resource Manager's", azuresim.Throttled(time.Minute)),
		Entry("if it is a proxy's", azuresim.Error{Status: http.StatusTooManyRequests, HTML: true}),
	)
})
