package e2e_test

import (
	"context"
	"net/http"
	"os/exec"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("One management cluster, as its CRDs and managers come and go,", Ordered, func() {
	var (
		s           *stack.Stack
		leader      *process.Manager
		selfManaged env.CRDs
		// first is the site of the first cluster, and manifest is all that was applied there.
		first    site
		manifest env.Objects
	)
	startReplica := func(ctx context.Context) *process.Manager {
		GinkgoHelper()
		// One spec waits for the deadline to pass.
		flags := process.Electing(stack.Namespace, "--leader-elect-renew-deadline=24s", "--leader-elect-retry-period=500ms", "--reconciler-requeue=1s")
		return must(s.StartManager(ctx, flags...))
	}

	BeforeAll(func(ctx SpecContext) {
		s = bareStack(ctx)
		leader = startReplica(ctx)
		selfManaged = must(env.OwnCRDs()).Only("AzureCluster", "AzureClusterIdentity", "AzureMachine", "AzureMachineTemplate")
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
	})
	AfterEach(func() { Expect(leader.Errors()).To(BeEmpty()) })

	It("builds a machine with only the self-managed CRDs, one of them late, and no kubeadm", func(ctx SpecContext) {
		first = newSiteAt(ctx, s)
		Expect(s.InstallCRDs(ctx, selfManaged.Without("AzureMachine"), talosConfigs())).To(Succeed())
		manifest = first.plainCluster()
		Expect(s.Apply(ctx, manifest...)).To(Succeed())
		first.expectProvisioned(ctx, 0)

		Expect(s.InstallCRDs(ctx, selfManaged)).To(Succeed())
		manifest = slices.Concat(manifest, first.parse(`
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
kind: TalosConfig
metadata: {name: talos}
status: {ready: true, dataSecretName: plain}
`), first.plainMachine("talos", "{configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: TalosConfig, name: talos}}"))
		Expect(s.Apply(ctx, manifest...)).To(Succeed())
		first.expectProvisioned(ctx, 1)

		put := s.Azure.Writes(first.subscription).Matching(azuresim.Match{Type: azuresim.VirtualMachines})
		Expect(put).To(HaveLen(1))
		Expect(stack.Markers(put[0].Body.Text("properties.osProfile.customData"))).To(ConsistOf(stack.Planted))
		Expect(strings.Count(leader.Log.String(), `crd="azuremanagedcontrolplanes.`)).To(Equal(1), "an absent kind is logged once")
	})

	It("keeps the cluster when capaz's CRDs are deleted, and adopts it when it is applied again", func(ctx SpecContext) {
		s.Azure.ForgetRequests("")
		Expect(s.RemoveCRDs(ctx, selfManaged)).To(Succeed())
		Eventually(ctx, first.leftInAzure).Should(ConsistOf(ContainSubstring("resource group plain"), ContainSubstring("talos")))
		Expect(env.Get(ctx, leader.ProbeURL("/readyz"))).To(Equal("ok"))

		Expect(s.InstallCRDs(ctx, selfManaged)).To(Succeed())
		Expect(s.Apply(ctx, manifest...)).To(Succeed())
		first.expectAdopted(ctx, 2, "AzureCluster", "AzureMachine")
		Expect(s.Azure.Writes("")).To(BeEmpty())
	})

	It("gives Cluster API the failure domains under either contract", func(ctx SpecContext) {
		zones := ConsistOf(HaveKeyWithValue("name", "1"), HaveKeyWithValue("name", "2"), HaveKeyWithValue("name", "3"))
		Eventually(ctx, first.failureDomains("AzureCluster")).Should(And(HaveLen(3), HaveKey("1")))
		Eventually(ctx, first.failureDomains("Cluster")).Should(zones)

		Expect(s.InstallCRDs(ctx, overlayCRDs(ctx, "v1beta2-contract").Only("AzureCluster"))).To(Succeed())
		second := newSiteAt(ctx, s)
		Expect(s.Apply(ctx, second.plainCluster()...)).To(Succeed())
		for _, site := range []site{first, second} {
			site.expectProvisioned(ctx, 0)
			Eventually(ctx, site.failureDomains("AzureCluster")).Should(zones)
			Eventually(ctx, site.failureDomains("Cluster")).Should(zones)
		}
		Expect(s.Azure.Writes(first.subscription)).To(BeEmpty())
	})

	It("has a standby finish the VM that the leader was asking for when it was stopped", func(ctx SpecContext) {
		standby := startReplica(ctx)
		vm := azuresim.VirtualMachines.ID(azuresim.GroupID(first.subscription, "plain"), "handover")
		answer := make(chan struct{})
		defer close(answer)
		inFlight := s.Azure.After(azuresim.Match{ID: vm, Method: http.MethodPut, Times: 1}, func(azuresim.Request) { <-answer })

		Expect(s.Apply(ctx, first.plainMachine("handover", stack.FromSecret)...)).To(Succeed())
		Eventually(ctx, inFlight.Hits).Should(Equal(1))
		Expect(standby.Status(ctx)).To(HaveField("Leading", false))
		Expect(standby.Log.String()).NotTo(ContainSubstring("handover"))
		Expect(standby.Metrics(ctx)).NotTo(ContainSubstring("capaz_"))

		Expect(leader.Stop()).To(Succeed())
		leader = standby
		first.expectProvisioned(ctx, 2)
		Expect(s.Azure.Writes(vm)).To(HaveLen(1))
	})

	It("loses its manager with the lease, which leaves the machine in hand to the next one", func(ctx SpecContext) {
		quota := s.Azure.Refuse(azuresim.Match{Scope: first.subscription, Type: azuresim.VirtualMachines, Writes: true}, azuresim.QuotaExceeded())
		Expect(s.Apply(ctx, first.plainMachine("late", stack.FromSecret)...)).To(Succeed())
		Eventually(ctx, quota.Hits).ShouldNot(BeZero())

		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: stack.Namespace, Name: "controller-leader-election-capz"}}
		stolen := `{"spec":{"holderIdentity":"another","leaseDurationSeconds":3600}}`
		Expect(s.Client.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte(stolen)))).To(Succeed())
		Eventually(ctx, leader.Exited()).Should(BeClosed())
		Expect(leader.ExitCode()).To(Equal(1))

		quota.Lift()
		Expect(s.Client.Delete(ctx, lease)).To(Succeed())
		leader = startReplica(ctx)
		first.expectProvisioned(ctx, 3)
	})

	It("deletes nothing in Azure when Cluster API's CRDs are deleted, and its managers take everything down", func(ctx SpecContext) {
		Expect(s.InstallClusterAPI(ctx, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane)).To(Succeed())
		hello := newSiteAt(ctx, s)
		hello.startWorkload(ctx, "hello")
		Expect(s.Apply(ctx, slices.Concat(
			hello.load(repo.Path("examples", "identity.yaml"), "[default]", "["+hello.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret),
			hello.load(repo.Path("examples", "cluster.yaml"), "replicas: 2", "replicas: 1"),
		)...)).To(Succeed())
		hello.expectRunning(ctx, 2)
		s.Azure.ForgetRequests("")

		crds := slices.Concat(s.Providers[clusterapi.Core.Name].CRDs, s.Providers[clusterapi.KubeadmControlPlane.Name].CRDs)
		for _, step := range []struct {
			kind string
			site site
			left int
		}{
			{"MachineDeployment", hello, 1},
			{"KubeadmControlPlane", hello, 0},
			{"Machine", first, 0},
		} {
			By("deleting the CRD of " + step.kind)
			crd := crds.Only(step.kind)
			Expect(s.DeleteCRDs(ctx, crd)).To(Succeed())
			Eventually(ctx, step.site.states("AzureMachine")).Should(HaveLen(step.left))
			Expect(s.Azure.Writes("")).To(BeEmpty())
			Eventually(ctx, step.site.leftInAzure).Should(ContainElement(HavePrefix("CRD %s was deleted", crd[0].Name)))
		}

		// Without those kinds Cluster API can no longer take a Cluster down, so it is left to the garbage collector.
		By("deleting the CRD of Cluster, and its objects' finalizers")
		Expect(s.DeleteCRDs(ctx, crds.Only("Cluster"))).To(Succeed())
		Eventually(ctx, func(g Gomega) {
			for _, cluster := range must(s.Objects(ctx, metav1.NamespaceAll, "Cluster")) {
				g.Expect(s.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
			}
			g.Expect(s.Objects(ctx, metav1.NamespaceAll, "AzureCluster")).To(BeEmpty())
		}).Should(Succeed())
		Eventually(ctx, hello.leftInAzure).Should(ContainElement(ContainSubstring("resource group hello")))
		Expect(s.Azure.Writes("")).To(BeEmpty())
	})
})

// leftInAzure returns the warnings that name what a deletion left.
func (s site) leftInAzure(ctx context.Context) (messages []string, err error) {
	var events corev1.EventList
	err = s.Client.List(ctx, &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": lifecycle.LeftInAzureEvent, "type": corev1.EventTypeWarning})
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages, err
}

// failureDomains returns a function, for Eventually, that gives that field of the status of the site's one object of a kind.
func (s site) failureDomains(kind string) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) {
		objects, err := s.Objects(ctx, s.namespace, kind)
		if len(objects) != 1 {
			return nil, err
		}
		domains, _, err := unstructured.NestedFieldNoCopy(objects[0].Object, "status", "failureDomains")
		return domains, err
	}
}

// kustomized builds a folder of config.
func kustomized(ctx context.Context, folder ...string) env.Objects {
	GinkgoHelper()
	build := exec.CommandContext(ctx, must(env.Tool("kustomize")), "build", repo.Path(append([]string{"config"}, folder...)...))
	build.Stderr = GinkgoWriter
	return must(env.ParseObjects(must(build.Output())))
}

func overlayCRDs(ctx context.Context, overlay string) (crds env.CRDs) {
	GinkgoHelper()
	for _, object := range kustomized(ctx, "overlays", overlay) {
		if object.GetKind() == "CustomResourceDefinition" {
			crd := new(apiextensionsv1.CustomResourceDefinition)
			Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd)).To(Succeed())
			crds = append(crds, crd)
		}
	}
	return crds
}

// talosConfigs stands in for a bootstrap provider other than kubeadm. Its status is applied with the object.
func talosConfigs() env.CRDs {
	return env.CRDs{{
		ObjectMeta: metav1.ObjectMeta{Name: "talosconfigs.bootstrap.cluster.x-k8s.io", Labels: map[string]string{"cluster.x-k8s.io/v1beta1": "v1alpha3"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "bootstrap.cluster.x-k8s.io", Scope: apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: "TalosConfig", Plural: "talosconfigs"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1alpha3", Served: true, Storage: true, Schema: anySchema()}},
		},
	}}
}

func anySchema() *apiextensionsv1.CustomResourceValidation {
	return &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
}
