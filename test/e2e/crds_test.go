package e2e_test

import (
	"context"
	"net/http"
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
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var selfManagedKinds = []string{"AzureCluster", "AzureClusterIdentity", "AzureMachine", "AzureMachineTemplate"}

var _ = Describe("One management cluster, as its CRDs and managers come and go,", Ordered, func() {
	var (
		s           *stack.Stack
		leader      *process.Manager
		selfManaged env.CRDs
		// first is the fixture of the first cluster, and manifest is all that was applied there.
		first    fixture
		manifest env.Objects
	)
	startReplica := func(ctx context.Context, flags ...string) *process.Manager {
		GinkgoHelper()
		flags = append(flags, "--leader-elect-retry-period=500ms", "--reconciler-requeue=1s")
		return must(s.StartManager(ctx, process.Electing(stack.Namespace, flags...)...))
	}

	BeforeAll(func(ctx SpecContext) {
		s = bareStack(ctx)
		leader = startReplica(ctx)
		selfManaged = must(env.OwnCRDs()).Only(selfManagedKinds...)
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
	})
	AfterEach(func() { Expect(leader.Errors()).To(BeEmpty()) })

	It("builds a machine with only the self-managed CRDs, one of them late, and no kubeadm", func(ctx SpecContext) {
		first = newFixtureIn(ctx, s)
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
		Expect(strings.Count(leader.Log.String(), `crd="azuremanagedcontrolplanes.`)).
			To(Equal(1), "an absent kind is logged once")
	})

	It("keeps the cluster when capaz's CRDs are deleted, and adopts it when they are back", func(ctx SpecContext) {
		s.Azure.ForgetRequests("")
		Expect(s.RemoveCRDs(ctx, selfManaged)).To(Succeed())
		Eventually(ctx, first.leftInAzure).
			Should(ConsistOf(ContainSubstring("resource group plain"), ContainSubstring("talos")))
		Expect(env.Get(ctx, leader.ProbeURL("/readyz"))).To(Equal("ok"))

		Expect(s.InstallCRDs(ctx, selfManaged)).To(Succeed())
		Expect(s.Apply(ctx, manifest...)).To(Succeed())
		first.expectAdopted(ctx, 2, "AzureCluster", "AzureMachine")
		Expect(s.Azure.Writes("")).To(BeEmpty())
	})

	It("gives Cluster API the failure domains under either contract", func(ctx SpecContext) {
		zones := ConsistOf(HaveKeyWithValue("name", "1"), HaveKeyWithValue("name", "2"), HaveKeyWithValue("name", "3"))
		Eventually(ctx, first.failureDomains("AzureCluster")).Should(zones)
		Eventually(ctx, first.failureDomains("Cluster")).Should(zones)

		Expect(s.InstallCRDs(ctx, crdsOf(ctx, "overlays/v1beta1-contract").Only("AzureCluster"))).To(Succeed())
		second := newFixtureIn(ctx, s)
		Expect(s.Apply(ctx, second.plainCluster()...)).To(Succeed())
		for _, f := range []fixture{first, second} {
			f.expectProvisioned(ctx, 0)
			Eventually(ctx, f.failureDomains("AzureCluster")).Should(And(HaveLen(3), HaveKey("1")))
			Eventually(ctx, f.failureDomains("Cluster")).Should(zones)
		}

		By("upgrading from the v1beta1 contract")
		Expect(s.InstallCRDs(ctx, selfManaged)).To(Succeed())
		for _, f := range []fixture{first, second} {
			Eventually(ctx, f.failureDomains("AzureCluster")).Should(zones)
			Eventually(ctx, f.failureDomains("Cluster")).Should(zones)
		}
		Expect(s.Azure.Writes(first.subscription)).To(BeEmpty())
	})

	It("has a standby finish the VM that the leader was asking for when it was stopped", func(ctx SpecContext) {
		// The next spec waits for this deadline to pass.
		standby := startReplica(ctx, "--leader-elect-renew-deadline=12s")
		vm := azuresim.VirtualMachines.ID(azuresim.GroupID(first.subscription, "plain"), "handover")
		answer := make(chan struct{})
		defer close(answer)
		inFlight := s.Azure.After(azuresim.Match{ID: vm, Method: http.MethodPut, Times: 1},
			func(azuresim.Request) { <-answer })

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

	It("loses its manager with the lease, which leaves the unfinished machine to the next one", func(ctx SpecContext) {
		quota := s.Azure.Refuse(azuresim.Match{Scope: first.subscription, Type: azuresim.VirtualMachines, Writes: true},
			azuresim.QuotaExceeded())
		Expect(s.Apply(ctx, first.plainMachine("late", stack.FromSecret)...)).To(Succeed())
		Eventually(ctx, quota.Hits).ShouldNot(BeZero())

		lease := &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: stack.Namespace, Name: "controller-leader-election-capz"},
		}
		stolen := `{"spec":{"holderIdentity":"another","leaseDurationSeconds":3600}}`
		Expect(s.Client.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte(stolen)))).To(Succeed())
		Eventually(ctx, leader.Exited()).Should(BeClosed())
		Expect(leader.ExitCode()).To(Equal(1))

		quota.Lift()
		Expect(s.Client.Delete(ctx, lease)).To(Succeed())
		leader = startReplica(ctx)
		first.expectProvisioned(ctx, 3)
	})

	It("deletes nothing in Azure when Cluster API's CRDs are deleted with all their objects", func(ctx SpecContext) {
		Expect(s.InstallClusterAPI(ctx, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane)).To(Succeed())
		hello := newFixtureIn(ctx, s)
		hello.startWorkload(ctx, "hello")
		Expect(s.Apply(ctx, slices.Concat(
			hello.example("identity"),
			hello.example("cluster", "replicas: 2", "replicas: 1"),
		)...)).To(Succeed())
		hello.expectRunning(ctx, 2)
		s.Azure.ForgetRequests("")

		crds := slices.Concat(s.Providers[clusterapi.Core.Name].CRDs,
			s.Providers[clusterapi.KubeadmControlPlane.Name].CRDs)
		for _, step := range []struct {
			kind    string
			fixture fixture
			left    int
		}{
			{"MachineDeployment", hello, 1},
			{"KubeadmControlPlane", hello, 0},
			{"Machine", first, 0},
		} {
			By("deleting the CRD of " + step.kind)
			crd := crds.Only(step.kind)
			Expect(s.DeleteCRDs(ctx, crd)).To(Succeed())
			Eventually(ctx, step.fixture.states("AzureMachine")).Should(HaveLen(step.left))
			Expect(s.Azure.Writes("")).To(BeEmpty())
			Eventually(ctx, step.fixture.leftInAzure).
				Should(ContainElement(HavePrefix("CRD %s was deleted", crd[0].Name)))
		}

		// Without those kinds Cluster API can no longer take a Cluster down, so it is left to the garbage collector.
		By("deleting the CRD of Cluster, and its objects' finalizers")
		Expect(s.DeleteCRDs(ctx, crds.Only("Cluster"))).To(Succeed())
		Eventually(ctx, func(g Gomega) {
			for _, cluster := range must(s.Objects(ctx, metav1.NamespaceAll, "Cluster")) {
				g.Expect(s.DropFinalizers(ctx, cluster)).To(Succeed())
			}
			g.Expect(s.Objects(ctx, metav1.NamespaceAll, "AzureCluster")).To(BeEmpty())
		}).Should(Succeed())
		Eventually(ctx, hello.leftInAzure).Should(ContainElement(ContainSubstring("resource group hello")))
		Expect(s.Azure.Writes("")).To(BeEmpty())
	})
})

// leftInAzure returns the warnings that name what a deletion left.
func (f fixture) leftInAzure(ctx context.Context) (messages []string, err error) {
	var events corev1.EventList
	warnings := client.MatchingFields{"reason": lifecycle.LeftInAzureEvent, "type": corev1.EventTypeWarning}
	err = f.Client.List(ctx, &events, client.InNamespace(f.namespace), warnings)
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages, err
}

// failureDomains returns a function for Eventually. It gives that status field of the fixture's one object of a kind.
func (f fixture) failureDomains(kind string) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) {
		objects, err := f.Objects(ctx, f.namespace, kind)
		if len(objects) != 1 {
			return nil, err
		}
		domains, _, err := unstructured.NestedFieldNoCopy(objects[0].Object, "status", "failureDomains")
		return domains, err
	}
}

// crdsOf returns the CRDs that a folder of config builds.
func crdsOf(ctx context.Context, folder string) (crds env.CRDs) {
	GinkgoHelper()
	for _, object := range must(env.Kustomize(ctx, folder)).OfKind("CustomResourceDefinition") {
		crd := new(apiextensionsv1.CustomResourceDefinition)
		Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd)).To(Succeed())
		crds = append(crds, crd)
	}
	return crds
}

// talosConfigs stands in for a bootstrap provider other than kubeadm. Its status is applied with the object.
func talosConfigs() env.CRDs {
	return env.SchemalessCRD("bootstrap.cluster.x-k8s.io", "TalosConfig", "v1alpha3").
		Labelled("cluster.x-k8s.io/v1beta1", "v1alpha3")
}
