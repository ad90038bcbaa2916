package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func setPolicy(obj client.Object, policy infrav1.DeletionPolicy) {
	GinkgoHelper()
	s.Annotate(obj, infrav1.DeletionPolicyAnnotation, policy)
}

// deleteCluster marks the Cluster, and then deletes each object when the one before it has gone, as Cluster API does.
func deleteCluster(inOrder ...client.Object) {
	GinkgoHelper()
	deleteClusterInTurns(slices.Collect(slices.Chunk(inOrder, 1))...)
}

// deleteClusterInTurns is deleteCluster with several objects in each turn.
func deleteClusterInTurns(turns ...[]client.Object) {
	GinkgoHelper()
	owner := s.Owner("Cluster", s.Name)
	s.Patch(owner, "metadata: {finalizers: [example.com/cluster-api]}")
	defer s.DropFinalizers(owner)
	s.Remove(owner)
	for _, turn := range turns {
		s.Remove(turn...)
		s.ExpectGone(turn...)
	}
}

// deleteAheadOf has the cluster decide on its group while a member still lives, and then deletes the member too.
func deleteAheadOf(member, cluster client.Object) {
	GinkgoHelper()
	s.Remove(s.Owner("Cluster", s.Name), cluster)
	Eventually(deletes).ShouldNot(BeEmpty())
	s.Remove(member)
	s.ExpectGone(member, cluster)
}

// deleteAndExpect deletes the cluster and its machines, and expects Azure to match the snapshot.
func deleteAndExpect(before azuresim.Snapshot, cluster *infrav1.AzureCluster, machines ...*infrav1.AzureMachine) {
	GinkgoHelper()
	for _, machine := range machines {
		s.Remove(machine)
	}
	s.Remove(cluster)
	s.ExpectGone(cluster)
	Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
}

// expectLeft waits for one LeftInAzure warning that has all the words.
func expectLeft(words ...string) {
	GinkgoHelper()
	matcher := HavePrefix("LeftInAzure: ")
	for _, word := range words {
		matcher = And(matcher, ContainSubstring(word))
	}
	Eventually(s.Events).Should(ContainElement(matcher))
}
