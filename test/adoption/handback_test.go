package adoption_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/tool"
)

const installation = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: capz-controller-manager, namespace: capz-system}
spec:
  selector: {matchLabels: &labels {control-plane: capz-controller-manager}}
  template:
    metadata: {labels: *labels}
    spec: {containers: [{name: manager, image: "example.com/capaz:v2.0.0"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: manager, namespace: capz-system, labels: {control-plane: capz-controller-manager}}
spec: {containers: [{name: manager, image: "example.com/capaz:v2.0.0"}]}
`

const keyPatchingClass = `spec:
  infrastructure: &template {templateRef: {apiVersion: example.com/v1, kind: Template, name: any}}
  controlPlane: *template
  patches:
  - name: key
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate,
      matchResources: {controlPlane: true}}
      jsonPatches: [{op: add, path: /spec/template/spec/sshPublicKey, value: ""}]`

// bareTemplates leave out all that our CRDs let them.
var bareTemplates = map[string]string{
	infrav1.AzureClusterTemplateKind: `{bastionSpec: {azureBastion: {}},
		networkSpec: {subnets: [{name: cp, role: control-plane},
		{name: nodes, role: node, securityGroup: {securityRules: [{name: web, priority: 300, protocol: Tcp}]}}]}}`,
	infrav1.AzureMachineTemplateKind: "{subnetName: nodes, dataDisks: [{nameSuffix: data, " +
		"diskSizeGB: 16}]}",
	infrav1.AzureManagedClusterTemplateKind:         "{}",
	infrav1.AzureManagedControlPlaneTemplateKind:    "{version: 1.33.2, identityRef: {name: identity}}",
	infrav1.AzureManagedMachinePoolTemplateKind:     "{mode: User}",
	infrav1.AzureASOManagedClusterTemplateKind:      "{}",
	infrav1.AzureASOManagedControlPlaneTemplateKind: "{}",
	infrav1.AzureASOManagedMachinePoolTemplateKind:  "{}",
}

func isNotAzureKind(o *unstructured.Unstructured) bool {
	return !strings.HasPrefix(o.GetKind(), "Azure")
}

func template(s *fixture.Fixture, kind, name, spec string) {
	GinkgoHelper()
	fixture.Create(s, s.Object(infrav1.GroupVersion.String(), kind, name, nil, "spec: {template: {spec: "+spec+"}}"))
}

var _ = Describe("capaz handback", Ordered, ContinueOnFailure, func() {
	var (
		fixtures        map[string]*fixture.Fixture
		deployment, pod *unstructured.Unstructured
		proxy           *faultproxy.Proxy
		kubeconfig      string
		folder          string
		next            []string
		halted          bool
	)
	handback := func(code int, args ...string) (report migrate.Report) {
		GinkgoHelper()
		call := tool.Call{
			Args:    append([]string{"handback", "-o", "json"}, args...),
			Environ: []string{"KUBECONFIG=" + kubeconfig},
			Dir:     folder,
		}
		result := fixture.Must(call.Run(ctx))
		Expect(result.Code).To(Equal(code), result.Stdout+result.Stderr)
		Expect(stack.Markers(result.Stdout + result.Stderr)).To(BeEmpty())
		Expect(json.Unmarshal([]byte(result.Stdout), &report)).To(Succeed())
		return report
	}
	stored := func() (objects env.Objects) {
		for _, name := range slices.Sorted(maps.Keys(fixtures)) {
			objects = append(objects, fixture.Must(suite.Objects(ctx, fixtures[name].Namespace))...)
		}
		return objects
	}
	writes := func() []faultproxy.Request { return proxy.Requests(faultproxy.Writes()) }
	get := func(sample, kind, name string) azuresim.Resource {
		s := fixtures[sample]
		return fieldsOf(fixture.Fresh(s, s.Object(infrav1.GroupVersion.String(), kind, name, nil)))
	}

	BeforeAll(func() {
		suite.AwaitDeletions()
		Expect(suite.InstallCapaz(ctx)).To(Succeed())
		install(fixture.OwnCRDs(), true)
		suite.RestartControllers() // New controllers read the label at once.
		objects := fixture.Must(env.ParseObjects([]byte(installation)))
		deployment = objects[0]
		pod = objects[1]
		folder = GinkgoT().TempDir()
		Expect(suite.Apply(ctx, objects...)).To(Succeed())
		proxy = fixture.Must(faultproxy.Start(suite.Config))
		kubeconfig = filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		DeferCleanup(proxy.Close)
		Expect(os.WriteFile(kubeconfig, fixture.Must(env.Kubeconfig(proxy.Config)), 0o600)).To(Succeed())

		fixtures = build()
		worker := fixtures["private"].Owner("Machine", "worker")
		fixtures["private"].Patch(worker, "metadata: {finalizers: [machine.cluster.x-k8s.io]}")
		DeferCleanup(fixtures["private"].Patch, worker, "metadata: {finalizers: null}")
		Eventually(func() any { return get("private", "AzureMachine", "worker").At("metadata.ownerReferences") }).
			Should(HaveLen(2))
		for kind, spec := range bareTemplates {
			template(fixtures["private"], kind, "bare", spec)
		}
		shipped := fixture.Must(env.ReadObjects(repo.Path("templates", "clusterclass-azure-kubeadm.yaml"))).
			In(fixtures["private"].Namespace)
		shipped = shipped.Where(func(o *unstructured.Unstructured) bool {
			return !isNotAzureKind(o) && o.GetKind() != infrav1.AzureMachinePoolTemplateKind
		})
		Expect(suite.Apply(ctx, shipped...)).To(Succeed())
		fixtures["aks-inline"].Patch(fixtures["aks-inline"].Owner("Cluster", "demo"), "spec: {paused: true}")
		fixtures["aks-typed"].Patch(fixtures["aks-typed"].Owner("Cluster", "demo"),
			"{metadata: {annotations: {%s: takeover}}, spec: {paused: true}}", migrate.PausedByAnnotation)
		suite.Settle()
		Expect(get("private", "AzureCluster", "demo").At("status.failureDomains")).To(BeAssignableToTypeOf([]any{}))
	})

	AfterAll(func() {
		if halted {
			suite.StartControllers()
		}
	})

	It("stops under a Cluster API that has dropped CAPZ's contract", func() {
		stops := handback(3, "--apply").Steps[0].Stops
		Expect(suite.InstallCRDs(ctx, fixture.ClusterOfBothContracts())).To(Succeed())
		Expect(stops).To(ConsistOf(HaveField("Problem", ContainSubstring("lacks the v1beta1 contract"))))
	})

	It("only lists its steps, unless it is told to take them", func() {
		result := fixture.Must(tool.Call{Args: []string{"handback", "--kubeconfig", kubeconfig}, Dir: folder}.Run(ctx))
		Expect(result.Code).To(BeZero(), result.Stdout+result.Stderr)
		Expect(result.Stdout).To(And(
			ContainSubstring("pause Cluster "+fixtures["private"].Namespace+"/demo"),
			ContainSubstring("scale Deployment capz-system/capz-controller-manager to 0"),
			ContainSubstring("complete AzureMachine "+fixtures["private"].Namespace+"/worker"),
			HaveSuffix("Add --apply to take these steps.\n")))
		Expect(writes()).To(BeEmpty())
		Expect(os.ReadDir(folder)).To(BeEmpty())
	})

	It("stops, before it changes anything, at what CAPZ would refuse, ignore or damage", func() {
		s := suite.NewFixture()
		Expect(s.Azure.Seed(azuresim.Resource{"id": s.ID(azuresim.SecurityGroups, "theirs")})).To(Succeed())
		cluster := s.Cluster(`networkSpec: {apiServerLB: {idleTimeoutInMinutes: 60}, nodeOutboundLB: {},
			subnets: [{name: nodes, role: node, securityGroup: {name: theirs}}]}`)
		s.ExpectReady(cluster)
		s.Patch(cluster,
			"{metadata: {annotations: {%s: keep-all}}, spec: {networkSpec: {nodeOutboundLB: {frontendIPsCount: 2}}}}",
			infrav1.DeletionPolicyAnnotation)
		s.ExpectReady(cluster)
		s.AzureMachine("huge", nil,
			"spec: {vmSize: standard_d2s_v3, osDisk: {diskSizeGB: 4000}, dataDisks: [{nameSuffix: tiny, diskSizeGB: "+
				"1, managedDisk: {}}]}")
		template(s, infrav1.AzureClusterTemplateKind, "nameless", "{}")
		template(s, infrav1.AzureMachinePoolTemplateKind, "pools", "{template: {vmSize: Standard_D2s_v3}}")
		fixture.Create(s,
			s.Object(infrav1.GroupVersion.String(), infrav1.AzureManagedClusterTemplateKind, "labels", nil,
				"spec: {template: {metadata: {labels: {team: blue}}, spec: {}}}"))
		template(s, infrav1.AzureMachineTemplateKind, "role",
			"{identity: SystemAssigned, systemAssignedIdentityRole: {scope: /subscriptions/one}}")
		Expect(suite.InstallCRDs(ctx, fixture.Must(env.ClusterAPICRDs()).Only("ClusterClass").Serving("v1beta2"))).
			To(Succeed())
		fixture.Create(s, s.Object(capi.Group+"/v1beta2", "ClusterClass", "class", nil, keyPatchingClass))
		s.Patch(s.Owner("Cluster", "demo"), "spec: {topology: {classRef: {name: class}, version: v1.34.1}}")
		fixture.Create(s, s.Object(infrav1.GroupVersion.String(), infrav1.AzureMachineTemplateKind, "clone", nil,
			`{metadata: {labels: {topology.cluster.x-k8s.io/owned: ""}},
				spec: {template: {spec: {sshPublicKey: ""}}}}`))
		s.ManagedControlPlane(nil, "spec: {dnsServiceIP: 10.0.0.53}")
		s.ASOControlPlane(nil, fixture.Resources(s.AKSManifest("disableLocalAccounts: true")))

		unfinished := []any{
			"AzureMachine \\S+/huge is not provisioned", "AzureManagedControlPlane \\S+ is not provisioned",
			"AzureASOManagedControlPlane \\S+ is not provisioned",
		}
		unsafe := []any{
			`deletion policy "keep-all"`, "60 in apiServerLB.idleTimeoutInMinutes",
			"nodeOutboundLB that began with one address", "security group theirs, which is not its own",
			"standard_d2s_v3", "OS disk of 4000 GB", "data disk of 1 GB", "no storageAccountType",
			"pools is of a kind that CAPZ lacks", "labels has spec.template.metadata",
			"nameless does not name", "lacks its scope or definitionID",
			"dnsServiceIP 10.0.0.53", "has no local accounts", "clone gets an empty sshPublicKey",
		}
		stopsAt := func(patterns ...any) OmegaMatcher {
			var stops []any
			for _, pattern := range patterns {
				stops = append(stops,
					And(HaveField("Problem", MatchRegexp(pattern.(string))), HaveField("Remedy", Not(BeEmpty()))))
			}
			return ConsistOf(stops...)
		}
		Expect(handback(3, "--apply").Steps[0].Stops).To(stopsAt(slices.Concat(unfinished, unsafe)...))
		Expect(handback(3, "--apply", "--ignore-unfinished").Steps[0].Stops).To(stopsAt(unsafe...))
		Expect(writes()).To(BeEmpty())
		Expect(os.ReadDir(folder)).To(BeEmpty())
	})

	It("saves a backup, and changes no spec while the manager may be running", func() {
		suite.AwaitDeletions()
		report := handback(3, "--apply", "--timeout=100ms")
		Expect(report.Steps[3].Stops).To(ConsistOf(HaveField("Problem", ContainSubstring("Pod manager"))))
		Expect(fieldsOf(fixture.Fresh(fixtures["private"], deployment)).At("spec.replicas")).To(BeZero())
		Expect(get("private", "AzureMachine", "worker").At("spec.sshPublicKey")).To(BeNil())

		backup := filepath.Join(folder, "capaz-handback-backup.yaml")
		Expect(fixture.Must(os.Stat(backup)).Mode().Perm()).To(BeEquivalentTo(0o600))
		Expect(os.ReadFile(backup)).To(And(ContainSubstring(infrav1.RecordAnnotation),
			ContainSubstring("demo-kubeconfig"), ContainSubstring("kind: Deployment")))
	})

	It("carries on once it has stopped, and then has nothing left to do", func() {
		suite.StopControllers()
		halted = true
		Expect(suite.Delete(ctx, pod)).To(Succeed())
		next = handback(0, "--apply").Notes
		Expect(next).To(ContainElement(ContainSubstring(
			"ADDITIONAL_ASO_CRDS=managedidentity.azure.com/UserAssignedIdentity clusterctl ")))

		before := writes()
		again := handback(0, "--apply")
		Expect(again.Steps).To(HaveEach(HaveField("Actions", BeEmpty())))
		Expect(again.Notes).To(Equal(next))
		Expect(writes()).To(Equal(before))
	})

	It("has stored what CAPZ's webhooks would choose otherwise, and what CAPZ must know as its own", func() {
		s := fixtures["self-managed"]
		machine := get("self-managed", "AzureMachine", "control-plane")
		Expect(s.Azure.List(s.Subscription, azuresim.RoleAssignments)).To(ConsistOf(
			HaveKeyWithValue("name", machine.Text("spec.systemAssignedIdentityRole.name")),
			HaveKeyWithValue("name",
				get("self-managed", "AzureMachinePool", "pool").Text("spec.systemAssignedIdentityRole.name"))))
		key := s.Azure.Get(s.ID(azuresim.VirtualMachines, "control-plane")).Text(
			"properties.osProfile.linuxConfiguration.ssh.publicKeys.0.keyData")
		Expect(json.Marshal([]byte(key))).To(MatchJSON(`"` + machine.Text("spec.sshPublicKey") + `"`))
		Expect(machine.At("spec.networkInterfaces")).
			To(ConsistOf(HaveKeyWithValue("subnetName", "demo-controlplane-subnet")))

		const lastApplied = "sigs.k8s.io/cluster-api-provider-azure-last-applied-"
		Expect(get("self-managed", "AzureMachine", "worker").At("metadata.annotations")).
			To(HaveKeyWithValue(lastApplied+"tags-vm",
				MatchJSON(`{"team": "blue", "tier": "batch", "kubernetes.io_cluster_demo": "owned"}`)))
		Expect(get("self-managed", "AzureMachinePool", "pool").At("metadata.annotations")).
			To(HaveKey(lastApplied + "tags-vmss"))
		Expect(get("private", "AzureCluster", "demo").At("metadata.annotations")).
			To(HaveKeyWithValue(lastApplied+"security-rules",
				MatchJSON(
					`{"demo-node-nsg": {"web": ""}, "demo-controlplane-nsg": {"allow_ssh": "Allow SSH",
						"allow_apiserver": "Allow K8s API Server"}}`)))
		Expect(get("private", "AzureClusterIdentity", "identity").At("spec.clientSecret.namespace")).
			To(Equal(fixtures["private"].Namespace))

		Expect(get("aks-typed", "AzureManagedControlPlane", "demo").At("spec")).To(And(
			HaveKeyWithValue("version", "v1.33.2"), HaveKeyWithValue("nodeResourceGroupName", "MC_demo_demo_westus2"),
			Not(HaveKey("sshPublicKey")),
			HaveKeyWithValue("virtualNetwork", HaveKeyWithValue("cidrBlock", "10.224.0.0/12"))))
	})

	It("has removed what CAPZ would trip over", func() {
		Expect(fmt.Sprint(stored())).NotTo(Or(
			ContainSubstring(`"resources":{"`), ContainSubstring("capaz-held-secret"),
			ContainSubstring("capaz-inline-credential"), ContainSubstring("/in-use"),
			ContainSubstring(infrav1.IdentitySecretFinalizer+"/"), ContainSubstring("type:SpecApplied"),
			ContainSubstring("type:Paused"), ContainSubstring("type:RollingOut")))
		Expect(get("private", "AzureCluster", "demo").At("metadata.finalizers")).To(ConsistOf(infrav1.ClusterFinalizer))
		Expect(get("private", "AzureMachine", "worker").At("metadata.annotations")).
			NotTo(HaveKey(infrav1.RecordAnnotation))
		Expect(get("private", "AzureCluster", "demo").At("status.failureDomains.1")).
			To(HaveKeyWithValue("controlPlane", true))
		Expect(get("self-managed", "AzureMachinePoolMachine", "pool-0").Items("metadata.ownerReferences")).
			To(ConsistOf(HaveKeyWithValue("kind", "AzureMachinePool"), HaveKeyWithValue("kind", "Machine")))
		Expect(get("private", "AzureMachine", "worker").Items("metadata.ownerReferences")).
			To(ConsistOf(HaveKeyWithValue("kind", "Machine")))

		By("leaving to ASO the outputs that it writes, and only those")
		managed := fixtures["aks-typed"]
		aso := fixtures["aks-inline"]
		aso.ExpectGone(&corev1.Secret{ObjectMeta: aso.Named("demo-kubeconfig")})
		managed.ExpectGone(&corev1.ConfigMap{ObjectMeta: managed.Named("demo-aso-oidc-issuer-profile")})
		fixture.Fresh(managed, &corev1.Secret{ObjectMeta: managed.Named("demo-kubeconfig")})

		var policies admissionv1.ValidatingAdmissionPolicyList
		var crds apiextensionsv1.CustomResourceDefinitionList
		Expect(suite.Client.List(ctx, &policies)).To(Succeed())
		Expect(suite.Client.List(ctx, &crds, client.HasLabels{capi.ContractV1beta2Label})).To(Succeed())
		Expect(policies.Items).To(BeEmpty())
		Expect(crds.Items).To(BeEmpty())
	})

	It("has left objects of every kind that are valid under CAPZ's CRDs, and can be updated there", func() {
		crds := fixture.CAPZCRDs()
		objects := slices.DeleteFunc(stored(), isNotAzureKind)
		install(crds, false)
		kinds := map[string]bool{}
		for _, object := range objects {
			kinds[object.GetKind()] = true
			// An update is excused for what it does not change, so validate a whole copy, status included.
			duplicate := &unstructured.Unstructured{
				Object: map[string]any{
					"apiVersion": object.GetAPIVersion(),
					"kind":       object.GetKind(),
					"spec":       object.Object["spec"],
				},
			}
			duplicate.SetNamespace("default")
			duplicate.SetName(object.GetName())
			Expect(suite.Client.Create(ctx, duplicate, client.FieldValidation("Strict"))).
				To(Succeed(), stack.Name(object))
			if status := object.Object["status"]; status != nil {
				duplicate.Object["status"] = status
				Expect(suite.Client.Status().Update(ctx, duplicate)).To(Succeed(), stack.Name(object))
			}
			Expect(suite.Delete(ctx, duplicate)).To(Succeed())

			object.SetManagedFields(nil)
			delete(object.Object, "status")
			fieldsOf(object).Set("metadata.annotations.touched", "yes")
			Expect(applyWithoutForce(object, "kubectl")).To(Succeed(), stack.Name(object))
		}
		Expect(kinds).To(HaveLen(len(crds)))
	})

	It("has left specs that, without the record of their defaults, mean the resources that Azure has", func() {
		unpause := regexp.MustCompile(`kubectl -n (\S+) patch clusters.cluster.x-k8s.io demo --type merge -p '(.*)'`)
		commands := unpause.FindAllStringSubmatch(strings.Join(next, "\n"), -1)
		Expect(commands).To(HaveLen(len(fixtures)-1),
			"a Cluster that its user paused is left out, unlike one that a takeover paused")
		for _, command := range commands {
			s := suite.In(command[1], "", "demo")
			s.Patch(s.Owner("Cluster", "demo"), "%s", command[2])
		}
		fixtures["aks-inline"].Patch(fixtures["aks-inline"].Owner("Cluster", "demo"), "spec: {paused: false}")
		install(fixture.OwnCRDs(), true)
		suite.StartControllers()
		halted = false

		expectReadyAsFound(slices.Collect(maps.Values(fixtures))...)
		Expect(fmt.Sprint(stored())).
			NotTo(Or(ContainSubstring(infrav1.NotAppliedReason), ContainSubstring(migrate.PausedByAnnotation)))
	})

	It("does nothing once CAPZ is installed", func() {
		fixtures["private"].Patch(deployment,
			`spec: {replicas: 1, template: {spec: {containers: [{name: manager,
				image: "example.com/cluster-api-azure-controller:v1.26.0"}]}}}`)
		Expect(handback(3, "--apply").Steps[0].Stops).To(ConsistOf(HaveField("Problem", HaveSuffix("runs CAPZ"))))
	})
})
