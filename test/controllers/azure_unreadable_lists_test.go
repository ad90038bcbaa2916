package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A list that is answered with an empty object", func() {
	It("keeps a group from being deleted until it can be read", func() {
		cluster := readyCluster("")
		garbled := azure.Garble(requests(http.MethodGet, azuresim.Resources), `{}`)

		s.Remove(cluster)
		s.ExpectUnready(cluster, infrav1.AzureUnavailableReason, "UnreadableAnswer")
		Eventually(garbled.Hits).Should(BeNumerically(">", 1))
		Expect(sent(requests(http.MethodDelete, azuresim.ResourceGroups))()).To(BeEmpty())

		garbled.Lift()
		s.ExpectGone(cluster)
		Expect(namesOf()).To(BeEmpty())
	})

	It("does not leave a new cluster without zones", func() {
		garbled := azure.Garble(requests(http.MethodGet, azuresim.SKUs), `{}`)

		cluster := s.Cluster("")
		s.ExpectUnready(cluster, infrav1.AzureUnavailableReason, "UnreadableAnswer")
		Expect(cluster.Status.Ready).To(BeFalse())

		garbled.Lift()
		s.ExpectReady(cluster)
		Expect(cluster.Status.FailureDomains.Names()).To(ConsistOf("1", "2", "3"))
	})
})
