package faults_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A fleet at rest", func() {
	const machines = 12
	var (
		w     *world
		group = azuresim.GroupID(subscription, clusterName)
		vm    = azuresim.VirtualMachines.ID(group, "demo-7")
		nic   = azuresim.NetworkInterfaces.ID(group, "demo-7-nic")
	)
	requests := func(m azuresim.Match) azuresim.Log { return w.azure.Requests("").Matching(m) }
	BeforeEach(func() {
		c := newCluster("location: westus") // with no zones, every machine reads the availability set
		w = newWorld(azuresim.Options{})
		w.add(c)
		w.settle()
		for i := range machines {
			w.add(c.newMachine(fmt.Sprint("demo-", i), false, ""))
		}
		w.settle()
		w.runFor(time.Minute)
		w.azure.ForgetRequests("")
	})

	It("costs a few lists for each sync period, and not a read for each machine", func() {
		w.runFor(syncPeriod)
		Expect(requests(azuresim.Match{Type: azuresim.VirtualMachines})).To(HaveLen(3))
		Expect(requests(azuresim.Match{Type: azuresim.NetworkInterfaces})).To(HaveLen(2))
		Expect(requests(azuresim.Match{Type: azuresim.AvailabilitySets})).To(HaveLen(2))
		Expect(w.azure.Writes("")).To(BeEmpty())
	})

	It("has drift that a list shows repaired, after a read of its own", func() {
		Expect(w.azure.Update(nic, func(r azuresim.Resource) { r.Set("properties.enableIPForwarding", true) })).To(Succeed())
		w.runFor(syncPeriod)
		Expect(requests(azuresim.Match{ID: nic})).To(HaveExactElements(HaveField("Method", http.MethodGet), HaveField("Method", http.MethodPut)))
		Expect(requests(azuresim.Match{ID: vm})).To(HaveLen(1))
		Expect(w.azure.Get(nic).At("properties.enableIPForwarding")).To(BeFalse())
	})

	It("gets no write for drift that was mended since the list", func() {
		forwarding := func(on bool) {
			Expect(w.azure.Update(nic, func(r azuresim.Resource) { r.Set("properties.enableIPForwarding", on) })).To(Succeed())
		}
		forwarding(true)
		list := azuresim.Match{If: func(r azuresim.Request) bool { return strings.HasSuffix(r.ID, "/networkInterfaces") }}
		mending := w.azure.After(list, func(azuresim.Request) { forwarding(false) })
		w.runFor(syncPeriod)
		Expect(mending.Hits()).To(Equal(1))
		Expect(w.azure.Writes("")).To(BeEmpty())
	})

	It("keeps in its records what only a list shows to be someone else's", func() {
		set := w.azure.List("", azuresim.AvailabilitySets)[0]
		retag := func(tags any) {
			Expect(w.azure.Update(set.ID(), func(r azuresim.Resource) { r["tags"] = tags })).To(Succeed())
		}
		list := azuresim.Match{If: func(r azuresim.Request) bool { return strings.HasSuffix(r.ID, "/availabilitySets") }}
		w.azure.Before(list, func(azuresim.Request) { retag(map[string]any{}) })
		mending := w.azure.After(list, func(azuresim.Request) { retag(set["tags"]) })
		records := func() (all []string) {
			for _, a := range w.actors {
				all = append(all, a.object().GetAnnotations()[infrav1.RecordAnnotation])
			}
			return all
		}
		before := records()

		w.runFor(syncPeriod)
		Expect(mending.Hits()).To(Equal(1))
		Expect(records()).To(Equal(before))
	})

	It("has a VM called gone only by a read of it", func() {
		Expect(w.azure.DeleteVMOnly(vm)).To(Succeed())
		w.runFor(syncPeriod)
		Expect(requests(azuresim.Match{ID: vm})).To(ContainElement(HaveField("Status", http.StatusNotFound)))
		Expect(w.actors[1+7].halt).To(HaveField("Reason", infrav1.ResourceGoneReason))
		Expect(w.azure.Writes("")).To(BeEmpty())
	})
})

var _ = Describe("A network whose parts take 3 s each", func() {
	It("is not held up by polls that Azure sets ten seconds apart, and gets none early", func() {
		w := newWorld(azuresim.Options{OperationDuration: 3 * time.Second})
		began := w.clock.Now()
		w.add(newCluster(""))
		w.settle()

		Expect(w.clock.Since(began)).To(Equal(9*time.Second), "an address, its gateway and their subnet")
		Expect(w.azure.Requests("").Matching(azuresim.Match{Type: azuresim.NATGateways, OnlyPolls: true})).To(BeEmpty())
	})
})
