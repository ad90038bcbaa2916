package e2e_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = It("A ClusterClass's pool comes up with its azure.json, follows its template and leaves with its entry",
	Label("clusterclass", "pools", "full"), func(ctx SpecContext) {
		f := newPoolFixture(ctx)
		class := func(edits ...string) {
			GinkgoHelper()
			objects := f.load(kubeadmClass, edits...)
			Expect(f.Apply(ctx, objects.In(f.namespace)...)).To(Succeed())
		}
		class()
		identity := f.plainCluster()[:2]
		f.create(ctx, "demo", identity)
		f.objects = f.parse(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: azure-kubeadm}
    version: v1.34.1
    controlPlane: {replicas: 1}
    workers:
      machinePools: [{class: worker, name: pool, replicas: 2}]
    variables:
    - {name: subscriptionID, value: %q}
    - {name: location, value: westus2}
    - {name: resourceGroup, value: demo}
    - {name: identityName, value: plain}
`, f.subscription)
		// Cluster API's webhooks read the class from a cache.
		Eventually(ctx, func() error { return f.Apply(ctx, f.objects...) }).Should(Succeed())

		Eventually(ctx, f.states("AzureMachinePool")).Should(ConsistOf("Ready"))
		name := must(f.Objects(ctx, f.namespace, "AzureMachinePool"))[0].GetName()
		scaleSet := f.scaleSet("demo", name)
		running := func(disk int) {
			GinkgoHelper()
			Eventually(ctx, func(g Gomega) {
				g.Expect(f.Azure.Get(scaleSet).At("properties.virtualMachineProfile.storageProfile.osDisk.diskSizeGB")).
					To(BeEquivalentTo(disk))
				g.Expect(f.Azure.Instances(scaleSet)).To(HaveLen(2))
				g.Expect(f.states("Machine")(ctx)).To(And(HaveLen(3), HaveEach("Running")))
			}).Should(Succeed())
		}
		running(128)
		Expect(f.Azure.Instances(scaleSet)).To(HaveEach(HaveField("CustomData", And(
			ContainSubstring("/etc/kubernetes/azure.json"), ContainSubstring(f.subscription)))))

		By("keeping the provider IDs that capaz writes, however often the topology is reconciled")
		generation := func() int64 { return must(f.Objects(ctx, f.namespace, "AzureMachinePool"))[0].GetGeneration() }
		before := generation()
		f.patch(ctx, "Cluster", "demo", `{"topology": {"controlPlane": {"metadata": {"labels": {"a": "b"}}}}}`)
		Consistently(ctx, generation).WithTimeout(3 * time.Second).Should(Equal(before))

		By("replacing the instances when the template changes")
		old := f.Azure.Instances(scaleSet)
		class("        osDisk: {osType: Linux, diskSizeGB: 128}", "        osDisk: {osType: Linux, diskSizeGB: 256}")
		// Cluster API does not watch templates, so it needs another cause to reconcile the topology.
		Eventually(ctx, func() int64 {
			f.patch(ctx, "Cluster", "demo", fmt.Sprintf(
				`{"topology": {"controlPlane": {"metadata": {"labels": {"a": "%d"}}}}}`, time.Now().UnixNano()))
			return generation()
		}).WithPolling(time.Second).Should(BeNumerically(">", before))
		Eventually(ctx, f.Azure.Instances).WithArguments(scaleSet).
			ShouldNot(ContainElement(HaveField("InstanceID", BeElementOf(old[0].InstanceID, old[1].InstanceID))))
		running(256)

		f.patch(ctx, "Cluster", "demo", `{"topology": {"workers": null}}`)
		Eventually(ctx, f.states("MachinePool", "AzureMachinePool")).Should(BeEmpty())
		Expect(f.Azure.List(f.subscription, azuresim.ScaleSets)).To(BeEmpty())
		Eventually(ctx, f.states("Secret")).ShouldNot(HaveKey("Secret/" + name + "-azure-json"))
		f.expectDrained(4)
		f.deleteCluster(ctx, f.objects)
	})
