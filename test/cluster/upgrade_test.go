package cluster_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("An upgrade from v2.0.0", func() {
	BeforeEach(func(ctx SpecContext) {
		installClusterAPI(ctx)
		Expect(cluster.Load(ctx, "last-release")).To(Succeed())
	})

	// runClusters has the old manager build its own examples: machines, a pool, and AKS through both APIs.
	runClusters := func(ctx context.Context) team {
		GinkgoHelper()
		Expect(statusOf(ctx, usual.awaitLeader(ctx))).To(HaveField("Version", lastRelease.version))
		t := newTeam(ctx)
		t.apply(ctx, t.examples(lastRelease, "identity", "cluster", "machinepool", "aks", "aks-inline"))
		t.expectReady(ctx, 3)
		Eventually(ctx, t.states("Machine", "MachinePool")).Should(HaveEach("Running"))
		Expect(t.inAzure(azuresim.ManagedClusters)).To(HaveLen(2))
		cluster.Azure.ForgetRequests(t.subscription)
		return t
	}

	expectTakenOver := func(ctx context.Context, t team) {
		GinkgoHelper()
		Expect(usual.awaitLeader(ctx).Spec.Containers).To(ConsistOf(HaveField("Image", checkout.image)))
		// The old manager is at rest until its next sync, so these reads are the new one's.
		Eventually(ctx, func() azuresim.Log { return cluster.Azure.Requests(t.subscription) }).ShouldNot(BeEmpty())
		Consistently(ctx, t.writes).WithTimeout(20 * time.Second).Should(BeEmpty())
		t.expectReady(ctx, 3)
		Expect(t.states("Machine", "MachinePool")(ctx)).To(HaveEach("Running"))

		kubectl(ctx, "scale", "--namespace", t.namespace, "machinedeployment/hello-workers", "--replicas=3")
		t.expectReady(ctx, 4)
		t.deleteClusters(ctx)
		usual.expectSound(ctx)
		t.deleteNamespace(ctx)
	}

	It("with make deploy writes nothing to Azure, though the Deployment was scaled and resized", func(ctx SpecContext) {
		lastRelease.deploy(ctx, "config/default")
		afterwards(uninstallUsual)
		usual.kubectl(ctx, "scale", "--replicas=2")
		usual.kubectl(ctx, "set resources", "--requests=memory=100Mi", "--limits=memory=300Mi")
		t := runClusters(ctx)

		checkout.deploy(ctx, "config/default")

		expectTakenOver(ctx, t)
		spec := usual.deployment(ctx).Spec
		Expect(spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
		Expect(spec.Template.Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("300Mi"))
	})

	It("with clusterctl writes nothing to Azure", func(ctx SpecContext) {
		dist := scratch()
		clusterctlFor(ctx, lastRelease.release(ctx, dist))(ctx, "init", "--infrastructure", "azure")
		t := runClusters(ctx)
		ctl := clusterctlFor(ctx, checkout.release(ctx, dist))

		ctl(ctx, "upgrade", "apply", "--infrastructure", "azure:"+checkout.version, "--wait-providers")

		expectTakenOver(ctx, t)
		uninstallWithClusterctl(ctx, ctl)
	})
})
