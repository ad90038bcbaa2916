package faults_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A large cluster", func() {
	// largeSpec has subnets with a security group each, and by default a NAT gateway.
	largeSpec := func(subnets, tags int, tagName func(int) string) string {
		var spec strings.Builder
		spec.WriteString("additionalTags:\n")
		for i := range tags {
			fmt.Fprintf(&spec, "  %q: value\n", tagName(i))
		}
		spec.WriteString("networkSpec:\n  subnets:\n")
		for i := range subnets {
			const subnet = "{name: team-%[1]d, role: node, cidrBlocks: [10.%[2]d.0.0/24], securityGroup: {name: " +
				"rules-%[1]d}}"
			fmt.Fprintf(&spec, "  - "+subnet+"\n", i, i+2)
		}
		return spec.String()
	}

	DescribeTable("is built whole, and deleted whole, although its record has to be compressed",
		func(subnets int, tagFormat string) {
			f := newFixture(azuresim.Options{OperationDuration: noWait})
			cluster := f.Cluster(largeSpec(subnets, 40, func(i int) string { return fmt.Sprintf(tagFormat, i) }))
			f.settle()
			Expect(f.Azure.List(subscription, azuresim.Subnets)).To(HaveLen(subnets + 1))
			Expect(f.Azure.List(subscription, azuresim.SecurityGroups)).To(HaveLen(subnets + 1))
			Expect(f.records()["AzureCluster/"+cluster.Name]).To(HavePrefix(`{"version":2,`))

			f.deleteCluster(atOnce)
			f.settle()
			Expect(f.Azure.List(subscription)).To(BeEmpty())
		},
		Entry("because its tags have long names", 3, "%0300d"),
		Entry("because it has 40 subnets", Label("full"), 40, "cost-allocation-%d"),
	)

	It("is refused before the first write if the record could not list all of it", func() {
		longName := func(i int) string { return fmt.Sprintf("%0448d%x", 0, sha256.Sum256([]byte{byte(i)})) }
		f := newFixture(azuresim.Options{})
		cluster := f.Cluster(largeSpec(64, 46, longName))
		f.runFor(time.Second)
		Expect(f.Ready(cluster)()).To(fixture.BeFalseCondition(infrav1.InvalidSpecReason, "128 KiB"))
		Expect(f.Azure.Writes("")).To(BeEmpty())
	})
})
