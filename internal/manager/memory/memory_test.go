package memory

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMemory(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Memory")
}

var _ = DescribeTable("Go's memory limit",
	func(given, cgroups string, files map[string]string, wantMiB int) {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(cgroups)}}
		for name, text := range files {
			root["sys/fs/cgroup/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		limit, found := memoryLimit(root, given)
		Expect(found).To(Equal(wantMiB > 0))
		Expect(limit >> 20).To(BeEquivalentTo(wantMiB))
	},
	Entry("follows cgroup v2", "", "0::/\n", map[string]string{"memory.max": "268435456"}, 202),
	Entry("follows a pod's, above a container that has none", "", "0::/pod/manager\n",
		map[string]string{"pod/memory.max": "268435456", "pod/manager/memory.max": "max"}, 202),
	Entry("follows cgroup v1, of which only the container's part is mounted", "",
		"5:cpu,cpuacct:/x\n4:memory:/kubepods/pod/manager\n0::/\n",
		map[string]string{"memory/memory.limit_in_bytes": "268435456", "x/memory.max": "1"}, 202),
	Entry("is half of a very small one", "", "0::/\n", map[string]string{"memory.max": "50331648"}, 24),
	Entry("is left to GOMEMLIMIT", "off", "0::/\n", map[string]string{"memory.max": "268435456"}, 0),
	Entry("is not set where v2 has none", "", "0::/\n", map[string]string{"memory.max": "max"}, 0),
	Entry("nor where v1 has none", "", "4:memory:/\n",
		map[string]string{"memory/memory.limit_in_bytes": "9223372036854771712"}, 0),
	Entry("nor without cgroups", "", "", nil, 0),
)
