package clusteridentity_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

var _ = Describe("The Secret of an identity in use", func() {
	var (
		secret  *corev1.Secret
		id      *identity
		cluster *infrav1.AzureCluster
	)
	beHeld := func() OmegaMatcher { return ConsistOf(HavePrefix(infrav1.IdentitySecretFinalizer + "/")) }

	BeforeEach(func() {
		secret, id = newSecret("credential"), newIdentity("azure")
		cluster = newCluster("demo", id, func(c *infrav1.AzureCluster) {
			c.Finalizers, c.Labels = []string{slowDeletion}, map[string]string{capi.ClusterNameLabel: "demo"}
		})
		Eventually(finalizersOf(secret)).Should(beHeld())
	})

	It("can be rotated by deleting and creating it", func() {
		remove(secret)
		Eventually(exists(secret)).Should(BeFalse())
		Eventually(readyOf(id)).Should(say(metav1.ConditionFalse, infrav1.CredentialNotFoundReason, "does not exist"))
		Eventually(finalizersOf(newSecret("credential"))).Should(beHeld())
		Eventually(readyOf(id)).Should(beReady())
	})

	It("outlives its cluster when everything is deleted, the Secret first", func() {
		whileStopped(func() { remove(secret, id, cluster) })
		Eventually(readyOf(id)).Should(beKeptFor("demo"))
		Consistently(exists(secret)).Should(BeTrue())
		dropFinalizers(cluster)
		Eventually(exists(id)).Should(BeFalse())
		Expect(exists(secret)()).To(BeFalse())
	})

	It("stays while its namespace is being emptied and the cluster's turn has not come", func() {
		remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns}}, secret)
		Consistently(exists(secret)).WithTimeout(2 * pace.Lag()).Should(BeTrue())
		remove(cluster)
		dropFinalizers(cluster)
		Eventually(exists(secret)).Should(BeFalse())
	})

	DescribeTable("stays, and says so, while deletion takes", func(slow func() client.Object) {
		leaving := slow()
		remove(leaving, secret)
		Eventually(readyOf(id)).
			Should(say(metav1.ConditionTrue, infrav1.CredentialLoadedReason, "update the Secret in place"))
		Consistently(exists(secret)).Should(BeTrue())
		dropFinalizers(leaving)
		Eventually(exists(secret)).Should(BeFalse())
	},
		Entry("an AzureCluster", func() client.Object { return cluster }),
		Entry("an AzureMachine that the cache has not seen", func() client.Object {
			DeferCleanup(running.Proxy.Hold(faultproxy.Resource("azuremachines", "watch")))
			machine := newMachine("node", id)
			patch(machine, `{"metadata":{"finalizers":[%q]}}`, slowDeletion)
			return machine
		}),
		Entry("a Cluster, whose nodes are draining", func() client.Object {
			return newObject(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo, finalizers: [%s]}
spec: {paused: false}`, slowDeletion)
		}),
	)

	It("is held by each identity that shares it, until that has no user", func() {
		other := newCluster("other", newIdentity("second"))
		Eventually(finalizersOf(secret)).Should(HaveLen(2))
		remove(other)
		Eventually(finalizersOf(secret)).Should(beHeld())
		remove(cluster)
		dropFinalizers(cluster)
		Eventually(finalizersOf(secret)).Should(BeEmpty())
		Eventually(func() (map[string]string, error) { return id.Annotations, refresh(id) }).Should(BeEmpty())
	})

	It("is released when the identity names another, even if no manager saw that", func() {
		next := newSecret("next")
		whileStopped(func() { patch(id, `{"spec":{"clientSecret":{"name":"next"}}}`) })
		Eventually(finalizersOf(next)).Should(beHeld())
		Expect(finalizersOf(secret)()).To(BeEmpty())
	})

	It("is released when the identity is removed by force", func() {
		remove(id)
		dropFinalizers(id)
		Eventually(finalizersOf(secret)).Should(BeEmpty())
	})

	It("is left to clusterctl move, as is the identity", func() {
		forMove := fmt.Sprintf(`{"metadata":{"annotations":{%q:""}}}`, capi.DeleteForMoveAnnotation)
		patch(secret, "%s", forMove)
		Eventually(finalizersOf(secret)).Should(BeEmpty())
		patch(id, "%s", forMove)
		Eventually(finalizersOf(id)).Should(BeEmpty())
	})

	It("is not held if it is no credential", func() {
		unrelated := create(&corev1.Secret{ObjectMeta: named("unrelated")})
		patch(id, `{"spec":{"clientSecret":{"name":"unrelated"}}}`)
		Eventually(readyOf(id)).Should(HaveField("Reason", infrav1.CredentialNotFoundReason))
		Expect(finalizersOf(unrelated)()).To(BeEmpty())
	})

	It("is still used if the manager may not hold it", func() {
		DeferCleanup(running.Proxy.Inject(faultproxy.Resource("secrets", "patch"),
			faultproxy.Status(403, "forbidden")).Lift)
		dropFinalizers(secret)
		Eventually(readyOf(id)).
			Should(say(metav1.ConditionTrue, infrav1.CredentialLoadedReason, "may not patch Secret"))
	})
})
