package argocd_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("With the controllers,", func() {
	var s *fixture.Fixture
	BeforeEach(func() {
		options := manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}}
		s = fixture.NewVirtualSuite(options).NewFixture()
	})

	poll := func(obj client.Object) func() health {
		kind := fixture.Must(s.Client.GroupVersionKindFor(obj)).Kind
		return func() health { return healthOf(kind, fixture.Fresh(s, obj)) }
	}
	requests := func(method string, t azuresim.Type) azuresim.Match {
		return azuresim.Match{Scope: s.Subscription, Method: method, Type: t}
	}

	DescribeTable("a new cluster is never Degraded on its way to Healthy, and is Suspended in a pause",
		func(create func() []conditions.Object) {
			var objects []conditions.Object
			s.WhileStopped(func() {
				objects = create()
				for _, obj := range objects {
					Expect(poll(obj)()).To(be(progressing), "%T", obj)
				}
			})
			all := func() (found []health) {
				for _, obj := range objects {
					found = append(found, poll(obj)())
				}
				return found
			}
			var seen []health
			Eventually(func() []health {
				seen = append(seen, all()...)
				return all()
			}).Should(HaveEach(be(healthy)))
			Expect(seen).To(And(ContainElement(be(progressing, "Creating")), Not(ContainElement(be(degraded)))))

			s.Patch(s.Owner("Cluster", s.Name), "spec: {paused: true}")
			Eventually(all).Should(HaveEach(be(suspended)))
			s.Patch(s.Owner("Cluster", s.Name), "spec: {paused: false}")
			Eventually(all).Should(HaveEach(be(healthy)))
		},
		Entry("self-managed", func() []conditions.Object {
			return []conditions.Object{s.Cluster(""), s.Worker("demo-0", ""), s.Pool("pool", 1, "").AzureMachinePool}
		}),
		Entry("of the typed AKS API", func() []conditions.Object {
			owner := s.ManagedOwner()
			return []conditions.Object{
				s.ManagedCluster(owner), s.ManagedControlPlane(owner), s.ManagedPool("system", infrav1.PoolModeSystem),
			}
		}),
		Entry("of the inline AKS API", func() []conditions.Object {
			s.ASOCredential("aso-credential")
			owner := s.ASOOwner()
			return []conditions.Object{
				s.ASOCluster(owner, fixture.Resources(s.GroupManifest(""))),
				s.ASOControlPlane(owner, fixture.Resources(s.AKSManifest(""))),
				s.ASOPool("system", fixture.Resources(s.PoolManifest("system", "System", ""))),
			}
		}),
	)

	DescribeTable("a machine that Azure refuses", func(refusal azuresim.Error, want, reason string) {
		fault := s.Azure.Refuse(requests(http.MethodPut, azuresim.VirtualMachines), refusal)
		s.Cluster("")
		machine := s.Worker("demo-0", "")
		Eventually(poll(machine)).Should(be(want, reason, refusal.Code))
		fault.Lift()
		Eventually(poll(machine)).Should(be(healthy))
	},
		Entry("for its quota is Degraded", azuresim.QuotaExceeded(), degraded, "QuotaExceeded"),
		Entry("for a policy is Degraded", azuresim.DeniedByPolicy(), degraded, "DeniedByPolicy"),
		Entry("in an outage is Progressing", azuresim.ServerTimeout(), progressing, "AzureUnavailable"),
	)

	Specify("an edit is Progressing until Azure has it, and so is a deletion until it is refused", func() {
		cluster := s.Cluster("")
		machine := s.Worker("demo-0", "")
		s.ExpectReady(cluster, machine)
		s.WhileStopped(func() {
			s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
			Expect(poll(cluster)()).To(be(progressing, "latest change"))
		})
		Eventually(poll(cluster)).Should(be(healthy))
		Expect(s.Azure.Get(s.Group()).Tags()).To(HaveKeyWithValue("team", "blue"))

		lock := s.Azure.Refuse(requests(http.MethodDelete, azuresim.VirtualMachines), azuresim.Locked())
		s.WhileStopped(func() {
			s.Remove(machine)
			Expect(poll(machine)()).To(be(progressing))
		})
		Eventually(poll(machine)).Should(be(degraded, "DeletionFailed"))
		lock.Lift()
		s.ExpectGone(machine)
	})

	Specify("a pool is Progressing while it scales, and its instances turn Healthy", func() {
		s.Cluster("")
		pool := s.Pool("pool", 1, "")
		Eventually(poll(pool.AzureMachinePool)).Should(be(healthy))
		s.Patch(s.Owner("MachinePool", "pool"), "spec: {replicas: 2}")
		Eventually(poll(pool.AzureMachinePool)).Should(be(progressing))
		Eventually(pool.Members).Should(HaveLen(2))
		Eventually(poll(pool.AzureMachinePool)).Should(be(healthy))
		for _, member := range fixture.Must(pool.Members()) {
			Eventually(poll(&member)).Should(be(healthy))
		}
	})

	Specify("an identity is Degraded while its Secret is missing", func() {
		Eventually(poll(s.Identity)).Should(be(healthy, "CredentialLoaded"))
		s.Patch(s.Identity, "spec: {clientSecret: {name: missing}}")
		Eventually(poll(s.Identity)).Should(be(degraded, "CredentialNotFound"))
	})

	Specify("a cluster waits for its owner, and is Suspended by its own annotation", func() {
		cluster := s.AzureCluster(nil)
		Eventually(poll(cluster)).Should(be(progressing, "WaitingForOwner"))
		s.Annotate(cluster, "cluster.x-k8s.io/paused", "")
		Eventually(poll(cluster)).Should(be(suspended))
	})

	Specify("an externally managed cluster is Healthy once its manager says so, also after an edit", func() {
		cluster := s.AzureCluster(s.OwningCluster(), "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}")
		Consistently(poll(cluster)).Should(be(progressing))
		s.PatchStatus(cluster, "{ready: true}")
		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		Consistently(poll(cluster)).Should(be(healthy))
	})
})
