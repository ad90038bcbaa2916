package takeover_test

import (
	"encoding/json"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const madeFor = "infrastructure.cluster.x-k8s.io/capaz-made-for"

func referenceTo(o *object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), UID: o.GetUID()}
}

func (s *site) setOwners(o *object, owners ...metav1.OwnerReference) {
	GinkgoHelper()
	s.Patch(o, "metadata: {ownerReferences: %s}", fixture.Must(json.Marshal(owners)))
}

// ownChild adds a resource under one of CAPZ's, through an ASO object that is not CAPZ's.
func (s *site) ownChild(kind string, parent *object, properties map[string]any) string {
	GinkgoHelper()
	k := asoKindNamed(kind)
	id := k.inAzure.ID(view(parent).Text("status.id"), "mine")
	Expect(s.Azure.Seed(azuresim.Resource{"id": id, "properties": properties})).To(Succeed())
	Expect(s.Apply(ctx, parse("{apiVersion: %s, kind: %s, metadata: {name: mine}, spec: {owner: {name: %s}}}",
		k.stored().GroupVersion(), kind, parent.GetName()).In(s.Namespace)...)).To(Succeed())
	play()
	return id
}

// ownersBeyondASO are the owners of all ASO objects, but for those that are ASO objects themselves.
func ownersBeyondASO() (owners []string) {
	GinkgoHelper()
	for _, o := range asoObjects() {
		for _, ref := range o.GetOwnerReferences() {
			if !strings.Contains(ref.APIVersion, ".azure.com/") {
				owners = append(owners, ref.Kind+" owns "+stack.Name(o))
			}
		}
	}
	return owners
}

// describeKept carries the story on with clusters of each API, from which the user's own ASO objects hang.
func describeKept() {
	Context("with ASO objects that stay", func() {
		var (
			self, typed, inline *site
			// theirs are the resources of the user's own ASO objects.
			theirs []string
			// before has the owners that each ASO object had under CAPZ.
			before = map[types.UID][]metav1.OwnerReference{}
		)

		BeforeAll(func() {
			installCAPZ(nil)
			self = load("borrowed-network", nil)
			typed, inline = load(recording.TypedAKS, nil), load(recording.InlineAKS, nil)
			_, direct := self.ownGateway("mine", nil)
			pool := map[string]any{"mode": "User", "count": 1, "vmSize": "Standard_D2s_v3"}
			theirs = []string{
				direct,
				typed.ownChild("ManagedClustersAgentPool", typed.aso("ManagedCluster", typed.Name), maps.Clone(pool)),
				inline.ownChild("ManagedClustersAgentPool", inline.aso("ManagedCluster", inline.Name), pool),
			}

			By("hanging one from the Cluster by way of a ConfigMap")
			link := fixture.Create(self.Fixture, self.Object("v1", "ConfigMap", "link", nil))
			self.setOwners(link, referenceTo(self.get(clusterKind, self.Name)))
			gateway, linked := self.ownGateway("linked", nil)
			self.setOwners(gateway, referenceTo(link))
			theirs = append(theirs, linked)

			for _, s := range fixtures {
				s.found = s.Azure.Snapshot(s.Subscription)
			}
			for _, o := range asoObjects() {
				before[o.GetUID()] = o.GetOwnerReferences()
			}
		})

		It("releases them from their clusters, and CAPZ takes its own up again when the user turns back", func() {
			expectStop(takeover("--apply"), "--manifest infrastructure-components.yaml")
			Expect(ownersBeyondASO()).To(BeEmpty())
			Expect(typed.aso("ManagedCluster", typed.Name).GetOwnerReferences()).To(
				ConsistOf(HaveField("Kind", "ResourceGroup")))

			installCAPZ(nil)
			for _, s := range fixtures {
				s.Patch(s.get(clusterKind, s.Name), "{metadata: {annotations: null}, spec: {paused: null}}")
			}
			play()
			for _, o := range []*object{self.aso("ResourceGroup", self.Name), typed.aso("ManagedCluster", typed.Name)} {
				Expect(o.GetOwnerReferences()).To(ContainElement(HaveField("Controller", HaveValue(BeTrue()))))
				Expect(o.GetAnnotations()).To(HaveKeyWithValue(policy, "manage"))
			}
			By("playing CAPZ, which applies the inline manifests again, and the user, who lifts their skip")
			for _, kind := range []string{"ResourceGroup", "ManagedCluster"} {
				o := inline.aso(kind, inline.Name)
				inline.setOwners(o, before[o.GetUID()]...)
				inline.Annotate(o, policy, nil)
			}
			applyControllers(inline.Namespace)

			Expect(takeover("--apply", "--manifest=components.yaml").Code).To(BeZero())
			Expect(ownersBeyondASO()).To(BeEmpty())
			expectAzureAsFound()
		})

		It("repairs the owners that an earlier takeover left and the doctor finds, even with ASO removed", func() {
			for _, o := range asoObjects() {
				s := fixtures[o.GetNamespace()]
				s.Patch(o, "metadata: {annotations: {%s: null}, labels: {%s: null}}", madeFor, adoptionLabel)
				s.setOwners(o, before[o.GetUID()]...)
			}
			report, _ := examine()
			for owner, lost := range map[string]string{
				"AzureCluster borrowed-network": "NatGateway mine", "ConfigMap link": "NatGateway linked",
				"AzureManagedControlPlane aks-typed":     "ManagedClustersAgentPool mine",
				"AzureASOManagedControlPlane aks-inline": "ManagedClustersAgentPool mine",
			} {
				Expect(report.Findings).To(ContainElement(And(
					HaveField("Reason", "ASOGoesWithCluster"), HaveField("Severity", doctor.Error),
					HaveField("Message", And(ContainSubstring(owner), ContainSubstring(lost))))))
			}

			operator, webhooks := named(installation(), "Deployment", asoName), named(installation(),
				"ValidatingWebhookConfiguration", "azureserviceoperator-validating-webhook-configuration")
			Expect(suite.Delete(ctx, operator.DeepCopy())).To(Succeed())
			play()
			expectStop(withoutWriting("--apply"), "ASO has no pod")
			Expect(suite.Delete(ctx, webhooks)).To(Succeed())
			// The API server calls a webhook for a moment after its configuration has gone.
			Eventually(suite.Client.Patch).WithArguments(ctx, self.aso("NatGateway", "mine"),
				merge(`{"metadata": {"labels": {"probe": "yes"}}}`), client.DryRunAll).Should(Succeed())

			Expect(withoutWriting().Stdout).To(ContainSubstring(
				"release ResourceGroup " + self.Namespace + "/borrowed-network from AzureCluster borrowed-network"))
			result := takeover("--apply")
			Expect(result.Code).To(BeZero())
			Expect(result.Stderr).To(ContainSubstring("save capaz-takeover-backup"))
			Expect(result.Stderr).NotTo(ContainSubstring("pause Cluster"))
			Expect(ownersBeyondASO()).To(BeEmpty())
			Expect(withoutWriting("--apply").Code).To(BeZero())

			Expect(suite.Apply(ctx, operator)).To(Succeed())
			play()
			expectNoLeftovers(HaveField("Reason", "ASOInUse"))
		})

		It("still knows whose a released object is, and hands on what ASO wrote for it when it goes", func() {
			issuer := typed.get(corev1.SchemeGroupVersion.WithKind("ConfigMap"), "aks-typed-aso-oidc-issuer-profile")
			typed.setOwners(issuer, referenceTo(typed.aso("ManagedCluster", typed.Name)))
			mine := typed.aso("ManagedClustersAgentPool", "mine")
			typed.Annotate(mine, policy, "detach-on-delete")
			typed.Remove(mine)
			gateway, id := typed.ownGateway("mine", nil)
			theirs = append(theirs, id)

			Expect(takeover("--apply").Stderr).To(MatchRegexp(`give ConfigMap \S+ to AzureManagedControlPlane`))
			Expect(list(asoKindNamed("ManagedCluster").stored(), client.InNamespace(typed.Namespace))).To(BeEmpty())
			Expect(typed.aso("NatGateway", "mine")).To(Equal(gateway))
		})

		It("leaves the user's objects and resources when the Clusters are deleted with keep-all", func() {
			kept := asoObjects()
			By("hanging one more from a cluster, to see that the garbage collector is at work")
			bait, baited := self.ownGateway("bait", nil)
			self.setOwners(bait, referenceTo(self.azure(infrav1.AzureClusterKind, self.Name)))
			for _, s := range fixtures {
				for _, o := range s.azureObjects() {
					s.Annotate(o, infrav1.DeletionPolicyAnnotation, string(infrav1.DeletionPolicyKeepAll))
				}
			}

			deleteClusters(self, typed, inline)
			self.ExpectGone(&corev1.ConfigMap{ObjectMeta: self.Named("link")})
			play()
			Expect(suite.Azure.Exists(baited)).To(BeFalse())
			Expect(asoObjects()).To(Equal(kept))
			Expect(theirs).To(HaveEach(Satisfy(suite.Azure.Exists)))
			Expect(withoutWriting("--apply").Code).To(BeZero())
			expectNoLeftovers(HaveField("Reason", "ASOInUse"))
		})
	})
}
