package controllers_test

import (
	"fmt"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A change to a pool", Label("pools"), func() {
	const bigger = "spec: {template: {vmSize: Standard_D4s_v3}}"

	DescribeTable("replaces every instance within the limits, through a restart and a move",
		func(spec string, edit func(*fixture.Pool), path, want string) {
			pool := runningPool(3, spec)
			old := pool.InstanceIDs()
			var outside atomic.Bool
			azure.After(azuresim.Match{Scope: s.Subscription, Writes: true}, func(azuresim.Request) {
				staying := 0
				for _, instance := range pool.Instances() {
					if instance.State != "Deleting" {
						staying++
					}
				}
				if staying < 3 || len(pool.Instances()) > 4 {
					outside.Store(true)
				}
			})

			pool.HoldDrains(true)
			edit(pool)
			s.ExpectUnready(pool.AzureMachinePool, "ScaleSetModelOutOfDate", "3 of 4", "drain")
			s.WhileStopped(func() {
				s.PatchStatus(pool.AzureMachinePool, "null")
				for _, member := range fixture.Must(pool.Members()) {
					s.PatchStatus(&member, "null")
				}
			})
			pool.HoldDrains(false)

			Eventually(s.Condition(pool.AzureMachinePool, infrav1.ScaleSetModelUpdatedCondition)).
				Should(fixture.BeTrueCondition())
			Expect(pool.InstanceIDs()).NotTo(ContainElement(BeElementOf(old)))
			expectPoolReady(pool, 3)
			for _, instance := range pool.Instances() {
				Expect(azure.Get(instance.ID).Text(path)).To(HaveSuffix(want))
			}
			Expect(outside.Load()).To(BeFalse(), "the pool had fewer than 3 instances or more than 4")
			Expect(sent(requests(http.MethodPatch, ""))()).To(HaveLen(4),
				"one for the model, and one for each new instance")
		},
		Entry("for a size", "", func(p *fixture.Pool) { s.Patch(p.AzureMachinePool, bigger) },
			"properties.hardwareProfile.vmSize", "Standard_D4s_v3"),
		Entry("for a Kubernetes version, in Flexible mode", "orchestrationMode: Flexible",
			func(p *fixture.Pool) { s.Patch(p.Owner, "spec: {template: {spec: {version: v1.35.0}}}") },
			"properties.storageProfile.imageReference.communityGalleryImageId", "/1.35.0"),
	)

	It("replaces nothing for tags or for what others add, and keeps that through a change that does", func() {
		ours := s.ID(azuresim.UserAssignedIdentities, "ours")
		theirs := s.ID(azuresim.UserAssignedIdentities, "theirs")
		s.ExpectReady(s.Cluster(""))
		balancer := s.ID(azuresim.LoadBalancers, "kubernetes")
		backends := azuresim.BackendPools.ID(balancer, "kubernetes")
		seed(azuresim.Resource{"id": ours}, azuresim.Resource{"id": theirs},
			azuresim.Resource{
				"id":         balancer,
				"properties": azuresim.Resource{"backendAddressPools": []any{azuresim.Resource{"name": "kubernetes"}}},
			})
		pool := s.Pool("workers", 1,
			fmt.Sprintf(`{identity: UserAssigned, userAssignedIdentities: [{providerID: %s}], template: {
  terminateNotificationTimeout: 5, dataDisks: [{nameSuffix: data, diskSizeGB: 16}],
  vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1', settings: {a: b},
    protectedSettings: {c: d}}]}}`,
				ours))
		expectPoolReady(pool, 1)

		Expect(azure.AddExtension(pool.ScaleSet, azuresim.MonitorAgent())).To(Succeed())
		change(pool.ScaleSet, func(set azuresim.Resource) {
			set.Set("tags.theirs", "yes")
			set["identity"].(map[string]any)["userAssignedIdentities"].(map[string]any)[theirs] = map[string]any{}
			set.Items(vmProfile + "networkProfile.networkInterfaceConfigurations")[0].Items(
				"properties.ipConfigurations")[0].
				Append("properties.loadBalancerBackendAddressPools", azuresim.Resource{"id": backends})
		})
		azure.ForgetRequests(s.Subscription)
		s.Resync(pool.AzureMachinePool)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		s.Patch(pool.AzureMachinePool, "spec: {additionalTags: {team: blue}}")
		Eventually(inAzure(pool.ScaleSet, "tags.team")).Should(Equal("blue"))
		expectPoolReady(pool, 1)
		Expect(pool.InstanceIDs()).To(ConsistOf("0"))

		s.Patch(pool.AzureMachinePool,
			`spec: {identity: SystemAssigned, userAssignedIdentities: null, additionalTags: null, template: {
  terminateNotificationTimeout: null, dataDisks: null, vmExtensions: null, networkInterfaces: [{privateIPConfigs: 2}],
  image: {marketplace: {publisher: a, offer: b, sku: c, version: latest}}}}`)
		expectReplaced(pool, []string{"0"})

		set := azure.Get(pool.ScaleSet)
		Expect(set.Tags()).To(And(HaveKey("theirs"), Not(HaveKey("team"))))
		Expect(set.At("identity")).To(And(HaveKey("principalId"),
			HaveKeyWithValue("userAssignedIdentities", And(HaveLen(1), HaveKey(theirs)))))
		Expect(namesIn(pool.ScaleSet, vmProfile+"extensionProfile.extensions")).
			To(ConsistOf(azuresim.MonitorAgent().Name()))
		Expect(set.Items(vmProfile + "storageProfile.dataDisks")).To(BeEmpty())
		Expect(set.At(vmProfile + "storageProfile.imageReference")).To(And(HaveLen(4), HaveKeyWithValue("offer", "b")))
		Expect(set.At(vmProfile + "scheduledEventsProfile.terminateNotificationProfile.enable")).To(BeFalse())
		Expect(fmt.Sprint(set.At(vmProfile + "networkProfile"))).
			To(And(ContainSubstring(backends), ContainSubstring("ipConfig1")))
		Expect(azure.List(s.Subscription, azuresim.RoleAssignments)).To(HaveLen(1))
		Expect(s.Condition(pool.AzureMachinePool, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
		s.ExpectRest(pool.AzureMachinePool)
	})

	It("costs no good instance if the new ones fail, nor when it is taken back", func() {
		pool := runningPool(2, "")
		failing := azure.FailNewInstances(requests("", ""), azuresim.AllocationFailed())
		s.Patch(pool.AzureMachinePool, bigger)
		s.ExpectUnready(pool.AzureMachinePool, "NoCapacity")

		s.Patch(pool.AzureMachinePool, "spec: {template: {vmSize: Standard_D2s_v3}}")
		expectPoolReady(pool, 2)
		failing.Lift()
		Expect(pool.InstanceIDs()).To(Equal([]string{"0", "1"}))
	})

	It("that is invalid or refused replaces nothing, and the pool still scales", func() {
		pool := runningPool(1, "")
		s.Patch(pool.AzureMachinePool, "spec: {template: {vmSize: Standard_Nonesuch}}")
		s.ExpectUnready(pool.AzureMachinePool, "InvalidSpec", "spec.template.vmSize")
		scale(pool, 2)
		Eventually(pool.Members).Should(HaveLen(2))

		refusal := azure.Refuse(azuresim.Match{
			Scope: s.Subscription,
			If:    func(r azuresim.Request) bool { return r.Body.Text("sku.name") == "Standard_D4s_v3" },
		}, azuresim.DeniedByPolicy())
		s.Patch(pool.AzureMachinePool, bigger)
		s.ExpectUnready(pool.AzureMachinePool, "DeniedByPolicy")
		scale(pool, 3)
		Eventually(pool.InstanceIDs).Should(Equal([]string{"0", "1", "2"}))

		refusal.Lift()
		expectReplaced(pool, []string{"0", "1", "2"})
	})

	It("that Azure cannot make is reported, and replaces nothing", func() {
		pool := runningPool(1, "template: {osDisk: {managedDisk: {storageAccountType: Premium_LRS}}}")
		s.Patch(pool.AzureMachinePool,
			"spec: {template: {spotVMOptions: {}, osDisk: {managedDisk: {storageAccountType: Standard_LRS}}}}")
		Eventually(s.Condition(pool.AzureMachinePool, infrav1.SpecAppliedCondition)).
			Should(fixture.BeFalseCondition("NotApplied", "priority", "storageAccountType"))
		s.ExpectReady(pool.AzureMachinePool)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("reaches only new instances under SkipMachinePoolModelReconciliation", func() {
		skip := func(on bool) {
			s.WhileStopped(func() { s.Options.Features.SkipMachinePoolModelReconciliation = on })
		}
		pool := runningPool(1, "")
		skip(true)
		DeferCleanup(skip, false)
		s.Patch(pool.AzureMachinePool, bigger)
		Eventually(s.Condition(pool.AzureMachinePool, infrav1.ScaleSetModelUpdatedCondition)).
			Should(fixture.BeFalseCondition("ScaleSetModelOutOfDate", "1 of 1", "not replaced"))
		scale(pool, 2)
		expectPoolReady(pool, 2)
		Expect(pool.Members()).To(HaveExactElements(
			And(HaveField("Name", "workers-0"), HaveField("Status.LatestModelApplied", HaveValue(BeFalse()))),
			HaveField("Status.LatestModelApplied", HaveValue(BeTrue())),
		))
	})
})
