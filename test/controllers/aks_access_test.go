package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Access to AKS clusters", Label("aso"), func() {
	DescribeTable("is not borrowed from another namespace, which is known by", func(build func()) {
		build()
		guest := otherTenant("guest")
		guest.ASOCredential("aso-credential")
		azure.ForgetRequests(s.Subscription)

		owner := guest.ASOOwner()
		inside := "owner: {armId: " + s.AKS() + "}, "
		plane := guest.ASOControlPlane(owner,
			fixture.Resources(
				fixture.Manifest("ManagedCluster", "demo", "owner: {armId: "+s.Group()+"}, location: westus2", skip)))
		pool := guest.ASOPool("extra", fixture.Resources(fixture.Manifest("ManagedClustersAgentPool", "extra",
			inside+"mode: User, type: VirtualMachineScaleSets, vmSize: Standard_D2s_v3")))
		cluster := guest.ASOCluster(owner,
			fixture.Resources(fixture.Manifest("Extension", "flux", inside+"extensionType: microsoft.flux")))

		guest.ExpectUnready(plane, infrav1.NotOwnedReason, "AKS cluster demo")
		guest.ExpectUnready(pool, infrav1.NotOwnedReason, "AKS cluster demo")
		guest.ExpectUnready(cluster, infrav1.NotOwnedReason, "AKS cluster demo")
		guest.ExpectGone(&corev1.Secret{ObjectMeta: guest.Named("guest-kubeconfig")})
		guest.Remove(pool, plane, cluster)
		guest.ExpectGone(pool, plane, cluster)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	},
		Entry("its tag", func() { seedAKS(s.AKS(), map[string]any{"capaz_owner": s.Namespace + "/demo"}) }),
		Entry("its record", func() { runningASO(asoManifests{}) }),
	)

	It("is not there for deleting a pool in a cluster that has become another namespace's", func() {
		seedAKS(s.AKS(), map[string]any{})
		a := runningASO(asoManifests{
			cluster: []string{s.GroupManifest("", skip)}, plane: []string{s.AKSManifest("", skip)},
		})
		change(s.AKS(), func(r azuresim.Resource) { r.SetTag("capaz_owner", "elsewhere/other") })

		s.Remove(a.user)
		s.ExpectGone(a.user)
		Expect(deletes()).To(BeEmpty())
		expectLeft("belongs to another namespace", "agent pool user")
	})

	It("is not a token, for a Secret that only looks as if it held one", func() {
		const kubeconfig = `{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}], users: [{name: u, user: {token: typed-in}}]}`
		secret := &corev1.Secret{
			ObjectMeta: s.Named("demo-kubeconfig"), StringData: map[string]string{"value": kubeconfig},
		}
		secret.Labels = map[string]string{capi.ClusterNameLabel: s.Name}
		secret.Annotations = map[string]string{infrav1.RenewAtAnnotation: "2000-01-01T00:00:00Z"}
		fixture.Create(s, secret)
		s.ASOCredential("aso-credential")

		plane := s.ASOControlPlane(s.ASOOwner(), fixture.Resources(s.AKSManifest("")))
		s.ExpectUnready(plane, infrav1.InvalidSpecReason, "ResourceGroup demo")
		Expect(fixture.Fresh(s, secret).Data).To(HaveKeyWithValue("value", BeEquivalentTo(kubeconfig)))
	})

	It("is a token that a new manager renews while Resource Manager is down", func() {
		runningASO(asoManifests{
			plane: []string{s.AKSManifest("aadProfile: {managed: true}, disableLocalAccounts: true")},
		})
		first := userIn("demo-kubeconfig").Token
		s.WhileStopped(func() {
			azure.Refuse(requests(http.MethodGet, ""), azuresim.GatewayTimeout())
			s.Annotate(secretNamed("demo-kubeconfig"), infrav1.RenewAtAnnotation, "2000-01-01T00:00:00Z")
		})
		Eventually(userIn).WithArguments("demo-kubeconfig").ShouldNot(HaveField("Token", first))
	})

	It("is put back if its Secret is deleted just as it has been written", onServer, func() {
		runningASO(asoManifests{})
		secret := secretNamed("demo-kubeconfig")
		read := func() error { return s.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret) }
		release := s.Manager.Proxy.Hold(faultproxy.Resource("secrets", "create").In(s.Namespace))
		defer release()
		s.Remove(secret)
		Eventually(read).Should(Succeed())

		s.Remove(secret)
		release()
		Eventually(read).Should(Succeed())
	})

	// Only a real garbage collector leaves alone what is owned by a kind that it has never seen.
	It("does not go into a Secret that ASO wrote for another cluster", onServer, func() {
		theirs := &corev1.Secret{ObjectMeta: s.Named("shared"), StringData: map[string]string{"id": "theirs"}}
		theirs.Labels = map[string]string{capi.ClusterNameLabel: "other"}
		theirs.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: "managedidentity.azure.com/v1api20230131", Kind: "UserAssignedIdentity",
			Name: "app", UID: "aso", Controller: new(true),
		}}
		fixture.Create(s, theirs)
		s.ASOCredential("aso-credential")

		cluster := s.ASOCluster(s.ASOOwner(), fixture.Resources(s.GroupManifest(""),
			fixture.Manifest("UserAssignedIdentity", "app",
				"owner: {name: demo}, location: westus2, operatorSpec: {secrets: {clientId: {name: "+
					"shared, key: id}}}")))
		s.ExpectUnready(cluster, infrav1.SecretTakenReason, "Secret shared", "left alone")
		Expect(fixture.Fresh(s, theirs).Data).To(HaveKeyWithValue("id", BeEquivalentTo("theirs")))
	})
})
