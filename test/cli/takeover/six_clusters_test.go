package takeover_test

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// settingsOfASO has, for each ASO object, what decides how ASO and CAPZ treat its resource.
func settingsOfASO() map[string][]any {
	GinkgoHelper()
	all := map[string][]any{}
	for _, o := range asoObjects() {
		var controller string
		if ref := metav1.GetControllerOf(o); ref != nil {
			controller = ref.Kind + "/" + ref.Name
		}
		all[migrate.Label(o)] = []any{
			o.GetAnnotations()[policy], controller, fieldsOf(o).At("spec.operatorSpec"),
			fieldsOf(o).At("spec.kubernetesVersion"), fieldsOf(o).At("spec.orchestratorVersion"),
		}
	}
	return all
}

// takeOverUntil has a takeover fail at a request.
func takeOverUntil(request faultproxy.Match) {
	GinkgoHelper()
	defer proxy.Inject(request, faultproxy.Status(http.StatusServiceUnavailable, "interrupted")).Lift()
	Expect(takeover("--apply").Stderr).To(ContainSubstring("interrupted"))
}

// kustomizeASO makes CAPZ's ASO look as it does when clusterctl did not install it.
func kustomizeASO() {
	GinkgoHelper()
	for _, o := range partsOfASO() {
		Expect(suite.Client.Patch(ctx, o, merge(`{"metadata": {"labels": null}}`))).To(Succeed())
	}
}

var _ = Describe("What CAPZ and a real ASO left of six clusters", Ordered, Label("full"), func() {
	var (
		clusters  = map[string]*capzCluster{}
		underCAPZ map[string][]any
	)

	BeforeAll(func() {
		startManagementCluster()
		installCAPZ(fixture.CAPZCRDs())
		kustomizeASO()
		for _, name := range recording.WithASO {
			clusters[name] = load(name, nil)
		}
		underCAPZ = settingsOfASO()
	})

	expectTurnedBack := func() {
		GinkgoHelper()
		play()
		Expect(settingsOfASO()).To(BeComparableTo(underCAPZ))
		Expect(complaints).To(BeEmpty())
		Expect(*deployment().Spec.Replicas).To(BeEquivalentTo(2))
		for _, o := range slices.Concat(asoObjects(), list(clusterKind), list(secretKind)) {
			Expect(o.GetAnnotations()).NotTo(HaveKey(Or(ContainSubstring("/capaz-"), Equal(prePause))), stack.Name(o))
			Expect(migrate.Paused(o)).To(BeFalse())
		}
		Expect(clusters["inline"].get(secretKind, "inline-kubeconfig").GetOwnerReferences()).
			To(ContainElement(HaveField("Kind", "ManagedCluster")))
		Expect(turnback("--apply").Stderr).NotTo(MatchRegexp(`(?m)^  `), "nothing is left to do")
		expectAzureAsFound()
	}

	It("stays under skip while CAPZ has not resumed, when the user turns back", func() {
		takeOverUntil(func(r faultproxy.Request) bool { return r.Verb == "delete" && r.Resource != "secrets" })
		pool := clusters["inline"].aso("ManagedClustersAgentPool", "inline-pool0")
		Expect(fieldsOf(pool).At("spec.orchestratorVersion")).To(BeNil(), "CAPZ's pause drops it")

		writes := len(proxy.Requests(isWrite))
		Expect(turnback().Stdout).To(And(ContainSubstring("scale Deployment capz-system/"+managerName+" to 2"),
			ContainSubstring("restore the reconcile policy of "+migrate.Label(pool))))
		Expect(proxy.Requests(isWrite)).To(HaveLen(writes))

		stuck.Store(true)
		defer stuck.Store(false)
		expectStop(turnback("--apply", "--timeout=100ms"), "until CAPZ has resumed")
		Expect(asoObjects()).To(HaveEach(WithTransform((*object).GetAnnotations, HaveKeyWithValue(policy, "skip"))))
		expectStop(takeoverWithoutWrites("--apply"), "capaz turnback --apply")
	})

	It("is as it was once CAPZ has resumed, but for a Cluster that the user has paused", func() {
		held := clusters["inlinekeep"]
		held.Patch(held.get(clusterKind, held.Name), "spec: {paused: true}")
		play()
		result := turnback("--apply")
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(ContainSubstring("not finished: Cluster " + held.Namespace))
		Expect(held.aso("ManagedClustersAgentPool", "inlinekeep-pool0").GetAnnotations()).
			To(HaveKeyWithValue(policy, "skip"))

		held.Patch(held.get(clusterKind, held.Name), "spec: {paused: null}")
		play()
		Expect(turnback("--apply").Code).To(BeZero())
		expectTurnedBack()
	})

	It("does not take along an ASO object that is created just as its owner is deleted", func() {
		s := clusters["self"]
		late := parse(`{apiVersion: network.azure.com/v1api20201101, kind: VirtualNetworksSubnet,
			metadata: {name: late}, spec: {azureName: node-subnet, owner: {name: self-vnet}}}`).In(s.Namespace)
		proxy.InjectTimes(1, faultproxy.Resource("virtualnetworks", "delete").In(s.Namespace),
			func(forward http.Handler, _ <-chan struct{}) http.Handler {
				defer GinkgoRecover()
				Expect(s.Apply(ctx, late...)).To(Succeed())
				play()
				Expect(s.aso("VirtualNetworksSubnet", "late").GetOwnerReferences()).NotTo(BeEmpty())
				return reacting(forward)
			})
		takeOverUntil(func(r faultproxy.Request) bool {
			return isWrite(r) && r.Resource == "mutatingwebhookconfigurations"
		})
		play()
		expectAzureAsFound()
		Expect(asoObjects()).To(ConsistOf(HaveField("GetName()", "late")))

		s.Annotate(late[0], policy, "skip")
		s.Remove(late[0])
		play()
	})

	It("is as it was after its ASO objects were deleted too, however often turning back is interrupted", func() {
		last, interruptions := interruptedRuns(turnback, expectAzureAsFound, "--apply")
		Expect(last.Code).To(BeZero())
		Expect(interruptions).To(BeNumerically(">", 2*len(clusters)))
		expectTurnedBack()
	})

	var theirPool string

	It("is taken over with no write to Azure", func() {
		s := clusters["inline"]
		theirPool = s.ownChild("ManagedClustersAgentPool", s.aso("ManagedCluster", s.Name),
			map[string]any{"mode": "User", "count": 1, "vmSize": "Standard_D2s_v3"})
		s.found = s.Azure.Snapshot(s.Subscription)

		result := takeover("--apply", "--manifest=components.yaml")
		Expect(result.Code).To(BeZero())
		Expect(result.Stdout).To(ContainSubstring("ASO stays, for objects that are not CAPZ's"))
		for _, s := range clusters {
			expectReconciled(s)
		}
		suite.Settle()
		play()
		expectAzureAsFound()
		Expect(complaints).To(BeEmpty())
		expectStop(turnback("--apply"), "capaz handback")
	})

	It("loses its kubeconfig with its Cluster, while ASO deletes nothing", func() {
		s := clusters["inline"]
		kept := asoObjects()
		Expect(kept).To(HaveLen(3))
		for _, o := range s.azureObjects() {
			s.Annotate(o, infrav1.DeletionPolicyAnnotation, string(infrav1.DeletionPolicyKeepAll))
		}
		deleteClusters(s)
		s.ExpectGone(&corev1.Secret{ObjectMeta: s.Named("inline-kubeconfig")})
		play()
		Expect(list(secretKind, client.InNamespace(s.Namespace))).To(ConsistOf(HaveField("GetName()", "aso-cred")))
		Expect(asoObjects()).To(Equal(kept))
		Expect(s.Azure.Exists(theirPool)).To(BeTrue())
	})

	It("loses the ASO objects that were kept once their resources have gone too, and the user's own stay", func() {
		s := clusters["inline"]
		for _, kind := range []string{"ResourceGroup", "ManagedCluster"} {
			s.Patch(s.aso(kind, s.Name),
				`status: {conditions: [{type: Ready, status: "False", reason: AzureResourceNotFound}]}`)
		}

		By("keeping them while ASO is down, since the user's could not be orphaned")
		s.PatchStatus(component(asoName), "{availableReplicas: 0}")
		Expect(takeoverWithoutWrites("--apply").Code).To(BeZero())
		s.PatchStatus(component(asoName), "{availableReplicas: 1}")

		Expect(takeover("--apply").Code).To(BeZero())
		play()
		Expect(asoObjects()).To(ConsistOf(HaveField("GetName()", "mine")))
		Expect(s.Azure.Exists(theirPool)).To(BeTrue())
	})

	It("loses an ASO that kustomize installed, with its lease, once nobody has a use for it", func() {
		s := clusters["inline"]
		mine := s.aso("ManagedClustersAgentPool", "mine")
		s.Annotate(mine, policy, "skip")
		s.Remove(mine)
		play()
		last, _ := interrupted(expectAzureAsFound, "--apply")
		Expect(last.Code).To(BeZero())
		Eventually(installed).Should(ConsistOf(append(slices.Clone(sharedWithCapaz), "Secret/aso-controller-settings")))
		expectNoLeftovers()
	})
})
