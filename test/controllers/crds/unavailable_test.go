package crds_test

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/discovery"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var forbidden = faultproxy.Status(http.StatusForbidden, "no role")

// expectMadeOnce sees that each resource was created by one request, and none was deleted.
func (s *site) expectMadeOnce() {
	GinkgoHelper()
	resources := s.Azure.Snapshot(s.Subscription)
	Expect(resources).To(HaveKey(s.vm()))
	for id := range resources {
		Expect(s.Azure.Created(id)).To(BeNumerically("<=", 1), id)
		Expect(s.Azure.Deleted(id)).To(BeZero(), id)
	}
	written := s.Azure.Writes(s.Subscription).IDs()
	slices.Sort(written)
	Expect(slices.Compact(slices.Clone(written))).To(Equal(written))
}

var _ = Describe("An object whose other kinds are missing", func() {
	It("names each CRD in turn, and is built when the last has come", func() {
		all := sites{newSite(shippedRoles), newSite(oneRole)}
		late := []string{cluster, machine, azureCluster, identity}
		remove(late...)
		all.each(func(s *site) { s.AzureMachine(s.machine.Name, nil, machineSpec) })

		for _, kind := range late {
			all.each(func(s *site) {
				var waiting lifecycle.Object = s.machine
				if kind == identity { // By now the machine waits for its cluster.
					waiting = s.cluster
				}
				s.ExpectUnready(waiting, infrav1.WaitingForCRDReason, crdOf(kind), "install it")
				Expect(s.Azure.Requests(s.Subscription)).To(BeEmpty())
			})
			install(usual.Only(kind))
			all.each((*site).apply)
		}
		all.each(func(s *site) {
			s.ExpectReady(s.cluster, s.machine)
			s.expectMadeOnce()
		})
		all.expectSilence()
	})
})

var _ = Describe("A kind that cannot be read", func() {
	It("is named by the objects that need it, stops no other work, and is not taken for an empty one", func() {
		all := sites{newSite(shippedRoles), newSite(shippedRoles)}.build()
		noMachines, noAzureMachines := all[0], all[1]
		rules := []*faultproxy.Rule{noMachines.fail(machine, forbidden), noAzureMachines.fail(azureMachine, forbidden)}

		s := noMachines
		s.ExpectUnready(s.machine, infrav1.WaitingForCRDReason, crdOf(machine), "forbidden")
		s.Patch(s.cluster, "spec: {additionalTags: {team: blue}}")
		Eventually(func() any { return s.Azure.Get(s.Group()).Tags() }).Should(HaveKeyWithValue("team", "blue"))

		By("keeping the group while it is unknown whether machines are in it")
		s = noAzureMachines
		s.expectState(azureMachine, "Degraded")
		s.Remove(s.cluster)
		s.ExpectUnready(s.cluster, infrav1.WaitingForCRDReason, crdOf(azureMachine), "forbidden")

		for _, rule := range rules {
			rule.Lift()
		}
		noMachines.ExpectReady(noMachines.machine)
		s.ExpectUnready(s.cluster, infrav1.WaitingForMachinesReason)
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("holds up a group's deletion while its clusters are being loaded, and while they are forbidden", func() {
		s := newSite(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
		planes := fixture.Must(env.OwnCRDs()).Only(infrav1.AzureManagedControlPlaneKind)
		s.apply()
		s.ExpectReady(s.cluster, s.machine)
		lists := faultproxy.Resource(planes[0].Spec.Names.Plural, "list", "watch")
		slow := s.Manager.Proxy.Inject(lists, faultproxy.Hang())
		install(planes)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, planes) })
		Eventually(slow.Hits).ShouldNot(BeZero())

		s.Remove(s.machine, s.cluster)
		s.ExpectUnready(s.cluster, infrav1.WaitingForCRDReason, planes[0].Name, "being loaded")
		Expect(s.Azure.Exists(s.Group())).To(BeTrue())

		broken := s.Manager.Proxy.Inject(lists, forbidden)
		s.Manager.Proxy.Cut(lists)
		slow.Lift()
		s.ExpectUnready(s.cluster, infrav1.WaitingForCRDReason, planes[0].Name, "forbidden")
		Expect(s.Azure.Exists(s.Group())).To(BeTrue())

		broken.Lift()
		s.ExpectGone(s.cluster)
		Expect(s.Azure.Exists(s.Group())).To(BeFalse())
	})

	It("keeps a new control plane from adopting an AKS cluster while the other API's are being loaded", func() {
		own := fixture.Must(env.OwnCRDs())
		typed := own.Only(infrav1.AzureManagedControlPlaneKind, infrav1.AzureManagedMachinePoolKind)
		inline := own.Only(infrav1.AzureASOManagedControlPlaneKind)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, slices.Concat(typed, inline)) })
		s := newSite(shippedRoles, func(o *manager.Options) { o.Features.MachinePool, o.Features.ASOAPI = true, true })
		s.apply()
		slow := s.Manager.Proxy.Inject(faultproxy.Resource(inline[0].Spec.Names.Plural, "list", "watch"), faultproxy.Hang())
		install(inline)
		Eventually(slow.Hits).ShouldNot(BeZero())
		install(typed)

		s.Name = "aks"
		Expect(s.Azure.Seed(azuresim.Resource{"id": s.AKS()})).To(Succeed())
		plane := s.ManagedControlPlane(s.ManagedOwner())
		s.ExpectUnready(plane, infrav1.WaitingForCRDReason, inline[0].Name, "being loaded")
		Expect(s.Azure.Writes(s.Group())).To(BeEmpty())

		slow.Lift()
		Eventually(s.Ready(plane)).ShouldNot(HaveField("Message", ContainSubstring(inline[0].Name)))
		s.Remove(plane)
		s.ExpectGone(plane)
	})
})

var _ = Describe("A cache that is behind the controllers' own writes", func() {
	It("causes no second operation in Azure, in creation or deletion", func() {
		s := newSite(shippedRoles)
		// hold stops a kind's cache when its controller first turns to Azure, which is before it writes its record.
		hold := func(kind, method string) (release func()) {
			released := make(chan func(), 1)
			first := azuresim.Match{Scope: s.Subscription, Method: method, Times: 1, If: func(r azuresim.Request) bool {
				return (r.Type == azuresim.VirtualMachines) == (kind == azureMachine)
			}}
			s.Azure.Before(first, func(azuresim.Request) { released <- s.Manager.Proxy.Hold(watchesOf(kind)) })
			return func() { (<-released)() }
		}
		// prod wakes both controllers through the Cluster, whose cache is not held.
		prods := 0
		prod := func() {
			prods++
			s.Patch(s.Owner(cluster, s.Name), "spec: {clusterNetwork: {services: {cidrBlocks: [172.16.%d.0/24]}}}", prods)
			s.Settle()
		}

		releaseClusters, releaseMachines := hold(azureCluster, ""), hold(azureMachine, "")
		s.apply()
		s.ExpectReady(s.cluster)
		prod()
		releaseClusters()
		s.ExpectReady(s.machine)
		prod()
		releaseMachines()
		s.Settle()
		s.expectMadeOnce()

		s.Azure.ForgetRequests(s.Subscription)
		releaseMachines = hold(azureMachine, http.MethodDelete)
		s.Remove(s.machine)
		s.ExpectGone(s.machine)
		prod()
		releaseMachines()
		s.Settle()
		Expect(s.Azure.Writes(s.Subscription).Matching(azuresim.Match{ID: s.vm()})).To(HaveLen(1))
		Expect(s.Azure.Writes(s.Subscription)).To(HaveEach(HaveField("Method", http.MethodDelete)))
	})
})

var _ = Describe("Trouble with other people's APIs", func() {
	It("has no effect, be it a broken aggregated API or a dead conversion webhook in Cluster API's own group", func() {
		all := sites{newSite(shippedRoles), newSite(oneRole)}
		aggregated := fixture.Must(env.ParseObjects([]byte(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: missing}}`)))
		Expect(server.Apply(ctx, aggregated...)).To(Succeed())
		DeferCleanup(func() error { return server.Delete(ctx, aggregated...) })
		Eventually(func() error {
			_, err := server.Clientset.Discovery().ServerPreferredResourcesWithContext(ctx)
			return err
		}).Should(MatchError(discovery.IsGroupDiscoveryFailedError, "IsGroupDiscoveryFailedError"))

		hook := startWebhook()
		widgets := standIn("Widget").Serving("v1beta1", "v1beta2").Edited(hook.Converts)
		install(widgets)
		Expect(server.ApplyYAML(ctx, "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Widget\nmetadata: {namespace: default, name: w}")).To(Succeed())
		hook.Dead.Store(true)
		DeferCleanup(func() error {
			hook.Dead.Store(false)
			return server.RemoveCRDs(ctx, widgets)
		})
		Expect(server.Objects(ctx, "default", "Widget")).Error().To(MatchError(ContainSubstring("conversion webhook")))

		all.each(func(s *site) { s.WhileHalted(func() {}) })
		all.build().each(func(s *site) { s.Remove(s.machine) })
		all.each(func(s *site) {
			s.ExpectGone(s.machine)
			Expect(s.Azure.Exists(s.vm())).To(BeFalse())
			Expect(s.Manager.Errors()).To(BeEmpty())
			Expect(s.logged("Degraded")()).To(BeEmpty())
		})
	})
})
