package cluster_test

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("An installation", func() {
	BeforeEach(func(ctx SpecContext) { installClusterAPI(ctx) })

	// expectWorking is what each way to install must lead to.
	expectWorking := func(ctx context.Context, m manager, t team, doctorFlags ...string) {
		GinkgoHelper()
		m.awaitLeader(ctx)
		Eventually(ctx, doctor(doctorFlags...)).Should(HaveField("Code", 0))
		t.buildAndDelete(ctx)
		m.expectSound(ctx)
	}

	DescribeTable("with make deploy builds a cluster, and uninstalls", func(ctx SpecContext, config string) {
		checkout.deploy(ctx, config)

		expectWorking(ctx, usual, newTeam(ctx))

		checkout.undeploy(ctx, config)
		expectUninstalled(ctx)
	},
		Entry("by default", "config/default"),
		Entry("without AKS", "config/overlays/self-managed"),
		Entry("on the older contract", "config/overlays/v1beta1-contract"),
	)

	It("in one namespace builds a cluster with only a Role", func(ctx SpecContext) {
		afterwards(uninstallUsual)
		t := newTeam(ctx)

		own := installNamespaced(ctx, t)

		expectWorking(ctx, own, t, "--namespace", t.namespace)
		Expect(namesOf(ctx, "clusterrolebindings")).NotTo(ContainElement(ContainSubstring("capz")))
	})

	It("from a git URL builds a cluster", func(ctx SpecContext) {
		origin := must(env.Publish(ctx, scratch()))
		afterwards(uninstallUsual)

		kubectl(ctx, "apply", "--server-side", "-k", ownKustomization(origin+"//config/default", stack.Namespace))

		expectWorking(ctx, usual, newTeam(ctx))
	})

	It("from a release, with clusterctl, builds the cluster that it generates", func(ctx SpecContext) {
		t := newTeam(ctx)
		release := checkout.release(ctx, scratch())
		ctl := clusterctlFor(ctx, release, "NAMESPACE="+t.namespace,
			"AZURE_SUBSCRIPTION_ID="+t.subscription, "AZURE_LOCATION=westus2",
			"AZURE_TENANT_ID="+azuresim.TenantID, "AZURE_CLIENT_ID="+azuresim.ClientID,
			"AZURE_CLIENT_SECRET_B64="+base64.StdEncoding.EncodeToString([]byte(stack.ClientSecret)))

		ctl(ctx, "init", "--infrastructure", "azure", "--wait-providers")
		t.apply(ctx, slices.Concat(
			t.parse(ctl(ctx, "generate", "yaml", "--from", filepath.Join(release, "identity.yaml"))),
			t.parse(ctl(ctx, "generate", "cluster", "demo", "--target-namespace", t.namespace,
				"--kubernetes-version", "v1.34.1", "--worker-machine-count", "2"))))

		t.expectReady(ctx, 3)
		Eventually(ctx, t.states("Machine")).Should(HaveEach("Running"))
		t.deleteClusters(ctx)
		kubectl(ctx, "delete", "azureclusteridentities", "--all", "--all-namespaces")
		usual.expectSound(ctx)
		uninstallWithClusterctl(ctx, ctl)
	})

	It("of an observer runs beside another manager, and never takes its lease", func(ctx SpecContext) {
		const config = "config/overlays/observe-only"
		installUsual(ctx)
		leader := usual.awaitLeader(ctx)
		observer := manager{stack.Namespace, "capaz-observer"}

		checkout.deploy(ctx, config)

		observer.awaitRollout(ctx)
		Eventually(ctx, statusOf).WithArguments(must(observer.pods(ctx))[0]).
			Should(HaveField("Controllers", ContainElement(HaveField("State", gate.Running))))
		expectWorking(ctx, usual, newTeam(ctx))
		Expect(usual.leader(ctx)).To(HaveField("UID", leader.UID))
		observer.expectSound(ctx)
		checkout.undeploy(ctx, config)
	})

	It("is not made over CAPZ's", func(ctx SpecContext) {
		capz := must(env.ParseObjects([]byte(`
apiVersion: v1
kind: Namespace
metadata: {name: capz-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capz-controller-manager, namespace: capz-system}
spec:
  replicas: 0
  selector: {matchLabels: {app: capz}}
  template:
    metadata: {labels: {app: capz}}
    spec:
      containers:
      - {name: manager, image: example.com/capz:v1.26.0, ports: [{name: webhook-server, containerPort: 9443}]}
`)))
		Expect(cluster.Apply(ctx, capz...)).To(Succeed())
		afterwards(uninstallUsual)

		Expect(checkout.make(ctx, "deploy")).Error().To(MatchError(ContainSubstring("Run 'capaz takeover'")))

		Expect(namesOf(ctx, "crds")).NotTo(ContainElement(ContainSubstring("/azure")))
	})
})
