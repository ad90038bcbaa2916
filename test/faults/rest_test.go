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
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Twelve machines at rest", func() {
	var (
		f   *virtualFixture
		vm  = azuresim.VirtualMachines.ID(group(clusterName), "demo-7")
		nic = azuresim.NetworkInterfaces.ID(group(clusterName), "demo-7-nic")
	)
	listsOf := func(collection string) azuresim.Match {
		return azuresim.Match{If: func(r azuresim.Request) bool { return strings.HasSuffix(r.ID, "/"+collection) }}
	}
	setForwarding := func(on bool) {
		Expect(f.Azure.Update(nic, func(r azuresim.Resource) { r.Set("properties.enableIPForwarding", on) })).
			To(Succeed())
	}
	BeforeEach(func() {
		f = newFixture(azuresim.Options{})
		f.Cluster("location: westus") // with no zones, every machine reads the availability set
		f.settle()
		for i := range 12 {
			f.newWorker(fmt.Sprint("demo-", i), "")
		}
		f.settle()
		f.runFor(time.Minute)
		f.Azure.ForgetRequests("")
	})

	It("cost a few lists for each sync period, and not a read for each machine", func() {
		f.runFor(syncPeriod)
		Expect(f.requests(azuresim.Match{Type: azuresim.VirtualMachines})).To(HaveLen(3))
		Expect(f.requests(azuresim.Match{Type: azuresim.NetworkInterfaces})).To(HaveLen(2))
		Expect(f.requests(azuresim.Match{Type: azuresim.AvailabilitySets})).To(HaveLen(2))
		Expect(f.Azure.Writes("")).To(BeEmpty())
	})

	It("have drift that a list shows repaired, after a read of that resource", func() {
		setForwarding(true)
		f.runFor(syncPeriod)
		Expect(f.requests(azuresim.Match{ID: nic})).To(HaveExactElements(
			HaveField("Method", http.MethodGet),
			HaveField("Method", http.MethodPut),
		))
		Expect(f.requests(azuresim.Match{ID: vm})).To(HaveLen(1))
		Expect(f.Azure.Get(nic).At("properties.enableIPForwarding")).To(BeFalse())
	})

	It("get no write for drift that was mended since the list", func() {
		setForwarding(true)
		mending := f.Azure.After(listsOf("networkInterfaces"), func(azuresim.Request) { setForwarding(false) })
		f.runFor(syncPeriod)
		Expect(mending.Hits()).To(Equal(1))
		Expect(f.Azure.Writes("")).To(BeEmpty())
	})

	It("keep in their records what only a list shows to be someone else's", func() {
		set := f.Azure.List("", azuresim.AvailabilitySets)[0]
		setTags := func(tags any) {
			Expect(f.Azure.Update(set.ID(), func(r azuresim.Resource) { r["tags"] = tags })).To(Succeed())
		}
		f.Azure.Before(listsOf("availabilitySets"), func(azuresim.Request) { setTags(map[string]any{}) })
		mending := f.Azure.After(listsOf("availabilitySets"), func(azuresim.Request) { setTags(set["tags"]) })
		before := f.records()

		f.runFor(syncPeriod)
		Expect(mending.Hits()).To(Equal(1))
		Expect(f.records()).To(Equal(before))
	})

	It("have a VM called gone only by a read of it", func() {
		Expect(f.Azure.DeleteVMOnly(vm)).To(Succeed())
		f.runFor(syncPeriod)
		Expect(f.requests(azuresim.Match{ID: vm})).To(ContainElement(HaveField("Status", http.StatusNotFound)))
		machine := &infrav1.AzureMachine{ObjectMeta: f.Named("demo-7")}
		Expect(f.Ready(machine)()).To(fixture.BeFalseCondition(infrav1.ResourceGoneReason))
		Expect(f.Azure.Writes("")).To(BeEmpty())
	})
})
