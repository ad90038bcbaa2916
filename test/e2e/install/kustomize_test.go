package install_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("kustomize", Ordered, ContinueOnFailure, func() {
	var (
		m       management
		environ []string
	)
	kubectl := func(ctx context.Context, args ...string) (string, error) {
		return env.Run(ctx, environ, must(env.Asset("kubectl")), args...)
	}
	deploy := func(ctx context.Context, config string) {
		GinkgoHelper()
		must(env.Run(ctx, environ, "make", "-C", repo.Path(), "deploy", "CONFIG="+config, "IMAGE="+image))
	}

	publish := func(ctx context.Context) string { return must(env.Publish(ctx, GinkgoT().TempDir())) }

	BeforeAll(func(ctx SpecContext) {
		m = newManagement(ctx)
		Expect(m.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		environ = append(m.Azure.Env(), "HOME="+GinkgoT().TempDir(), "KUBECONFIG="+m.Kubeconfig,
			"PATH="+filepath.Dir(must(env.Asset("kubectl")))+string(os.PathListSeparator)+os.Getenv("PATH"))
	})
	AfterEach(func(ctx SpecContext) { m.checkInvariants(ctx) })

	It("deploys the self-managed kinds alone, and the manager runs them", func(ctx SpecContext) {
		deploy(ctx, "config/overlays/self-managed")
		running := m.runDeployment(ctx, stack.Namespace, deploymentName, must(process.Binary()))

		Eventually(ctx, func(g Gomega) {
			status, err := running.Status(ctx)
			g.Expect(status.Kinds, err).NotTo(BeEmpty())
			for _, kind := range status.Kinds {
				want := gate.Ready
				if strings.Contains(kind.CRD, "managed") {
					want = gate.Absent
				}
				g.Expect(kind.State).To(Equal(want), kind.CRD)
			}
		}).Should(Succeed())
		Expect(m.allows(ctx, m.Account.Name, "", "get", "azuremanagedcontrolplanes")).To(BeFalse())
		buildAndDelete(ctx, m, must(m.NewNamespace(ctx, "team")))
		Expect(running.Errors()).To(BeEmpty())
		Expect(running.Stop()).To(Succeed())
	})

	It("deploys into one namespace, where a clone's manager has only a Role", Label("full"), func(ctx SpecContext) {
		const namespace = "alone"
		url := publish(ctx)
		clone := filepath.Join(GinkgoT().TempDir(), "clone")
		must(env.Run(ctx, environ, "git", "clone", url, clone))
		must(build(ctx, clone, "bin/manager"))
		Expect(m.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
		}})).To(Succeed())
		own := filepath.Dir(write(filepath.Join(GinkgoT().TempDir(), "kustomization.yaml"), fmt.Sprintf(`
namespace: %s
resources: [%q]
images: [{name: capaz, newName: example.com/team/capaz, newTag: %s}]
`, namespace, url+"//config/overlays/namespaced", version)))
		Expect(parse(kubectl(ctx, "kustomize", own))).To(HaveEach(HaveField("GetNamespace()", namespace)))
		Expect(m.InstallCRDs(ctx, must(env.OwnCRDs()).Only("AzureClusterIdentity", "AzureCluster", "AzureMachine"))).
			To(Succeed())

		must(kubectl(ctx, "apply", "-k", own))
		running := m.runDeployment(ctx, namespace, deploymentName, filepath.Join(clone, "bin", "manager"))

		Expect(m.allows(ctx, "system:serviceaccount:"+namespace+":capz-manager", "default", "get", "azureclusters")).
			To(BeFalse())
		buildAndDelete(ctx, m, namespace)
		Expect(running.Errors()).To(BeEmpty())
		Expect(running.Stop()).To(Succeed())
	})

	It("applies all from a git URL, client-side and with no variable left", Label("full"), func(ctx SpecContext) {
		applied := must(kubectl(ctx, "apply", "-k", publish(ctx)+"//config/default", "-o", "yaml"))
		Expect(strings.Count(applied, "\n  kind: "+crdKind)).To(Equal(len(must(env.OwnCRDs()))))
		Expect(strings.Contains(applied, "${")).To(BeFalse())
	})

	It("adds an observer to an installation, and shares no object or label with it", func(ctx SpecContext) {
		Expect(parse(kubectl(ctx, "kustomize", repo.Path("config", "overlays", "observe-only")))).To(HaveEach(And(
			HaveField("GetName()", "capaz-observer"),
			HaveField("GetLabels()", Equal(map[string]string{"control-plane": "capaz-observer"})))))
		deploy(ctx, "config/overlays/observe-only")
		running := m.runDeployment(ctx, stack.Namespace, "capaz-observer", must(process.Binary()))

		Eventually(ctx, running.Status).
			Should(HaveField("Controllers", ContainElement(HaveField("State", gate.Running))))
		Expect(running.Log.String()).To(ContainSubstring("Observing only"))
		Expect(running.Stop()).To(Succeed())
	})

	It("applies CRDs over CAPZ's, whose conversion webhook is then never called", Label("full"), func(ctx SpecContext) {
		capz := must(env.CAPZCRDs(shared.Path("capz", "crds"))).Only("AzureClusterIdentity").Edited(withConversion)
		Expect(m.RemoveCRDs(ctx, capz)).To(Succeed())
		Expect(m.InstallCRDs(ctx, capz)).To(Succeed())
		identity := must(env.ReadObjects(repo.Path("examples", "identity.yaml"))).OfKind("AzureClusterIdentity")[0]
		Expect(m.Apply(ctx, identity)).To(Succeed())

		must(kubectl(ctx, "apply", "--server-side", "--force-conflicts", "-k", repo.Path("config", "crd")))

		identity.SetLabels(map[string]string{"changed": "true"})
		Expect(m.Apply(ctx, identity)).To(Succeed())
		Expect(m.Objects(ctx, "default", "AzureClusterIdentity")).
			To(ConsistOf(HaveField("GetLabels()", identity.GetLabels())))
	})
})

// buildAndDelete takes a cluster of one machine, which needs only the core of Cluster API, through its life.
func buildAndDelete(ctx context.Context, m management, namespace string) {
	GinkgoHelper()
	manifest := stack.PlainCluster(azuresim.SubscriptionID) + stack.PlainMachine("plain", stack.FromSecret)
	objects := parse(manifest, nil).In(namespace)

	Expect(m.Apply(ctx, objects...)).To(Succeed())
	Eventually(ctx, m.States(namespace, "AzureCluster", "AzureMachine")).Should(And(HaveLen(2), HaveEach("Ready")))
	Expect(m.Azure.List(azuresim.SubscriptionID, azuresim.VirtualMachines)).To(HaveLen(1))

	Expect(m.DeleteAtOnce(ctx, objects)).To(Succeed())
	// A manager that runs in this namespace keeps its key there.
	Eventually(ctx, m.States(namespace)).Should(Or(BeEmpty(), Equal(map[string]string{"Secret/capaz-signing-key": ""})))
	Expect(m.Azure.List(azuresim.SubscriptionID)).To(BeEmpty())
}
