package memory

import (
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMemory(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Memory")
}

func failing(err error) memlimit.Provider { return func() (uint64, error) { return 0, err } }

var _ = DescribeTable("Go's memory limit",
	func(given string, container memlimit.Provider, wantMiB int) {
		limit, found := memoryLimit(given, container)
		Expect(found).To(Equal(wantMiB > 0))
		Expect(limit >> 20).To(BeEquivalentTo(wantMiB))
	},
	Entry("follows the container's", "", memlimit.Limit(256<<20), 202),
	Entry("is half of a very small one", "", memlimit.Limit(48<<20), 24),
	Entry("is left to GOMEMLIMIT", "off", memlimit.Limit(256<<20), 0),
	Entry("is not set where cgroup v2 has none", "", failing(memlimit.ErrNoLimit), 0),
	Entry("nor where v1 has none", "", memlimit.Limit(9223372036854771712), 0),
	Entry("nor without cgroups", "", failing(memlimit.ErrNoCgroup), 0),
)
