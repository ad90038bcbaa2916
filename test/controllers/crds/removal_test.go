package crds_test

import (
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// expectWarning waits for the event and the log line that name a resource as left behind by one of these kinds.
func (s *site) expectWarning(resource string, causes ...string) {
	GinkgoHelper()
	var reasons []OmegaMatcher
	for _, kind := range causes {
		reasons = append(reasons, HavePrefix("%s: CRD %s was deleted", lifecycle.LeftInAzureEvent, crdOf(kind)))
	}
	Eventually(s.Events).Should(ContainElement(And(Or(reasons...), ContainSubstring(resource))))
	Expect(s.logged("Leaving resources in Azure", s.Subscription, resource)()).NotTo(BeEmpty())
}

const ofCluster, ofMachine = "resource group demo", "demo-0"

var _ = Describe("Deleting CRDs under a running cluster", func() {
	DescribeTable("one at a time leaves Azure alone, and the objects adopt it when they return",
		func(kind string, alsoGone []string, aftermath func(*site)) {
			all := running()
			stay := slices.DeleteFunc(slices.Clone(allKinds), func(k string) bool { return k == kind || slices.Contains(alsoGone, k) })

			remove(kind)
			all.each(func(s *site) {
				Eventually(s.kinds).Should(ConsistOf(stay))
				s.expectState(kind, "Absent")
				aftermath(s)
				Eventually(s.Manager.Proxy.Open).WithArguments(watchesOf(kind)).Should(BeZero())
			})
			all.expectSilence()

			install(usual.Only(kind))
			all.each((*site).apply)
			all.each((*site).expectAdopted)
			all.each(func(s *site) {
				for name, own := range map[string]string{"azurecluster": azureCluster, "azuremachine": azureMachine, "azureclusteridentity": identity} {
					if own != kind {
						Expect(s.logged("Controller changed state", `"`+name+`"`, "Running")()).To(HaveLen(1), "controller %s was restarted", name)
					}
				}
			})
		},
		Entry(nil, azureMachine, nil, func(s *site) {
			s.expectWarning(ofMachine, azureMachine)
			s.ExpectReady(s.cluster)
		}),
		Entry(nil, azureCluster, nil, func(s *site) {
			s.expectWarning(ofCluster, azureCluster)
			s.ExpectUnready(s.machine, infrav1.WaitingForCRDReason, crdOf(azureCluster))
		}),
		Entry(nil, identity, nil, func(s *site) {
			s.ExpectUnready(s.cluster, infrav1.WaitingForCRDReason, crdOf(identity))
			s.ExpectUnready(s.machine, infrav1.WaitingForCRDReason, crdOf(identity))
			Expect(fixture.Fresh(s.Fixture, s.Credential).Finalizers).To(BeEmpty())
		}),
		Entry(nil, template, nil, func(s *site) { s.ExpectReady(s.cluster, s.machine) }),
		Entry(nil, machine, []string{azureMachine}, func(s *site) {
			s.expectWarning(ofMachine, machine)
			s.ExpectReady(s.cluster)
		}),
		Entry(nil, cluster, []string{azureCluster, template, machine, azureMachine}, func(s *site) {
			s.expectWarning(ofCluster, cluster)
			s.expectWarning(ofMachine, cluster)
		}),
		func(kind string, _ []string, _ func(*site)) string { return kind },
	)

	It("leaves Azure alone when all go, at once or in any order, and then builds on it", func() {
		all := running()
		// Each round waits for the objects of its first kinds to go, and then removes the rest.
		for _, first := range [][]string{nil, {machine, identity}, {identity, cluster}} {
			for _, kind := range first {
				startRemoving(kind)
				all.each(func(s *site) { Eventually(s.kinds).ShouldNot(ContainElement(kind)) })
			}
			remove(allKinds...)
			all.each(func(s *site) {
				s.expectWarning(ofCluster, azureCluster, cluster)
				s.expectWarning(ofMachine, azureMachine, machine, cluster)
				Expect(fixture.Fresh(s.Fixture, s.Credential).Finalizers).To(BeEmpty())
			})
			if first == nil {
				all.expectSilence()
			}
			install(usual)
			all.each((*site).apply)
			all.each((*site).expectAdopted)
		}

		By("deleting what was adopted")
		time.Sleep(time.Second) // a mark from the very second in which the CRD was still missing counts as its doing
		all.each(func(s *site) { s.Remove(s.Owner(cluster, s.Name)) })
		all.each(func(s *site) {
			s.ExpectGone(s.machine, s.cluster)
			Expect(s.Azure.List(s.Subscription)).To(BeEmpty())
			Expect(s.Manager.Errors()).To(BeEmpty())
		})
	})

	It("finishes a deletion that had begun in Azure, and no other", func() {
		all := running()
		holds := map[*site]*azuresim.Fault{}
		all.each(func(s *site) {
			holds[s] = s.Azure.Hold(azuresim.Match{ID: s.vm(), Method: http.MethodDelete})
			s.Remove(s.Owner(machine, s.machine.Name))
		})
		all.each(func(s *site) { Eventually(holds[s].Hits).Should(Equal(1)) })

		startRemoving(allKinds...)
		all.each(func(s *site) {
			Eventually(s.kinds).Should(ConsistOf(azureMachine, identity))
			s.expectState(cluster, "Absent")
			holds[s].Lift()
		})
		all.each(func(s *site) {
			Eventually(s.kinds).Should(BeEmpty())
			Expect(s.Azure.List(s.Subscription, azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.Disks)).To(BeEmpty())
			Expect(s.Azure.Writes(s.Subscription).IDs()).To(HaveEach(ContainSubstring(ofMachine)))
			s.expectWarning(ofCluster, azureCluster, cluster)
		})
	})

	It("keeps the VMs that a MachineSet deletes because its own CRD is going, and no others", func() {
		sets := standIn("MachineSet")
		install(sets)
		DeferCleanup(func() error { return server.DeleteCRDs(ctx, sets) })
		all := sites{newSite(shippedRoles), newSite(oneRole), newSite(shippedRoles)}
		members, loner := all[:2], all[2]
		members.each(func(s *site) {
			s.labels = "metadata: {labels: {" + capi.SetNameLabel + ": workers}}"
			s.put(capi.Group+"/v1beta2", "MachineSet", "workers", nil, "metadata: {finalizers: [cluster.x-k8s.io/machineset]}")
		})
		all.build()

		Expect(server.DeleteCRDs(ctx, sets)).To(Succeed())
		members.each(func(s *site) {
			Eventually(func() any { return fixture.Fresh(s.Fixture, s.Owner("MachineSet", "workers")).GetDeletionTimestamp() }).ShouldNot(BeNil())
		})
		all.each(func(s *site) { s.Remove(s.Owner(machine, s.machine.Name)) })
		all.each(func(s *site) { s.ExpectGone(s.machine) })
		members.each(func(s *site) {
			Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
			Eventually(s.Events).Should(ContainElement(And(ContainSubstring("CRD %s was deleted", sets[0].Name), ContainSubstring(ofMachine))))
		})
		Expect(loner.Azure.Exists(loner.vm())).To(BeFalse())
	})

	It("leaves Azure alone when the owner's CRD is back before the deletion is looked at", func() {
		all := running()
		rules := map[*site]*faultproxy.Rule{}
		all.each(func(s *site) {
			// Single reads too: a controller whose cache lacks its own last write asks the API server.
			rules[s] = s.Manager.Proxy.Inject(faultproxy.Resource("azuremachines"), faultproxy.Hang())
			s.Manager.Proxy.Cut(watchesOf(azureMachine))
		})

		remove(machine)
		all.each(func(s *site) {
			Eventually(func() bool { return fixture.Fresh(s.Fixture, s.machine).DeletionTimestamp != nil }).Should(BeTrue())
			s.expectState(machine, "Absent")
		})
		all.awaitPolls(machine)
		install(usual.Only(machine))

		all.each(func(s *site) { rules[s].Lift() })
		all.each(func(s *site) {
			s.ExpectGone(s.machine)
			Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
			s.expectWarning(ofMachine, machine)
		})
	})
})
