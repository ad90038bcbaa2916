package crds_test

import (
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

const (
	ofCluster = "resource group demo"
	ofMachine = "demo-0"
)

var _ = Describe("Deleting CRDs under a running cluster", func() {
	DescribeTable("one at a time leaves Azure alone, and the objects adopt it when they return",
		func(kind string, alsoGone []string, expectAfterwards func(*tenant)) {
			all := running()
			stay := slices.DeleteFunc(slices.Clone(allKinds), func(k string) bool {
				return k == kind || slices.Contains(alsoGone, k)
			})

			remove(kind)
			all.each(func(t *tenant) {
				Eventually(t.kinds).Should(ConsistOf(stay))
				t.expectState(kind, "Absent")
				expectAfterwards(t)
				Eventually(t.Manager.Proxy.Open).WithArguments(watchesOf(kind)).Should(BeZero())
			})
			all.expectQuiet()

			install(usual.Only(kind))
			all.each((*tenant).apply)
			all.each((*tenant).expectAdopted)
			all.each(func(t *tenant) {
				for name, own := range map[string]string{
					"azurecluster":         azureCluster,
					"azuremachine":         azureMachine,
					"azureclusteridentity": identity,
				} {
					if own != kind {
						Expect(t.Logged("Controller changed state", `"`+name+`"`, "Running")()).
							To(HaveLen(1), "controller %s was restarted", name)
					}
				}
			})
		},
		Entry(nil, azureMachine, nil, func(t *tenant) {
			t.expectWarning(ofMachine, azureMachine)
			t.ExpectReady(t.cluster)
		}),
		Entry(nil, Label("full"), azureCluster, nil, func(t *tenant) {
			t.expectWarning(ofCluster, azureCluster)
			t.ExpectUnready(t.machine, infrav1.WaitingForCRDReason, crdOf(azureCluster))
		}),
		Entry(nil, Label("full"), identity, nil, func(t *tenant) {
			t.ExpectUnready(t.cluster, infrav1.WaitingForCRDReason, crdOf(identity))
			t.ExpectUnready(t.machine, infrav1.WaitingForCRDReason, crdOf(identity))
			Expect(fixture.Fresh(t.Fixture, t.Credential).Finalizers).To(BeEmpty())
		}),
		Entry(nil, Label("full"), template, nil, func(t *tenant) { t.ExpectReady(t.cluster, t.machine) }),
		Entry(nil, machine, []string{azureMachine}, func(t *tenant) {
			t.expectWarning(ofMachine, machine)
			t.ExpectReady(t.cluster)
		}),
		Entry(nil, cluster, []string{azureCluster, template, machine, azureMachine}, func(t *tenant) {
			t.expectWarning(ofCluster, cluster)
			t.expectWarning(ofMachine, cluster)
		}),
		func(kind string, _ []string, _ func(*tenant)) string { return kind },
	)

	It("leaves Azure alone when all go, at once or in any order, and then builds on it", Label("full"), func() {
		all := running()
		// Each round waits for the objects of its first kinds to go, and then removes the rest.
		for _, first := range [][]string{nil, {machine, identity}, {identity, cluster}} {
			for _, kind := range first {
				startRemoving(kind)
				all.each(func(t *tenant) { Eventually(t.kinds).ShouldNot(ContainElement(kind)) })
			}
			remove(allKinds...)
			all.each(func(t *tenant) {
				t.expectWarning(ofCluster, azureCluster, cluster)
				t.expectWarning(ofMachine, azureMachine, machine, cluster)
				Expect(fixture.Fresh(t.Fixture, t.Credential).Finalizers).To(BeEmpty())
			})
			if first == nil {
				all.expectQuiet()
			}
			install(usual)
			all.each((*tenant).apply)
			all.each((*tenant).expectAdopted)
		}

		By("deleting what was adopted")
		// Deletion timestamps are in whole seconds. One from a second in which a CRD was missing is put down to that.
		time.Sleep(time.Second)
		all.each(func(t *tenant) { t.Remove(t.Owner(cluster, t.Name)) })
		all.each(func(t *tenant) {
			t.ExpectGone(t.machine, t.cluster)
			Expect(t.Azure.List(t.Subscription)).To(BeEmpty())
			Expect(t.ManagerErrors()).To(BeEmpty())
		})
	})

	It("finishes a deletion that had begun in Azure, and no other", func() {
		all := running()
		holds := map[*tenant]*azuresim.Fault{}
		all.each(func(t *tenant) {
			holds[t] = t.Azure.Hold(azuresim.Match{ID: t.vm(), Method: http.MethodDelete})
			t.Remove(t.Owner(machine, t.machine.Name))
		})
		all.each(func(t *tenant) { Eventually(holds[t].Hits).Should(Equal(1)) })

		startRemoving(allKinds...)
		all.each(func(t *tenant) {
			Eventually(t.kinds).Should(ConsistOf(azureMachine, identity))
			t.expectState(cluster, "Absent")
			holds[t].Lift()
		})
		all.each(func(t *tenant) {
			Eventually(t.kinds).Should(BeEmpty())
			Expect(t.Azure.List(t.Subscription, azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.Disks)).
				To(BeEmpty())
			Expect(t.Azure.Writes(t.Subscription).IDs()).To(HaveEach(ContainSubstring(ofMachine)))
			t.expectWarning(ofCluster, azureCluster, cluster)
		})
	})

	It("keeps the VMs that a MachineSet deletes because its own CRD is being deleted, and no others", func() {
		sets := schemaless("MachineSet")
		install(sets)
		DeferCleanup(func() error { return server.DeleteCRDs(ctx, sets) })
		all := tenants{newTenant(shippedRoles), newTenant(oneRole), newTenant(shippedRoles)}
		members := all[:2]
		standalone := all[2]
		members.each(func(t *tenant) {
			t.labels = "metadata: {labels: {" + capi.SetNameLabel + ": workers}}"
			t.put(capi.Group+"/v1beta2", "MachineSet", "workers", nil,
				"metadata: {finalizers: [cluster.x-k8s.io/machineset]}")
		})
		all.build()

		Expect(server.DeleteCRDs(ctx, sets)).To(Succeed())
		members.each(func(t *tenant) {
			Eventually(func() any {
				return fixture.Fresh(t.Fixture, t.Owner("MachineSet", "workers")).GetDeletionTimestamp()
			}).ShouldNot(BeNil())
		})
		all.each(func(t *tenant) { t.Remove(t.Owner(machine, t.machine.Name)) })
		all.each(func(t *tenant) { t.ExpectGone(t.machine) })
		members.each(func(t *tenant) {
			Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
			Eventually(t.Events).Should(
				ContainElement(And(ContainSubstring("CRD %s was deleted", sets[0].Name), ContainSubstring(ofMachine))))
		})
		Expect(standalone.Azure.Exists(standalone.vm())).To(BeFalse())
	})

	It("leaves Azure alone when the owner's CRD is back before the deletion is reconciled", func() {
		all := running()
		rules := map[*tenant]*faultproxy.Rule{}
		all.each(func(t *tenant) {
			// Single reads too: a controller whose cache lacks its own last write asks the API server.
			rules[t] = t.Manager.Proxy.Inject(faultproxy.Resource("azuremachines"), faultproxy.Hang())
			t.Manager.Proxy.Cut(watchesOf(azureMachine))
		})

		remove(machine)
		all.each(func(t *tenant) {
			Eventually(func() bool {
				return fixture.Fresh(t.Fixture, t.machine).DeletionTimestamp != nil
			}).Should(BeTrue())
			t.expectState(machine, "Absent")
		})
		all.awaitPolls(machine)
		install(usual.Only(machine))

		all.each(func(t *tenant) { rules[t].Lift() })
		all.each(func(t *tenant) {
			t.ExpectGone(t.machine)
			Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
			t.expectWarning(ofMachine, machine)
		})
	})
})
