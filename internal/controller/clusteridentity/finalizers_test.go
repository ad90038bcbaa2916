package clusteridentity_test

import (
	"crypto/sha256"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

func heldFor(prefix, name string) string {
	return fmt.Sprintf("%s/%x", prefix, sha256.Sum224([]byte(ns+"-"+name)))
}

func heldForCluster(name string) string { return heldFor(infrav1.ClusterFinalizer, name) }

func beKeptFor(words string) OmegaMatcher {
	return say(metav1.ConditionFalse, infrav1.IdentityInUseReason, words)
}

var _ = Describe("An identity", func() {
	It("has CAPZ's finalizer for a cluster in place of its older form, and keeps those of others", func() {
		id := newIdentity("azure", func(id *identity) {
			id.Finalizers = []string{slowDeletion, infrav1.ClusterFinalizer + "/default-demo"}
		})
		cluster := newCluster("demo", id, func(c *infrav1.AzureCluster) { c.Namespace = "default" })
		Eventually(finalizersOf(id)).Should(ConsistOf(slowDeletion,
			"azurecluster.infrastructure.cluster.x-k8s.io/9cf0be9bbacdef68854972af79b09a95feb55499e669587c79e7d4c6"))
		remove(cluster)
		Eventually(finalizersOf(id)).Should(ConsistOf(slowDeletion))
	})

	It("is held by a cluster's spec and by its record", func() {
		former, next := newIdentity("former"), newIdentity("next")
		cluster := newCluster("demo", next, func(c *infrav1.AzureCluster) { remember(c, former, false) })
		Eventually(finalizersOf(former)).Should(ConsistOf(heldForCluster("demo")))
		Eventually(finalizersOf(next)).Should(ConsistOf(heldForCluster("demo")))

		remember(cluster, next, false)
		Expect(server.Client.Update(ctx, cluster)).To(Succeed())
		Eventually(finalizersOf(former)).Should(BeEmpty())
	})

	It("is not held from a namespace that it does not allow", func() {
		id := newIdentity("azure", func(id *identity) { id.Spec.AllowedNamespaces.List = []string{ns} })
		newCluster("stranger", id, func(c *infrav1.AzureCluster) { c.Namespace = "default" })
		newCluster("demo", id)
		Eventually(finalizersOf(id)).Should(ConsistOf(heldForCluster("demo")))
		patch(id, `{"spec":{"allowedNamespaces":{"list":[]}}}`)
		Eventually(finalizersOf(id)).Should(BeEmpty())
	})

	It("outlives its cluster and then its machines, and says who holds it", func() {
		id := newIdentity("azure")
		cluster, first, second := newCluster("demo", id), newMachine("first", id), newMachine("second", id)
		Eventually(finalizersOf(id)).Should(ConsistOf(heldForCluster("demo"), infrav1.MachinesIdentityFinalizer))

		remove(id)
		Eventually(readyOf(id)).
			Should(beKeptFor(fmt.Sprintf(
				"AzureCluster %[1]s/demo, AzureMachine %[1]s/first, AzureMachine %[1]s/second", ns)))
		remove(cluster, first)
		Eventually(readyOf(id)).Should(beKeptFor(": AzureMachine " + ns + "/second"))
		Expect(id.Finalizers).To(ConsistOf(infrav1.MachinesIdentityFinalizer))
		remove(second)
		Eventually(exists(id)).Should(BeFalse())
	})

	It("stays, once deleted, for a user that the cache has not seen and no finalizer names", func() {
		id := newIdentity("azure")
		cluster := newCluster("demo", id)
		Eventually(finalizersOf(id)).Should(HaveLen(1))
		remove(id)

		catchUp := running.Proxy.Hold(faultproxy.Resource("azuremachines", "watch"))
		defer catchUp()
		machine := newMachine("late", id)
		remove(cluster)
		Eventually(readyOf(id)).Should(beKeptFor(": AzureMachine " + ns + "/late"))
		catchUp()
		remove(machine)
		Eventually(exists(id)).Should(BeFalse())
	})

	It("goes with its CRD, unless a deletion in Azure has begun", func() {
		crd := ownCRDs.Only("AzureClusterIdentity")
		secret, idle, busy := newSecret("credential"), newIdentity("idle"), newIdentity("busy")
		newCluster("running", idle)
		leaving := newCluster("leaving", busy, func(c *infrav1.AzureCluster) { remember(c, busy, true) })
		Eventually(finalizersOf(secret)).Should(HaveLen(2))
		var others infrav1.AzureClusterIdentityList
		Expect(server.Client.List(ctx, &others)).To(Succeed())
		for _, other := range others.Items {
			if other.Namespace != ns {
				dropFinalizers(&other) // earlier specs leave finalizers that are not ours
			}
		}

		Expect(server.DeleteCRDs(ctx, crd)).To(Succeed())
		Eventually(exists(idle)).Should(BeFalse())
		Eventually(readyOf(busy)).Should(beKeptFor("AzureCluster " + ns + "/leaving"))
		remove(leaving)
		Expect(server.RemoveCRDs(ctx, crd)).To(Succeed())
		Expect(finalizersOf(secret)()).To(BeEmpty())

		Expect(server.InstallCRDs(ctx, crd)).To(Succeed())
		Eventually(finalizersOf(newIdentity("idle"))).Should(ConsistOf(heldForCluster("running")))
	})

	It("is held by an AzureManagedControlPlane for as long as that may exist", func() {
		crd := must(env.CAPZCRDs(shared.Path("capz", "crds"))).Only("AzureManagedControlPlane")
		id := newIdentity("azure")
		Expect(server.InstallCRDs(ctx, crd)).To(Succeed())
		newObject(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {name: aks}
spec: {location: westus2, resourceGroupName: aks, version: v1.34.1, identityRef: {name: azure}}`)
		Eventually(finalizersOf(id)).Should(ConsistOf(heldFor(infrav1.ManagedControlPlaneFinalizer, "aks")))
		remove(id)

		By("not being readable")
		planes := faultproxy.Resource("azuremanagedcontrolplanes")
		rule := running.Proxy.Inject(planes, faultproxy.Status(403, "forbidden"))
		running.Proxy.Cut(planes)
		Eventually(readyOf(id)).Should(beKeptFor("is forbidden"))
		rule.Lift()

		By("being served at no version that capaz reads")
		Expect(server.InstallCRDs(ctx, crd.Edited(func(d *apiextensionsv1.CustomResourceDefinition) {
			for i := range d.Spec.Versions {
				d.Spec.Versions[i].Served = false
			}
		}))).To(Succeed())
		Eventually(readyOf(id)).Should(beKeptFor("does not serve v1beta1"))

		By("having no CRD")
		Expect(server.InstallCRDs(ctx, crd)).To(Succeed())
		Expect(server.RemoveCRDs(ctx, crd)).To(Succeed())
		Eventually(exists(id)).Should(BeFalse())
	})

	It("loses a finalizer that CAPZ left for a kind that is not installed", func() {
		id := newIdentity("azure", func(id *identity) {
			id.Finalizers = []string{heldFor(infrav1.ManagedControlPlaneFinalizer, "aks")}
		})
		Eventually(finalizersOf(id)).Should(BeEmpty())
	})
})
