package azuresim_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var scaleSet = ScaleSets.ID(group, "pool")

const (
	profile         = "properties.virtualMachineProfile."
	modelCustomData = profile + "osProfile.customData"
	modelExtensions = profile + "extensionProfile.extensions"
	modelIP         = profile + "networkProfile.networkInterfaceConfigurations.0." + configuration
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func uniformBody(capacity int, changes ...any) Resource {
	return with(located("sku.name", SizeDefault, "sku.capacity", capacity, "tags.team", "blue", "properties.overprovision", false,
		profile+"storageProfile.imageReference.id", "/CommunityGalleries/g/Images/i/Versions/1.0.0",
		profile+"osProfile", Resource{"computerNamePrefix": "pool", "adminUsername": "capi", "adminPassword": "hush", "customData": encoded("first")},
		profile+"networkProfile.networkInterfaceConfigurations", []any{named("nic", "properties", nicBody()["properties"])}), changes...)
}

func flexibleBody(capacity int, changes ...any) Resource {
	return with(uniformBody(capacity, "properties.orchestrationMode", "Flexible", "properties.overprovision", nil,
		"properties.platformFaultDomainCount", 1, profile+"networkProfile.networkApiVersion", "2020-11-01"), changes...)
}

func (w *world) mustPatch(target string, changes ...any) response {
	GinkgoHelper()
	r := w.send(http.MethodPatch, target, with(Resource{}, changes...))
	Expect(r).To(beAccepted())
	return r
}

func (w *world) deleteInstances(ids ...string) response {
	GinkgoHelper()
	return w.send(http.MethodPost, scaleSet+"/delete", Resource{"instanceIds": ids})
}

func (w *world) capacity() any { return w.Get(scaleSet).At("sku.capacity") }

func each[T any](instances []Instance, field func(Instance) T) []T {
	values := []T{}
	for _, instance := range instances {
		values = append(values, field(instance))
	}
	return values
}

func (w *world) instanceIDs() []string {
	return each(w.Instances(scaleSet), func(i Instance) string { return i.InstanceID })
}

func (w *world) instanceStates() []string {
	return each(w.Instances(scaleSet), func(i Instance) string { return i.State })
}

var _ = DescribeTableSubtree("A scale set", func(body func(int, ...any) Resource) {
	var w *world
	BeforeEach(func() { w = withNetwork(Options{}) })

	It("lists its instances as Creating until its operation ends", func() {
		hold := w.Hold(Match{Type: ScaleSets})
		started := w.mustPut(scaleSet, body(2))
		Expect(w.instanceStates()).To(Equal([]string{"Creating", "Creating"}))
		Expect(w.Instances(scaleSet)).To(HaveEach(HaveField("Booted", false)))
		hold.Lift()
		Expect(w.statusOf(started)).To(Equal("Succeeded"))
		Expect(w.Instances(scaleSet)).To(HaveEach(And(HaveField("Booted", true), HaveField("Power", Running))))
		Expect(w.Instances(scaleSet)[1].ComputerName).To(Equal("pool000001"))
		Expect(w.Created(w.Instances(scaleSet)[0].ID)).To(Equal(1))
	})

	It("makes each instance from the model of its moment, and never shows custom data", func() {
		w.mustPut(scaleSet, body(1))
		w.mustPatch(scaleSet, modelCustomData, encoded("second"), "sku.name", "Standard_D4s_v3")
		Expect(w.SetCapacity(scaleSet, 2)).To(Succeed())
		old, young := w.Instances(scaleSet)[0], w.Instances(scaleSet)[1]
		Expect([]any{old.CustomData, old.LatestModel, young.CustomData, young.LatestModel}).To(Equal([]any{"first", false, "second", true}))
		Expect(w.get(old.ID).Body.Text("properties.hardwareProfile.vmSize")).To(Equal(SizeDefault))
		Expect(w.get(young.ID).Body.Text("properties.hardwareProfile.vmSize")).To(Equal("Standard_D4s_v3"))
		Expect(w.CustomData(scaleSet)).To(Equal("second"))
		Expect(w.get(scaleSet).Raw + w.get(young.ID).Raw).NotTo(Or(ContainSubstring("customData"), ContainSubstring("hush")))
	})

	It("keeps its model through a PUT of what was read, a change of capacity and one of tags", func() {
		w.mustPut(scaleSet, body(1, modelExtensions, []any{named("script", "properties", extensionBody()["properties"])}))
		Expect(w.get(scaleSet).Raw).NotTo(ContainSubstring("hush"))
		w.mustPut(scaleSet, w.get(scaleSet).Body)
		w.mustPut(scaleSet, located("sku.capacity", 2))
		w.mustPatch(Tags.ID(scaleSet, "default"), "operation", "Merge", "properties.tags.cost", "low")
		Expect(w.Instances(scaleSet)).To(And(HaveLen(2), HaveEach(And(HaveField("LatestModel", true), HaveField("CustomData", "first")))))
		Expect(w.Get(scaleSet).Tags()).To(Equal(map[string]string{"team": "blue", "cost": "low"}))
	})

	It("lowers its capacity as soon as an instance is being deleted, so a stale PUT makes another", func() {
		w.mustPut(scaleSet, body(3))
		before := w.Instances(scaleSet)
		hold := w.Hold(Match{})
		Expect(w.delete(before[0].ID)).To(beAccepted())
		Expect(w.deleteInstances(before[0].InstanceID, before[1].InstanceID)).To(beAccepted())
		Expect(w.capacity()).To(BeEquivalentTo(1))
		Expect(w.instanceStates()).To(Equal([]string{"Deleting", "Deleting", "Succeeded"}))
		hold.Lift()
		Expect(w.Instances(scaleSet)).To(Equal(before[2:]))
		Expect(w.Writes(group).Matching(Match{Type: ScaleSets, Action: "delete"}).IDs()).To(Equal([]string{scaleSet}))
		Expect(w.deleteInstances(before[0].InstanceID)).To(beRefused(400, "InvalidParameter"))

		w.mustPut(scaleSet, body(3))
		Expect(w.instanceIDs()).To(And(HaveLen(3), Not(ContainElement(before[0].InstanceID))))
	})

	It("gives the capacity back when a deletion fails", func() {
		w.mustPut(scaleSet, body(2))
		w.FailOperations(Match{Times: 1}, ServerTimeout())
		Expect(w.statusOf(w.deleteInstances(w.instanceIDs()[0]))).To(Equal("Failed"))
		Expect(w.capacity()).To(BeEquivalentTo(2))
		Expect(w.instanceStates()).To(Equal([]string{"Failed", "Succeeded"}))
	})

	It("spreads instances over its zones, and removes the newest", func() {
		w.mustPut(scaleSet, body(4, "zones", []string{"1", "2"}))
		before := w.Instances(scaleSet)
		Expect(each(before, func(i Instance) any { return w.Get(i.ID).At("zones.0") })).To(Equal([]any{"1", "2", "1", "2"}))
		w.mustPatch(scaleSet, "sku.capacity", 2)
		Expect(w.Instances(scaleSet)).To(Equal(before[:2]))
		Expect(w.capacity()).To(BeEquivalentTo(2))
	})

	It("fails with a new instance, keeps the others, and recovers when that one has gone", func() {
		w.mustPut(scaleSet, body(1))
		w.FailNewInstances(Match{Scope: group, Times: 1}, ExtensionFailed())
		status := w.get(w.mustPatch(scaleSet, "sku.capacity", 3).operation()).Body
		Expect(status.Text("error.code")).To(Equal("VMExtensionProvisioningError"))
		Expect(w.Get(scaleSet).State()).To(Equal("Failed"))
		Expect(w.instanceStates()).To(Equal([]string{"Succeeded", "Failed", "Succeeded"}))
		failed := w.Instances(scaleSet)[1]
		Expect(failed).To(And(HaveField("Power", Running), HaveField("Booted", false)))
		Expect(w.get(failed.ID + "/instanceView").Body.Text("statuses.0.code")).To(HaveSuffix("failed/VMExtensionProvisioningError"))

		w.Configure(func(o *Options) { o.Variants.FailedInstancesFailUpdates = true })
		Expect(w.statusOf(w.mustPatch(scaleSet, "tags.a", "b"))).To(Equal("Failed"))
		Expect(w.delete(failed.ID)).To(beAccepted())
		Expect(w.Get(scaleSet).State()).To(Equal("Succeeded"))
	})

	DescribeTable("evicts by policy", func(policy string, left int, power PowerState) {
		w.mustPut(scaleSet, body(1, profile+"priority", "Spot", profile+"evictionPolicy", policy))
		id := w.Instances(scaleSet)[0].ID
		Expect(w.Evict(id)).To(Succeed())
		Expect(w.capacity()).To(BeEquivalentTo(left))
		Expect(w.PowerState(id)).To(Equal(power))
	}, Entry(nil, "Delete", 0, PowerState("")), Entry(nil, "Deallocate", 1, Deallocated))

	It("lists its instances while it is being deleted, holds its network, and leaves nothing", func() {
		w.mustPut(ip, ipBody())
		w.mustPut(lb, lbBody())
		before, pool := w.Snapshot(group), BackendPools.ID(lb, "pool")
		w.mustPut(scaleSet, body(2, modelIP+"loadBalancerBackendAddressPools", []any{Resource{"id": pool}},
			profile+"storageProfile.dataDisks", []any{named("data", "lun", 0, "createOption", "Empty", "diskSizeGB", 8)}))
		w.Delay(Match{ID: scaleSet}, time.Minute)
		Expect(w.delete(scaleSet)).To(beAccepted())
		Expect(w.get(scaleSet + "/virtualMachines").Body.Items("value")).To(HaveLen(2))
		Expect(w.instanceStates()).To(Equal([]string{"Deleting", "Deleting"}))
		Expect(w.put(scaleSet, body(3))).To(beRefused(409, "OperationNotAllowed"))
		Expect(w.delete(subnet)).To(beRefused(400, "InUseSubnetCannotBeDeleted"))
		Expect(w.delete(pool)).To(beRefused(400, "InUseBackendAddressPoolCannotBeDeleted"))
		w.clock.Step(time.Minute)
		Expect(w.Snapshot(group).Diff(before)).To(BeEmpty())
		Expect(w.get(scaleSet + "/virtualMachines")).To(beRefused(404, "ParentResourceNotFound"))
	})

	It("goes with its group", func() {
		w.mustPut(scaleSet, body(2))
		Expect(w.statusOf(w.delete(scaleSet))).To(Equal("Succeeded"))
		w.mustPut(scaleSet, body(2))
		Expect(w.delete(group)).To(beAccepted())
		Expect(w.List("")).To(BeEmpty())
	})

	It("comes with running instances when it is seeded", func() {
		Expect(w.Seed(body(2, "id", scaleSet))).To(Succeed())
		Expect(w.Instances(scaleSet)).To(And(HaveLen(2), HaveEach(And(HaveField("Booted", true), HaveField("CustomData", "first")))))
		Expect(w.Running("")).To(BeEmpty())
	})

	It("replaces lists in a PATCH, drops the extensions that a PUT leaves out, and gets those of policies", func() {
		script := named("script", "properties", extensionBody()["properties"])
		w.mustPut(scaleSet, body(1))
		Expect(w.AddExtension(scaleSet, MonitorAgent())).To(Succeed())
		w.mustPatch(scaleSet, modelCustomData, encoded("second"))
		Expect(w.Get(scaleSet).Items(modelExtensions)).To(Equal([]Resource{MonitorAgent()}))
		w.mustPatch(scaleSet, modelExtensions, []any{script})
		Expect(w.Get(scaleSet).Items(modelExtensions)).To(ConsistOf(HaveKeyWithValue("name", "script")))
		w.mustPut(scaleSet, body(1))
		Expect(w.Get(scaleSet).Items(modelExtensions)).To(BeEmpty())
		w.Configure(func(o *Options) { o.PolicyExtensions = []Resource{MonitorAgent()} })
		Expect(w.mustPut(scaleSet, body(1, modelExtensions, []any{script})).Body.Items(modelExtensions)).To(HaveLen(2))
	})

	DescribeTable("refuses, and changes nothing for,", func(status int, code string, changes ...any) {
		w.mustPut(scaleSet, body(1, "zones", []string{"1", "2"}))
		before := w.Snapshot(group)
		Expect(w.put(scaleSet, with(body(2), changes...))).To(beRefused(status, code))
		Expect(w.Snapshot(group).Diff(before)).To(BeEmpty())
		Expect(w.Instances(scaleSet)).To(HaveEach(HaveField("LatestModel", true)))
	},
		Entry("fewer zones", 409, "PropertyChangeNotAllowed", "zones", []string{"1"}),
		Entry("other fault domains", 409, "PropertyChangeNotAllowed", "properties.platformFaultDomainCount", 2),
		Entry("another kind of OS disk", 409, "PropertyChangeNotAllowed", profile+"storageProfile.osDisk.managedDisk.storageAccountType", "Standard_LRS"),
		Entry("a named OS disk", 400, "InvalidParameter", profile+"storageProfile.osDisk.name", "os"),
		Entry("a missing subnet", 400, "InvalidResourceReference", modelIP+"subnet.id", subnet+"2"),
		Entry("a restricted size", 409, "SkuNotAvailable", "sku.name", SizeRestricted),
		Entry("custom data that is not base64", 400, "InvalidParameter", modelCustomData, "#"),
		Entry("too many instances", 400, "InvalidParameter", "sku.capacity", 1001),
		Entry("a profile that is not an object", 400, "InvalidRequestContent", profile+"storageProfile", "none"),
	)
}, Entry("that is Uniform", uniformBody), Entry("that is Flexible", flexibleBody))

var _ = Describe("A Uniform scale set", func() {
	var w *world
	BeforeEach(func() { w = withNetwork(Options{PageSize: 5}) })

	It("lists whole instances in pages, with power states on request", func() {
		w.mustPut(scaleSet, uniformBody(12))
		var listed []Resource
		for next := scaleSet + "/virtualMachines?api-version=2025-04-01&$expand=instanceView"; next != ""; {
			page := w.get(next).Body
			listed, next = append(listed, page.Items("value")...), page.Text("nextLink")
		}
		Expect(listed).To(HaveLen(12))
		Expect(listed[2].Name()).To(Equal("pool_10"))
		Expect(listed[2].Text("properties.osProfile.computerName")).To(Equal("pool00000A"))
		Expect(listed[2].Text("properties.instanceView.statuses.1.code")).To(Equal("PowerState/running"))
		Expect(w.get(group + "/providers/" + string(VirtualMachines)).Body.Items("value")).To(BeEmpty())
	})

	It("never uses an ID twice, and skips some if it overprovisions", func() {
		w.mustPut(scaleSet, uniformBody(2, "properties.overprovision", true))
		w.mustPatch(scaleSet, "sku.capacity", 1)
		w.mustPatch(scaleSet, "sku.capacity", 2)
		Expect(w.instanceIDs()).To(Equal([]string{"1", "4"}))
	})

	It("takes no eleventh model until instances are upgraded", func() {
		w.mustPut(scaleSet, uniformBody(1))
		for n := 2; n <= 10; n++ {
			w.mustPatch(scaleSet, "sku.capacity", n, modelCustomData, encoded(fmt.Sprint(n)))
		}
		Expect(w.ModelsInUse(scaleSet)).To(Equal(10))
		Expect(w.put(scaleSet, uniformBody(11)).Raw).To(ContainSubstring("limit of 10 models"))
		w.mustPatch(scaleSet, "sku.capacity", 11)
		Expect(w.send(http.MethodPost, scaleSet+"/manualupgrade", Resource{"instanceIds": []string{"0"}})).To(beAccepted())
		Expect(w.Instances(scaleSet)[0]).To(And(HaveField("LatestModel", true), HaveField("CustomData", "first")))
		w.mustPut(scaleSet, uniformBody(12))
	})

	It("can take custom data without a new model", func() {
		w.Configure(func(o *Options) { o.Variants.CustomDataKeepsModel = true })
		w.mustPut(scaleSet, uniformBody(1))
		w.mustPatch(scaleSet, modelCustomData, encoded("second"))
		Expect(w.get(ScaleSetVMs.ID(scaleSet, "0")).Body.At("properties.latestModelApplied")).To(BeTrue())
	})

	It("keeps its system-assigned principal, and lets a PATCH remove a user-assigned identity", func() {
		first, second := UserAssignedIdentities.ID(group, "first"), UserAssignedIdentities.ID(group, "second")
		w.mustPut(first, located())
		w.mustPut(second, located())
		principal := w.mustPut(scaleSet, uniformBody(1, "identity.type", "SystemAssigned, UserAssigned",
			"identity.userAssignedIdentities", Resource{first: Resource{}, second: Resource{}})).Body.Text("identity.principalId")
		Expect(principal).NotTo(BeEmpty())
		Expect(w.send(http.MethodPatch, scaleSet, Resource{"identity": Resource{"userAssignedIdentities": Resource{first: nil}}})).To(beAccepted())
		Expect(w.Get(scaleSet).Text("identity.principalId")).To(Equal(principal))
		Expect(w.Get(scaleSet).At("identity.userAssignedIdentities")).To(And(HaveLen(1), HaveKey(second)))
	})

	It("can be seeded with instances of its own", func() {
		Expect(w.Seed(uniformBody(2, "id", scaleSet), with(Resource{"id": ScaleSetVMs.ID(scaleSet, "7")}, "properties.latestModelApplied", false))).To(Succeed())
		Expect(w.instanceIDs()).To(Equal([]string{"7", "8"}))
		Expect(each(w.Instances(scaleSet), func(i Instance) bool { return i.LatestModel })).To(Equal([]bool{false, true}))
	})

	It("answers for a missing instance", func() {
		w.mustPut(scaleSet, uniformBody(0))
		missing := ScaleSetVMs.ID(scaleSet, "3")
		Expect(w.get(missing)).To(beRefused(404, "NotFound"))
		Expect(w.put(missing, located())).To(beRefused(400, "InvalidParameter"))
		Expect(w.delete(missing).Status).To(Equal(204))
		w.Configure(func(o *Options) { o.Variants.MissingInstancesAreInvalid = true })
		Expect(w.delete(missing)).To(beRefused(400, "InvalidParameter"))
	})

	It("refuses what is for Flexible sets, and a change of mode", func() {
		Expect(w.put(scaleSet, uniformBody(1, profile+"storageProfile.osDisk.deleteOption", "Delete"))).To(beRefused(400, "InvalidParameter"))
		w.mustPut(scaleSet, uniformBody(1))
		Expect(w.put(scaleSet, flexibleBody(1))).To(beRefused(409, "PropertyChangeNotAllowed"))
	})

	It("takes twelve writes in a burst", func() {
		w.Configure(func(o *Options) { o.RateLimits = true })
		for range 12 {
			w.mustPut(scaleSet, uniformBody(0))
		}
		Expect(w.put(scaleSet, uniformBody(0))).To(beRefused(429, "OperationNotAllowed"))
	})
})

var _ = Describe("A Flexible scale set", func() {
	It("has ordinary VMs, of which its own list gives only the names", func() {
		w := withNetwork(Options{})
		w.machine()
		w.mustPut(scaleSet, flexibleBody(1))
		brief := w.get(scaleSet + "/virtualMachines").Body.Items("value")[0]
		Expect(brief.Name()).To(MatchRegexp(`^pool_[0-9a-f]{8}$`))
		Expect(brief).NotTo(HaveKey("properties"))
		Expect(w.get(brief.ID())).To(beRefused(400, "InvalidParameter"))
		Expect(w.delete(brief.ID())).To(beRefused(400, "InvalidParameter"))
		Expect(w.get(scaleSet + "/instanceView")).To(beRefused(400, "BadRequest"))
		Expect(w.get(scaleSet + "/virtualMachines?api-version=2025-04-01&$expand=instanceView")).To(beRefused(400, "BadRequest"))

		query := url.Values{"api-version": {"2025-04-01"}, "$expand": {"instanceView"}, "$filter": {"'virtualMachineScaleSet/id' eq '" + scaleSet + "'"}}
		members := w.get(group + "/providers/" + string(VirtualMachines) + "?" + query.Encode()).Body.Items("value")
		Expect(ids(members)).To(Equal([]string{VirtualMachines.ID(group, brief.Name())}))
		Expect(members[0].Tags()).To(HaveKey("team"))
		Expect(members[0].Text("properties.instanceView.statuses.1.code")).To(Equal("PowerState/running"))
		Expect(w.Get(members[0].Text("properties.networkProfile.networkInterfaces.0.id")).Text(configuration + "privateIPAddress")).To(Equal("10.0.0.5"))
	})

	DescribeTable("refuses", func(changes ...any) {
		Expect(withNetwork(Options{}).put(scaleSet, flexibleBody(1, changes...))).To(beRefused(400, "InvalidParameter"))
	},
		Entry("a system-assigned identity", "identity.type", "SystemAssigned"),
		Entry("overprovisioning", "properties.overprovision", false),
		Entry("a profile without a network API version", profile+"networkProfile.networkApiVersion", ""),
	)
})
