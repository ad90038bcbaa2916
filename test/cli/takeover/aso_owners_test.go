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

func (s *capzCluster) setOwners(o *object, owners ...metav1.OwnerReference) {
	GinkgoHelper()
	s.Patch(o, "metadata: {ownerReferences: %s}", fixture.Must(json.Marshal(owners)))
}

// ownChild adds a resource under one of CAPZ's, through an ASO object that is not CAPZ's.
func (s *capzCluster) ownChild(kind string, parent *object, properties map[string]any) string {
	GinkgoHelper()
	k := asoKindNamed(kind)
	id := k.inAzure.ID(fieldsOf(parent).Text("status.id"), "mine")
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

// describeRemainingASOObjects carries the story on with clusters of each API, from which the user's own ASO
// objects hang.
func describeRemainingASOObjects() {
	Context("with ASO objects that stay", Label("full"), func() {
		var (
			selfManaged, managed, aso *capzCluster
			// theirs are the resources of the user's own ASO objects.
			theirs []string
			// before has the owners that each ASO object had under CAPZ.
			before = map[types.UID][]metav1.OwnerReference{}
		)

		BeforeAll(func() {
			installCAPZ(nil)
			By("taking the v1beta2 contract off the CRDs that an earlier takeover has left, as a handback would")
			for _, crd := range fixture.OwnCRDs() {
				Expect(suite.Client.Patch(ctx, crd.DeepCopy(),
					merge(`{"metadata": {"labels": {"cluster.x-k8s.io/v1beta2": null}}}`))).To(Succeed())
			}
			selfManaged = load("borrowed-network", nil)
			managed = load(recording.ManagedCase, nil)
			aso = load(recording.ASOCase, nil)
			_, direct := selfManaged.ownGateway("mine", nil)
			pool := map[string]any{"mode": "User", "count": 1, "vmSize": "Standard_D2s_v3"}
			theirs = []string{
				direct,
				managed.ownChild("ManagedClustersAgentPool", managed.aso("ManagedCluster", managed.Name),
					maps.Clone(pool)),
				aso.ownChild("ManagedClustersAgentPool", aso.aso("ManagedCluster", aso.Name), pool),
			}

			By("hanging one from the Cluster by way of a ConfigMap")
			link := fixture.Create(selfManaged.Fixture, selfManaged.Object("v1", "ConfigMap", "link", nil))
			selfManaged.setOwners(link, referenceTo(selfManaged.get(clusterKind, selfManaged.Name)))
			gateway, linked := selfManaged.ownGateway("linked", nil)
			selfManaged.setOwners(gateway, referenceTo(link))
			theirs = append(theirs, linked)

			for _, s := range loaded {
				s.found = s.Azure.Snapshot(s.Subscription)
			}
			for _, o := range asoObjects() {
				before[o.GetUID()] = o.GetOwnerReferences()
			}
		})

		It("releases them from their clusters, and CAPZ takes its own up again when the user turns back", func() {
			expectStop(takeover("--apply"), "--manifest infrastructure-components.yaml")
			Expect(ownersBeyondASO()).To(BeEmpty())
			Expect(managed.aso("ManagedCluster", managed.Name).GetOwnerReferences()).To(
				ConsistOf(HaveField("Kind", "ResourceGroup")))

			installCAPZ(nil)
			Expect(turnback("--apply").Code).To(BeZero())
			for _, o := range []*object{
				selfManaged.aso("ResourceGroup", selfManaged.Name), managed.aso("ManagedCluster", managed.Name),
			} {
				Expect(o.GetOwnerReferences()).To(ContainElement(HaveField("Controller", HaveValue(BeTrue()))))
				Expect(o.GetAnnotations()).To(HaveKeyWithValue(policy, "manage"))
			}
			Expect(aso.aso("ManagedCluster", aso.Name).GetAnnotations()).NotTo(HaveKey(policy))

			Expect(takeover("--apply", "--manifest=components.yaml").Code).To(BeZero())
			Expect(ownersBeyondASO()).To(BeEmpty())
			expectAzureAsFound()
		})

		It("repairs the owners that an earlier takeover left and the doctor finds, even with ASO removed", func() {
			for _, o := range asoObjects() {
				s := loaded[o.GetNamespace()]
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

			operator := named(installation(), "Deployment", asoName)
			Expect(suite.Delete(ctx, operator.DeepCopy())).To(Succeed())
			play()
			Expect(runRemedy(expectStopped("ASO has no pod"))).To(ContainSubstring("deleted"))
			// The API server calls a webhook for a moment after its configuration has gone.
			Eventually(suite.Client.Patch).WithArguments(ctx, selfManaged.aso("NatGateway", "mine"),
				merge(`{"metadata": {"labels": {"probe": "yes"}}}`), client.DryRunAll).Should(Succeed())

			Expect(takeoverWithoutWrites().Stdout).To(ContainSubstring(
				"release ResourceGroup " + selfManaged.Namespace +
					"/borrowed-network from AzureCluster borrowed-network"))
			result := takeover("--apply")
			Expect(result.Code).To(BeZero())
			Expect(result.Stderr).To(ContainSubstring("save capaz-takeover-backup"))
			Expect(result.Stderr).NotTo(ContainSubstring("pause Cluster"))
			Expect(ownersBeyondASO()).To(BeEmpty())
			Expect(takeoverWithoutWrites("--apply").Code).To(BeZero())

			Expect(suite.Apply(ctx, operator)).To(Succeed())
			play()
			expectNoLeftovers(HaveField("Reason", "ASOInUse"))
		})

		It("still knows whose a released object is, and hands on what ASO wrote for it when it goes", func() {
			issuer := managed.get(corev1.SchemeGroupVersion.WithKind("ConfigMap"), "aks-typed-aso-oidc-issuer-profile")
			managed.setOwners(issuer, referenceTo(managed.aso("ManagedCluster", managed.Name)))
			mine := managed.aso("ManagedClustersAgentPool", "mine")
			managed.Annotate(mine, policy, "detach-on-delete")
			managed.Remove(mine)
			gateway, id := managed.ownGateway("mine", nil)
			theirs = append(theirs, id)

			Expect(takeover("--apply").Stderr).To(MatchRegexp(`give ConfigMap \S+ to AzureManagedControlPlane`))
			Expect(list(asoKindNamed("ManagedCluster").stored(), client.InNamespace(managed.Namespace))).To(BeEmpty())
			Expect(managed.aso("NatGateway", "mine")).To(Equal(gateway))
		})

		It("leaves the user's objects and resources when the Clusters are deleted with keep-all", func() {
			kept := asoObjects()
			By("hanging one more from a cluster, to see that the garbage collector is at work")
			probe, probeID := selfManaged.ownGateway("probe", nil)
			selfManaged.setOwners(probe, referenceTo(selfManaged.azure(infrav1.AzureClusterKind, selfManaged.Name)))
			for _, s := range loaded {
				for _, o := range s.azureObjects() {
					s.Annotate(o, infrav1.DeletionPolicyAnnotation, string(infrav1.DeletionPolicyKeepAll))
				}
			}

			deleteClusters(selfManaged, managed, aso)
			selfManaged.ExpectGone(&corev1.ConfigMap{ObjectMeta: selfManaged.Named("link")})
			play()
			Expect(suite.Azure.Exists(probeID)).To(BeFalse())
			Expect(asoObjects()).To(Equal(kept))
			Expect(theirs).To(HaveEach(Satisfy(suite.Azure.Exists)))
			Expect(takeoverWithoutWrites("--apply").Code).To(BeZero())
			expectNoLeftovers(HaveField("Reason", "ASOInUse"))
		})
	})
}
