package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

var _ = Describe("A Cluster of the class azure-aks", Label("clusterclass", "aks", "full"), func() {
	var (
		f     aksFixture
		nodes *workload.Cluster
	)
	BeforeEach(func(ctx SpecContext) {
		f = aksFixture{fixture: newFixture(ctx), name: "demo", kinds: []string{
			"AzureManagedCluster", "AzureManagedControlPlane", "AzureManagedMachinePool",
		}}
		Expect(f.Apply(ctx, f.plainCluster()[:2]...)).To(Succeed())
		classFixture{f.fixture}.applyClass(ctx, repo.Path("templates", "clusterclass-azure-aks.yaml"))
		nodes = must(f.StartAKSWorkload(ctx, client.ObjectKey{Namespace: f.namespace, Name: f.name}, f.subscription))
		DeferCleanup(nodes.Stop)
	})
	list := func(t azuresim.Type) []azuresim.Resource { return f.Azure.List(f.subscription, t) }
	joinTokens := func(ctx context.Context) []corev1.Secret {
		var secrets corev1.SecretList
		Expect(nodes.Client.List(ctx, &secrets,
			client.MatchingFields{"type": string(corev1.SecretTypeBootstrapToken)})).To(Succeed())
		return secrets.Items
	}

	It("comes up from the flavor with no join token, is upgraded, and goes", func(ctx SpecContext) {
		tokens := joinTokens(ctx)
		f.applyCluster(ctx, f.flavor(ctx, "aks-topology", f.name, "KUBERNETES_VERSION=v1.33.2"))
		f.expectNodes(ctx, 2, 1)
		Eventually(ctx, f.states("KubeadmConfig")).Should(And(HaveLen(2), HaveEach("Ready")))
		Expect(joinTokens(ctx)).To(HaveLen(len(tokens)))
		Expect(list(azuresim.ManagedClusters)).To(ConsistOf(having("name", "demo")))
		Expect(list(azuresim.AgentPools)).To(ConsistOf(
			And(having("name", "system"), having("properties.mode", "System")),
			And(having("name", "workers"), having("properties.mode", "User"))))

		f.patch(ctx, "Cluster", "/spec/topology/version", "v1.34.1")
		f.expectUpgraded(ctx, "1.34.1")

		f.remove(ctx)
		f.expectGone(ctx)
	})

	It("takes its variables to Azure", func(ctx SpecContext) {
		network := f.seedNetwork("shared", "172.16")
		before := f.Azure.Snapshot(f.subscription)
		f.applyCluster(ctx, f.parse(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: azure-aks}
    version: v1.34.1
    workers:
      machinePools:
      - {class: system, name: system, replicas: 1}
      - class: worker
        name: workers
        variables:
          overrides: [{name: workerSize, value: Standard_D4s_v3}, {name: scaling, value: {minSize: 2, maxSize: 5}}]
    variables:
    - {name: subscriptionID, value: %q}
    - {name: location, value: westus2}
    - {name: resourceGroup, value: demo}
    - {name: identityName, value: plain}
    - {name: network, value: {name: shared, resourceGroup: networks, subnet: {name: nodes}}}
    - {name: privateAPIServer, value: true}
    - {name: spot, value: true}
    - {name: tags, value: {team: storage}}
`, f.subscription))
		Eventually(ctx, f.states(f.kinds...)).Should(And(HaveLen(4), HaveEach("Ready")))

		Expect(list(azuresim.ManagedClusters)).To(ConsistOf(And(
			having("tags.team", "storage"), having("properties.apiServerAccessProfile.enablePrivateCluster", true))))
		inSubnet := having("properties.vnetSubnetID", azuresim.Subnets.ID(network, "nodes"))
		Expect(list(azuresim.AgentPools)).To(ConsistOf(
			And(inSubnet, having("properties.vmSize", "Standard_D2s_v3"), Not(mentioning("Spot"))),
			And(inSubnet, having("properties.vmSize", "Standard_D4s_v3"), having("properties.scaleSetPriority", "Spot"),
				having("properties.minCount", 2), having("properties.maxCount", 5))))

		f.remove(ctx)
		Eventually(ctx, f.states("Cluster")).Should(BeEmpty())
		Expect(f.Azure.Snapshot(f.subscription).Diff(before)).To(BeEmpty())
	})
})
