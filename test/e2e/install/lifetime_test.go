package install_test

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("clusterctl", Label("full"), Ordered, func() {
	const bootstrapProvider = "system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager"
	var (
		ctl                          clusterctl
		source, target               management
		sourceManager, targetManager *process.Manager
		// mixed has a kubeadm cluster with a deployment and a pool, and an AKS cluster of each API.
		mixed, fromClass fixture
	)

	BeforeAll(func(ctx SpecContext) {
		ctl = newClusterctl(release())
		source = newManagement(ctx)
		target = newManagement(ctx)
		target.Azure = source.Azure
		Expect(source.InstallCRDs(ctx, certManager())).To(Succeed())
		Expect(target.InstallCRDs(ctx, certManager())).To(Succeed())
		Expect(source.InstallClusterAPI(ctx)).To(Succeed())
	})
	AfterEach(func(ctx SpecContext) {
		source.checkInvariants(ctx)
		target.checkInvariants(ctx)
	})

	It("installs the release, whose manager leads with the installed rights alone", func(ctx SpecContext) {
		sourceManager = ctl.install(ctx, source, "init", "--infrastructure", "azure")

		Eventually(ctx, sourceManager.Status).Should(And(
			HaveField("Version", version), HaveField("Leading", true),
			HaveField("Controllers", HaveEach(HaveField("State", BeEquivalentTo("Running"))))))
		leases := source.Clientset.CoordinationV1().Leases(stack.Namespace)
		Expect(leases.Get(ctx, "controller-leader-election-capz", metav1.GetOptions{})).NotTo(BeNil())
		Expect(source.allows(ctx, bootstrapProvider, "", "watch", "azuremanagedcontrolplanes")).To(BeTrue())
		// The manager serves metrics once it has made itself a certificate.
		Eventually(ctx, func() error {
			_, err := sourceManager.Metrics(ctx)
			return err
		}).Should(MatchError(ContainSubstring("HTTP request to an HTTPS server")))
	})

	It("generates each flavor, which the API server accepts and capaz can plan", func(ctx SpecContext) {
		f := newFixture(ctx, source, ctl,
			"AZURE_MANAGEMENT_RESOURCE_GROUP=management", "AZURE_MANAGEMENT_VNET_NAME=hub")
		planned := map[string]string{
			"": "trial-public-lb", "topology": "-public-lb", "machinepool": "virtualMachineScaleSets/trial-pool",
			// The flavor puts this zone in /etc/hosts.
			"private": "privateDnsZones/trial.internal",
			"spot":    `"Spot"`, "ephemeral": `"diffDiskSettings"`,
			"aks": "managedClusters/trial", "aks-aso": "managedClusters/trial",
			"aks-topology": "managedClusters/trial/agentPools/workers",
		}
		Expect(releasedFlavors()).To(ConsistOf(slices.Collect(maps.Keys(planned))))
		for flavor, mark := range planned {
			manifest := must(f.generate(ctx, "trial", flavor))
			for _, object := range parse(manifest, nil) {
				Expect(source.Client.Create(ctx, object, client.DryRunAll,
					client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed(), flavor)
			}
			file := write(filepath.Join(GinkgoT().TempDir(), "cluster.yaml"), manifest)
			Expect(env.Run(ctx, nil, released("capaz"), "plan", "-f", file, "-o", "json")).
				To(ContainSubstring(mark), flavor)
		}
	})

	It("generates clusters that come up", func(ctx SpecContext) {
		group := azuresim.GroupID(azuresim.SubscriptionID, "identities")
		identity := azuresim.UserAssignedIdentities.ID(group, "cloud-provider")
		Expect(source.Azure.Seed(azuresim.Resource{"id": identity})).To(Succeed())
		mixed = newFixture(ctx, source, ctl)
		fromClass = newFixture(ctx, source, ctl, "AZURE_NODE_MACHINE_TYPE=Standard_D4s_v3",
			"AZURE_CONTROL_PLANE_IDENTITY=UserAssigned",
			"AZURE_CONTROL_PLANE_IDENTITIES=[{providerID: 'azure://"+identity+"'}]")
		mixed.startWorkload(ctx, source)
		fromClass.startWorkload(ctx, source)

		Expect(source.Apply(ctx, mixed.fill(ctx, "aso-credential.yaml")...)).To(Succeed())
		for _, objects := range []env.Objects{
			parse(mixed.generate(ctx, "demo", "")), parse(mixed.generate(ctx, "demo", "machinepool")),
			parse(mixed.generate(ctx, "typed", "aks")), parse(mixed.generate(ctx, "inline", "aks-aso")),
			parse(fromClass.generate(ctx, "demo", "topology")),
		} {
			// Cluster API's webhooks read the class from a cache.
			Eventually(ctx, func() error { return source.Apply(ctx, objects...) }).Should(Succeed())
		}

		mixed.expectRunning(ctx, source, 3)
		fromClass.expectRunning(ctx, source, 2)
		Expect(source.Azure.List(mixed.subscription, azuresim.AgentPools)).To(HaveLen(4))
		var vms []string
		for _, vm := range source.Azure.List(fromClass.subscription, azuresim.VirtualMachines) {
			vms = append(vms, vm.Text("properties.hardwareProfile.vmSize")+":"+vm.Text("identity.type"))
		}
		Expect(vms).To(ConsistOf("Standard_D2s_v3:UserAssigned", "Standard_D4s_v3:"))
	})

	It("upgrades from CAPZ, whose webhooks are then out of the way", func(ctx SpecContext) {
		Expect(target.InstallClusterAPI(ctx)).To(Succeed())
		must(newClusterctl(capzRelease()).on(target).run(ctx, "init", "--infrastructure", "azure"))
		Expect(ctl.on(target).run(ctx, "upgrade", "plan")).
			To(MatchRegexp(`infrastructure-azure .* ` + capzVersion + ` +` + version))

		targetManager = ctl.install(ctx, target, "upgrade", "apply", "--infrastructure", "azure:"+version)

		var crd apiextensionsv1.CustomResourceDefinition
		Expect(target.Client.Get(ctx, client.ObjectKey{Name: "azureclusters.infrastructure.cluster.x-k8s.io"}, &crd)).
			To(Succeed())
		Expect(crd.Labels).To(And(
			HaveKeyWithValue("cluster.x-k8s.io/v1beta1", ""), HaveKeyWithValue("cluster.x-k8s.io/v1beta2", "v1beta1")))
		var webhooks admissionv1.ValidatingWebhookConfigurationList
		Expect(target.Client.List(ctx, &webhooks)).To(Succeed())
		Expect(webhooks.Items).NotTo(ContainElement(HaveField("Name", HavePrefix("capz-"))))
		Expect(must(target.Clientset.CoreV1().Namespaces().Get(ctx, stack.Namespace, metav1.GetOptions{})).Labels).
			To(HaveKeyWithValue("pod-security.kubernetes.io/enforce", "restricted"))
	})

	// move returns the names of the provider's objects as they were.
	move := func(ctx context.Context, f fixture) []string {
		GinkgoHelper()
		names := providerObjects(ctx, source, f.namespace)
		source.Azure.ForgetRequests(f.subscription)
		must(ctl.on(source).run(ctx, "move", "--namespace", f.namespace, "--to-kubeconfig", target.Kubeconfig))
		Expect(providerObjects(ctx, source, f.namespace)).To(BeEmpty())
		return names
	}
	expectUntouched := func(ctx context.Context, f fixture, names []string, machines int) {
		GinkgoHelper()
		f.expectRunning(ctx, target, machines)
		Consistently(ctx, source.Azure.Writes).WithArguments(f.subscription).WithTimeout(2 * time.Second).
			Should(BeEmpty())
		Expect(providerObjects(ctx, target, f.namespace)).To(Equal(names))
	}

	It("moves machines, a pool and both kinds of AKS cluster, with no write to Azure", func(ctx SpecContext) {
		names := move(ctx, mixed)
		for _, kind := range activeKinds() {
			Expect(names).To(ContainElement(HavePrefix(kind + "/")))
		}
		expectUntouched(ctx, mixed, names, 3)
		Eventually(ctx, source.States(mixed.namespace)).Should(BeEmpty())
	})

	It("moves a ClusterClass's cluster without its Secret, and goes on once that is there", func(ctx SpecContext) {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: fromClass.namespace, Name: "azure-credentials"},
		}
		Expect(source.Client.Patch(ctx, secret,
			client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": null}}`)))).To(Succeed())

		names := move(ctx, fromClass)
		Expect(names).To(ContainElement("AzureMachinePoolTemplate/azure-kubeadm-worker"))
		Eventually(ctx, target.States(fromClass.namespace, "AzureCluster", "AzureClusterIdentity")).
			Should(And(HaveLen(2), HaveEach(And(
				HavePrefix("CredentialNotFound"), ContainSubstring(fromClass.namespace+"/azure-credentials"),
				ContainSubstring("clusterctl move")))))
		Eventually(ctx, func() (*corev1.Secret, error) {
			return source.Clientset.CoreV1().Secrets(secret.Namespace).Get(ctx, secret.Name, metav1.GetOptions{})
		}).Should(HaveField("Finalizers", BeEmpty()))

		Expect(target.Apply(ctx, fromClass.fill(ctx, "identity.yaml").OfKind("Secret")...)).To(Succeed())
		expectUntouched(ctx, fromClass, names, 2)
	})

	It("leaves the target able to delete all that was moved", func(ctx SpecContext) {
		for _, f := range []fixture{mixed, fromClass} {
			Expect(target.Delete(ctx, must(target.Objects(ctx, f.namespace, "Cluster"))...)).To(Succeed())
		}
		Eventually(ctx, target.States("", "Cluster")).Should(BeEmpty())
		Expect(source.Azure.List(mixed.subscription)).To(BeEmpty())
		Expect(source.Azure.List(fromClass.subscription)).To(BeEmpty())
		Expect(targetManager.Errors()).To(BeEmpty())
	})

	It("uninstalls, and no Secret is left with a finalizer", func(ctx SpecContext) {
		Eventually(ctx, source.States("", "Cluster")).Should(BeEmpty())
		Expect(source.Delete(ctx, must(source.Objects(ctx, "", "AzureClusterIdentity"))...)).To(Succeed())
		Eventually(ctx, providerObjects).WithArguments(source, "").Should(BeEmpty())
		Expect(sourceManager.Errors()).To(BeEmpty())
		Expect(sourceManager.Stop()).To(Succeed())

		must(ctl.on(source).run(ctx, "delete", "--infrastructure", "azure", "--include-crd", "--include-namespace"))

		Eventually(ctx, func() ([]apiextensionsv1.CustomResourceDefinition, error) {
			var crds apiextensionsv1.CustomResourceDefinitionList
			err := source.Client.List(ctx, &crds,
				client.MatchingLabels{"cluster.x-k8s.io/provider": "infrastructure-azure"})
			return crds.Items, err
		}).Should(BeEmpty())
		Expect(source.Objects(ctx, "", "Secret")).To(HaveEach(HaveField("GetFinalizers()", BeEmpty())))
		var policies admissionv1.ValidatingAdmissionPolicyList
		Expect(source.Client.List(ctx, &policies)).To(Succeed())
		Expect(policies.Items).To(BeEmpty())
	})
})

// providerObjects names the objects of the provider's kinds.
func providerObjects(ctx context.Context, m management, namespace string) (names []string) {
	GinkgoHelper()
	for _, object := range must(m.Objects(ctx, namespace)) {
		if strings.HasPrefix(object.GetKind(), "Azure") {
			names = append(names, stack.Name(object))
		}
	}
	return names
}
