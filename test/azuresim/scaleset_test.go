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
	return with(located("sku.name", SizeDefault, "sku.capacity", capacity, "tags.team", "blue",
		"properties.overprovision", false,
		profile+"storageProfile.imageReference.id", "/CommunityGalleries/g/Images/i/Versions/1.0.0",
		profile+"osProfile", Resource{
			"computerNamePrefix": "pool",
			"adminUsername":      "capi",
			"adminPassword":      "hush",
			"customData":         encoded("first"),
		},
		profile+"networkProfile.networkInterfaceConfigurations",
		[]any{named("nic", "properties", nicBody()["properties"])}), changes...)
}

func flexibleBody(capacity int, changes ...any) Resource {
	return with(uniformBody(capacity, "properties.orchestrationMode", "Flexible", "properties.overprovision", nil,
		"properties.platformFaultDomainCount", 1, profile+"networkProfile.networkApiVersion", "2020-11-01"), changes...)
}

func (f *fixture) mustPatch(target string, changes ...any) response {
	GinkgoHelper()
	r := f.send(http.MethodPatch, target, with(Resource{}, changes...))
	Expect(r).To(beAccepted())
	return r
}

func (f *fixture) deleteInstances(ids ...string) response {
	GinkgoHelper()
	return f.send(http.MethodPost, scaleSet+"/delete", Resource{"instanceIds": ids})
}

func (f *fixture) capacity() any { return f.Get(scaleSet).At("sku.capacity") }

func each[T any](instances []Instance, field func(Instance) T) []T {
	values := []T{}
	for _, instance := range instances {
		values = append(values, field(instance))
	}
	return values
}

func (f *fixture) instanceIDs() []string {
	return each(f.Instances(scaleSet), func(i Instance) string { return i.InstanceID })
}

func (f *fixture) instanceStates() []string {
	return each(f.Instances(scaleSet), func(i Instance) string { return i.State })
}

var _ = DescribeTableSubtree("A scale set", func(body func(int, ...any) Resource) {
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{}) })

	It("lists its instances as Creating until its operation ends", func() {
		hold := f.Hold(Match{Type: ScaleSets})
		started := f.mustPut(scaleSet, body(2))
		Expect(f.instanceStates()).To(Equal([]string{"Creating", "Creating"}))
		Expect(f.Instances(scaleSet)).To(HaveEach(HaveField("Booted", false)))
		hold.Lift()
		Expect(f.statusOf(started)).To(Equal("Succeeded"))
		Expect(f.Instances(scaleSet)).To(HaveEach(And(HaveField("Booted", true), HaveField("Power", Running))))
		Expect(f.Instances(scaleSet)[1].ComputerName).To(Equal("pool000001"))
		Expect(f.Created(f.Instances(scaleSet)[0].ID)).To(Equal(1))
	})

	It("makes each instance from the model of its moment, and never shows custom data", func() {
		f.mustPut(scaleSet, body(1))
		f.mustPatch(scaleSet, modelCustomData, encoded("second"), "sku.name", "Standard_D4s_v3")
		Expect(f.SetCapacity(scaleSet, 2)).To(Succeed())
		old := f.Instances(scaleSet)[0]
		young := f.Instances(scaleSet)[1]
		Expect([]any{old.CustomData, old.LatestModel, young.CustomData, young.LatestModel}).
			To(Equal([]any{"first", false, "second", true}))
		Expect(f.get(old.ID).Body.Text("properties.hardwareProfile.vmSize")).To(Equal(SizeDefault))
		Expect(f.get(young.ID).Body.Text("properties.hardwareProfile.vmSize")).To(Equal("Standard_D4s_v3"))
		Expect(f.CustomData(scaleSet)).To(Equal("second"))
		Expect(f.get(scaleSet).Raw + f.get(young.ID).Raw).
			NotTo(Or(ContainSubstring("customData"), ContainSubstring("hush")))
	})

	It("keeps its model through a PUT of what was read, a change of capacity and one of tags", func() {
		f.mustPut(scaleSet,
			body(1, modelExtensions, []any{named("script", "properties", extensionBody()["properties"])}))
		Expect(f.get(scaleSet).Raw).NotTo(ContainSubstring("hush"))
		f.mustPut(scaleSet, f.get(scaleSet).Body)
		f.mustPut(scaleSet, located("sku.capacity", 2))
		f.mustPatch(Tags.ID(scaleSet, "default"), "operation", "Merge", "properties.tags.cost", "low")
		Expect(f.Instances(scaleSet)).
			To(And(HaveLen(2), HaveEach(And(HaveField("LatestModel", true), HaveField("CustomData", "first")))))
		Expect(f.Get(scaleSet).Tags()).To(Equal(map[string]string{"team": "blue", "cost": "low"}))
	})

	It("lowers its capacity as soon as an instance is being deleted, so a stale PUT makes another", func() {
		f.mustPut(scaleSet, body(3))
		before := f.Instances(scaleSet)
		hold := f.Hold(Match{})
		Expect(f.delete(before[0].ID)).To(beAccepted())
		Expect(f.deleteInstances(before[0].InstanceID, before[1].InstanceID)).To(beAccepted())
		Expect(f.capacity()).To(BeEquivalentTo(1))
		Expect(f.instanceStates()).To(Equal([]string{"Deleting", "Deleting", "Succeeded"}))
		hold.Lift()
		Expect(f.Instances(scaleSet)).To(Equal(before[2:]))
		Expect(f.Writes(group).Matching(Match{Type: ScaleSets, Action: "delete"}).IDs()).To(Equal([]string{scaleSet}))
		Expect(f.deleteInstances(before[0].InstanceID)).To(beRefused(400, "InvalidParameter"))

		f.mustPut(scaleSet, body(3))
		Expect(f.instanceIDs()).To(And(HaveLen(3), Not(ContainElement(before[0].InstanceID))))
	})

	It("gives the capacity back when a deletion fails", func() {
		f.mustPut(scaleSet, body(2))
		f.FailOperations(Match{Times: 1}, ServerTimeout())
		Expect(f.statusOf(f.deleteInstances(f.instanceIDs()[0]))).To(Equal("Failed"))
		Expect(f.capacity()).To(BeEquivalentTo(2))
		Expect(f.instanceStates()).To(Equal([]string{"Failed", "Succeeded"}))
	})

	It("spreads instances over its zones, and removes the newest", func() {
		f.mustPut(scaleSet, body(4, "zones", []string{"1", "2"}))
		before := f.Instances(scaleSet)
		Expect(each(before, func(i Instance) any { return f.Get(i.ID).At("zones.0") })).
			To(Equal([]any{"1", "2", "1", "2"}))
		f.mustPatch(scaleSet, "sku.capacity", 2)
		Expect(f.Instances(scaleSet)).To(Equal(before[:2]))
		Expect(f.capacity()).To(BeEquivalentTo(2))
	})

	It("fails with a new instance, keeps the others, and recovers when that one has gone", func() {
		f.mustPut(scaleSet, body(1))
		f.FailNewInstances(Match{Scope: group, Times: 1}, ExtensionFailed())
		status := f.get(f.mustPatch(scaleSet, "sku.capacity", 3).operation()).Body
		Expect(status.Text("error.code")).To(Equal("VMExtensionProvisioningError"))
		Expect(f.Get(scaleSet).State()).To(Equal("Failed"))
		Expect(f.instanceStates()).To(Equal([]string{"Succeeded", "Failed", "Succeeded"}))
		failed := f.Instances(scaleSet)[1]
		Expect(failed).To(And(HaveField("Power", Running), HaveField("Booted", false)))
		Expect(f.get(failed.ID + "/instanceView").Body.Text("statuses.0.code")).
			To(HaveSuffix("failed/VMExtensionProvisioningError"))

		f.Configure(func(o *Options) { o.Variants.FailedInstancesFailUpdates = true })
		Expect(f.statusOf(f.mustPatch(scaleSet, "tags.a", "b"))).To(Equal("Failed"))
		Expect(f.delete(failed.ID)).To(beAccepted())
		Expect(f.Get(scaleSet).State()).To(Equal("Succeeded"))
	})

	DescribeTable("evicts by policy", func(policy string, left int, power PowerState) {
		f.mustPut(scaleSet, body(1, profile+"priority", "Spot", profile+"evictionPolicy", policy))
		id := f.Instances(scaleSet)[0].ID
		Expect(f.Evict(id)).To(Succeed())
		Expect(f.capacity()).To(BeEquivalentTo(left))
		Expect(f.PowerState(id)).To(Equal(power))
	}, Entry(nil, "Delete", 0, PowerState("")), Entry(nil, "Deallocate", 1, Deallocated))

	It("lists its instances while it is being deleted, holds its network, and leaves nothing", func() {
		f.mustPut(ip, ipBody())
		f.mustPut(lb, lbBody())
		before := f.Snapshot(group)
		pool := BackendPools.ID(lb, "pool")
		f.mustPut(scaleSet, body(2, modelIP+"loadBalancerBackendAddressPools", []any{Resource{"id": pool}},
			profile+"storageProfile.dataDisks", []any{
				named("data", "lun", 0, "createOption", "Empty", "diskSizeGB", 8),
			}))
		f.Delay(Match{ID: scaleSet}, time.Minute)
		Expect(f.delete(scaleSet)).To(beAccepted())
		Expect(f.get(scaleSet + "/virtualMachines").Body.Items("value")).To(HaveLen(2))
		Expect(f.instanceStates()).To(Equal([]string{"Deleting", "Deleting"}))
		Expect(f.put(scaleSet, body(3))).To(beRefused(409, "OperationNotAllowed"))
		Expect(f.delete(subnet)).To(beRefused(400, "InUseSubnetCannotBeDeleted"))
		Expect(f.delete(pool)).To(beRefused(400, "InUseBackendAddressPoolCannotBeDeleted"))
		f.clock.Step(time.Minute)
		Expect(f.Snapshot(group).Diff(before)).To(BeEmpty())
		Expect(f.get(scaleSet + "/virtualMachines")).To(beRefused(404, "ParentResourceNotFound"))
	})

	It("goes with its group", func() {
		f.mustPut(scaleSet, body(2))
		Expect(f.statusOf(f.delete(scaleSet))).To(Equal("Succeeded"))
		f.mustPut(scaleSet, body(2))
		Expect(f.delete(group)).To(beAccepted())
		Expect(f.List("")).To(BeEmpty())
	})

	It("comes with running instances when it is seeded", func() {
		Expect(f.Seed(body(2, "id", scaleSet))).To(Succeed())
		Expect(f.Instances(scaleSet)).
			To(And(HaveLen(2), HaveEach(And(HaveField("Booted", true), HaveField("CustomData", "first")))))
		Expect(f.Running("")).To(BeEmpty())
	})

	It("replaces lists in a PATCH, drops the extensions that a PUT leaves out, and gets those of policies", func() {
		script := named("script", "properties", extensionBody()["properties"])
		f.mustPut(scaleSet, body(1))
		Expect(f.AddExtension(scaleSet, MonitorAgent())).To(Succeed())
		f.mustPatch(scaleSet, modelCustomData, encoded("second"))
		Expect(f.Get(scaleSet).Items(modelExtensions)).To(Equal([]Resource{MonitorAgent()}))
		f.mustPatch(scaleSet, modelExtensions, []any{script})
		Expect(f.Get(scaleSet).Items(modelExtensions)).To(ConsistOf(HaveKeyWithValue("name", "script")))
		f.mustPut(scaleSet, body(1))
		Expect(f.Get(scaleSet).Items(modelExtensions)).To(BeEmpty())
		f.Configure(func(o *Options) { o.PolicyExtensions = []Resource{MonitorAgent()} })
		Expect(f.mustPut(scaleSet, body(1, modelExtensions, []any{script})).Body.Items(modelExtensions)).To(HaveLen(2))
	})

	DescribeTable("refuses, and changes nothing for,", func(status int, code string, changes ...any) {
		f.mustPut(scaleSet, body(1, "zones", []string{"1", "2"}))
		before := f.Snapshot(group)
		Expect(f.put(scaleSet, with(body(2), changes...))).To(beRefused(status, code))
		Expect(f.Snapshot(group).Diff(before)).To(BeEmpty())
		Expect(f.Instances(scaleSet)).To(HaveEach(HaveField("LatestModel", true)))
	},
		Entry("fewer zones", 409, "PropertyChangeNotAllowed", "zones", []string{"1"}),
		Entry("other fault domains", 409, "PropertyChangeNotAllowed", "properties.platformFaultDomainCount", 2),
		Entry("another kind of OS disk", 409, "PropertyChangeNotAllowed",
			profile+"storageProfile.osDisk.managedDisk.storageAccountType", "Standard_LRS"),
		Entry("a named OS disk", 400, "InvalidParameter", profile+"storageProfile.osDisk.name", "os"),
		Entry("a missing subnet", 400, "InvalidResourceReference", modelIP+"subnet.id", subnet+"2"),
		Entry("a restricted size", 409, "SkuNotAvailable", "sku.name", SizeRestricted),
		Entry("custom data that is not base64", 400, "InvalidParameter", modelCustomData, "#"),
		Entry("too many instances", 400, "InvalidParameter", "sku.capacity", 1001),
		Entry("a profile that is not an object", 400, "InvalidRequestContent", profile+"storageProfile", "none"),
	)
}, Entry("that is Uniform", uniformBody), Entry("that is Flexible", flexibleBody))

var _ = Describe("A Uniform scale set", func() {
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{PageSize: 5}) })

	It("lists whole instances in pages, with power states on request", func() {
		f.mustPut(scaleSet, uniformBody(12))
		var listed []Resource
		for next := scaleSet + "/virtualMachines?api-version=2025-04-01&$expand=instanceView"; next != ""; {
			page := f.get(next).Body
			listed = append(listed, page.Items("value")...)
			next = page.Text("nextLink")
		}
		Expect(listed).To(HaveLen(12))
		Expect(listed[2].Name()).To(Equal("pool_10"))
		Expect(listed[2].Text("properties.osProfile.computerName")).To(Equal("pool00000A"))
		Expect(listed[2].Text("properties.instanceView.statuses.1.code")).To(Equal("PowerState/running"))
		Expect(f.get(group + "/providers/" + string(VirtualMachines)).Body.Items("value")).To(BeEmpty())
	})

	It("never uses an ID twice, and skips some if it overprovisions", func() {
		f.mustPut(scaleSet, uniformBody(2, "properties.overprovision", true))
		f.mustPatch(scaleSet, "sku.capacity", 1)
		f.mustPatch(scaleSet, "sku.capacity", 2)
		Expect(f.instanceIDs()).To(Equal([]string{"1", "4"}))
	})

	It("takes no eleventh model until instances are upgraded", func() {
		f.mustPut(scaleSet, uniformBody(1))
		for n := 2; n <= 10; n++ {
			f.mustPatch(scaleSet, "sku.capacity", n, modelCustomData, encoded(fmt.Sprint(n)))
		}
		Expect(f.ModelsInUse(scaleSet)).To(Equal(10))
		Expect(f.put(scaleSet, uniformBody(11)).Raw).To(ContainSubstring("limit of 10 models"))
		f.mustPatch(scaleSet, "sku.capacity", 11)
		Expect(f.send(http.MethodPost, scaleSet+"/manualupgrade", Resource{"instanceIds": []string{"0"}})).
			To(beAccepted())
		Expect(f.Instances(scaleSet)[0]).To(And(HaveField("LatestModel", true), HaveField("CustomData", "first")))
		f.mustPut(scaleSet, uniformBody(12))
	})

	It("can take custom data without a new model", func() {
		f.Configure(func(o *Options) { o.Variants.CustomDataKeepsModel = true })
		f.mustPut(scaleSet, uniformBody(1))
		f.mustPatch(scaleSet, modelCustomData, encoded("second"))
		Expect(f.get(ScaleSetVMs.ID(scaleSet, "0")).Body.At("properties.latestModelApplied")).To(BeTrue())
	})

	It("keeps its system-assigned principal, and lets a PATCH remove a user-assigned identity", func() {
		first := UserAssignedIdentities.ID(group, "first")
		second := UserAssignedIdentities.ID(group, "second")
		f.mustPut(first, located())
		f.mustPut(second, located())
		principal := f.mustPut(scaleSet, uniformBody(1, "identity.type", "SystemAssigned, UserAssigned",
			"identity.userAssignedIdentities",
			Resource{first: Resource{}, second: Resource{}})).Body.Text("identity.principalId")
		Expect(principal).NotTo(BeEmpty())
		Expect(f.send(http.MethodPatch, scaleSet,
			Resource{"identity": Resource{"userAssignedIdentities": Resource{first: nil}}})).To(beAccepted())
		Expect(f.Get(scaleSet).Text("identity.principalId")).To(Equal(principal))
		Expect(f.Get(scaleSet).At("identity.userAssignedIdentities")).To(And(HaveLen(1), HaveKey(second)))
	})

	It("can be seeded with instances of its own", func() {
		Expect(f.Seed(uniformBody(2, "id", scaleSet),
			with(Resource{"id": ScaleSetVMs.ID(scaleSet, "7")}, "properties.latestModelApplied", false))).To(Succeed())
		Expect(f.instanceIDs()).To(Equal([]string{"7", "8"}))
		Expect(each(f.Instances(scaleSet), func(i Instance) bool { return i.LatestModel })).
			To(Equal([]bool{false, true}))
	})

	It("answers for a missing instance", func() {
		f.mustPut(scaleSet, uniformBody(0))
		missing := ScaleSetVMs.ID(scaleSet, "3")
		Expect(f.get(missing)).To(beRefused(404, "NotFound"))
		Expect(f.put(missing, located())).To(beRefused(400, "InvalidParameter"))
		Expect(f.delete(missing).Status).To(Equal(204))
		f.Configure(func(o *Options) { o.Variants.MissingInstancesAreInvalid = true })
		Expect(f.delete(missing)).To(beRefused(400, "InvalidParameter"))
	})

	It("refuses what is for Flexible sets, and a change of mode", func() {
		Expect(f.put(scaleSet, uniformBody(1, profile+"storageProfile.osDisk.deleteOption", "Delete"))).
			To(beRefused(400, "InvalidParameter"))
		f.mustPut(scaleSet, uniformBody(1))
		Expect(f.put(scaleSet, flexibleBody(1))).To(beRefused(409, "PropertyChangeNotAllowed"))
	})

	It("takes twelve writes in a burst", func() {
		f.Configure(func(o *Options) { o.RateLimits = true })
		for range 12 {
			f.mustPut(scaleSet, uniformBody(0))
		}
		Expect(f.put(scaleSet, uniformBody(0))).To(beRefused(429, "OperationNotAllowed"))
	})
})

var _ = Describe("A Flexible scale set", func() {
	It("has ordinary VMs, of which its own list gives only the names", func() {
		f := withNetwork(Options{})
		f.machine()
		f.mustPut(scaleSet, flexibleBody(1))
		brief := f.get(scaleSet + "/virtualMachines").Body.Items("value")[0]
		Expect(brief.Name()).To(MatchRegexp(`^pool_[0-9a-f]{8}$`))
		Expect(brief).NotTo(HaveKey("properties"))
		Expect(f.get(brief.ID())).To(beRefused(400, "InvalidParameter"))
		Expect(f.delete(brief.ID())).To(beRefused(400, "InvalidParameter"))
		Expect(f.get(scaleSet + "/instanceView")).To(beRefused(400, "BadRequest"))
		Expect(f.get(scaleSet + "/virtualMachines?api-version=2025-04-01&$expand=instanceView")).
			To(beRefused(400, "BadRequest"))

		query := url.Values{
			"api-version": {"2025-04-01"},
			"$expand":     {"instanceView"},
			"$filter":     {"'virtualMachineScaleSet/id' eq '" + scaleSet + "'"},
		}
		members := f.get(group + "/providers/" + string(VirtualMachines) + "?" + query.Encode()).Body.Items("value")
		Expect(ids(members)).To(Equal([]string{VirtualMachines.ID(group, brief.Name())}))
		Expect(members[0].Tags()).To(HaveKey("team"))
		Expect(members[0].Text("properties.instanceView.statuses.1.code")).To(Equal("PowerState/running"))
		Expect(f.Get(members[0].Text("properties.networkProfile.networkInterfaces.0.id")).
			Text(configuration + "privateIPAddress")).To(Equal("10.0.0.5"))
	})

	DescribeTable("refuses", func(changes ...any) {
		Expect(withNetwork(Options{}).put(scaleSet, flexibleBody(1, changes...))).To(beRefused(400, "InvalidParameter"))
	},
		Entry("a system-assigned identity", "identity.type", "SystemAssigned"),
		Entry("overprovisioning", "properties.overprovision", false),
		Entry("a profile without a network API version", profile+"networkProfile.networkApiVersion", ""),
	)
})
