package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Under the v1beta2 contract,", func() {
	const (
		external = "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}"
		paused   = "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}"
	)

	DescribeTable("a status that was written for v1beta1 is restated", func(layer string) {
		var cluster *infrav1.AzureCluster
		s.WhileStopped(func() {
			cluster = s.AzureCluster(s.OwningCluster(), layer)
			s.PatchStatus(cluster,
				`{ready: true, failureDomains: {"2": {attributes: {a: b}}, "1": {controlPlane: true}}}`)
		})
		Eventually(func() any { return fixture.Fresh(s, cluster).Status }).Should(And(
			HaveField("Ready", true), HaveField("Initialization.Provisioned", true),
			HaveField("FailureDomains", infrav1.FailureDomains{
				Shape: infrav1.FailureDomainsList,
				Items: []infrav1.FailureDomain{
					{Name: "1", ControlPlane: true},
					{Name: "2", Attributes: map[string]string{"a": "b"}},
				},
			})))
		s.Settle()
		Expect(azure.Requests(s.Subscription)).To(BeEmpty())
	},
		Entry("if another program manages the cluster", external),
		Entry("if the cluster is paused", paused),
		Entry("if nobody can sign in for it", "spec: {identityRef: {name: missing}}"),
	)

	Specify("an external manager's cluster is not called provisioned before it says so", func() {
		cluster := s.AzureCluster(s.OwningCluster(), external)
		s.PatchStatus(cluster, `{failureDomains: {"1": {}}}`)
		Eventually(func() any { return fixture.Fresh(s, cluster).Status.FailureDomains.Shape }).
			Should(Equal(infrav1.FailureDomainsList))
		Expect(cluster.Status.Initialization.Provisioned).To(BeFalse())
	})

	Specify("machines go on when an external manager sets only status.initialization", func() {
		cluster := s.AzureCluster(s.OwningCluster(), external)
		machine := s.Worker("demo-0", "")
		s.ExpectUnready(machine, infrav1.WaitingForClusterInfrastructureReason)
		s.PatchStatus(cluster, "{initialization: {provisioned: true}}")
		Eventually(azure.Requests).WithArguments(s.Subscription).
			Should(ContainElement(HaveField("ID", s.ID(azuresim.VirtualMachines, "demo-0"))))
	})

	Specify("a vanished VM's failure is also among the deprecated fields, until the VM turns up", func() {
		_, machine := running("")
		lag := azure.Refuse(requests(http.MethodGet, azuresim.VirtualMachines),
			azuresim.Error{Status: http.StatusNotFound, Code: "ResourceNotFound"})
		s.Touch(machine)
		s.ExpectUnready(machine, "ResourceGone")
		Expect(machine.Status.Deprecated.V1Beta1).To(And(
			HaveField("FailureReason", infrav1.UpdateMachineError),
			HaveField("FailureMessage", ContainSubstring("VM demo-0"))))

		lag.Lift()
		s.ExpectReady(machine)
		Expect(machine.Status.Deprecated).To(BeZero())
	})

	DescribeTable("a control plane reports its versions, and its upgrade as a roll-out",
		func(start func() (conditions.Object, *[]infrav1.StatusVersion)) {
			plane, versions := start()
			rollingOut := s.Condition(plane, infrav1.RollingOutCondition)
			atRest := fixture.BeFalseCondition(infrav1.NotRollingOutReason)
			Expect(rollingOut()).To(atRest)
			Expect(*versions).To(Equal([]infrav1.StatusVersion{{Version: "v1.33.2"}}))

			upgrade := azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
			s.Patch(plane, "spec: {version: v1.34.1}")
			Eventually(upgrade.Hits).Should(Equal(1))
			Eventually(rollingOut).Should(And(
				HaveField("Status", metav1.ConditionTrue), HaveField("Message", "upgrading from v1.33.2 to v1.34.1")))
			Expect(*versions).To(Equal([]infrav1.StatusVersion{{Version: "v1.33.2"}}))

			upgrade.Lift()
			Eventually(rollingOut).Should(atRest)
			Expect(*versions).To(Equal([]infrav1.StatusVersion{{Version: "v1.34.1"}}))
		},
		Entry("in the typed API", func() (conditions.Object, *[]infrav1.StatusVersion) {
			plane := runningManaged("", "").plane
			return plane, &plane.Status.Versions
		}),
		Entry("in the inline API", func() (conditions.Object, *[]infrav1.StatusVersion) {
			plane := runningASO(asoManifests{}).plane
			return plane, &plane.Status.Versions
		}),
	)
})

var _ = It("A VM that Azure refuses has the reason VMProvisionFailed on VMRunning, as in CAPZ", func() {
	azure.Refuse(requests(http.MethodPut, azuresim.VirtualMachines),
		azuresim.Error{Status: http.StatusBadRequest, Code: "InvalidParameter"})
	s.Cluster("")
	machine := s.Worker("demo-0", "")
	s.ExpectUnready(machine, infrav1.RequestRejectedReason)
	Expect(s.Condition(machine, infrav1.VMRunningCondition)()).
		To(fixture.BeFalseCondition(infrav1.VMProvisionFailedReason, "InvalidParameter"))
})
