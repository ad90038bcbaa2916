package azuresim_test

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Virtual machines", func() {
	const (
		osDisk    = "properties.storageProfile.osDisk"
		dataDisks = "properties.storageProfile.dataDisks"
		size      = "properties.hardwareProfile.vmSize"
	)
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{NICHold: AzureNICHold}) })
	extension := VMExtensions.ID(vm, "check")
	dataDisk := func(lun int) Resource {
		return named("vm-data", "lun", lun, "createOption", "Empty", "diskSizeGB", 64)
	}
	statuses := func() (codes []string) {
		for _, status := range f.get(vm + "/instanceView").Body.Items("statuses") {
			codes = append(codes, status.Text("code"))
		}
		return codes
	}

	It("create their disks, which take their tags and outlive them", func() {
		f.machine(dataDisks, []any{dataDisk(0)}, "tags.a", "b")
		data := f.Get(Disks.ID(group, "vm-data"))
		Expect(data.Text("managedBy")).To(Equal(vm))
		Expect(data.Tags()).To(Equal(map[string]string{"a": "b"}))
		Expect(f.Created(disk)).To(Equal(1))
		f.delete(vm)
		Expect(f.Get(disk).Text("properties.diskState")).To(Equal("Unattached"))
		Expect(f.put(vm, vmBody())).To(beRefused(409, "ConflictingUserInput"))
		Expect(f.delete(nic)).To(beAccepted())
	})

	It("can leave their disks untagged, and hold their NIC against another VM after any deletion", func() {
		f.Configure(func(o *Options) { o.Variants = Variants{UntaggedDisks: true, HoldEveryNIC: true} })
		f.machine("tags.a", "b")
		Expect(f.Get(disk).Tags()).To(BeEmpty())
		f.delete(vm)
		f.delete(disk)
		Expect(f.put(VirtualMachines.ID(group, "other"), vmBody())).To(beRefused(400, "NicReservedForAnotherVm"))
		Expect(f.put(vm, vmBody())).To(beAccepted())
	})

	It("have no resource for an ephemeral disk", func() {
		f.machine(osDisk+".diffDiskSettings.option", "Local")
		Expect(f.List(group, Disks)).To(BeEmpty())
	})

	It("take along what deleteOption says, perhaps later", func() {
		f.Configure(func(o *Options) { o.Variants.DeleteOptionLag = time.Second })
		f.mustPut(ip, ipBody())
		f.mustPut(nic, with(nicBody(), configuration+"publicIPAddress",
			with(Resource{"id": ip}, "properties.deleteOption", "Delete")))
		f.mustPut(vm, with(vmBody(), osDisk+".deleteOption", "Delete",
			"properties.networkProfile.networkInterfaces.0.properties.deleteOption", "Delete"))
		f.delete(vm)
		Expect(f.Running(group)).To(ConsistOf(disk, nic))
		f.clock.Step(2 * time.Second)
		Expect(ids(f.List(group))).To(ConsistOf(group, vnet, subnet))
	})

	It("never return secrets, and do not let custom data change", func() {
		f.machine()
		f.mustPut(extension, extensionBody())
		read := f.get(vm + "?api-version=2025-04-01&$expand=instanceView")
		Expect(read.Raw).NotTo(Or(ContainSubstring("hush"), ContainSubstring("c2VjcmV0")))
		Expect(read.Body.Text("resources.check.id")).To(Equal(extension))
		Expect(f.put(vm, read.Body)).To(beRefused(400, "MismatchingNestedResourceSegments"))
		read.Body.Remove("resources")
		Expect(f.put(vm, read.Body)).To(beAccepted())
		Expect(f.put(vm, vmBody())).To(beAccepted())
		refused := f.put(vm, with(vmBody(), "properties.osProfile.customData", "b3RoZXI="))
		Expect(refused).To(beRefused(409, "PropertyChangeNotAllowed"))
		Expect(refused.Body.Text("error.target")).To(Equal("customData"))
		Expect(f.put(vm, with(vmBody(), "zones", []string{"2"}))).To(beRefused(409, "PropertyChangeNotAllowed"))
	})

	It("are listed with their power state only for a whole subscription, and then without tags", func() {
		f.machine("tags.team", "blue")
		const list = "/providers/Microsoft.Compute/virtualMachines?api-version=2025-04-01"
		Expect(f.get(group + list + "&$expand=instanceView")).To(beRefused(400, "InvalidParameter"))
		listed := f.get("/subscriptions/" + SubscriptionID + list + "&statusOnly=true").Body.Items("value")
		Expect(listed).To(HaveLen(1))
		Expect(listed[0].Text("properties.instanceView.statuses.1.code")).To(Equal("PowerState/running"))
		Expect(listed[0].Tags()).To(BeEmpty())
	})

	It("merge a PATCH", func() {
		f.machine("tags.old", "x")
		patched := f.send(http.MethodPatch, vm, with(Resource{}, size, "Standard_D4s_v3", "tags.new", "y")).Body
		Expect(patched.Text(size)).To(Equal("Standard_D4s_v3"))
		Expect(patched.Text(osDisk + ".managedDisk.id")).To(Equal(disk))
		Expect(patched.Tags()).To(Equal(map[string]string{"new": "y"}))
	})

	It("show their power state, and take no extension while stopped", func() {
		f.machine()
		Expect(statuses()).To(Equal([]string{"ProvisioningState/succeeded", "PowerState/running"}))
		Expect(f.SetPowerState(vm, Deallocated)).To(Succeed())
		Expect(statuses()).To(ContainElement("PowerState/deallocated"))
		Expect(f.put(extension, extensionBody())).To(beRefused(409, "OperationNotAllowed"))
	})

	It("stay Failed after a failed creation, and hold their NIC once deleted", func() {
		f.FailOperations(Match{Type: VirtualMachines, Times: 1}, AllocationFailed())
		polled := f.get(f.machine().operation())
		Expect(polled).To(beRefused(200, "AllocationFailed"))
		Expect(polled.Body.Text("status")).To(Equal("Failed"))
		Expect(f.get(vm).Body.State()).To(Equal("Failed"))
		Expect(statuses()).To(Equal([]string{"ProvisioningState/failed/AllocationFailed"}))
		f.Configure(func(o *Options) { o.Variants.NoCauseInInstanceView = true })
		Expect(statuses()).To(Equal([]string{"ProvisioningState/failed"}))

		f.delete(vm)
		Expect(f.delete(nic)).To(beRefused(400, "NicReservedForAnotherVm"))
		f.clock.Step(AzureNICHold)
		Expect(f.delete(nic)).To(beAccepted())
	})

	It("recover from a failed creation by another PUT", func() {
		f.FailOperations(Match{Type: VirtualMachines, Times: 1}, AllocationFailed())
		f.machine()
		f.mustPut(vm, vmBody())
		Expect(f.PowerState(vm)).To(Equal(Running))
		Expect(f.Created(vm)).To(Equal(1))
	})

	It("fail with their extension, until it is removed", func() {
		f.machine()
		f.FailOperations(Match{Type: VMExtensions, Method: http.MethodPut}, ExtensionFailed())
		Expect(f.get(f.mustPut(extension, extensionBody()).operation()).Body.Text("error.message")).
			To(ContainSubstring("'check'"))
		Expect(statuses()).
			To(Equal([]string{"ProvisioningState/failed/VMExtensionProvisioningError", "PowerState/running"}))
		f.delete(extension)
		Expect(f.Get(vm).State()).To(Equal("Succeeded"))
	})

	It("keep their availability set from being deleted", func() {
		set := AvailabilitySets.ID(group, "set")
		f.mustPut(set, located("sku.name", "Aligned"))
		f.machine("properties.availabilitySet.id", set)
		Expect(f.Get(set).Text("properties.virtualMachines.0.id")).To(HaveSuffix("/virtualMachines/VM"))
		Expect(f.delete(set)).To(beRefused(409, "OperationNotAllowed"))
	})

	It("are given the IDs of the identities that they name", func() {
		identity := UserAssignedIdentities.ID(GroupID(SubscriptionID, "other"), "nodes")
		Expect(f.Seed(Resource{"id": identity})).To(Succeed())
		created := f.machine("identity",
			Resource{"type": "UserAssigned", "userAssignedIdentities": Resource{identity: Resource{}}})
		Expect(created.Body.At("identity.userAssignedIdentities")).To(
			HaveKeyWithValue(identity, HaveKeyWithValue("clientId", f.Get(identity).Text("properties.clientId"))))
	})

	It("get a principal, to which a role can be assigned once it has replicated", func() {
		f.Configure(func(o *Options) { o.PrincipalLag = time.Minute })
		principal := f.machine("identity.type", "SystemAssigned").Body.Text("identity.principalId")
		scope := "/subscriptions/" + SubscriptionID
		assignment := RoleAssignments.ID(scope, ClientID)
		grant := func(principal string) Resource {
			return with(Resource{}, "properties.principalId", principal,
				"properties.roleDefinitionId", scope+"/providers/Microsoft.Authorization/roleDefinitions/"+TenantID)
		}
		Expect(f.put(assignment, grant(principal))).To(beRefused(400, "PrincipalNotFound"))
		f.clock.Step(time.Minute)
		Expect(f.put(assignment, grant(principal)).Status).To(Equal(201))
		Expect(f.put(RoleAssignments.ID(scope, TenantID), grant(principal))).To(beRefused(409, "RoleAssignmentExists"))
		Expect(f.put(assignment, grant(TenantID))).To(beRefused(400, "RoleAssignmentUpdateNotPermitted"))
		Expect(f.put(RoleAssignments.ID(group, ClientID), grant(principal))).
			To(beRefused(400, "RoleAssignmentUpdateNotPermitted"))
		f.delete(group)
		Expect(ids(f.List(SubscriptionID))).To(ConsistOf(assignment))
	})

	DescribeTable("are refused, and leave no disk", func(status int, code string, changes ...any) {
		f.mustPut(nic, nicBody())
		Expect(f.put(vm, with(vmBody(), changes...))).To(beRefused(status, code))
		Expect(ids(f.List(group))).To(ConsistOf(group, vnet, subnet, nic))
		Expect(f.Created(disk)).To(BeZero())
	},
		Entry("for an unknown size", 400, "InvalidParameter", size, "Standard_Nothing"),
		Entry("for a restricted size", 409, "SkuNotAvailable", size, SizeRestricted),
		Entry("for a restricted zone", 409, "SkuNotAvailable", size, SizeGPU, "zones", []string{"3"}),
		Entry("for an ephemeral disk that the size lacks", 400, "NotSupported", size, SizeArm64,
			osDisk+".diffDiskSettings.option", "Local"),
		Entry("for premium storage that the size lacks", 409, "OperationNotAllowed", size, SizeFeatureless,
			osDisk+".managedDisk.storageAccountType", "Premium_LRS"),
		Entry("for confidential computing that the size lacks", 400, "BadRequest",
			"properties.securityProfile.securityType", "ConfidentialVM"),
		Entry("for a LUN used twice", 400, "InvalidParameter", dataDisks,
			[]any{dataDisk(1), with(dataDisk(1), "name", "other")}),
		Entry("for too much custom data", 400, "InvalidParameter", "properties.osProfile.customData",
			strings.Repeat("A", 87384)),
		Entry("for a long Windows name", 400, "InvalidParameter", osDisk+".osType", "Windows",
			"properties.osProfile.computerName", "sixteen-letters1"),
		Entry("for no way to log in", 400, "InvalidParameter", "properties.osProfile.adminPassword", nil),
		Entry("for a missing availability set", 404, "NotFound", "properties.availabilitySet.id",
			AvailabilitySets.ID(group, "no")),
		Entry("for a missing identity", 400, "FailedIdentityOperation", "identity",
			Resource{
				"type":                   "UserAssigned",
				"userAssignedIdentities": Resource{UserAssignedIdentities.ID(group, "none"): Resource{}},
			}),
	)

	It("have their tags changed through the Tags API, perhaps asynchronously", func() {
		f.machine("tags", Resource{"Keep": "1", "go": "2", "stay": "3"})
		change := func(operation string, tags Resource) response {
			return f.send(http.MethodPatch, Tags.ID(vm, "default"),
				with(Resource{"operation": operation}, "properties.tags", tags))
		}
		change("Merge", Resource{"keep": "4"})
		f.Configure(func(o *Options) { o.Variants.AsyncTags = true })
		accepted := change("Delete", Resource{"GO": "2", "stay": "another value"})
		Expect(accepted.Status).To(Equal(202))
		Expect(f.get(accepted.Header.Get("Location")).Body.At("properties.tags")).To(HaveLen(2))
		Expect(f.Get(vm).Tags()).To(Equal(map[string]string{"Keep": "4", "stay": "3"}))
	})
})

var _ = Describe("The list of SKUs", func() {
	list := func(f *fixture, location string) response {
		return f.get("/subscriptions/" + SubscriptionID +
			"/providers/Microsoft.Compute/skus?api-version=2021-07-01&$filter=location+eq+'" + location + "'")
	}

	It("has zones in some regions only, and the Aligned availability set", func() {
		f := newFixture(Options{})
		const zones = "value." + SizeDefault + ".locationInfo.0.zones"
		Expect(list(f, "westus2").Body.At(zones)).To(ConsistOf("1", "2", "3"))
		Expect(list(f, "westus").Body.At(zones)).To(BeEmpty())
		Expect(list(f, "westcentralus").Body.Text("value.Aligned.capabilities.MaximumPlatformFaultDomainCount.value")).
			To(Equal("2"))
		Expect(list(f, "nowhere").Body.At("value")).To(BeEmpty())
	})

	It("takes sizes of the test's own, and padding", func() {
		got := list(newFixture(Options{
			SKUPadding: 2 << 20, VMSizes: []VMSize{{Name: "Mine", VCPUs: 3, MemoryGB: 0.75}},
		}), "westus2")
		Expect(len(got.Raw)).To(BeNumerically("~", 2<<20, 100<<10))
		Expect(got.Body.Text("value.Mine.capabilities.MemoryGB.value")).To(Equal("0.75"))
	})
})
