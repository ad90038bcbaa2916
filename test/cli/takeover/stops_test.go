package takeover_test

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// patchForSpec merges YAML into an object until the spec ends.
func patchForSpec(s *capzCluster, o *object, format string, args ...any) {
	GinkgoHelper()
	before := o.DeepCopy()
	s.Patch(o, format, args...)
	after := o.DeepCopy()
	for _, version := range []*object{before, after} {
		version.SetResourceVersion("")
		version.SetManagedFields(nil)
	}
	undo := fixture.Must(jsonpatch.CreateMergePatch(fixture.Must(json.Marshal(after)),
		fixture.Must(json.Marshal(before))))
	DeferCleanup(func() { Expect(suite.Client.Patch(ctx, o, merge(string(undo)))).To(Succeed()) })
}

// describeStops has each spec disturb the story's clusters, and put them back.
func describeStops(clusters func() (borrowed, managed, aso *capzCluster)) {
	Context("stops before any change", func() {
		var borrowed, managed, aso *capzCluster
		BeforeEach(func() { borrowed, managed, aso = clusters() })

		ownedTag := func(s *capzCluster) string { return "sigs.k8s.io_cluster-api-provider-azure_cluster_" + s.Name }

		It("at a policy that Azure's tags do not show", func() {
			patchForSpec(borrowed, borrowed.aso("ResourceGroup", borrowed.Name), "status: {tags: null}")
			patchForSpec(managed, managed.aso("VirtualNetwork", managed.Name),
				"metadata: {annotations: {%s: skip}}", policy)
			patchForSpec(managed, managed.aso("ManagedClustersAgentPool", "aks-typed-user"),
				"metadata: {annotations: {%s: detach-on-delete}}", policy)
			expectConfirmable(expectStopped(
				"CAPZ would delete resource group borrowed-network", "az tag update --operation merge --resource-id "+
					borrowed.Group()+" --tags "+ownedTag(borrowed)+"=owned",
				"CAPZ would keep virtual network aks-typed", "deletion-policy=keep-all"))
		})

		It("at a subnet that an earlier run has recorded, and that CAPZ would now keep", func() {
			subnet := borrowed.aso("VirtualNetworksSubnet", "theirs-nodes")
			owner := borrowed.azure(infrav1.AzureClusterKind, borrowed.Name)
			earlier := &record.Record{}
			recorded := owner.DeepCopy()
			earlier.Inherit(record.Entry{ID: arm.ID(fieldsOf(subnet).Text("status.id")), Guest: true})
			Expect(record.Write(recorded, earlier)).To(Succeed())
			patchForSpec(borrowed, owner, "metadata: {annotations: %s}",
				fixture.Must(json.Marshal(recorded.GetAnnotations())))
			patchForSpec(borrowed, subnet, "metadata: {annotations: {%s: detach-on-delete}}", prePause)
			expectConfirmable(expectStopped("CAPZ would keep subnet nodes", infrav1.RecordAnnotation+"-`"))
		})

		It("at a private endpoint that only ASO still knows, and at a credential that is not the identity's", func() {
			endpoint := borrowed.aso("NatGateway", borrowed.Name+"-node-natgw-1")
			endpoint.SetKind("PrivateEndpoint")
			endpoint.SetResourceVersion("")
			endpoint.SetFinalizers(nil)
			fieldsOf(endpoint).Set("status.id", borrowed.ID(azuresim.PrivateEndpoints, "dropped"))
			DeferCleanup(borrowed.Remove, fixture.Create(borrowed.Fixture, endpoint))
			patchForSpec(managed, managed.get(secretKind, "aks-typed-aso-secret"),
				"{metadata: {labels: null}, stringData: {AZURE_CLIENT_ID: 77777777-2222-3333-4444-555555555555}}")
			expectConfirmable(expectStopped("private endpoint dropped has left the spec", "which is another client"))
		})

		It("at work that is under way", func() {
			patchForSpec(managed, managed.aso("ManagedCluster", managed.Name),
				"metadata: {annotations: {serviceoperator.azure.com/poller-resume-token: some}}")
			patchForSpec(aso, aso.aso("ManagedClustersAgentPool", "aks-inline-user"), "status: null")
			leaving := borrowed.Object(infrav1.GroupVersion.String(), "AzureMachine", "leaving", nil,
				"{metadata: {finalizers: [example.com/hold]}, spec: {vmSize: Standard_D2s_v3, osDisk: "+
					"{osType: Linux}}}")
			borrowed.Remove(fixture.Create(borrowed.Fixture, leaving))
			defer borrowed.Patch(leaving, "metadata: {finalizers: null}")
			expectConfirmable(expectStopped("has an operation running in Azure",
				"aks-inline-user has not been seen in Azure", "/leaving is being deleted"))
		})

		It("at annotations that only the ASO object has, with a command that carries them over", func() {
			patchForSpec(aso, aso.azure(infrav1.AzureASOManagedMachinePoolKind, "aks-inline-user"), "%s",
				fixture.Resources(fixture.Manifest("ManagedClustersAgentPool", "aks-inline-user",
					"owner: {name: aks-inline}, azureName: user")))
			patchForSpec(aso, aso.aso("ManagedClustersAgentPool", "aks-inline-user"),
				"metadata: {annotations: {%s: skip}}", policy)
			followRemedy(expectStopped(`the reconcile policy "skip" and the credential "credential-of-aso"`))
			expectConfirmable("")
		})

		It("at a policy that ASO manifests get from their namespace", func() {
			namespace := parse("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", aso.Namespace)[0]
			patchForSpec(aso, fixture.Fresh(aso.Fixture, namespace),
				"metadata: {annotations: {%s: detach-on-delete}}", policy)
			expectConfirmable(expectStopped(
				"ManagedCluster " + aso.Namespace + `/aks-inline has the reconcile policy "detach-on-delete"`))
		})

		It("at manifests and patches that capaz cannot translate", func() {
			plane := aso.azure(infrav1.AzureASOManagedControlPlaneKind, aso.Name)
			patchForSpec(aso, plane, "%s",
				fixture.Resources(string(fixture.Must(json.Marshal(fieldsOf(plane).Items("spec.resources")[0]))),
					"{apiVersion: keyvault.azure.com/v1api20230701, kind: Vault, metadata: {name: vault}, spec: {}}"))
			patchForSpec(managed, managed.azure(infrav1.AzureManagedControlPlaneKind, managed.Name),
				`spec: {asoManagedClusterPatches: ['{}', '{"spec": {"azureName": "other"}}']}`)
			expectStopped(`"Vault" of group "keyvault.azure.com" is not supported`,
				"spec.asoManagedClusterPatches[1]: spec.azureName is not supported")
		})

		It("at a credential that only ASO's account may use, or that leads elsewhere", func() {
			patchForSpec(aso, aso.get(secretKind, "credential-of-aso"),
				"{data: {AZURE_CLIENT_SECRET: null}, stringData: {AZURE_SUBSCRIPTION_ID: %s}}", managed.Subscription)
			expectConfirmable(expectStopped("system:serviceaccount:capz-system:capz-manager",
				"but capaz reads its manifest as /subscriptions/"+managed.Subscription))
		})

		It("at someone's own ASO object whose resource capaz would take", func() {
			gateway, id := borrowed.ownGateway("claimed", map[string]string{ownedTag(borrowed): "owned"})
			patchForSpec(managed, managed.aso("ManagedClustersAgentPool", "aks-typed-user"),
				"metadata: {ownerReferences: null}")
			expectConfirmable(expectStopped("/claimed is not CAPZ's", "/aks-typed-user is not CAPZ's"))
			borrowed.Remove(gateway)
			play()
			Expect(suite.Azure.Exists(id)).To(BeFalse())
		})

		It("at GitOps, and at versions that only CAPZ can read", func() {
			patchForSpec(borrowed, component(managerName),
				"metadata: {labels: {kustomize.toolkit.fluxcd.io/name: providers}}")
			crd := &apiextensionsv1.CustomResourceDefinition{}
			Expect(suite.Client.Get(ctx, client.ObjectKey{Name: "azureclustertemplates." + infrav1.GroupVersion.Group},
				crd)).To(Succeed())
			crd.Spec.Versions = append(crd.Spec.Versions, crd.Spec.Versions[0])
			crd.Spec.Versions[1].Name, crd.Spec.Versions[1].Storage = "v1alpha4", false
			Expect(suite.Client.Update(ctx, crd)).To(Succeed())
			borrowed.PatchStatus(crd, "{storedVersions: [v1alpha4, v1beta1]}")
			defer borrowed.PatchStatus(crd, "{storedVersions: [v1beta1]}")
			expectStopped("Flux keeps up Deployment capz-system/"+managerName, "may be stored as v1alpha4 or v1beta1")
		})

		It("at a CRD of ASO's that serves no version", func() {
			crd := asoCRDs().Only("FleetsMember")[0]
			serve := func(served bool) {
				Expect(suite.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(Succeed())
				for i := range crd.Spec.Versions {
					crd.Spec.Versions[i].Served = served
				}
				Expect(suite.Client.Update(ctx, crd)).To(Succeed())
				Eventually(func() bool { return len(list(asoKindNamed("FleetsMember").stored())) > 0 }).
					Should(Equal(served))
			}
			serve(false)
			defer serve(true)
			expectStopped("CRD "+crd.Name+" is not served", "kubectl edit crd "+crd.Name)
		})

		It("at Argo CD, a missing credential, and an ASO object that is being deleted", func() {
			patchForSpec(borrowed, component(managerName),
				"metadata: {annotations: {argocd.argoproj.io/tracking-id: providers}}")
			expectConfirmable(expectStopped("Argo CD keeps up"))

			leaving := borrowed.aso("NatGateway", borrowed.Name+"-node-natgw-1")
			leaving.SetName("leaving")
			leaving.SetResourceVersion("")
			borrowed.Remove(fixture.Create(borrowed.Fixture, leaving))
			defer borrowed.Patch(leaving, "metadata: {finalizers: null}")
			credential := aso.get(secretKind, "credential-of-aso")
			aso.Remove(credential)
			credential.SetResourceVersion("")
			defer fixture.Create(aso.Fixture, credential)
			expectStopped("/leaving, or its owner, is being deleted", "/credential-of-aso does not exist")
		})

		It("at a second manager, and at webhooks that have no pod", func() {
			second := component(managerName)
			second.SetName("second")
			second.SetResourceVersion("")
			DeferCleanup(borrowed.Remove, fixture.Create(borrowed.Fixture, second))
			for _, name := range []string{managerName, asoName} {
				borrowed.PatchStatus(component(name), "{availableReplicas: 0}")
				defer borrowed.PatchStatus(component(name), "{availableReplicas: 1}")
			}
			expectStopped("there are several managers", "ASO has no pod", "CAPZ has no pod",
				"kubectl delete mutatingwebhookconfiguration/capz-mutating",
				" validatingwebhookconfiguration/capz-validating")
		})

		It("at a manifest that does not fit, and at a first Cluster that there is not", func() {
			documents := strings.Split(components, "\n---\n")
			manager := documents[len(documents)-1]
			for _, document := range documents {
				if strings.Contains(document, "\nkind: Deployment\n") {
					manager = document
				}
			}
			write("elsewhere.yaml", strings.ReplaceAll(manager, "namespace: capz-system", "namespace: elsewhere"))
			expectStop(takeoverWithoutWrites("--apply", "--manifest=elsewhere.yaml", "--first=no/such"),
				"--target-namespace capz-system", `--first is "no/such"`)
			write("invalid.yaml", strings.ReplaceAll(manager, "containerPort: 9440", "containerPort: 94400"))
			expectStop(takeoverWithoutWrites("--apply", "--manifest=invalid.yaml"),
				"the API server would not run "+image, "94400")
		})
	})
}

func describeRefusals() {
	DescribeTable("refuses", func(manifest string, code int, message string, args ...string) {
		write("given.yaml", manifest)
		result := takeoverWithoutWrites(append(args, "--apply", "--manifest=given.yaml")...)
		Expect(result.Stderr).To(ContainSubstring(message))
		Expect(result.Code).To(Equal(code))
	},
		Entry("an empty manifest", "", 1, "it has no Deployment "+managerName),
		Entry("what is no manifest", "a: b\n---\n", 1, "document 1: it is not a Kubernetes object"),
		Entry("a variable with no value", "a: ${ONE} ${TWO:=2} $${THREE}", 1, "set the variables ONE, which"),
		Entry("CAPZ's manifest", fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s},
  spec: {template: {spec: {containers: [{name: manager,
    image: "example.com/cluster-api-azure-controller:v1.26.0"}]}}}}`,
			managerName), 1, "looks like CAPZ's"),
		Entry("one namespace", "", 2, "leave out --namespace", "-n", "default"),
		Entry("a wait of no time", "", 2, "--timeout must be positive", "--timeout=0"),
	)
}
