package plan_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/offline"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

func haveField(path string, from, to any) OmegaMatcher {
	return ContainElement(HaveField("Fields", ContainElement(diff.Field{Path: path, From: from, To: to})))
}

func planSpecs() {
	var (
		s      *fixture.Fixture
		writes func() []string
	)
	BeforeEach(func() {
		s = suite.NewFixture()
		writes = written(s)
	})
	azureCluster := func(owner client.Object, layers ...string) *unstructured.Unstructured {
		base := fmt.Sprintf(
			"spec: {location: westus2, subscriptionID: %q, identityRef: {kind: AzureClusterIdentity, name: identity}}",
			s.Subscription)
		return s.Object(infraVersion, "AzureCluster", s.Name, owner, append([]string{base}, layers...)...)
	}

	It("predicts a new cluster's resources, with the cluster and without", func() {
		const private = `spec: {bastionSpec: {azureBastion: {}}, networkSpec: {apiServerLB: {type: Internal}}}`
		manifest := []*unstructured.Unstructured{
			s.Object(coreVersion, "Cluster", s.Name, nil,
				"spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, "+
					"name: demo}}"),
			azureCluster(nil, private),
		}
		live := plannedOver(s, manifest...)
		Expect(live.Objects).To(HaveEach(HaveField("Halts", BeEmpty())))
		without := decoded[offline.Result](run(piped(manifest...), "-f", "-", "-o", "json").Stdout)

		s.ExpectReady(s.AzureCluster(s.OwningCluster(), private))
		made := writes()
		Expect(len(made)).To(BeNumerically(">", 12))
		Expect(predicted(azureChanges(live))).To(ConsistOf(made))
		Expect(predicted(without.Objects[0].Azure)).To(ConsistOf(made))
		Expect(planned(s, reader, tool.Call{}, 0).Objects).To(HaveEach(HaveField("State", dryrun.Matches)))
	})

	It("predicts the writes that follow an edit, field by field", func() {
		const subnets = `spec: {additionalTags: {team: %s}, networkSpec: {subnets: [{name: cp, role: control-plane},
			{name: nodes, role: node, securityGroup: {securityRules: [{name: web, description: web, direction: Inbound,
				protocol: Tcp, priority: 3000,
				source: '*', sourcePorts: '*', destination: '*', destinationPorts: '%d'}]}}, %s]}}`
		owner := s.OwningCluster()
		Expect(s.Apply(ctx, azureCluster(owner,
			fmt.Sprintf(subnets, "blue", 80, "{name: old, role: node, cidrBlocks: [10.7.0.0/16]}")))).To(Succeed())
		cluster := fixture.Fresh(s, &infrav1.AzureCluster{ObjectMeta: s.Named(s.Name)})
		machine := s.Worker("demo-0", "subnetName: nodes")
		pool := s.Pool("workers", 1, "template: {subnetName: nodes}")
		s.ExpectReady(cluster, machine, pool.AzureMachinePool)
		s.Settle()
		writes()

		By("changing a rule, dropping a subnet, adding another and an extension, and scaling out")
		edits := []*unstructured.Unstructured{
			azureCluster(owner,
				fmt.Sprintf(subnets, "blue", 443, "{name: new, role: node, cidrBlocks: [10.8.0.0/16]}")),
			s.Object(infraVersion, "AzureMachine", "demo-0", nil, `spec: {additionalTags: {role: web}, vmExtensions: [
				{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1',
					protectedSettings: {commandToExecute: planted-secret-command}}]}`),
			s.Object(coreVersion, "MachinePool", "workers", nil, "spec: {replicas: 2}"),
		}
		changes := azureChanges(plannedOver(s, edits...))
		Expect(changes).To(And(
			haveField("securityRules[web].destinationPortRange", "80", "443"), haveField("tags.role", nil, "web"),
			ContainElement(HaveField("Detail", "scaling out scale set workers to 2")),
		))
		Expect(s.Apply(ctx, edits...)).To(Succeed())
		Eventually(func() []string {
			return fixture.Fresh(s, pool.AzureMachinePool).Spec.ProviderIDList
		}).Should(HaveLen(2))
		s.ExpectReady(cluster, machine, pool.AzureMachinePool)
		Expect(predicted(changes)).To(ConsistOf(writes()))

		By("warning of a rollout")
		result := plannedOver(s,
			s.Object(infraVersion, "AzureMachinePool", "workers", nil, "spec: {template: {vmSize: Standard_D4s_v3}}"))
		Expect(azureChanges(result)).To(haveField("sku.name", "Standard_D2s_v3", "Standard_D4s_v3"))
		Expect(result.Objects).
			To(ContainElement(HaveField("Notes", ContainElement(ContainSubstring("instances would then be replaced")))))
	})

	It("removes what kubectl apply would, and hides the content of Secrets", func() {
		const tags = "spec: {additionalTags: {team: blue, %s}}"
		owner := s.OwningCluster()
		first := azureCluster(owner, fmt.Sprintf(tags, "cost: low"))
		first.SetAnnotations(map[string]string{
			corev1.LastAppliedConfigAnnotation: string(fixture.Must(first.MarshalJSON())),
		})
		fixture.Create(s, first)
		s.ExpectReady(&infrav1.AzureCluster{ObjectMeta: s.Named(s.Name)}, s.Worker("demo-0", ""))

		const rotated = stack.Planted + "rotated"
		s.Azure.SetPrincipal(azuresim.Principal{
			ClientID:        azuresim.ClientID,
			Secrets:         []string{stack.ClientSecret, rotated},
			FederatedTokens: []string{stack.FederatedToken},
		})
		secret := s.Object("v1", "Secret", "credential", nil, "stringData: {clientSecret: "+rotated+"}")
		result := run(as(s.User, piped(azureCluster(owner, fmt.Sprintf(tags, "")), secret)), "--live", "-f", "-")
		Expect(result.Code).To(Equal(3))
		Expect(result.Stdout).To(And(
			ContainSubstring("  ~ update resource group demo\n      tags.cost: \"low\" -> (none)\n"),
			ContainSubstring("/demo-0-azure-json, in Kubernetes\n      data.azure.json: (hidden) -> (hidden)\n"),
		))

		By("passing on a refusal, less the object that it quotes")
		secret.Object["stringdata"] = secret.Object["stringData"]
		Expect(run(as(s.User, piped(secret)), "--live", "-f", "-").Stderr).
			To(ContainSubstring(`unknown field "stringdata"`))
		refused := run(as(s.User, piped(azureCluster(owner, "spec: {locaton: a}"))), "--live", "-f", "-")
		Expect(refused.Code).To(Equal(1))
		Expect(refused.Stderr).
			To(HaveSuffix(`would not be applied: strict decoding error: unknown field "spec.locaton"` + "\n"))
	})

	It("predicts deletions", func() {
		cluster := s.Cluster("location: westus")
		machine := s.ControlPlane("demo-0", "identity: SystemAssigned")
		s.ExpectReady(cluster, machine)
		writes()
		for _, obj := range []client.Object{machine, cluster} {
			var changes []converge.Change
			s.WhileStopped(func() {
				s.Remove(obj)
				changes = azureChanges(planned(s, reader, tool.Call{}, 3))
			})
			s.ExpectGone(obj)
			Expect(predicted(changes)).To(ConsistOf(writes()))
			Expect(changes).To(ContainElement(HaveField("Type", BeElementOf(arm.AvailabilitySets, arm.Groups))))
		}
	})

	It("predicts edits through both AKS APIs", func() {
		owner := s.ManagedOwner()
		plane := s.ManagedControlPlane(owner)
		agents := s.ManagedPool("system", infrav1.PoolModeSystem)

		aso := suite.NewFixture()
		asoWrites := written(aso)
		asoOwner := aso.ASOOwner()
		aso.ASOCredential("aso-credential")
		asoCluster := aso.ASOCluster(asoOwner, fixture.Resources(aso.GroupManifest("")))
		asoPlane := aso.ASOControlPlane(asoOwner, fixture.Resources(aso.AKSManifest("")))
		asoPool := aso.ASOPool("system", fixture.Resources(aso.PoolManifest("system", "System", "")))
		s.ExpectReady(plane, agents)
		aso.ExpectReady(asoCluster, asoPlane, asoPool)
		writes()
		asoWrites()

		edits := []*unstructured.Unstructured{
			s.Object(infraVersion, infrav1.AzureManagedControlPlaneKind, s.Name, nil, "spec: {sku: {tier: Standard}}"),
			s.Object(coreVersion, "MachinePool", agents.Name, nil, "spec: {replicas: 3}"),
		}
		changes := azureChanges(plannedOver(s, edits...))
		Expect(changes).To(And(haveField("sku.tier", "Free", "Standard"), haveField("count", 1.0, 3.0)))
		Expect(s.Apply(ctx, edits...)).To(Succeed())

		edit := aso.Object(infraVersion, infrav1.AzureASOManagedClusterKind, aso.Name, nil, fixture.Resources(
			aso.GroupManifest("tags: {team: blue}"), fixture.Manifest("UserAssignedIdentity", "app",
				"owner: {name: demo}, location: westus2")))
		asoChanges := azureChanges(plannedOver(aso, edit))
		Expect(asoChanges).To(HaveLen(2))
		Expect(aso.Apply(ctx, edit)).To(Succeed())

		Eventually(func() []string { return fixture.Fresh(s, agents).Spec.ProviderIDList }).Should(HaveLen(3))
		s.ExpectReady(plane, agents)
		aso.ExpectReady(asoCluster)
		Expect(predicted(changes)).To(ConsistOf(writes()))
		Expect(predicted(asoChanges)).To(ConsistOf(asoWrites()))
	})

	Describe("of inline manifests", inlineSpecs)

	It("signs in as the operator where the identity is the pod's, with the manager's settings", func() {
		s.WhileStopped(func() {
			s.Patch(s.Identity,
				"spec: {type: UserAssignedMSI, clientID: 77777777-2222-3333-4444-555555555555, clientSecret: null}")
			cluster := s.Cluster("subscriptionID: null")
			deployment := fixture.Must(env.ParseObjects(fmt.Appendf(nil,
				`{apiVersion: apps/v1, kind: Deployment, metadata: {name: capz-controller-manager}, spec: {
				selector: {matchLabels: {a: b}},
					template: {metadata: {labels: {a: b}}, spec: {containers: [{name: manager, image: capaz,
				args: ["--feature-gates=APIServerILB=true"], env: [{name: AZURE_SUBSCRIPTION_ID, value: %s}]}]}}}}`,
				s.Subscription))).In(s.Namespace)
			Expect(s.Apply(ctx, deployment...)).To(Succeed())
			defer s.Remove(cluster, deployment[0])
			creates := func(name string) OmegaMatcher {
				return ContainElement(HaveField("ID", arm.ID(s.ID(azuresim.LoadBalancers, name))))
			}

			By("having no sign-in")
			path := GinkgoT().TempDir()
			noTools := tool.Call{Environ: []string{"PATH=" + path}}
			Expect(planned(s, reader, noTools, 3).Objects).
				To(ContainElement(HaveField("Halts",
					ContainElement(HaveField("Message", ContainSubstring("run az login"))))))

			By("using the Azure CLI")
			token := fixture.Must(s.Azure.Credential(azuresim.ClientID).GetToken(ctx,
				policy.TokenRequestOptions{Scopes: []string{arm.Public.Audience + "/.default"}}))
			script := fmt.Sprintf("#!/bin/sh\necho '{\"accessToken\": %q, \"expires_on\": %d}'\n",
				token.Token, token.ExpiresOn.Unix())
			Expect(os.WriteFile(filepath.Join(path, "az"), []byte(script), 0o700)).To(Succeed())
			Expect(azureChanges(planned(s, reader, noTools, 3))).To(creates("demo-public-lb-internal"))

			By("using the environment, as someone who may see one namespace only")
			tenant := fixture.Must(s.NewUser(ctx, "tenant", env.Role{Namespace: s.Namespace, Rules: []rbacv1.PolicyRule{
				{
					APIGroups: []string{"", capi.Group, infrav1.GroupVersion.Group},
					Resources: []string{"*"},
					Verbs:     []string{"get", "list"},
				},
			}}))
			principal := tool.Call{
				Environ: []string{
					"AZURE_TENANT_ID=" + azuresim.TenantID,
					"AZURE_CLIENT_ID=" + azuresim.ClientID,
					"AZURE_CLIENT_SECRET=" + stack.ClientSecret,
				},
			}
			Expect(azureChanges(planned(s, tenant, principal, 3, "--subscription", s.Subscription))).
				To(And(creates("demo-public-lb"), Not(creates("demo-public-lb-internal"))))
			Expect(s.Azure.SignIns("77777777-2222-3333-4444-555555555555")).To(BeEmpty())
		})
	})
}
