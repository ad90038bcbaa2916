package e2e_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A Cluster of the class azure-kubeadm", Label("clusterclass", "full"), func() {
	const (
		workers = "machineDeployments: [{class: worker, name: workers, replicas: 1}]"
		larger  = "{name: workerSize, value: Standard_D4s_v3}, {name: controlPlaneSize, value: Standard_D4s_v3}"
	)
	var f classFixture
	BeforeEach(func(ctx SpecContext) { f = classFixture{newFixture(ctx)} })

	// The stand-in for a workload cluster cannot roll a control plane, so for that we count the changes of its spec.
	expectOneRollout := func(ctx context.Context, variables string) {
		GinkgoHelper()
		f.Azure.ForgetRequests(f.subscription)
		generation := f.only(ctx, "KubeadmControlPlane").GetGeneration()

		f.applyCluster(ctx, f.kubeadmCluster(workers, variables))

		Eventually(ctx, f.vmSizes).Should(ConsistOf("Standard_D2s_v3", "Standard_D4s_v3"))
		f.settle(ctx)
		f.expectRunning(ctx, 2)
		Expect(f.revision(ctx)).To(Equal("2"))
		Expect(f.createdVMs()).To(HaveLen(1))
		Expect(f.only(ctx, "KubeadmControlPlane").GetGeneration()).To(Equal(generation + 1))
	}

	It("starts one roll-out for one change of its sizes or identity, and none for its tags", func(ctx SpecContext) {
		f.applyClass(ctx, kubeadmClass)
		cluster := f.start(ctx, workers, "")
		f.expectRunning(ctx, 2)

		expectOneRollout(ctx, larger)

		By("giving the new worker the azure.json of its new identity")
		const withIdentity = larger + ", {name: workerIdentity, value: SystemAssigned}"
		f.applyCluster(ctx, f.kubeadmCluster(workers, withIdentity))
		vms := func() []azuresim.Resource { return f.Azure.List(f.subscription, azuresim.VirtualMachines) }
		Eventually(ctx, vms).Should(And(HaveLen(2), ContainElement(having("identity.type", "SystemAssigned"))))
		Expect(f.bootstrapData(ctx)).To(ContainElement(
			HaveField("Text", ContainSubstring(`"useManagedIdentityExtension": true`))))

		f.applyCluster(ctx, f.kubeadmCluster(workers, withIdentity+", {name: tags, value: {team: storage}}"))
		Eventually(ctx, vms).Should(HaveEach(having("tags.team", "storage")))
		f.settle(ctx)
		Expect(f.revision(ctx)).To(Equal("3"))

		f.deleteCluster(ctx, cluster)
		Eventually(ctx, f.states("Secret")).ShouldNot(HaveKey(ContainSubstring("azure-json")))
	})

	It("keeps its machines when the class is applied over that of v2.0.0", func(ctx SpecContext) {
		f.applyClass(ctx, filepath.Join("testdata", "clusterclass-v2.0.0.yaml"))
		cluster := f.start(ctx, workers, "")
		f.expectRunning(ctx, 2)
		f.settle(ctx)
		templates := func() map[string]string {
			return must(f.states("AzureMachineTemplate", "KubeadmConfigTemplate")(ctx))
		}
		before, generation := templates(), f.only(ctx, "KubeadmControlPlane").GetGeneration()
		f.Azure.ForgetRequests(f.subscription)

		f.applyClass(ctx, kubeadmClass)
		f.settle(ctx)

		Expect(templates()).To(Equal(before))
		Expect(f.revision(ctx)).To(Equal("1"))
		Expect(f.only(ctx, "KubeadmControlPlane").GetGeneration()).To(Equal(generation))
		Expect(f.Azure.Writes(f.subscription)).To(BeEmpty())

		By("rolling once for a change that comes with azureJSONPerIdentity")
		expectOneRollout(ctx, larger+", {name: azureJSONPerIdentity, value: true}")
		f.deleteCluster(ctx, cluster)
	})
})
