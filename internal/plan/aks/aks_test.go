package aks_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

func TestAKS(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "AKS")
}

func cluster(asked, current string) aks.Cluster {
	return aks.Cluster{
		Live:                     arm.Live{ID: "/cluster", State: "Succeeded"},
		KubernetesVersion:        asked,
		CurrentKubernetesVersion: current,
	}
}

func pool(asked, current string) aks.Pool {
	return aks.Pool{Name: "pool", OrchestratorVersion: asked, CurrentOrchestratorVersion: current}
}

var _ = DescribeTable("A cluster is asked for",
	func(live aks.Cluster, wanted, sent string) { Expect(live.VersionToSend(wanted)).To(Equal(sent)) },
	Entry("the spec's version at first", aks.Cluster{}, "v1.33.2", "1.33.2"),
	Entry("the same again", cluster("1.33.2", "1.33.2"), "v1.33.2", "1.33.2"),
	Entry("a later patch, by number", cluster("1.33.9", "1.33.9"), "v1.33.10", "1.33.10"),
	Entry("a later patch than the one that its minor version stands for", cluster("1.33", "1.33.5"),
		"1.33.6", "1.33.6"),
	Entry("an upgrade that is under way", cluster("1.34.1", "1.33.2"), "v1.34.1", "1.34.1"),
	Entry("no version when it has upgraded itself", cluster("1.34.3", "1.34.3"), "v1.33.2", ""),
	Entry("no version when only what runs shows that", cluster("1.33.2", "1.33.5"), "v1.33.2", ""),
	Entry("no version when it is there in another spelling", cluster("1.33", "1.33.5"), "v1.33.5", ""),
	Entry("no version for a minor one that it runs", cluster("1.33.5", "1.33.5"), "1.33", ""),
	Entry("no version below the one that it is on its way to", cluster("1.35.0", "1.33.5"), "v1.34.1", ""),
)

var _ = DescribeTable("A pool of a cluster at 1.34.3 is asked for",
	func(channel string, live aks.Pool, wanted, sent string, held bool) {
		c := cluster("1.34", "1.34.3")
		c.AutoUpgradeProfile.UpgradeChannel = channel
		version, halt := c.PoolVersion(wanted, live)
		Expect(version).To(Equal(sent))
		Expect(halt != nil).To(Equal(held))
	},
	Entry("its MachinePool's version at first", "", aks.Pool{}, "v1.33.2", "1.33.2", false),
	Entry("no version if it states none", "", aks.Pool{}, "", "", false),
	Entry("the cluster's at first, if that upgrades itself", "stable", aks.Pool{}, "v1.33.2", "1.34.3", false),
	Entry("an upgrade up to the cluster's", "", pool("1.33.2", "1.33.2"), "v1.34.3", "1.34.3", false),
	Entry("what it has, while AKS has yet to upgrade it", "stable", pool("1.33.2", "1.33.2"), "v1.33.2",
		"1.33.2", false),
	Entry("what it has, once AKS has", "stable", pool("1.34.3", "1.34.3"), "v1.33.2", "1.34.3", false),
	Entry("what it has, in the spelling that it has", "", pool("1.34", "1.34.3"), "v1.34.3", "1.34", false),
	Entry("what it has, if it states none", "", pool("1.33.2", "1.33.2"), "", "1.33.2", false),
	Entry("what it has, while the cluster is behind", "", pool("1.34.3", "1.34.3"), "v1.35.0", "1.34.3", true),
	Entry("nothing, if it is new and the cluster is behind", "", aks.Pool{}, "v1.34.4", "", true),
)

var _ = DescribeTable("A pool's count is",
	func(scale aks.Scale, live aks.Pool, count int) { Expect(scale.Count(live)).To(BeEquivalentTo(count)) },
	Entry("the replicas", aks.Scale{Replicas: 3}, aks.Pool{Name: "a", Count: 7}, 3),
	Entry("what someone else chose", aks.Scale{Replicas: 3, External: true}, aks.Pool{Name: "a", Count: 7}, 7),
	Entry("within the bounds at first", aks.Scale{Replicas: 1, Autoscaled: true, Min: 2, Max: 5}, aks.Pool{}, 2),
	Entry("within new bounds", aks.Scale{Autoscaled: true, Min: 1, Max: 5},
		aks.Pool{Name: "a", Count: 7, EnableAutoScaling: true, MinCount: 1, MaxCount: 9}, 5),
	Entry("the autoscaler's, even outside its bounds", aks.Scale{Autoscaled: true, Min: 1, Max: 5},
		aks.Pool{Name: "a", Count: 7, EnableAutoScaling: true, MinCount: 1, MaxCount: 5}, 7),
)

var _ = It("A cluster cannot lose a system pool while its only other one is being deleted", func() {
	c := aks.Cluster{
		AgentPoolProfiles: []aks.Pool{
			{Name: "a", Mode: "System"}, {Name: "b", Mode: "System"}, {Name: "c", Mode: "User"},
		},
	}
	Expect(c.CanLoseSystemPool("a")).To(Succeed())
	c.AgentPoolProfiles[1].ProvisioningState = "Deleting"
	Expect(c.CanLoseSystemPool("a")).To(MatchError(ContainSubstring("last system pool")))
	Expect(c.CanLoseSystemPool("b")).To(Succeed())
	Expect(c.CanLoseSystemPool("c")).To(Succeed())
})
