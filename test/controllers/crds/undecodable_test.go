package crds_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// raw names one of the tenant's objects in a form that holds any value.
func (t *tenant) raw(kind, name string) *unstructured.Unstructured {
	if kind == machine {
		return t.Owner(kind, name)
	}
	return t.Object(infrav1.GroupVersion.String(), kind, name, nil)
}

// change retries, since the API server takes a moment to follow a new schema.
func (t *tenant) change(kind, name, patch string) {
	GinkgoHelper()
	Eventually(t.Client.Patch).WithArguments(ctx, t.raw(kind, name),
		client.RawPatch(types.MergePatchType, []byte(patch))).
		Should(Succeed())
}

func (t *tenant) expectInvalid(kind, name string, words ...string) {
	GinkgoHelper()
	Eventually(func() (ready infrav1.Condition) {
		conditions, _, _ := unstructured.NestedSlice(fixture.Fresh(t.Fixture, t.raw(kind, name)).Object, "status",
			"conditions")
		if len(conditions) > 0 {
			first := conditions[0].(map[string]any)
			ready.Type = first["type"].(string)
			ready.Status = metav1.ConditionStatus(first["status"].(string))
			ready.Reason, _ = first["reason"].(string)
			ready.Message, _ = first["message"].(string)
		}
		return ready
	}).Should(And(HaveField("Type", infrav1.ReadyCondition),
		fixture.BeFalseCondition(infrav1.InvalidSpecReason, words...)))
}

func (t *tenant) expectEvent(words string) {
	GinkgoHelper()
	Eventually(t.Events).
		Should(ContainElement(And(ContainSubstring(infrav1.InvalidSpecReason), ContainSubstring(words))))
}

var _ = Describe("An object that does not decode", func() {
	var ours, theirs *tenant
	BeforeEach(func() {
		install(fixture.CAPZCRDs().Only(azureCluster, azureMachine, template, identity))
		ours = newTenant(shippedRoles, func(o *manager.Options) { o.Namespace = "" })
		theirs = newIdleTenant()
	})

	DescribeTable("fails alone, says so, holds what it uses, and is deleted once corrected", func(upgrade bool) {
		tenants{ours}.build()
		vm := ours.machine.Name
		ours.change(azureMachine, vm, `{"spec": {"spotVMOptions": {"maxPrice": "1e-999999999"}}}`)
		ours.expectInvalid(azureMachine, vm, "does nothing for it", "spec.spotVMOptions.maxPrice", `"0.05"`)
		ours.change(template, "workers", `{"spec": {"template": {"spec": {"spotVMOptions": {"maxPrice": "1e1.5"}}}}}`)
		ours.expectEvent("spec.template.spec.spotVMOptions.maxPrice")

		By("building and deleting another namespace's cluster, after a restart")
		ours.RestartControllers()
		tenants{theirs}.build()
		theirs.Remove(theirs.Owner(cluster, theirs.Name), theirs.Identity, theirs.Credential)
		theirs.ExpectGone(theirs.machine, theirs.cluster, theirs.Identity, theirs.Credential)
		Expect(theirs.Azure.List(theirs.Subscription)).To(BeEmpty())

		if upgrade {
			By("upgrading the CRDs, which refuse such a value and let the stored one be")
			install(usual)
			Eventually(ours.Client.Patch).WithArguments(ctx, ours.raw(azureMachine, vm),
				client.RawPatch(types.MergePatchType, []byte(`{"spec": {"spotVMOptions": {"maxPrice": "1e1.5"}}}`)),
				client.DryRunAll).
				Should(MatchError(ContainSubstring("should match")))
			ours.change(azureMachine, vm, `{"metadata": {"labels": {"a": "b"}}}`)
		}

		By("deleting it, with its AzureCluster and identity")
		ours.Remove(ours.raw(azureMachine, vm), ours.cluster, ours.Identity)
		ours.expectInvalid(azureMachine, vm, "its deletion waits", "spec.spotVMOptions.maxPrice")
		ours.ExpectUnready(ours.cluster, infrav1.WaitingForMachinesReason)
		ours.ExpectUnready(ours.Identity, infrav1.IdentityInUseReason, "AzureMachine "+ours.Namespace+"/"+vm)
		tenants{ours}.expectQuiet()
		Expect(ours.Azure.Writes(ours.Subscription)).To(BeEmpty())

		ours.change(azureMachine, vm, `{"spec": {"spotVMOptions": null}}`)
		ours.ExpectGone(ours.raw(azureMachine, vm), ours.cluster, ours.Identity)
		Expect(ours.Azure.List(ours.Subscription)).To(BeEmpty())
	},
		Entry("under CAPZ's CRDs", false),
		Entry("after an upgrade to ours", Label("full"), true),
	)

	It("holds up its dependents, which name it, and all go on once it is corrected", Label("full"), func() {
		tenants{ours}.build()
		const jitter = "spec.cloudProviderConfigOverrides.backOffs.cloudProviderBackoffJitter"
		ours.change(azureCluster, ours.Name,
			`{"spec": {"cloudProviderConfigOverrides": {"backOffs": {"cloudProviderBackoffJitter": "1e999999999"}}}}`)
		ours.expectInvalid(azureCluster, ours.Name, jitter)
		ours.ExpectUnready(ours.machine, infrav1.InvalidSpecReason,
			"AzureCluster "+ours.Namespace+"/"+ours.Name, jitter)
		tenants{ours}.expectQuiet()

		By("showing it in a dry run")
		reports := &dryrun.Reports{}
		theirs.Options.Namespace = ours.Namespace
		theirs.Options.DryRun = reports
		theirs.StartControllers()
		Eventually(func() []dryrun.Report {
			result, _ := reports.Result(ctx)
			return result.Objects
		}).Should(ContainElement(And(
			HaveField("Kind", azureCluster),
			HaveField("Halts", ContainElement(HaveField("Message", ContainSubstring(jitter)))))))
		theirs.StopControllers()

		ours.change(azureCluster, ours.Name, `{"spec": {"cloudProviderConfigOverrides": null}}`)
		ours.ExpectReady(ours.cluster, ours.machine)

		By("doing the same for one of Cluster API's kinds")
		install(schemaless(machine))
		ours.change(machine, ours.machine.Name, `{"spec": {"version": 1}}`)
		ours.ExpectUnready(ours.machine, infrav1.InvalidSpecReason, "Machine "+ours.Namespace, "spec.version")
		ours.expectEvent("does nothing for it until it is corrected: spec.version")
		ours.change(machine, ours.machine.Name, `{"spec": {"version": "v1.34.1"}}`)
		ours.ExpectReady(ours.machine)

		By("replacing the time of a condition, which only CAPZ's schema accepts")
		ours.PatchStatus(ours.raw(azureMachine, ours.machine.Name),
			`{conditions: [{type: Other, status: "True", lastTransitionTime: 2026-01-02t15:04:05z}]}`)
		ours.expectEvent("status.conditions[0].lastTransitionTime is not a time")
		ours.ExpectReady(ours.machine)
		Expect(ours.Azure.Writes(ours.Subscription)).To(BeEmpty())
	})
})
