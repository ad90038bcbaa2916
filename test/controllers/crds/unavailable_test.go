package crds_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/discovery"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("An object whose other kinds are missing", func() {
	It("names each CRD in turn, and is built when the last has come", func() {
		all := tenants{newTenant(shippedRoles), newTenant(oneRole)}
		late := []string{cluster, machine, azureCluster, identity}
		remove(late...)
		all.each(func(t *tenant) { t.AzureMachine(t.machine.Name, nil, machineSpec) })

		for _, kind := range late {
			all.each(func(t *tenant) {
				var waiting conditions.Object = t.machine
				if kind == identity { // By now the machine waits for its cluster.
					waiting = t.cluster
				}
				t.ExpectUnready(waiting, infrav1.WaitingForCRDReason, crdOf(kind), "install it")
				Expect(t.Azure.Requests(t.Subscription)).To(BeEmpty())
			})
			install(usual.Only(kind))
			all.each((*tenant).apply)
		}
		all.each(func(t *tenant) {
			t.ExpectReady(t.cluster, t.machine)
			t.expectMadeOnce()
		})
		all.expectQuiet()
	})
})

var _ = Describe("A kind that cannot be read", func() {
	It("is named by the objects that need it, stops no other work, and is not taken for an empty one", func() {
		all := tenants{newTenant(shippedRoles), newTenant(shippedRoles)}.build()
		noMachines := all[0]
		noAzureMachines := all[1]
		rules := []*faultproxy.Rule{noMachines.fail(machine, forbidden), noAzureMachines.fail(azureMachine, forbidden)}

		t := noMachines
		t.ExpectUnready(t.machine, infrav1.WaitingForCRDReason, crdOf(machine), "forbidden")
		t.Patch(t.cluster, "spec: {additionalTags: {team: blue}}")
		Eventually(func() any { return t.Azure.Get(t.Group()).Tags() }).Should(HaveKeyWithValue("team", "blue"))

		By("keeping the group while it is unknown whether machines are in it")
		t = noAzureMachines
		t.expectState(azureMachine, "Degraded")
		t.Remove(t.cluster)
		t.ExpectUnready(t.cluster, infrav1.WaitingForCRDReason, crdOf(azureMachine), "forbidden")

		for _, rule := range rules {
			rule.Lift()
		}
		noMachines.ExpectReady(noMachines.machine)
		t.ExpectUnready(t.cluster, infrav1.WaitingForMachinesReason)
		Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
	})

	It("holds up a group's deletion while its clusters are being loaded, and while they are forbidden", func() {
		t := newTenant(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
		planes := fixture.OwnCRDs().Only(infrav1.AzureManagedControlPlaneKind)
		t.apply()
		t.ExpectReady(t.cluster, t.machine)
		lists := faultproxy.Resource(planes[0].Spec.Names.Plural, "list", "watch")
		slow := t.Manager.Proxy.Inject(lists, faultproxy.Hang())
		install(planes)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, planes) })
		Eventually(slow.Hits).ShouldNot(BeZero())

		t.Remove(t.machine, t.cluster)
		t.ExpectUnready(t.cluster, infrav1.WaitingForCRDReason, planes[0].Name, "being loaded")
		Expect(t.Azure.Exists(t.Group())).To(BeTrue())

		broken := t.Manager.Proxy.Inject(lists, forbidden)
		t.Manager.Proxy.Cut(lists)
		slow.Lift()
		t.ExpectUnready(t.cluster, infrav1.WaitingForCRDReason, planes[0].Name, "forbidden")
		Expect(t.Azure.Exists(t.Group())).To(BeTrue())

		broken.Lift()
		t.ExpectGone(t.cluster)
		Expect(t.Azure.Exists(t.Group())).To(BeFalse())
	})

	It("keeps a new control plane from adopting an AKS cluster while the other API's are being loaded", func() {
		own := fixture.OwnCRDs()
		managed := own.Only(infrav1.AzureManagedControlPlaneKind, infrav1.AzureManagedMachinePoolKind)
		aso := own.Only(infrav1.AzureASOManagedControlPlaneKind)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, slices.Concat(managed, aso)) })
		t := newTenant(shippedRoles, func(o *manager.Options) {
			o.Features = features.Gates{MachinePool: true, ASOAPI: true}
		})
		t.apply()
		slow := t.Manager.Proxy.Inject(faultproxy.Resource(aso[0].Spec.Names.Plural, "list", "watch"),
			faultproxy.Hang())
		install(aso)
		Eventually(slow.Hits).ShouldNot(BeZero())
		install(managed)

		t.Name = "aks"
		Expect(t.Azure.Seed(azuresim.Resource{"id": t.AKS()})).To(Succeed())
		plane := t.ManagedControlPlane(t.ManagedOwner())
		t.ExpectUnready(plane, infrav1.WaitingForCRDReason, aso[0].Name, "being loaded")
		Expect(t.Azure.Writes(t.Group())).To(BeEmpty())

		slow.Lift()
		Eventually(t.Ready(plane)).ShouldNot(HaveField("Message", ContainSubstring(aso[0].Name)))
		t.Remove(plane)
		t.ExpectGone(plane)
	})
})

var _ = Describe("A broken API of someone else's", Label("full"), func() {
	It("has no effect, be it a broken aggregated API or a dead conversion webhook in Cluster API's own group", func() {
		all := tenants{newTenant(shippedRoles), newTenant(oneRole)}
		aggregated := fixture.Must(env.ParseObjects([]byte(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
  service: {namespace: default, name: missing}}`)))
		Expect(server.Apply(ctx, aggregated...)).To(Succeed())
		DeferCleanup(func() error { return server.Delete(ctx, aggregated...) })
		Eventually(func() error {
			_, err := server.Clientset.Discovery().ServerPreferredResourcesWithContext(ctx)
			return err
		}).Should(MatchError(discovery.IsGroupDiscoveryFailedError, "IsGroupDiscoveryFailedError"))

		hook := startWebhook()
		widgets := schemaless("Widget").Serving("v1beta1", "v1beta2").Edited(hook.Converts)
		install(widgets)
		Expect(server.ApplyYAML(ctx,
			"apiVersion: cluster.x-k8s.io/v1beta1\nkind: Widget\nmetadata: {namespace: default, name: w}")).
			To(Succeed())
		hook.Dead.Store(true)
		DeferCleanup(func() error {
			hook.Dead.Store(false)
			return server.RemoveCRDs(ctx, widgets)
		})
		Expect(server.Objects(ctx, "default", "Widget")).Error().To(MatchError(ContainSubstring("conversion webhook")))

		all.each(func(t *tenant) { t.RestartControllers() })
		all.build().each(func(t *tenant) { t.Remove(t.machine) })
		all.each(func(t *tenant) {
			t.ExpectGone(t.machine)
			Expect(t.Azure.Exists(t.vm())).To(BeFalse())
			Expect(t.ManagerErrors()).To(BeEmpty())
			Expect(t.Logged("Degraded")()).To(BeEmpty())
		})
	})
})
