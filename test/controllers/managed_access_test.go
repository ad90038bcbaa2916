package controllers_test

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Access to an AKS cluster of the managed kinds", Label("managed"), func() {
	It("is in Secrets that are repaired, and that follow a rotation of certificates", func() {
		a := runningManaged(
			"aadProfile: {managed: true, adminGroupObjectIDs: [11111111-1111-1111-1111-111111111111]}", "")
		Expect(userIn("demo-kubeconfig").ClientKeyData).NotTo(BeEmpty())
		Expect(userIn("demo-kubeconfig-user").Exec.Command).To(Equal("kubelogin"))
		authority := secretNamed("demo-ca")
		Expect(authority.Data).To(HaveKeyWithValue("tls.crt", ContainSubstring("BEGIN CERTIFICATE")))
		kubeconfig := secretNamed("demo-kubeconfig")
		Expect(kubeconfig.Labels).To(HaveKeyWithValue(capi.ClusterNameLabel, "demo"))
		Expect(metav1.IsControlledBy(kubeconfig, a.plane)).To(BeTrue())

		s.Remove(kubeconfig)
		Eventually(func() error {
			return s.Client.Get(ctx, client.ObjectKeyFromObject(kubeconfig), kubeconfig)
		}).Should(Succeed())

		azure.SetAPIServer(s.Subscription, azuresim.APIServer{Token: "rotated"})
		change(s.AKS(), func(r azuresim.Resource) { r.SetTag("rotated", "yes") })
		s.Resync(a.plane)
		Eventually(userIn).WithArguments("demo-kubeconfig").Should(HaveField("Token", "rotated"))
	})

	It("never overwrites a Secret that is someone else's", func() {
		theirs := s.Secret("demo-kubeconfig", "value", "theirs")
		a := newManaged("", "")
		s.ExpectUnready(a.plane, infrav1.SecretTakenReason, "demo-kubeconfig")
		Expect(fixture.Fresh(s, theirs).Data).To(HaveKeyWithValue("value", BeEquivalentTo("theirs")))
		s.Remove(theirs)
		a.expectReady()
	})

	It("is a token without local accounts, which is renewed whatever else is stuck", onServer, func() {
		lifetime := func(d time.Duration) { azure.Configure(func(o *azuresim.Options) { o.TokenLifetime = d }) }
		lifetime(6 * time.Second)
		DeferCleanup(lifetime, time.Hour)
		a := runningManaged("aadProfile: {managed: true}, disableLocalAccounts: true", "")
		expectRenewal := func() {
			GinkgoHelper()
			old := userIn("demo-kubeconfig").Token
			Eventually(func() string { return userIn("demo-kubeconfig").Token }).ShouldNot(Equal(old))
			user := userIn("demo-kubeconfig")
			token, issued := azure.LookUpToken(user.Token)
			Expect(issued).To(BeTrue())
			Expect(fmt.Sprint(token)).To(ContainSubstring(azuresim.AKSAudience))
			Expect(user.Exec).To(BeNil())
		}

		By("an upgrade that does not end")
		azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
		s.Patch(a.plane, "spec: {version: v1.34.1}")
		s.ExpectUnready(a.plane, infrav1.UpdatingReason)
		expectRenewal()

		By("Resource Manager refusing everything")
		azure.Refuse(requests("", ""), azuresim.MissingRole())
		s.ExpectUnready(a.plane, infrav1.NotAuthorizedReason)
		expectRenewal()

		By("a spec that names another place")
		s.Patch(a.plane, "spec: {virtualNetwork: {name: other}}")
		s.ExpectUnready(a.plane, infrav1.PlaceChangedReason, "spec.virtualNetwork.name")
		expectRenewal()
	})

	It("is not needed for any change in Azure, and what does need it is reported apart", onServer, func() {
		azure.SetAPIServer(s.Subscription, azuresim.APIServer{URL: "https://127.0.0.1:1"})
		a := runningManaged(
			"apiServerAccessProfile: {enablePrivateCluster: true, enablePrivateClusterPublicFQDN: false}", "")
		Expect(a.plane.Spec.ControlPlaneEndpoint.Host).To(ContainSubstring(".privatelink."))
		fixture.Create(s, s.Object(capi.Group+"/v1beta2", "MachinePool", "own", nil,
			`spec: {clusterName: demo, template: {spec: {clusterName: demo,
			bootstrap: {dataSecretName: bootstrap}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io,
				kind: AzureMachinePool, name: own}}}}`))
		published := s.Condition(a.plane, infrav1.ClusterInfoPublishedCondition)
		Eventually(published).Should(fixture.BeFalseCondition(infrav1.WorkloadClusterUnreachableReason, "cluster-info"))

		s.Patch(a.plane, "spec: {version: v1.34.1}")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		Eventually(nodesOf(a.user)).Should(HaveLen(2))
		a.expectReady()
		Expect(a.plane.Status.Version).To(Equal("v1.34.1"))

		By("publishing once there is a route, with the test's own API server as the workload cluster")
		azure.SetAPIServer(s.Subscription, azuresim.APIServer{
			URL:               s.Config.Host,
			CA:                s.Config.CAData,
			ClientCertificate: s.Config.CertData,
			ClientKey:         s.Config.KeyData,
		})
		s.Remove(&corev1.Secret{ObjectMeta: s.Named("demo-kubeconfig")})
		Eventually(published).Should(fixture.BeTrueCondition())
		info := fixture.Fresh(s,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: "cluster-info"}})
		config := fixture.Must(clientcmd.Load([]byte(info.Data["kubeconfig"])))
		Expect(config.Clusters).To(HaveKeyWithValue("",
			And(HaveField("Server", s.Config.Host), HaveField("CertificateAuthorityData", s.Config.CAData))))
		Expect(config.AuthInfos).To(BeEmpty())
	})
})
